"""The marked pixels that a model learns from, kept by blocks of their image."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Floats
from core.images.tiles import Box
from core.models.taught.pyramid import Pyramid
from core.models.taught.surroundings import Surroundings

_PIXELS_PER_KIND = 1500
_OTHER_PIXELS = 2000
_NEARBY = 1, 2, 4
"""Steps that add up to how far from a rarer class a pixel counts as being at its border."""
_AREA_POWER = 0.7
"""Classes are drawn by their areas to this power: enough of a small one, and not too much."""
_LEAST_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Examples:
    """Some of the marked pixels of one block. All arrays have an entry for each."""

    pyramid: Pyramid
    rows: Array
    columns: Array
    """In the pyramid."""
    features: Array
    values: Array
    """Colors from 0 to 255, or raw channels."""
    labels: Bytes
    nearby: Bytes
    """The rarest label close to it, which is its own away from borders."""
    pixels: Floats
    """How many marked pixels it stands for."""
    strokes: Array
    """The number of the stroke that marked it."""
    others: Array
    """The rows and columns of pixels from all over the block, where it is mostly unmarked."""
    other_features: Array

    @classmethod
    def of(
        cls, surroundings: Surroundings, tile: Pyramid, block: Box, marks: Bytes, strokes: Array
    ) -> "Examples":
        """For each pixel of the block, `marks` has a label or UNCLASSIFIED."""
        marked = np.flatnonzero(marks != UNCLASSIFIED)
        labels, nearby = marks.ravel()[marked], _rarest_nearby(marks).ravel()[marked]
        chosen, pixels = _some_of_each(labels.astype(np.uint16) << 8 | nearby)
        rows, columns = np.divmod(marked[chosen], block.shape[1])
        numbers, pyramid = strokes[rows, columns], tile.cropped(surroundings.reach(block))
        rows = surroundings.zoomed(rows + block.top) - pyramid.box.top
        columns = surroundings.zoomed(columns + block.left) - pyramid.box.left
        features, values = pyramid.features(rows, columns), pyramid.values[rows, columns]
        if not pyramid.planes.channel_peaks:
            values = values / np.float32(np.iinfo(values.dtype).max / 255)
        facts = labels[chosen], nearby[chosen], pixels * surroundings.zoom**2, numbers
        count = min(marks.size // 8, _OTHER_PIXELS) if 2 * len(marked) < marks.size else 0
        y, x = np.divmod(np.random.default_rng(0).choice(marks.size, count, False), block.shape[1])
        others = np.stack(
            [
                surroundings.zoomed(y + block.top) - pyramid.box.top,
                surroundings.zoomed(x + block.left) - pyramid.box.left,
            ]
        )
        return cls(
            pyramid, rows, columns, features, values, *facts, others, pyramid.features(*others)
        )


def chances(
    labels: Bytes, nearby: Bytes, pixels: Floats, areas: Floats | None = None, by_area: bool = False
) -> Floats:
    """How likely each example is to be drawn. `areas` are by label; the marked ones by default.

    Both sides of a border count alike, or the rarer class would grow into the other.
    """
    marked = np.bincount(labels, pixels, 256)
    shares = (marked if areas is None else areas) ** (1 if by_area else _AREA_POWER)
    shares = np.maximum(shares / shares.sum(), _LEAST_SHARE) * (marked > 0)
    per_pixel = shares / np.maximum(marked, 1e-9)
    weights = pixels * np.maximum(per_pixel[labels], per_pixel[nearby])
    return np.asarray(weights / weights.sum())


def _rarest_nearby(marks: Bytes) -> Bytes:
    counts = np.bincount(marks.ravel(), minlength=256)
    counts[UNCLASSIFIED] = marks.size + 1
    by_rarity = np.argsort(-counts, kind="stable").astype(np.uint8)
    ranks = np.argsort(by_rarity).astype(np.uint8).take(marks)
    for lines in (ranks, ranks.T):
        for step in _NEARBY:
            before = lines.copy("K")
            np.maximum(lines[step:], before[:-step], out=lines[step:])
            np.maximum(lines[:-step], before[step:], out=lines[:-step])
    return by_rarity.take(ranks)


def _some_of_each(kinds: Array) -> tuple[Array, Floats]:
    """Indices that keep every kind, however rare, and how many of its kind each stands for."""
    rng, order = np.random.default_rng(0), np.argsort(kinds, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)
    most = max(_PIXELS_PER_KIND * 4 // max(len(groups), 4), 100)
    chosen = [one if len(one) <= most else rng.choice(one, most, replace=False) for one in groups]
    pixels = [
        np.full(len(few), len(one) / len(few)) for few, one in zip(chosen, groups, strict=True)
    ]
    return np.concatenate(chosen), np.concatenate(pixels)
