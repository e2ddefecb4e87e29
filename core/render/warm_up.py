"""Loading what the window needs, before anyone waits for it."""

from pathlib import Path

from core.evaluation.silhouette import Silhouette
from core.images.reading import read_image
from core.images.viewport import Viewport
from core.pipeline.warm_up import load_kernels
from core.render.animation import Animation
from core.render.views import DisplayOptions, compose, palette
from core.render.visible_labels import LabeledViewport


def load_for_display(photograph: Path) -> None:
    """The decoders, and the kernels that segment, draw and judge."""
    read_image(photograph)
    segmentation = load_kernels()
    image, animation = segmentation.sampled.image, Animation.of_segmentation(segmentation)
    visible = LabeledViewport(image, Viewport.whole(image, 8))
    labels = visible.labels(animation.model(animation.at(0)))
    compose(visible.photo, labels, palette(DisplayOptions(), segmentation.colors))
    if silhouette := Silhouette.of(segmentation):
        silhouette.values("squared")
