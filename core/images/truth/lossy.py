"""Undoing what JPEG and its like do to a mask's values."""

import numpy as np

from core.base.arrays import Array, Floats, Mask
from core.images.truth.neighborhoods import Neighborhoods
from core.images.truth.truth import Classes
from core.images.truth.values import sampled

BLOCK_PIXELS = 64

_MOST_RINGING_GRAYS = 4
_GRAY = 32  # The most that the channels of a gray pixel differ by.


def small_labels(counts: Neighborhoods) -> Mask:
    """Which of the values 0, 1, 2… are labels. Ringing adds others, which fill no area."""
    labels: Mask = counts.solid >= np.maximum(0.3 * counts.pixels, BLOCK_PIXELS / 2)
    if labels.sum() < 2:
        labels[np.argsort(-counts.pixels)[:2]] = True
    return labels


def ringing_grays(pixels: Array) -> Classes | None:
    """A mask of evenly spread grays, so finely detailed that no part of it is flat.

    Unlike a photograph, it has much of its black and white clipped, and little between its levels.
    """
    rows = sampled(pixels)
    if pixels.dtype != np.uint8 or (pixels.ndim == 3 and np.ptp(rows, axis=2).max() > _GRAY):
        return None
    histogram = np.bincount(rows.ravel(), minlength=256)
    for count in range(2, _MOST_RINGING_GRAYS + 1):
        position = np.arange(256) / 255 * (count - 1)
        nearest = position.round().astype(np.uint8)
        sizes = np.bincount(nearest, histogram)
        between = histogram[np.abs(position - nearest) > 1 / 3].sum()
        clipped = histogram[:2].sum() > sizes[0] / 4 and histogram[-2:].sum() > sizes[-1] / 8
        if clipped and between < 0.1 * sizes.min():
            labels = nearest[pixels if pixels.ndim == 2 else pixels[..., 1]]
            return Classes.named_by_value(labels, np.linspace(0, 255, count).round()[:, None])
    return None


def without_drift(centers: Floats) -> Floats:
    """Rounded, so that a class has one name throughout a set."""
    usual = np.minimum(np.round(centers / 64) * 64, 255)
    rounded = np.where(np.abs(centers - usual) <= 6, usual, np.round(centers / 5) * 5)
    # Color is kept more coarsely than gray, so a small patch of a pure color drifts further.
    pure = np.where(centers > 127, 255, 0)
    is_pure = (np.abs(centers - pure).max(axis=1) <= 16) & (np.ptp(pure, axis=1) > 0)
    return np.where(is_pure[:, None], pure, rounded)
