"""From the command line's paths and options to projects."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from core.base.files import Inputs, inputs_at
from core.cli.console import Console
from core.clustering.settings import Settings
from core.errors import UserError
from core.features.placement import Placement, color_placement, pixel_placement
from core.images.image import Image
from core.images.listing import MASK, Listing
from core.images.srgb import as_rgb
from core.images.truth import find_truth, without_masks
from core.images.truth.options import AUTOMATIC, MaskOptions
from core.pipeline.analysis import Analysis, load
from core.pipeline.warm_up import load_for_commands, load_texture
from core.project.images import ProjectImage
from core.regions.exclusion import ExcludedColor
from core.study.image_list import ImageList, list_path
from core.study.mirrored_masks import masks_in_tree


def images_of(options: Namespace, console: Console) -> ImageList:
    """Each image once, and without the masks that lie among them. Says what was left out."""
    listings, given, recursive = [], [], bool(options.recursive)
    out, truth_dir = getattr(options, "out", None), getattr(options, "truth_dir", None)
    for path in options.images:
        with console.working_on(path):
            listings.append(list_path(path, recursive, out, truth_dir))
            given.append(path)
    listing = _without_truth(Listing.joined(listings), options).without_masks()
    if listing.left_out:
        console.note(listing.summary())
    images = ImageList.of(listing.images, given, recursive, listing.summary())
    if recursive:
        console.image_names = {str(one.path): one.name for one in images.entries}
    options.tree_masks = masks_in_tree(images, truth_dir) if recursive and truth_dir else None
    return images


def _without_truth(listing: Listing, options: Namespace) -> Listing:
    strokes = inputs_at(getattr(options, "strokes", ()))
    listing = listing.without({one for one in listing.images if one in strokes}, MASK)
    images = list(listing.images)
    if folder := getattr(options, "truth_dir", None):
        if not folder.is_dir():
            raise UserError(f"{folder}: there is no such folder of masks.")
        return listing.without(set(images) - set(without_masks(images, folder)), MASK)
    truth = inputs_at(getattr(options, "truth", ()))
    return listing.without({one for one in images if one in truth} - set(options.images), MASK)


def masks_of(image: Path, options: Namespace) -> tuple[Path, ...]:
    if not (folder := getattr(options, "truth_dir", None)):
        return tuple(getattr(options, "truth", ()))
    in_tree = options.tree_masks
    if not (masks := find_truth(image, folder) if in_tree is None else in_tree[image]):
        problem = f"the folder “{folder.resolve().name}” has no mask named after this image"
        where = "" if in_tree is None else ", in the same subfolders"
        raise UserError(f"{image.name}: {problem}{where}.")
    return tuple(masks)


def strokes_of(images: ImageList, options: Namespace) -> dict[Path, Path]:
    """Each image's file of strokes, if there are any."""
    if options.strokes and len(options.strokes) != len(images):
        given, needed = len(options.strokes), len(images)
        options.parser.error(f"Give one --strokes for each image, in order: {needed}, not {given}.")
    return dict(zip(images, options.strokes, strict=False))


def mask_options(options: Namespace, otherwise: MaskOptions = AUTOMATIC) -> MaskOptions:
    read_as, ignore = getattr(options, "truth_as", None), getattr(options, "ignore", ())
    return MaskOptions(read_as or otherwise.read_as, tuple(ignore) or otherwise.ignore)


def inputs_of(images: ImageList, options: Namespace) -> Inputs:
    files = [*images, *getattr(options, "strokes", ())]
    for image in images:
        with suppress(UserError):  # It is reported when the image's turn comes.
            files += masks_of(image, options)
    return inputs_at(files)


def load_images(entries: Sequence[ProjectImage], options: Namespace, console: Console) -> Analysis:
    """The options' project on these images, with no clusters yet."""
    project = replace(options.project, images=tuple(entries))
    load_for_commands()
    if project.feature_space.uses_texture:
        load_texture()
    analysis = load(project)
    image = analysis.loaded.sampled.image
    for note in _notes(image, options):
        console.note(f"{image.path}: {note}")
    placed = tuple(_placed_on(image, one) for one in project.settings.placed)
    excluded = tuple(
        ExcludedColor.on(image, _placed_on(image, one.color), one.tolerance)
        for one in project.excluded_colors
    )
    settings = replace(project.settings, placed=placed)
    reloaded = load(replace(project, settings=settings, excluded_colors=excluded), 0, analysis)
    loaded = replace(reloaded.loaded, load_seconds=analysis.loaded.load_seconds)
    return replace(reloaded, loaded=loaded, seconds=analysis.seconds + reloaded.seconds)


def _notes(image: Image, options: Namespace) -> Iterator[str]:
    def numbered(names: Sequence[str]) -> str:
        return "; ".join(f"{number} is {name}" for number, name in enumerate(names[:12], 1))

    yield from image.notes
    if len(image.channels) > 1 and not options.channels:
        yield f"All channels are used. Choose with --channels: {numbered(image.channel_names)}."
    if image.pages and options.plane is None and not options.channels:
        yield f"Choose with --plane: {numbered(image.planes)}."
    if image.channels and options.space != Settings.space:
        yield "Channels are clustered in their own units, so --space has no effect."


def entry_of(image: Path, options: Namespace) -> ProjectImage:
    return ProjectImage(image, truth=masks_of(image, options), scale=options.scale)


def in_turn(images: ImageList, console: Console) -> Iterator[tuple[Path, str]]:
    """Each image with its output folder."""
    for done, one in enumerate(images.entries):
        console.progress(done, len(images))
        yield one.path, one.folder


def _placed_on(image: Image, placement: Placement) -> Placement:
    """A typed color or pixel, in this image's values."""
    if placement.position is None:
        return color_placement(image, as_rgb(placement.color))
    x, y = map(int, placement.position)
    if not (0 <= x < image.width and 0 <= y < image.height):
        raise UserError(f"--at {x},{y} is outside this {image.width}×{image.height} image.")
    if image.included is not None and not image.included[y, x]:
        raise UserError(f"--at {x},{y} is on a transparent or excluded pixel.")
    return pixel_placement(image, x, y)
