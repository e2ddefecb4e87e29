"""Ground truth: finding an image's masks, and reading them as classes."""

from core.images.truth.finding import find_truth, without_masks
from core.images.truth.reading import LABELS_CHUNK, read_truth, read_truths
from core.images.truth.truth import Truth

__all__ = ["LABELS_CHUNK", "Truth", "find_truth", "read_truth", "read_truths", "without_masks"]
