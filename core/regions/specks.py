"""Absorbing specks into their surroundings."""

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes
from core.base.jit import kernel
from core.base.parallel import checkpoint

MAX_SPECK = 1_000_000
_NEW, _QUEUED, _DONE = range(3)
_BAND = 1 << 20


def absorb_specks(labels: Bytes, min_pixels: int) -> Bytes:
    """Give each 4-connected patch below `min_pixels` the label that borders it most."""
    if min_pixels <= 1:
        return labels
    cleaned = labels.copy()
    flat, width = cleaned.reshape(-1), labels.shape[1]
    state = np.zeros(flat.size, np.uint8)
    queue, votes = np.empty(min_pixels + 4, np.int64), np.empty(UNCLASSIFIED, np.int64)
    for start in range(0, flat.size, _BAND):
        checkpoint()
        _absorb(flat, width, start, min(start + _BAND, flat.size), state, queue, votes)
    return cleaned


@kernel
def _absorb(
    labels: Bytes, width: int, start: int, stop: int, state: Bytes, queue: Array, votes: Array
) -> None:
    min_pixels = len(queue) - 4
    for seed in range(start, stop):
        while state[seed] != _DONE and labels[seed] < UNCLASSIFIED:
            label = labels[seed]
            if seed >= width and labels[seed - width] == label:
                state[seed] = _DONE  # It joins a patch that was already found to stay.
                break
            # Flood only until the patch proves large, which keeps the whole pass linear.
            queue[0], state[seed] = seed, _QUEUED
            size, head, large, winner = 1, 0, False, -1
            while head < size and not large:
                for side in range(4):
                    beside = _beside(queue[head], side, width, len(labels))
                    if beside >= 0 and labels[beside] == label:
                        large |= state[beside] == _DONE
                        if state[beside] == _NEW:
                            queue[size], state[beside] = beside, _QUEUED
                            size += 1
                large |= size >= min_pixels
                head += 1
            if not large:
                winner = _commonest_neighbor(labels, width, queue[:size], votes)
            for pixel in queue[:size]:
                labels[pixel] = label if winner < 0 else winner
                state[pixel] = _DONE if winner < 0 else _NEW


@kernel
def _beside(pixel: int, side: int, width: int, total: int) -> int:
    if side < 2:
        column = pixel % width + 2 * side - 1
        return pixel + 2 * side - 1 if 0 <= column < width else -1
    other = pixel + (2 * side - 5) * width
    return other if other < total else -1


@kernel
def _commonest_neighbor(labels: Bytes, width: int, patch: Array, votes: Array) -> int:
    for label in range(len(votes)):
        votes[label] = 0
    winner = -1
    for pixel in patch:
        for side in range(4):
            beside = _beside(pixel, side, width, len(labels))
            if beside >= 0 and labels[pixel] != labels[beside] < UNCLASSIFIED:
                votes[labels[beside]] += 1
                if winner < 0 or votes[labels[beside]] > votes[winner]:
                    winner = np.int64(labels[beside])  # type: ignore[assignment]
    return winner
