"""The chroma of a thin stroke, much of which JPEG smears over its ground or drops.

Luma still shows the stroke's shape. So it is drawn again and compressed, with its chroma adjusted
until the result looks like the picture.
"""

import numpy as np
import simplejpeg

from core.artwork.luma_chroma import from_luma_chroma, luma_chroma
from core.artwork.mixing import length
from core.artwork.survey import Survey, decode
from core.base.arrays import Array, Floats

Encoding = tuple[int, str]

_BLOCK = 16
_MOST_BLOCKS = 40
_RIPPLE = 0.16
_FIRST_TRIED = (80, "420"), (95, "420"), (100, "444")
_QUALITIES = 50, 65, 75, 80, 85, 90, 95, 100


def with_true_chroma(seen: Survey, places: Array, ground: Floats, ink: Floats) -> Floats:
    """`ink`, a first guess at the color of the stroke at `places`, with its chroma corrected."""
    blocks = _blocks_at(seen, places)
    observed = luma_chroma(decode(seen.codes_at(blocks)))
    cover = np.minimum((observed[..., 0] - ground[0]) / (ink[0] - ground[0]), 1)
    cover[cover < _RIPPLE] = 0
    around = np.arange(-2, 3)
    is_own = np.isin(blocks, places[:, None, None] + around[:, None] * seen.image.width + around)
    by_block = (cover * is_own).reshape(_BLOCK, -1, _BLOCK)
    sizes = (by_block**3).sum(axis=(0, 2)) + 1e-9

    def misfit(ink: Floats, encoding: Encoding) -> Floats:
        start, end = from_luma_chroma(np.array([ground, ink]))
        drawn = (start + 0.5 + cover[..., None] * (end - start)).astype(np.uint8)
        file = simplejpeg.encode_jpeg(drawn, encoding[0], colorsubsampling=encoding[1])
        return np.asarray(observed - luma_chroma(simplejpeg.decode_jpeg(file)))[..., 1:]

    def fitted(ink: Floats, encoding: Encoding) -> Floats:
        for gain in (1.5, 1.2) if encoding[1] == "420" else (1,):
            errors = misfit(ink, encoding).reshape(*by_block.shape, 2)
            steps = np.einsum("vnu,vnuc->nc", by_block**2, errors) / sizes[:, None]
            # The middle ones leave out blocks that hold something else as well.
            middle = np.quantile(steps, [0.35, 0.5, 0.65], 0, weights=sizes, method="inverted_cdf")
            ink = luma_chroma(from_luma_chroma(ink + gain * np.r_[0, middle.mean(axis=0)]))
        return ink

    def cost(fit: tuple[Floats, Encoding]) -> float:
        return float(np.abs(misfit(*fit)).sum())

    rough, (_, subsampling) = min(((fitted(ink, one), one) for one in _FIRST_TRIED), key=cost)
    best = fitted(*min(((rough, (quality, subsampling)) for quality in _QUALITIES), key=cost))
    # Compression only ever washes chroma out, so a paler result has been misled.
    return best if length((best - ground)[1:]) > 0.85 * length((ink - ground)[1:]) else ink


def _blocks_at(seen: Survey, places: Array) -> Array:
    """The places of JPEG's blocks that hold most of these, side by side."""
    height, width = seen.codes.shape
    blocks = np.stack(np.divmod(places, width)) // _BLOCK
    blocks, counts = np.unique(blocks, axis=1, return_counts=True)
    rows, columns = blocks[:, np.sort(np.argsort(-counts, kind="stable")[:_MOST_BLOCKS])]
    within = np.arange(_BLOCK)
    rows = np.minimum(within[:, None, None] + rows[:, None] * _BLOCK, height - 1)
    columns = np.minimum(columns[:, None] * _BLOCK + within, width - 1)
    return np.asarray(rows * width + columns).reshape(_BLOCK, -1)
