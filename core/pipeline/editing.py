"""Edits of a project that depend on its result, for the window and the command line alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from core.clustering.settings import BY_HAND, TRAP, Settings
from core.errors import UserError
from core.images.image import Image
from core.images.read_options import ReadOptions
from core.images.truth import find_truth, lists_image, without_masks
from core.models.class_edits import recolored
from core.models.classes import MappedClass
from core.models.fitted import FittedModel
from core.pipeline.analysis import Analysis
from core.pipeline.teaching_edits import with_taught_classes
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import TypedScale, declared_size
from core.regions.strokes import Stroke

ClassEdit = Callable[[Sequence[MappedClass]], Sequence[MappedClass]]


def new_project(paths: Sequence[Path], earlier: Settings) -> Project:
    """The settings carry over, except those that were about the last image."""
    settings = replace(earlier, noise=None)
    if settings.start in (BY_HAND, TRAP, "far"):
        settings = replace(settings.with_start(Settings.start), algorithm=Settings.algorithm)
    if len(paths) != 1:
        settings = replace(settings, position=0.0, texture="off")
    return Project(tuple(map(ProjectImage, paths)), replace(settings, placed=()))


def with_classes(analysis: Analysis, edit: ClassEdit, project: Project | None = None) -> Project:
    """The project with edited classes. `project` may have edits that are not analyzed yet."""
    project = project or analysis.project
    if project.teaching and analysis.is_taught:
        return with_taught_classes(project, edit(project.teaching.mapped()))
    space, prototypes = analysis.sampled.space, analysis.result()[0].run.last.prototypes
    classes = project.grouping.mapped(space, prototypes)
    if len(classes) != len(analysis.result()[1].classes):  # The edit counts the rows on screen.
        classes = analysis.result()[1].classes
    return project.edited(grouping=project.grouping.updated(edit(classes), space, prototypes))


def settled(analysis: Analysis, project: Project) -> Project:
    """`project`, with its prototypes fixed if it has classes, so that no exclusion refits it."""
    shown = analysis.project.fit_choices == project.fit_choices and not project.paused
    if project.model or not (project.grouping.classes and shown and analysis.segmentation):
        return project
    return project.edited(model=FittedModel.of(analysis.segmentation.run))


def with_typed_scale(project: Project, image: Image, size: float | None) -> Project:
    """`size` is of a full-resolution pixel of `image`."""
    assert image.path
    return project.with_entry(image.path, scale=size and TypedScale(size, declared_size(image)))


def with_images(project: Project, paths: Sequence[Path]) -> Project:
    """Also learning from these. Any corrections that they have stay."""
    known = {one.path.resolve() for one in project.images}
    added = tuple(project.entry_of(path) for path in paths if path.resolve() not in known)
    corrected = tuple(one for one in project.corrected if one not in added)
    return project.edited(images=(*project.images, *added), corrected=corrected)


def with_teaching_stroke(project: Project, path: Path, stroke: Stroke) -> Project:
    """An image of the study becomes one that is learned from."""
    project = with_images(project, [path])
    return project.with_entry(path, strokes=(*project.entry_of(path).strokes, stroke))


def with_repaint(
    analysis: Analysis, project: Project, label: int | None, stroke: Stroke
) -> Project:
    """The pixels under the stroke get this label, in this image alone, or with None the model's."""
    class_id = None
    if label is not None:
        if (
            one := analysis.result()[1].classes[label]
        ).id is None:  # A free cluster has no identity.
            project = with_classes(
                analysis, lambda classes: recolored(classes, label, one.color), project
            )
            prototypes = analysis.result()[0].run.last.prototypes
            one = project.grouping.mapped(analysis.sampled.space, prototypes)[label]
        class_id = one.id
    path = analysis.entry.path
    repaints = *project.entry_of(path).repaints, replace(stroke, class_id=class_id)
    return project.with_entry(path, repaints=repaints)


def without_image(project: Project, index: int) -> Project:
    """No longer learning from it. Its corrections stay, for the study."""
    entry, others = project.images[index], (*project.images[:index], *project.images[index + 1 :])
    kept = dict(vars(replace(entry, strokes=(), truth=())))
    return project.edited(images=others).with_entry(kept.pop("path"), **kept)


def with_page(analysis: Analysis, page: int, project: Project | None = None) -> Project:
    """Every image is read at this page, slice or time point, with the same channels."""
    reading = replace(analysis.reading, plane=None, page=page, value_range=None)
    were_pages = analysis.reading.kind == "channels" and analysis.reading.page is None
    if were_pages or (reading.kind == "color" and not analysis.image_set):
        reading = ReadOptions(page=page)
    return _with_reading(project or analysis.project, reading)


def with_channels(
    analysis: Analysis, names: Sequence[str], project: Project | None = None
) -> Project:
    """Raw channels of every image, by name; none for whatever the first image suggests."""
    image = analysis.loaded.decoded
    are_pages = image.channel_names == image.pages
    page = None if are_pages else image.page
    return _with_reading(project or analysis.project, ReadOptions(page=page, channels=tuple(names)))


def _with_reading(project: Project, reading: ReadOptions) -> Project:
    """Drops any prototypes that were placed by hand among other channels."""
    settings = project.settings
    if settings.placed and {one.channels for one in settings.placed} != {reading.channels}:
        settings = replace(settings.with_start(Settings.start), placed=())
    return project.edited(
        reading=reading, settings=settings, paused=project.paused and bool(settings.placed)
    )


def with_masks(project: Project, shown: Path, masks: Sequence[Path]) -> Project:
    """They are the shown image's. A COCO file alone is also that of the others that it lists."""
    for image in project.images:
        if len(masks) == 1 and lists_image(masks[0], image.path):
            project = project.with_entry(image.path, truth=tuple(masks))
    return project.with_entry(shown, truth=tuple(masks))


def with_matched_masks(project: Project, folder: Path) -> Project:
    """Each image gets the masks that are named after it, and masks stop being images."""
    paths = without_masks([image.path for image in project.images], folder)
    images = tuple(
        replace(image, truth=tuple(find_truth(image.path, folder)))
        for image in project.images
        if image.path in paths
    )
    if not any(image.truth for image in images):
        raise UserError(f"{folder.name}: no mask here is named after an open image.")
    return project.edited(images=images)
