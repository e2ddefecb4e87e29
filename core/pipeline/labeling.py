"""A model's labels for a whole image, and their clean-up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from core.artwork.blends import Blends
from core.base.arrays import EXCLUDED, Array, Bytes, read_only
from core.base.label_maps import count_labels
from core.images.image import Image
from core.models.classes import MappedClass
from core.project.images import ProjectImage
from core.project.project import Project
from core.regions.smoothing import smoothed
from core.regions.specks import absorb_specks
from core.regions.strokes import Stroke, full_lines, paint

LabelsAndCounts = tuple[Bytes, Array]


@dataclass(frozen=True)
class CleanUp:
    """What turns a model's labels into those that are shown and written, in this order."""

    smooth: float = 0
    min_speck: int = 0
    repaints: tuple[Stroke, ...] = ()
    repaint_labels: tuple[int, ...] = ()
    """EXCLUDED for one that gives the pixels back to the model."""

    @classmethod
    def of(
        cls,
        project: Project,
        entry: ProjectImage | None = None,
        classes: Sequence[MappedClass] = (),
    ) -> "CleanUp":
        repaints = entry.repaints if entry else ()
        label_of = {one.id: label for label, one in enumerate(classes) if one.id is not None}
        labels = tuple(label_of.get(one.class_id or 0, EXCLUDED) for one in repaints)
        return cls(project.smooth, project.min_speck, repaints, labels)

    def applied(self, raw: LabelsAndCounts, image: Image) -> LabelsAndCounts:
        labels = smoothed(raw[0], image, self.smooth)
        if self.min_speck > 1:
            labels = absorb_specks(read_only(labels), self.min_speck)
        if self.repaints:
            lines = full_lines(np.arange(image.height), np.arange(image.width), image.downsample)
            marks = paint(
                self.repaints, self.repaint_labels, *lines, np.full_like(labels, EXCLUDED)
            )
            labels = np.where((marks == EXCLUDED) | (labels == EXCLUDED), labels, marks)
        return raw if labels is raw[0] else (read_only(labels), count_labels(labels))


NO_CLEAN_UP = CleanUp()


@dataclass(frozen=True, eq=False)
class Labeling:
    """It keeps the model's own labels, so that another clean-up need not ask the model again."""

    inputs: tuple[object, ...]
    raw: LabelsAndCounts
    clean_up: CleanUp
    final: LabelsAndCounts
    kept_blends: list[Blends] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        inputs: tuple[object, ...],
        label: Callable[[], LabelsAndCounts],
        image: Image,
        clean_up: CleanUp,
        earlier: "Labeling | None",
    ) -> "Labeling":
        """`label` is called only if `inputs` are not the earlier ones."""
        if not (earlier and earlier.inputs == inputs):
            raw = label()
            return cls(inputs, raw, clean_up, clean_up.applied(raw, image))
        if earlier.clean_up == clean_up:
            return earlier
        return cls(inputs, earlier.raw, clean_up, clean_up.applied(earlier.raw, image))
