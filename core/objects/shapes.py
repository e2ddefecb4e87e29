"""The size and shape of every object of a label image, as scikit-image defines them."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import EXCLUDED, Array, Bytes, Floats, Mask, read_only
from core.base.jit import inlined, kernel
from core.base.parallel import checkpoint

_STEP_LENGTHS = np.zeros(50)
"""What a pixel of the outline adds to the perimeter, by 1, plus 2 for each such pixel beside it,
plus 10 for each at its corners. The method is Benkrid and Crookes'."""
_STEP_LENGTHS[[5, 7, 15, 17, 25, 27]] = 1
_STEP_LENGTHS[[21, 33]] = np.sqrt(2)
_STEP_LENGTHS[[13, 23]] = (1 + np.sqrt(2)) / 2


@dataclass(frozen=True, eq=False)
class Moments:
    """An entry for each label from 1, in pixels."""

    pixels: Array
    x: Floats
    y: Floats
    major_axis: Floats
    minor_axis: Floats
    first_pixel: Array
    """In the flattened image."""

    @classmethod
    def of(cls, labels: Array, count: int) -> "Moments":
        checkpoint()
        sums = np.zeros((count + 1, 8))
        _add_moments(read_only(labels), sums)
        pixels, left, top = sums[1:, :3].T
        x, y, xx, xy, yy = sums[1:, 3:].T / np.maximum(pixels, 1)
        xx, xy, yy = xx - x * x, xy - x * y, yy - y * y
        middle, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
        major, minor = (4 * np.sqrt(np.maximum(middle + one, 0)) for one in (spread, -spread))
        first = (top * labels.shape[1] + left).astype(np.int64)
        return cls(pixels.astype(np.int64), left + x, top + y, major, minor, first)

    @property
    def ellipse_share(self) -> Floats:
        """Of the area of the ellipse with its axes: 1 for an ellipse, and less for all else."""
        major, minor = (np.sqrt(axis**2 + 4 / 3) for axis in (self.major_axis, self.minor_axis))
        return np.asarray(self.pixels / (np.pi / 4 * major * minor))


def outlines(labels: Array, count: int, classes: Bytes) -> tuple[Floats, Mask]:
    """Each one's perimeter, and whether it touches the image's edge or an excluded pixel."""
    checkpoint()
    labels, is_outline = read_only(labels), np.ones(labels.shape, np.bool_)
    perimeters, touches = np.zeros(count + 1), np.zeros(count + 1, np.bool_)
    _mark_outlines(labels, is_outline)
    _walk_outlines(labels, is_outline, read_only(classes), _STEP_LENGTHS, perimeters, touches)
    return perimeters[1:], touches[1:]


@kernel
def _add_moments(labels: Array, sums: Array) -> None:
    """Counted from each one's first pixel, so that the sums stay exact."""
    height, width = labels.shape
    for row in range(height):
        line, start = labels[row], 0
        while start < width:
            label, stop = line[start], start + 1
            while stop < width and line[stop] == label:
                stop += 1
            if label:
                own, n = sums[label], float(stop - start)
                if own[0] == 0:
                    own[1], own[2] = start, row
                x, y = start + (n - 1) / 2 - own[1], row - own[2]
                own[0] += n
                own[3] += n * x
                own[4] += n * y
                own[5] += n * x * x + n * (n * n - 1) / 12
                own[6] += n * x * y
                own[7] += n * y * y
            start = stop


@kernel
def _mark_outlines(labels: Array, is_outline: Mask) -> None:
    for y in range(1, len(labels) - 1):
        above, below, out = labels[y - 1, 1:], labels[y + 1, 1:], is_outline[y, 1:]
        left, line, right = labels[y], labels[y, 1:], labels[y, 2:]
        for x in range(len(right)):
            own = line[x]
            differs = (above[x] != own) | (below[x] != own) | (left[x] != own) | (right[x] != own)
            out[x] = differs & (own != 0)


@kernel
def _walk_outlines(
    labels: Array,
    is_outline: Mask,
    classes: Bytes,
    steps: Floats,
    perimeters: Floats,
    touches: Mask,
) -> None:
    height, width = labels.shape
    for y in range(height):
        for x in range(width):
            if not is_outline[y, x]:
                continue
            label, code = labels[y, x], 1
            for down in range(-1, 2):
                for across in range(-1, 2):
                    row, column = y + down, x + across
                    if not (0 <= row < height and 0 <= column < width):
                        touches[label] = True
                    elif down or across:
                        is_next = (labels[row, column] == label) & is_outline[row, column]
                        code += is_next * _weight(down, across)
                        if classes[row, column] == EXCLUDED and not (down and across):
                            touches[label] = True
            perimeters[label] += steps[code]


@inlined
def _weight(down: int, across: int) -> int:
    return 10 if down and across else 2
