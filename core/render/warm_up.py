"""Loading what the window needs, before anyone waits for it."""

from functools import cache
from pathlib import Path

import numpy as np

from core.evaluation.failure_map import failure_map, starts_on_image
from core.evaluation.silhouette import Silhouette
from core.evaluation.verdict import verdict
from core.images.reading import read_image
from core.images.viewport import Viewport
from core.models.cut_out import CutOutImage
from core.models.taught.examples import Examples
from core.models.taught.model import TaughtModel
from core.models.taught.pyramid import Planes
from core.models.taught.surroundings import Surroundings
from core.models.taught.training import Lesson
from core.models.teaching import UNMARKED, Use
from core.pipeline.teaching import marked_pixels
from core.pipeline.warm_up import load_kernels
from core.regions.strokes import Stroke
from core.render.animation import Animation
from core.render.point_cloud import dots_picture
from core.render.views import DisplayOptions, compose, dim, palette
from core.render.visible_labels import LabeledViewport


def load_for_display(photograph: Path) -> None:
    """The decoders, and the kernels that segment, draw and judge."""
    read_image(photograph)
    segmentation = load_kernels()
    image, animation = segmentation.sampled.image, Animation.of_segmentation(segmentation)
    visible = LabeledViewport(image, Viewport.whole(image, 8))
    labels = visible.labels(animation.model(animation.at(0)))
    picture = compose(visible.photo, labels, palette(DisplayOptions(), segmentation.colors))
    dim(picture, visible.pull_light(animation, animation.at(0), [0]))
    dots_picture(np.ones((1, 2)), animation.cloud.colors[:1], (2, 2), 1.0, (0, 0, 0))
    if silhouette := Silhouette.of(segmentation):
        silhouette.values("squared")


def load_for_experiments() -> None:
    """What traps, failure maps and verdicts need besides."""
    segmentation = load_kernels()
    sampled, settings = segmentation.sampled, segmentation.settings
    next(failure_map(sampled, settings, starts_on_image(sampled, settings.k), (1, 1)))
    verdict({"": segmentation})


@cache
def load_for_teaching(use: Use) -> None:
    """The libraries and kernels that a stroke needs, by teaching on a tiny image."""
    image = load_kernels().sampled.image
    strokes = Stroke(1, ((5, 5),), 3), Stroke(2, ((40, 40),), 3)
    rows, columns, labels = marked_pixels(image, strokes, (0, 1))
    if use == "cut out":
        CutOutImage.of(image).model(rows, columns, labels, 2).classify(image.whole())
        return
    surroundings, marks = (
        Surroundings(image, Planes()),
        np.full((image.height, image.width), UNMARKED, np.uint8),
    )
    marks[rows, columns] = labels
    tile = surroundings.tiles()[0]
    examples = Examples.of(surroundings, surroundings.pyramid(tile), tile, marks, marks)
    lesson = Lesson(surroundings.planes, [[examples]], 0, False)
    TaughtModel(surroundings, lesson.labels, lesson.first).classify(image.whole())
