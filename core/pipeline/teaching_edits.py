"""Edits of a project's taught classes and strokes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from core.base.parallel import map_items
from core.errors import UserError
from core.images.truth import read_truths
from core.images.truth.instances import BACKGROUND, OBJECTS
from core.models.classes import MappedClass, PixelClass
from core.models.teaching import MAX_TAUGHT, Teaching, Use, unused_name
from core.objects.rules import ObjectRules
from core.pipeline.analysis import Analysis
from core.project.images import ProjectImage
from core.project.project import Project
from core.regions.strokes import Stroke

_SEEDS_PER_CLASS, _SEED_TRIES = 60, 40_000
_SEEDS_ACROSS = 300
"""A seed is about this many times smaller than its image."""


def with_new_class(project: Project, use: Use, name: str = "") -> Project:
    return _with_teaching(project, (project.teaching or Teaching(use)).with_class(name))


def with_first_classes(project: Project, use: Use) -> Project:
    """One class and its background, which is what a first stroke usually needs."""
    teaching = (
        Teaching(use).with_class("Subject" if use == "cut out" else "").with_class("Background")
    )
    subject, background = teaching.classes
    return _with_teaching(
        project, replace(teaching, classes=(subject, replace(background, role="background")))
    )


def _with_teaching(project: Project, teaching: Teaching) -> Project:
    """Repaints of clusters would name the wrong classes, so a first teaching drops them."""
    cleared = {} if project.teaching else _with_each_image(project, _unpainted)
    return project.edited(**cleared, teaching=teaching)


def with_use(project: Project, use: Use) -> Project:
    return project.edited(teaching=project.teaching and replace(project.teaching, use=use))


def with_strokes(project: Project, index: int, strokes: Sequence[Stroke]) -> Project:
    return project.with_image(index, strokes=(*project.images[index].strokes, *strokes))


def without_teaching(project: Project) -> Project:
    """Repaints go too, since they name its classes."""
    if not project.teaching:
        return project
    return project.edited(**_with_each_image(project, _unpainted), teaching=None)


def _with_each_image(
    project: Project, change: Callable[[ProjectImage], ProjectImage]
) -> dict[str, tuple[ProjectImage, ...]]:
    corrected = (one for one in map(change, project.corrected) if one != ProjectImage(one.path))
    return {"images": tuple(map(change, project.images)), "corrected": tuple(corrected)}


def _unpainted(image: ProjectImage) -> ProjectImage:
    return replace(image, strokes=(), repaints=())


def following_classes(
    project: Project, new_id: Mapping[int, int | None]
) -> dict[str, tuple[ProjectImage, ...]]:
    """The project's images, with each stroke and repaint in the class that its own became.

    One whose class is gone erases, and so goes on hiding what it covered.
    """

    def followed(strokes: Sequence[Stroke]) -> tuple[Stroke, ...]:
        ids = (one.class_id and new_id.get(one.class_id) for one in strokes)
        return tuple(
            one if to == one.class_id else replace(one, class_id=to)
            for one, to in zip(strokes, ids, strict=True)
        )

    return _with_each_image(
        project,
        lambda one: replace(one, strokes=followed(one.strokes), repaints=followed(one.repaints)),
    )


def _stored_with_names(classes: Sequence[MappedClass]) -> tuple[PixelClass, ...]:
    names, stored = {one.name for one in classes}, []
    for one in classes:
        assert one.id is not None
        names.add(name := one.name or unused_name(one.id, names))
        stored.append(replace(one, name=name).stored(one.id))
    return tuple(stored)


def with_taught_classes(project: Project, edited: Sequence[MappedClass]) -> Project:
    """`edited` is an edit of `Teaching.mapped`. Strokes follow their class, or go with it."""
    teaching = project.teaching
    assert teaching
    kept = sorted((one for one in edited if one.id is not None), key=lambda one: one.id or 0)
    if not kept:
        return without_teaching(project)
    new_id = {teaching.classes[label].id: one.id for one in kept for label in one.clusters}
    is_renumbered = new_id != {one.id: one.id for one in teaching.classes}
    values = tuple((value, to) for value, was in teaching.mask_values if (to := new_id.get(was)))
    weights = None if is_renumbered else teaching.weights
    return project.edited(
        **following_classes(project, new_id),
        teaching=Teaching(teaching.use, _stored_with_names(kept), values, weights),
    )


def with_named_classes(
    project: Project, use: Use, names: Sequence[str]
) -> tuple[Project, list[int]]:
    """The project with a class for each name that has none yet, and each name's class."""
    teaching = replace(project.teaching or Teaching(use), use=use)
    known = {one.name: one.id for one in teaching.classes} | dict(teaching.mask_values)
    if len(set(names)) > MAX_TAUGHT:
        raise UserError(
            f"There are {len(set(names)):,} classes, and at most {MAX_TAUGHT} can be taught."
        )
    for name in names:
        if name not in known:
            teaching = teaching.with_class(name)
            known[name] = teaching.classes[-1].id
    return _with_teaching(project, teaching), [known[name] for name in names]


def with_mask_classes(analysis: Analysis) -> Project:
    """The project, taught by its images' masks. Classes that have a value's name keep it."""
    project, summaries = analysis.project, analysis.summaries()
    counted = {OBJECTS}

    def names_in(index: int) -> list[str]:
        masks, summary = project.images[index].truth[:1], summaries[index]
        truths = read_truths(masks, *summary.size, project.mask_options, summary.origin)
        counted.update(truth.names[n] for truth in truths[:1] for n in truth.classes_with_objects())
        return [
            name
            for truth in truths[:1]
            for name, n in zip(truth.names, truth.pixels, strict=True)
            if n
        ]

    names = list(
        dict.fromkeys(name for some in map_items(names_in, range(len(summaries))) for name in some)
    )
    if not names:
        raise UserError("None of these images has a mask to learn classes from.")
    project, ids = with_named_classes(project, "teach", names)
    assert project.teaching
    values = tuple(zip(names, ids, strict=True))

    def with_role(one: PixelClass) -> PixelClass:
        if any((name, one.id) in values for name in counted):
            return replace(one, objects=one.objects or ObjectRules())
        is_behind = not counted.isdisjoint(names) and (BACKGROUND, one.id) in values
        return replace(one, role="background") if is_behind else one

    classes = tuple(map(with_role, project.teaching.classes))
    return project.edited(teaching=replace(project.teaching, classes=classes, mask_values=values))


def seeded_by_clusters(analysis: Analysis, use: Use) -> Project:
    """A taught class for each class of clusters, with dabs from well inside it."""
    class_map, project = analysis.of_own_image.result()[1], analysis.project
    if len(class_map.classes) > MAX_TAUGHT:
        raise UserError(f"At most {MAX_TAUGHT} classes can be taught. Group the clusters first.")
    labels, (across, down) = class_map.labels, class_map.image.downsample
    radius, rng = max(round(max(labels.shape) / _SEEDS_ACROSS), 1), np.random.default_rng(0)
    y, x = (rng.integers(size, size=_SEED_TRIES) for size in labels.shape)
    around = 2 * radius * (np.indices((3, 3)).reshape(2, -1, 1) - 1)
    nearby = labels[
        (y + around[0]).clip(0, len(labels) - 1), (x + around[1]).clip(0, labels.shape[1] - 1)
    ]
    tried = labels[y, x]
    is_inside, strokes = (nearby == tried).all(axis=0), []
    classes = _stored_with_names([replace(one, id=n) for n, one in enumerate(class_map.classes, 1)])
    for label, one in enumerate(classes):
        inner = np.flatnonzero(is_inside & (tried == label))
        # A class that is thin everywhere gets single pixels.
        chosen, half = (inner, radius) if len(inner) >= 8 else (np.flatnonzero(tried == label), 0)
        dabs = [
            Stroke(one.id, (((x[i] + 0.5) * across, (y[i] + 0.5) * down),), max(half * across, 0.5))
            for i in chosen[:_SEEDS_PER_CLASS].tolist()
        ]
        if dabs:
            strokes.append(Stroke.of_runs(one.id, np.concatenate([dab.runs for dab in dabs]), True))
    new_id = {one.id: label for label, one in enumerate(class_map.classes, 1) if one.id}
    seeded = project.edited(**following_classes(project, new_id), teaching=Teaching(use, classes))
    return with_strokes(seeded, analysis.index, strokes)
