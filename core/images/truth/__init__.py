"""Ground truth: finding an image's masks, and reading them as classes."""

from core.images.truth.finding import find_truth, without_masks
from core.images.truth.mixed_folders import masks_among
from core.images.truth.options import MaskOptions
from core.images.truth.own_results import LABELS_CHUNK
from core.images.truth.reading import read_truth, read_truths
from core.images.truth.truth import Truth

__all__ = [
    "LABELS_CHUNK",
    "MaskOptions",
    "Truth",
    "find_truth",
    "masks_among",
    "read_truth",
    "read_truths",
    "without_masks",
]
