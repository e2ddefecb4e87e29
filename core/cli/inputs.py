"""From the command line's paths and options to projects."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from core.base.file_names import folder_names
from core.base.files import Inputs, inputs_at
from core.cli.console import Console
from core.clustering.settings import Settings
from core.errors import UserError
from core.features.placement import Placement, color_placement, pixel_placement
from core.images.image import Image
from core.images.listing import MASK, Listing, list_images
from core.images.srgb import as_rgb
from core.images.truth import find_truth, without_masks
from core.images.truth.options import AUTOMATIC, MaskOptions
from core.pipeline.analysis import Analysis, load
from core.pipeline.warm_up import load_for_commands, load_texture
from core.project.images import ProjectImage
from core.regions.exclusion import ExcludedColor
from core.study.run_tables import TABLE_FILES


def images_of(options: Namespace, console: Console) -> list[Path]:
    """Each image once, and without the masks that lie among them. Says what was left out."""
    listings = []
    for path in options.images:
        with console.working_on(path):
            listings.append(list_images([path]))
    listing = _without_truth(Listing.joined(listings), options).without_masks()
    if listing.left_out:
        console.note(listing.summary())
    return list(listing.images)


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
    if not (masks := find_truth(image, folder)):
        name = folder.resolve().name
        raise UserError(f"{image.name}: the folder “{name}” has no mask named after this image.")
    return tuple(masks)


def strokes_of(images: Sequence[Path], options: Namespace) -> dict[Path, Path]:
    """Each image's file of strokes, if there are any."""
    if options.strokes and len(options.strokes) != len(images):
        given, needed = len(options.strokes), len(images)
        options.parser.error(f"Give one --strokes for each image, in order: {needed}, not {given}.")
    return dict(zip(images, options.strokes, strict=False))


def mask_options(options: Namespace, otherwise: MaskOptions = AUTOMATIC) -> MaskOptions:
    read_as, ignore = getattr(options, "truth_as", None), getattr(options, "ignore", ())
    return MaskOptions(read_as or otherwise.read_as, tuple(ignore) or otherwise.ignore)


def inputs_of(images: Sequence[Path], options: Namespace) -> Inputs:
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


def output_folders(images: Sequence[Path]) -> list[str]:
    return folder_names(images, TABLE_FILES)


def in_turn(images: Sequence[Path], console: Console) -> Iterator[tuple[Path, str]]:
    """Each image with the name of its output folder."""
    for done, pair in enumerate(zip(images, output_folders(images), strict=True)):
        console.progress(done, len(images))
        yield pair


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
