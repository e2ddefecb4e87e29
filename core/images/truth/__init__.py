"""Ground truth: finding an image's masks, and reading them as classes."""

from core.images.truth.finding import find_truth, without_masks
from core.images.truth.mixed_folders import masks_among
from core.images.truth.names import LABEL_SUFFIXES, is_label_file
from core.images.truth.options import MaskOptions
from core.images.truth.origin import Origin
from core.images.truth.own_results import GEOJSON_KEY, LABELS_CHUNK
from core.images.truth.reading import read_truth, read_truths
from core.images.truth.shapes.files import lists_image
from core.images.truth.truth import Truth

__all__ = [
    "GEOJSON_KEY",
    "LABELS_CHUNK",
    "LABEL_SUFFIXES",
    "MaskOptions",
    "Origin",
    "Truth",
    "find_truth",
    "is_label_file",
    "lists_image",
    "masks_among",
    "read_truth",
    "read_truths",
    "without_masks",
]
