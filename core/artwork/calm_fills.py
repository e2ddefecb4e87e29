"""The fills of rippled artwork that are wide enough to be calm in their middle."""

import numpy as np

from core.artwork.luma_chroma import luma_chroma
from core.artwork.mixing import length
from core.artwork.survey import ABSENT, Survey
from core.base.arrays import Array, Floats, Mask
from core.base.jit import kernel

_SIDE = 8
_LEAST_BLOCKS = 2
_SAME, _NEAR = 2.6, 6
_MOST_FILLS = 160


def calm_fills(seen: Survey) -> tuple[Floats, Floats]:
    """The commonest colors of blocks that are all one color, and how many pixels each has."""
    height, width = seen.codes.shape
    is_calm = np.zeros((height // _SIDE, width // _SIDE), bool)
    _find_calm(seen.codes, is_calm)
    rows, columns = np.nonzero(is_calm)
    places = (rows * width + columns) * _SIDE
    _, first, counts = np.unique(seen.codes_at(places), True, return_counts=True)
    colors = seen.colors_at(places[first])
    points, left = luma_chroma(colors), counts.copy()
    kept, sizes = list[int](), list[float]()
    while len(kept) < _MOST_FILLS and left.max(initial=0) >= _LEAST_BLOCKS:
        best = int(left.argmax())
        apart = length(points - points[best])
        is_stray = (counts < min(0.01 * counts[best], 12)) | (counts < 4)
        is_same = apart < np.where(is_stray, _NEAR, _SAME)
        kept.append(best)
        sizes.append(left[is_same].sum() * _SIDE**2)
        left[is_same] = 0
    return colors[kept], np.array(sizes)


@kernel
def _find_calm(codes: Array, is_calm: Mask) -> None:
    for i in range(is_calm.shape[0]):
        for j in range(is_calm.shape[1]):
            top, left = i * _SIDE, j * _SIDE
            own, bits = codes[top, left], 0
            for y in range(top, top + _SIDE):
                row = codes[y, left:]
                for x in range(_SIDE):
                    bits |= row[x] ^ own
            is_calm[i, j] = bits == 0 and own != ABSENT
