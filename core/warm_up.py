"""Loading kernels, or compiling them the first time, before anyone waits for them."""

import gc
from functools import cache
from pathlib import Path

import numpy as np

from core.clustering.scene import Scene
from core.display.reel import Cloud, Reel
from core.display.viewport import Glimpse, Viewport
from core.display.views import Look, compose, palette
from core.evaluation.silhouette import Silhouette
from core.images.image import Image
from core.images.reading import read_image
from core.lookup import relabel
from core.segmentation import Segmentation, segment
from core.settings import Settings


@cache
def load_kernels() -> Segmentation:
    """Those that segment, by segmenting a tiny image with enough colors to need a summary."""
    pixels = np.random.default_rng(0).integers(0, 256, (64, 70, 3), np.uint8)
    found = segment(Scene.of(Image(pixels), Settings()), Settings(k=2))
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
    image = found.scene.image
    reel = Reel.of(Cloud.of(found.scene), found.run)
    glimpse = Glimpse(image, Viewport.whole(image, 8))
    labels = glimpse.labels(found.scene.space, reel.path[0], found.run.tie_order)
    compose(glimpse.photo, labels, palette(Look(), found.colors))
    if silhouette := Silhouette.of(found):
        silhouette.values("squared")
