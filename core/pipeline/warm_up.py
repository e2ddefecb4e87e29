"""Loading kernels, or compiling them the first time, before anyone waits for them."""

import gc
from functools import cache

import numpy as np

from core.base.garbage import without_garbage_collection
from core.base.label_maps import relabel
from core.clustering.segmentation import Segmentation, segment_image
from core.clustering.settings import Settings
from core.images.image import Image
from core.models.model import label_image
from core.models.prototypes import PrototypeModel


@cache
def load_kernels() -> Segmentation:
    """Those that segment, by segmenting a tiny image with enough colors to need a summary."""
    image = Image(np.random.default_rng(0).integers(0, 256, (64, 70, 3), np.uint8))
    segmentation = segment_image(image, Settings(k=2))
    run = segmentation.run
    model = PrototypeModel.at(segmentation.sampled.space, run.last.prototypes, run)
    relabel(label_image(model.for_image_of(segmentation), image)[0], np.arange(2))
    return segmentation


@cache
def load_texture() -> None:
    """What texture needs besides, which is too much to load for everyone."""
    segment_image(load_kernels().sampled.image, Settings(k=2, texture="auto"))


@cache
def load_for_commands() -> None:
    """Numba's many objects live for ever. Searching them for garbage, as they load and again at
    exit, would take a fifth of a small command's time."""
    with without_garbage_collection():
        load_kernels()
        gc.freeze()
