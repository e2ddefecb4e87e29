"""Table look-ups and counts on label maps, without the 8-byte indices that numpy would make."""

import numpy as np

from core.base.arrays import Array, Bytes, read_only
from core.base.jit import kernel
from core.base.parallel import map_chunks


def look_up(table: Array, labels: Array) -> Array:
    """`table[labels]`, for a table with an entry for every label."""
    flat, out = read_only(labels).reshape(-1), np.empty(labels.size, table.dtype)
    map_chunks(lambda start, stop: _look_up(table, flat[start:stop], out[start:stop]), flat.size)
    return out.reshape(labels.shape)


def relabel(labels: Bytes, new_labels: Array) -> Bytes:
    """Turn each label i into `new_labels[i]`. Higher ones, such as EXCLUDED, stay."""
    table = np.arange(256, dtype=np.uint8)
    table[: len(new_labels)] = new_labels
    return look_up(table, labels)


def count_labels(labels: Array, values: int = 256) -> Array:
    """How often each value occurs. All must be below `values`."""
    flat = read_only(labels).reshape(-1)

    def work(start: int, stop: int) -> Array:
        counts = np.zeros((4, values), np.int64)
        _count(flat[start:stop], counts)
        return counts

    parts = map_chunks(work, flat.size, 1 << 20)
    return sum((part.sum(axis=0) for part in parts), np.zeros(values, np.int64))


@kernel
def _count(labels: Array, counts: Array) -> None:
    for i in range(len(labels)):  # Into four rows in turn, so that equal labels need not wait.
        counts[i & 3, labels[i]] += 1


@kernel
def _look_up(table: Array, labels: Array, out: Array) -> None:
    for i in range(len(labels)):
        out[i] = table[np.uint32(labels[i])]
