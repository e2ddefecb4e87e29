"""The objects of a class map, by the project's rules, and the intensities of its classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from core.base.arrays import EXCLUDED, Array, Mask, read_only
from core.base.label_maps import look_up
from core.base.lazy import lazy
from core.base.parallel import map_items
from core.errors import UserError
from core.models.taught.model import LEAD_STEPS
from core.objects.basins import renumbered
from core.objects.edits import apply_edits
from core.objects.intensity import mean_intensities
from core.objects.rules import ObjectRules
from core.objects.shapes import Moments, outlines
from core.objects.specks import specks, unsure
from core.objects.splitting import separate
from core.pipeline.class_map import ClassMap
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import reduction


@dataclass(frozen=True)
class ObjectCount:
    count: int
    positive: int | None = None
    labelling_index: float | None = None
    """The share that is positive. None without a threshold, or without objects."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """All objects before the filters. Number n has entry n - 1, and may have no pixels left."""

    inputs: tuple[object, ...]
    labels: Array
    classes: Array
    shapes: dict[str, Array]
    intensities: dict[str, Array]
    touches_border: Mask
    is_speck: Mask
    order: Array
    """Those that have pixels, by class and then from the top."""
    sizes: dict[int, float]
    """By label, the usual diameter that was set or found."""

    def of_class(self, label: int) -> Array:
        return np.asarray(self.order[self.classes[self.order] == label])


@dataclass(frozen=True, eq=False)
class Objects:
    """Lengths are in µm where the scale is known, and otherwise in the class map's pixels."""

    class_map: ClassMap
    rules: dict[int, ObjectRules]
    """By the label of each counted class, in those units."""
    candidates: Candidates

    @lazy
    def kept(self) -> Array:
        """For each row, its entry among the candidates."""
        candidates = self.candidates
        is_kept = np.ones(len(candidates.classes), np.bool_)
        for label, rules in self.rules.items():
            passes = np.ones_like(is_kept) if rules.has_least_size else ~candidates.is_speck
            for limits in rules.limits:
                values = candidates.shapes[limits.column]
                passes &= values >= (limits.low or 0)
                passes &= values <= (np.inf if limits.high is None else limits.high)
            is_kept &= passes | (candidates.classes != label)
        return np.asarray(candidates.order[is_kept[candidates.order]])

    def __len__(self) -> int:
        return len(self.kept)

    @lazy
    def numbers(self) -> Array:
        """By the candidates' labels: the row from 1, or 0 for one that is not counted."""
        numbers = np.zeros(len(self.candidates.classes) + 1, np.int32)
        numbers[self.kept + 1] = np.arange(1, len(self) + 1)
        return numbers

    @lazy
    def labels(self) -> Array:
        """(height, width): 0 for none, and n for row n."""
        return read_only(renumbered(self.candidates.labels, self.numbers))

    @lazy
    def classes(self) -> Array:
        """Each one's label in the class map."""
        return np.asarray(self.candidates.classes[self.kept])

    @property
    def units(self) -> str:
        return "px" if self.class_map.scale.pixel_size_um is None else "µm"

    @lazy
    def is_positive(self) -> Mask:
        is_positive = np.zeros(len(self), np.bool_)
        for label, rules in self.rules.items():
            if rules.positive:
                values = self.candidates.intensities[rules.positive.column][self.kept]
                is_positive |= (self.classes == label) & (values > rules.positive.above)
        return is_positive

    @lazy
    def columns(self) -> dict[str, Array]:
        """As in objects.csv."""
        candidates, kept = self.candidates, self.kept
        columns = {
            "object": np.arange(1, len(self) + 1),
            "class": np.array(self.class_map.names, object)[self.classes],
            **{name: values[kept] for name, values in candidates.shapes.items()},
            "units": np.full(len(self), self.units, object),
            **{name: values[kept] for name, values in candidates.intensities.items()},
            "touches_border": candidates.touches_border[kept].astype(np.uint8),
        }
        if judged := [label for label, rules in self.rules.items() if rules.positive]:
            columns["positive"] = self.is_positive.astype(np.uint8).astype(object)
            columns["positive"][~np.isin(self.classes, judged)] = None
        return columns

    def per_class(self) -> dict[int, ObjectCount]:
        """By the label of each counted class."""
        counts = {}
        for label, rules in self.rules.items():
            count = int((is_own := self.classes == label).sum())
            positive = int(self.is_positive[is_own].sum()) if rules.positive else None
            index = positive / count if count and positive is not None else None
            counts[label] = ObjectCount(count, positive, index)
        return counts


def counts_objects(project: Project) -> bool:
    """Whether any class has rules, so that objects are counted without being asked for."""
    return any(one.objects for one in (project.teaching or project.grouping).classes)


def find_objects(
    class_map: ClassMap,
    project: Project,
    entry: ProjectImage | None,
    earlier: Objects | None = None,
) -> Objects:
    """Of the classes that have rules or, if none has, of all that are not background.

    If only filters or thresholds differ from the `earlier` objects', this takes no time.
    """
    rules, edits = counted_classes(class_map), entry.object_edits if entry else ()
    separating = {label: replace(one, limits=(), positive=None) for label, one in rules.items()}
    inputs = separating, edits, project.stains, class_map.scale.pixel_size_um
    if (
        earlier is not None
        and earlier.class_map.image.values is class_map.image.values
        and earlier.candidates.inputs == inputs
        and np.array_equal(earlier.class_map.labels, class_map.labels)
    ):
        candidates = earlier.candidates
    else:
        candidates = _candidates(class_map, rules, project, entry, inputs)
    for one in rules.values():
        if one.positive and one.positive.column not in candidates.intensities:
            raise UserError(
                f"Objects are positive by {one.positive.column}, but there is only "
                f"{', '.join(candidates.intensities)}."
            )
    return Objects(class_map, rules, candidates)


def counted_classes(class_map: ClassMap) -> dict[int, ObjectRules]:
    """Their rules by label, in the units of the class map's objects."""
    classes = dict(enumerate(class_map.classes))
    rules = {label: one.objects for label, one in classes.items() if one.objects}
    rules = rules or {label: ObjectRules() for label, one in classes.items() if not one.background}
    return {label: rules_as_measured(one, class_map) for label, one in rules.items()}


def rules_as_measured(rules: ObjectRules, class_map: ClassMap) -> ObjectRules:
    """In µm where the scale is known, and otherwise in the class map's own pixels."""
    size, factor = class_map.scale.pixel_size_um, reduction(class_map.image)
    return rules.in_units_of(size / factor) if size else rules.in_units_of(None).times(1 / factor)


def rules_as_stored(rules: ObjectRules, class_map: ClassMap) -> ObjectRules:
    """The reverse of `rules_as_measured`."""
    size, factor = class_map.scale.pixel_size_um, reduction(class_map.image)
    return replace(rules, pixel_size_um=size / factor) if size else rules.times(factor)


def class_intensities(class_map: ClassMap, project: Project) -> dict[str, Array]:
    """By column, each class's mean: NaN for one without pixels."""
    count = len(class_map.classes)
    return mean_intensities(class_map.image, class_map.labels, count, project.stains)


def _candidates(
    class_map: ClassMap,
    rules: dict[int, ObjectRules],
    project: Project,
    entry: ProjectImage | None,
    inputs: tuple[object, ...],
) -> Candidates:
    image, unit = class_map.image, class_map.scale.pixel_size_um or 1.0
    labels, classes, usual = _separated(class_map, rules, unit)
    edits = entry.object_edits if entry else ()
    classes, by_hand = apply_edits(labels, classes, edits, image.downsample)
    count, labels = len(classes), read_only(labels)
    steps: tuple[Callable[[], Any], ...] = (
        partial(mean_intensities, image, labels, count + 1, project.stains),
        partial(outlines, labels, count, class_map.labels),
        partial(Moments.of, labels, count),
    )
    means, (perimeters, touches), moments = map_items(lambda step: step(), steps)
    pixels, intensities = moments.pixels, {name: values[1:] for name, values in means.items()}
    if class_map.verdicts is None:
        colors = np.transpose(list(intensities.values())[: image.values.shape[2]])
        is_speck, forms = np.zeros(count, np.bool_), moments.ellipse_share
        for label in rules:
            is_own = (classes == label) & (pixels > 0)
            is_speck[is_own] = specks(pixels[is_own], forms[is_own], colors[is_own], usual[label])
    else:
        is_speck = _unsure(class_map.verdicts, class_map.labels, labels, classes, usual)
    order = np.lexsort((moments.first_pixel, classes))
    return Candidates(
        inputs,
        labels,
        classes,
        _shape_columns(moments, perimeters, unit),
        intensities,
        touches,
        is_speck & ~by_hand,
        order[pixels[order] > 0],
        {label: float(np.sqrt(4 / np.pi * usual[label])) * unit for label in rules},
    )


def _unsure(verdicts: Array, final: Array, labels: Array, classes: Array, usual: Array) -> Mask:
    """What strokes and repaints have changed is sure. Filled holes are not."""
    places = np.flatnonzero(labels)
    numbers, own = labels.ravel()[places], final.ravel()[places]
    best, steps = verdicts.reshape(-1, 2)[places].T
    leads = np.where(best == own, steps, 255) * (own == classes[numbers - 1])
    return unsure(numbers, leads * np.float32(1 / LEAD_STEPS), len(classes), usual[classes])


def _separated(
    class_map: ClassMap, rules: dict[int, ObjectRules], unit: float
) -> tuple[Array, Array, Array]:
    """The objects' labels and classes, and each class's usual area in pixels."""
    labels, counts, usual = None, np.zeros(256, np.int64), np.zeros(256)
    for label, one in rules.items():
        if not class_map.counts[label]:
            continue
        mask = class_map.labels == label
        part = separate(mask, one.split, one.fill_holes, one.size and one.size / unit)
        # A filled hole takes nothing from another counted class, or from an excluded region.
        is_taken = np.isin(range(256), [*rules.keys() - {label}, EXCLUDED]) & (class_map.counts > 0)
        if one.fill_holes and is_taken.any():
            part.labels[look_up(is_taken, class_map.labels)] = 0
        if labels is None:
            labels = part.labels
        else:
            is_free = (part.labels > 0) & (labels == 0)
            np.add(part.labels, np.int32(counts.sum()), out=labels, where=is_free)
        counts[label], usual[label] = part.count, part.usual_pixels
    if labels is None:
        labels = np.zeros(class_map.labels.shape, np.int32)
    return labels, np.repeat(np.arange(256, dtype=np.uint8), counts), usual


def _shape_columns(moments: Moments, perimeters: Array, unit: float) -> dict[str, Array]:
    pixels = moments.pixels
    return {
        "x": moments.x,
        "y": moments.y,
        "pixels": pixels,
        "area": pixels * unit**2,
        "perimeter": perimeters * unit,
        "diameter": np.sqrt(4 / np.pi * pixels) * unit,
        "major_axis": moments.major_axis * unit,
        "minor_axis": moments.minor_axis * unit,
        # The perimeter runs through the outermost pixels, so it is short for a small object.
        "circularity": np.minimum(4 * np.pi * pixels / np.maximum(perimeters, 1e-9) ** 2, 1),
        "elongation": np.maximum(moments.major_axis, 1) / np.maximum(moments.minor_axis, 1),
    }
