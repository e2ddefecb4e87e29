"""The classes of a project that is taught: cut out of one image, or found in any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from core.base.arrays import Array, Bytes
from core.base.parallel import map_items
from core.images.image import Image
from core.images.tiles import Box, tile_boxes
from core.images.truth.instances import OBJECTS
from core.models.classes import MappedClass
from core.models.cut_out import CutOutImage
from core.models.marked import DoubtingModel, MarkedModel
from core.models.model import label_image
from core.models.taught.model import TaughtModel
from core.models.taught.novelty import known_in
from core.models.taught.surroundings import Surroundings
from core.models.taught.training import Lesson
from core.models.teaching import UNMARKED, TaughtWeights, Teaching
from core.pipeline.labeling import CleanUp, Labeling, LabelsAndCounts
from core.pipeline.lessons import LearningImages, LessonCache, learned_weights
from core.regions.strokes import Stroke, full_lines, paint

ShowDraft = Callable[[MarkedModel, tuple[MappedClass, ...]], None]
"""Gets a model that can label a screen's pixels at once, long before the result is ready."""


@dataclass(eq=False)
class TeachingCache:
    lessons: LessonCache = field(default_factory=LessonCache)
    _cut_out: tuple[object, CutOutImage] | None = None

    def cut_out_image(self, images: LearningImages) -> CutOutImage:
        kept, inputs = self._cut_out, images.pixel_inputs(images.index)
        if not (kept and kept[0] == inputs):
            kept = self._cut_out = inputs, CutOutImage.of(images.shown)
        return kept[1]


@dataclass(frozen=True, eq=False)
class Taught:
    """What teaching gave for one image."""

    images: LearningImages
    cache: TeachingCache
    weights: TaughtWeights | None
    model: MarkedModel
    labeling: Labeling

    @classmethod
    def of(
        cls, images: LearningImages, earlier: "Taught | None", show_draft: ShowDraft | None = None
    ) -> "Taught":
        project, teaching, image = images.project, images.teaching, images.shown
        cache = earlier.cache if earlier else TeachingCache()
        strokes = project.images[images.index].strokes

        def marked(model: DoubtingModel | None) -> MarkedModel:
            return MarkedModel(model, teaching, strokes, image.downsample)

        def draft(model: DoubtingModel) -> None:
            if show_draft:
                show_draft(marked(model), teaching.mapped())

        weights = None if teaching.use == "cut out" else _weights(images, cache, earlier, draft)
        learned = weights and (
            weights.second,
            weights.known,
            _labels_of(weights, teaching).tolist(),
        )
        marks = strokes, teaching.labels_of(strokes)
        rest = teaching.background_label if teaching.use == "cut out" else UNMARKED
        inputs = images.pixel_inputs(images.index), teaching.use, learned, marks, rest
        if earlier and earlier.labeling.inputs == inputs:
            model = earlier.model.model
        elif teaching.use == "cut out":
            prepared, pixels = cache.cut_out_image(images), marked_pixels(image, *marks)
            model = prepared.model(*pixels, len(teaching.classes), rest) if len(pixels[0]) else None
            if model:
                draft(model)
        elif weights:
            surroundings = cache.lessons.surroundings(images, weights.planes, weights.pixel_size_um)
            model = taught_model(weights, teaching, surroundings, image)
        else:
            model = None
        whole = marked(model)
        labeling = Labeling.of(
            inputs,
            lambda: taught_labels(whole, image),
            image,
            CleanUp.of(project, project.images[images.index], teaching.mapped()),
            earlier.labeling if earlier else None,
        )
        return cls(images, cache, weights, whole, labeling)

    def prepare(self) -> None:
        """Do now what the next stroke would wait for."""
        if self.images.teaching.use == "teach":
            surroundings = self.cache.lessons.surroundings(
                self.images, self.images.planes, self.images.pixel_size_um
            )
            surroundings.keep_what_fits()

    def lesson(self) -> Lesson:
        return self.cache.lessons.lesson(self.images)


def taught_model(
    weights: TaughtWeights, teaching: Teaching, surroundings: Surroundings, image: Image
) -> TaughtModel:
    known = known_in(image, weights.known, weights.whites)
    if surroundings.gain is not None:
        known = known.or_known_after([surroundings.gain])
    has_objects = OBJECTS in teaching.mask_labels
    verdicts = np.zeros((image.height, image.width, 2), np.uint8) if has_objects else None
    return TaughtModel(
        surroundings, _labels_of(weights, teaching), weights.first, weights.second, known, verdicts
    )


def taught_labels(model: MarkedModel, image: Image) -> LabelsAndCounts:
    """By the tiles that a taught model makes its pyramids for."""
    shape = model.model.surroundings.tile_shape if isinstance(model.model, TaughtModel) else None
    return label_image(model, image, shape)


def marked_pixels(
    image: Image, strokes: Sequence[Stroke], values: Sequence[int]
) -> tuple[Array, Array, Bytes]:
    """The rows, columns and values of the included pixels that strokes cover."""

    def in_box(box: Box) -> tuple[Array, Array, Bytes]:
        tile = image.read(box)
        lines = full_lines(tile.rows, tile.columns, image.downsample)
        marks = paint(strokes, values, *lines, np.full(box.shape, UNMARKED, np.uint8))
        is_marked = (
            marks != UNMARKED if tile.included is None else (marks != UNMARKED) & tile.included
        )
        rows, columns = np.divmod(at := np.flatnonzero(is_marked), box.shape[1])
        return rows + box.top, columns + box.left, marks.ravel()[at]

    rows, columns, marks = map(
        np.concatenate, zip(*map_items(in_box, tile_boxes(image)), strict=True)
    )
    return rows, columns, marks


def _labels_of(weights: TaughtWeights, teaching: Teaching) -> Bytes:
    return np.array([teaching.label_of[one] for one in weights.class_ids], np.uint8)


def _weights(
    images: LearningImages,
    cache: TeachingCache,
    earlier: Taught | None,
    draft: Callable[[DoubtingModel], None],
) -> TaughtWeights | None:
    """None until two classes have examples."""
    if images.teaching.weights:
        return images.teaching.weights
    if (
        earlier
        and earlier.weights
        and earlier.images.project.lesson_inputs == images.project.lesson_inputs
    ):
        return earlier.weights
    surroundings = cache.lessons.surroundings(images, images.planes, images.pixel_size_um)
    lesson = cache.lessons.lesson(images)
    if len(lesson.labels) < 2:
        return None
    draft(TaughtModel(surroundings, lesson.labels, lesson.first))
    return learned_weights(lesson, images)
