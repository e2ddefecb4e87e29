"""From a project's strokes and masks to a lesson, and from that to weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from statistics import median_low

import numpy as np

from core.base.parallel import map_items
from core.images.image import Image
from core.images.read_options import ReadOptions
from core.images.reading import read_image_as
from core.images.truth.instances import OBJECTS
from core.models.taught.examples import Examples
from core.models.taught.novelty import taught_values, white_of
from core.models.taught.pyramid import Planes
from core.models.taught.surroundings import Surroundings, block_side, zoom_for
from core.models.taught.training import Lesson
from core.models.taught.variants import variant
from core.models.teaching import TaughtWeights, Teaching
from core.pipeline.marks import MarkedImage, MaskToLearn
from core.pipeline.preparation import PreparedImage
from core.pipeline.summary import ImageSummary
from core.project.project import Project
from core.project.scale import scale_of

_MASK_BLOCKS, _FEWEST_MASK_BLOCKS = 48, 2
"""How many blocks of masks are learned from in all, and at least from each image."""
_VARIANTS, _MOST_VARIANTS_EACH = 192, 48
_KEPT_BYTES = 600 << 20


@dataclass(frozen=True, eq=False)
class LearningImages:
    """A project's images, of which one is in memory."""

    project: Project
    reading: ReadOptions
    summaries: Sequence[ImageSummary]
    index: int
    shown: Image

    @property
    def teaching(self) -> Teaching:
        assert self.project.teaching
        return self.project.teaching

    @property
    def planes(self) -> Planes:
        if not self.shown.channels:
            return Planes()
        peaks = np.abs([one.seen for one in self.summaries]).max(axis=(0, 1))
        return Planes(tuple(np.where(peaks > 0, peaks, 1).astype(float).tolist()))

    def pixel_inputs(self, index: int) -> tuple[object, ...]:
        return *self.project.pixel_inputs(self.project.images[index]), self.reading

    def own_size(self, index: int) -> float | None:
        """Of an image's pixels, in µm."""
        typed = self.project.images[index].scale, self.project.typed_scales
        return scale_of(self.summaries[index], *typed).pixel_size_um

    @property
    def pixel_size_um(self) -> float | None:
        """What all the images are brought to."""
        sizes = list(filter(None, map(self.own_size, range(len(self.summaries)))))
        return median_low(sizes) if sizes else None

    def read(self, index: int) -> Image:
        entry = self.project.images[index]
        return PreparedImage.of(
            read_image_as(entry.path, self.reading), self.project, entry.regions
        ).filtered


@dataclass(eq=False)
class LessonCache:
    """What makes the next lesson quick, when only a stroke has changed."""

    _images: dict[int, tuple[object, MarkedImage]] = field(default_factory=dict)
    _shown: tuple[object, Surroundings] | None = None

    def surroundings(
        self, images: LearningImages, planes: Planes, pixel_size_um: float | None
    ) -> Surroundings:
        """Of the image that is shown, for a model that works at this pixel size."""
        zoom = zoom_for(images.own_size(images.index), pixel_size_um)
        kept, inputs = self._shown, (images.pixel_inputs(images.index), planes, zoom)
        if not (kept and kept[0] == inputs):
            kept = self._shown = inputs, Surroundings(images.shown, planes, zoom, None, _KEPT_BYTES)
        return kept[1]

    def lesson(self, images: LearningImages) -> Lesson:
        project, teaching, planes = images.project, images.teaching, images.planes
        mask_labels = teaching.mask_labels
        with_masks = sum(bool(entry.truth) for entry in project.images)
        most_blocks = max(_MASK_BLOCKS // max(with_masks, 1), _FEWEST_MASK_BLOCKS)
        pixel_size_um = images.pixel_size_um

        def gather(index: int) -> list[Examples]:
            entry, summary = project.images[index], images.summaries[index]
            zoom, mask = zoom_for(images.own_size(index), pixel_size_um), None
            if mask_labels and entry.truth:
                mask = MaskToLearn(
                    entry.truth, project.mask_options, mask_labels, most_blocks, summary.origin
                )
            inputs = images.pixel_inputs(index), planes, zoom, mask
            known, marked = self._images.get(index, (None, None))
            if marked is None or known != inputs:
                marked = MarkedImage(
                    summary.size, summary.downsample, block_side(planes, zoom), mask
                )
                self._images[index] = inputs, marked

            @cache
            def load() -> Surroundings:
                if index == images.index:
                    return self.surroundings(images, planes, pixel_size_um)
                return Surroundings(images.read(index), planes, zoom)

            labels = teaching.labels_of(entry.strokes)
            return marked.examples(
                tuple(zip(range(len(labels)), entry.strokes, labels, strict=True)), load
            )

        examples = map_items(gather, range(len(project.images)))
        return Lesson(
            planes, examples, project.settings.seed, any(mask_labels) and bool(with_masks)
        )


def _with_variants(lesson: Lesson, images: LearningImages) -> Lesson:
    """From masks of objects, unless strokes have corrected those."""
    project, labels = images.project, images.teaching.mask_labels
    indices = [n for n, one in enumerate(project.images) if one.truth and not one.strokes]
    if OBJECTS not in labels or not indices:
        return lesson
    turns = np.resize(indices, min(_VARIANTS, _MOST_VARIANTS_EACH * len(indices))).tolist()

    def widened(index: int) -> list[Examples]:
        if index not in turns:
            return list(lesson.images[index])
        image = images.shown if index == images.index else images.read(index)
        paths, summary = project.images[index].truth, images.summaries[index]
        mask = MaskToLearn(paths, project.mask_options, labels, 0, summary.origin)
        marks, rng = mask.marks(*summary.size), np.random.default_rng([lesson.seed, index])
        zoom = zoom_for(images.own_size(index), images.pixel_size_um)
        whole = Surroundings(image, lesson.planes, zoom)
        made = (variant(whole, marks, rng) for _ in range(turns.count(index)))
        usable = (one for one in made if one and np.isin(one.labels, lesson.labels).all())
        return [*lesson.images[index], *usable]

    return replace(lesson, images=map_items(widened, range(len(lesson.images))), has_variants=True)


def learned_weights(lesson: Lesson, images: LearningImages) -> TaughtWeights:
    widened = _with_variants(lesson, images)
    values, labels = np.concatenate([one.values for one in lesson.blocks]), lesson.example_labels
    pixels = np.bincount(labels, lesson.pixels)[lesson.labels]
    sums = [np.bincount(labels, lesson.pixels * axis)[lesson.labels] for axis in values.T]
    are_channels, summaries = bool(images.shown.channels), images.summaries
    return TaughtWeights(
        tuple(images.teaching.classes[label].id for label in lesson.labels),
        lesson.planes,
        images.pixel_size_um,
        widened.first,
        widened.second,
        taught_values(values, [one.seen for one in summaries], are_channels),
        () if are_channels else tuple(white_of(one.lighting_sample.values) for one in summaries),
        tuple(map(tuple, (np.transpose(sums) / pixels[:, None]).tolist())),
        tuple(pixels.tolist()),
    )
