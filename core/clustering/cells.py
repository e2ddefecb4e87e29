"""Merging the samples that share a cell of a grid."""

import numpy as np

from core.base.arrays import Array, Floats
from core.base.jit import kernel
from core.base.parallel import map_chunks

_CHUNK = 1 << 18
_MIXER = 0x9E3779B97F4A7C15


def cell_means(features: Array, counts: Array, origin: Floats, cell: float) -> tuple[Array, Array]:
    """The mean features and the summed counts of the occupied cells, each `cell` units wide."""

    def merge(features: Array, counts: Array, start: int, stop: int) -> tuple[Array, Array]:
        slots = np.zeros(2 << (stop - start).bit_length(), np.int32)
        keys = np.empty(stop - start, np.uint64)
        sums = np.empty((stop - start, len(features) + 1))
        sums = sums[: _merge(features, counts, start, origin, 1 / cell, slots, keys, sums)]
        means = np.ascontiguousarray((sums[:, :-1] / sums[:, -1:]).T, np.float32)
        return means, sums[:, -1].astype(np.uint32)

    parts = map_chunks(lambda *span: merge(features, counts, *span), features.shape[1], _CHUNK)
    if len(parts) == 1:
        return parts[0]
    means, totals = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
    return merge(means, totals, 0, len(totals))


@kernel
def _merge(
    features: Array,
    counts: Array,
    start: int,
    origin: Floats,
    cells_per_unit: float,
    slots: Array,
    keys: Array,
    sums: Floats,
) -> int:
    """Sum `len(keys)` samples by cell, through the hash table `slots`, and count the cells."""
    dimensions = len(features)
    for i in range(len(keys)):
        keys[i] = 0
    for axis in range(dimensions):
        values, low = features[axis, start:], origin[axis]
        for i in range(len(keys)):
            index = np.int64(np.floor((values[i] - low) * cells_per_unit + 0.5))
            key = (keys[i] + np.uint64(index)) * np.uint64(_MIXER)
            keys[i] = key ^ key >> np.uint64(29)
    cells, wrap = 0, len(slots) - 1
    for i in range(len(keys)):
        key = keys[i]
        slot = np.int64(key >> np.uint64(20)) & wrap
        while slots[slot] and keys[slots[slot] - 1] != key:
            slot = slot + 1 & wrap
        if not slots[slot]:
            keys[cells] = key  # The keys already read make room for the cells' own.
            for axis in range(dimensions + 1):
                sums[cells, axis] = 0
            cells += 1
            slots[slot] = cells
        row = sums[slots[slot] - 1]
        count = np.float64(counts[start + i]) if len(counts) else 1.0
        for axis in range(dimensions):
            row[axis] += count * features[axis, start + i]
        row[dimensions] += count
    return cells
