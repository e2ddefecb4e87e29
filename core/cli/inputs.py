"""From the command line's paths and options to projects."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from core.base.files import folder_names
from core.cli.console import Console
from core.cli.scoring import SCORES
from core.clustering.settings import Placement
from core.errors import UserError
from core.features.space import pixel_placement
from core.images.image import Image
from core.images.reading import find_images
from core.images.truth import find_truth, without_masks
from core.pipeline.analysis import Analysis, analyze
from core.project.project import Project, ProjectImage
from core.render.warm_up import load_for_commands


def images_of(options: Namespace, console: Console) -> list[Path]:
    """Each image once, and without the masks that lie among them."""
    found: dict[Path, Path] = {}
    for path in options.images:
        with console.working_on(path):
            found |= {image.resolve(): image for image in find_images([path])}
    images = list(found.values())
    if folder := getattr(options, "truth_dir", None):
        if not folder.is_dir():
            raise UserError(f"{folder}: there is no such folder of masks.")
        return without_masks(images, folder)
    return images


def masks_of(image: Path, options: Namespace) -> tuple[Path, ...]:
    if not (folder := getattr(options, "truth_dir", None)):
        return tuple(getattr(options, "truth", ()))
    if not (masks := find_truth(image, folder)):
        raise UserError(f"{image.name}: {folder} has no mask named after this image.")
    return tuple(masks)


def load(
    sources: Sequence[ProjectImage], options: Namespace, console: Console
) -> tuple[Project, Analysis]:
    """The options' project on these images, and an analysis of them that has no prototypes yet."""
    project = replace(options.project, sources=tuple(sources))
    settings = project.settings
    load_for_commands()
    loaded = analyze(replace(project, settings=settings.by_hand(())))
    image = loaded.loaded.sampled.image
    for note in image.notes:
        console.note(f"{image.path}: {note}")
    if image.planes and options.plane is None:
        choices = "; ".join(f"{i} is {name}" for i, name in enumerate(image.planes[:12], 1))
        console.note(f"{image.path}: Choose with --plane: {choices}.")
    placed = tuple(_on_pixel(one, image) if one.position else one for one in settings.placed)
    return replace(project, settings=replace(settings, placed=placed)), loaded


def source_of(image: Path, options: Namespace) -> ProjectImage:
    return ProjectImage(image, (options.plane or 1) - 1, truth=masks_of(image, options))


def in_turn(images: Sequence[Path], console: Console) -> Iterator[tuple[Path, str]]:
    """Each image with the name of its output folder."""
    for done, pair in enumerate(zip(images, folder_names(images, [SCORES]), strict=True)):
        console.progress(done, len(images))
        yield pair


def _on_pixel(placement: Placement, image: Image) -> Placement:
    x, y = map(int, placement.position or ())
    if not (0 <= x < image.width and 0 <= y < image.height):
        raise UserError(f"--at {x},{y} is outside this {image.width}×{image.height} image.")
    if image.included is not None and not image.included[y, x]:
        raise UserError(f"--at {x},{y} is on a transparent or excluded pixel.")
    return pixel_placement(image, x, y)
