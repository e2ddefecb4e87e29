"""Table look-ups and counts on label maps, without the 8-byte indices that numpy would make."""

import numpy as np

from core.arrays import Array, Bytes, read_only
from core.jit import kernel
from core.parallel import map_chunks


def look_up(table: Array, labels: Bytes) -> Array:
    """`table[labels]`, for a table of 256 numbers."""
    flat, out = read_only(labels).reshape(-1), np.empty(labels.size, table.dtype)
    map_chunks(lambda start, stop: _look_up(table, flat[start:stop], out[start:stop]), flat.size)
    return out.reshape(labels.shape)


def relabel(labels: Bytes, new_labels: Array) -> Bytes:
    """Turn each label i into `new_labels[i]`. Higher ones, such as EXCLUDED, stay."""
    table = np.arange(256, dtype=np.uint8)
    table[: len(new_labels)] = new_labels
    return look_up(table, labels)


def count_labels(labels: Bytes) -> Array:
    """How often each of the 256 values occurs."""
    flat = labels.reshape(-1)
    parts = map_chunks(lambda a, b: np.bincount(flat[a:b], minlength=256), flat.size, 1 << 18)
    return np.asarray(np.sum(parts, axis=0))


@kernel
def _look_up(table: Array, labels: Bytes, out: Array) -> None:
    for i in range(len(labels)):
        out[i] = table[labels[i]]
