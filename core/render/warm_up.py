"""Loading kernels, or compiling them the first time, before anyone waits for them."""

import gc
from functools import cache
from pathlib import Path

import numpy as np

from core.base.label_maps import relabel
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import Segmentation, segment
from core.clustering.settings import Settings
from core.evaluation.silhouette import Silhouette
from core.images.image import Image
from core.images.reading import read_image
from core.images.viewport import Viewport, ViewportImage
from core.render.animation import Animation, PointCloud
from core.render.views import DisplayOptions, compose, palette


@cache
def load_kernels() -> Segmentation:
    """Those that segment, by segmenting a tiny image with enough colors to need a summary."""
    pixels = np.random.default_rng(0).integers(0, 256, (64, 70, 3), np.uint8)
    found = segment(SampledImage.of(Image(pixels), Settings()), Settings(k=2))
    relabel(found.labels, np.arange(2))
    return found


@cache
def load_for_commands() -> None:
    """Numba's many objects live for ever. Searching them for garbage, as they load and again at
    exit, would take a fifth of a small command's time."""
    gc.disable()
    try:
        load_kernels()
    finally:
        gc.freeze()
        gc.enable()


def load_for_display(photograph: Path) -> None:
    """Also the decoders, and the kernels that draw and judge."""
    read_image(photograph)
    found = load_kernels()
    image = found.sampled.image
    animation = Animation.of(PointCloud.of(found.sampled), found.run)
    visible = ViewportImage(image, Viewport.whole(image, 8))
    labels = visible.labels(found.sampled.space, animation.path[0], found.run.tie_order)
    compose(visible.photo, labels, palette(DisplayOptions(), found.colors))
    if silhouette := Silhouette.of(found):
        silhouette.values("squared")
