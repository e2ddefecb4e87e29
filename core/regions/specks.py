"""Absorbing specks into their surroundings."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes
from core.base.jit import inlined, kernel
from core.base.parallel import checkpoint

MAX_SPECK = 1_000_000
_NEW, _IN_PATCH, _DONE = range(3)
_UNMERGED = -1
"""Until a patch first merges, its edges are already in the order of a flood."""
_WORK_PER_CHECKPOINT, _FLOODED_AT_ONCE = 1 << 18, 1 << 15


class _Patch(NamedTuple):
    """The patch that is growing. It is kept up to date, and never flooded afresh."""

    pixels: Array
    edges: Array
    """Where it borders other labels: 4 times its own pixel, plus the side."""
    earlier_edge: Array
    """For each edge, the one before it with the same label."""
    last_edge: Array
    votes: Array
    """For each label, the number of its edges."""


class _Flood(NamedTuple):
    """The paths by which a breadth-first flood from the patch's first pixel would reach the others.

    Only ties need them. A pixel goes by its number in the patch, and the first is 0.
    """

    number: Array
    """For each pixel of the image. It counts only where the patch's `pixels` agree."""
    paths: Array
    waiting: Array
    """A list for each depth, of the pixels whose neighbors may gain a better path: rows of a
    pixel and the row before it. Row 0 is unused."""
    last_waiting: Array


_PATH = np.dtype([(name, np.int32) for name in ("depth", "parent", "side", "ancestor", "is_new")])
"""`ancestor` skips back by 1, 3, 7, ... steps, which compares two paths in logarithmic time."""
_UNREACHED = 1 << 30


def absorb_specks(labels: Bytes, min_pixels: int) -> Bytes:
    """Give each 4-connected patch below `min_pixels` the label that borders it most.

    Patches take their turns row by row, and each goes on merging until it is large enough.
    Of labels that border it equally, the first that a flood of the patch has seen all of wins.
    """
    if min_pixels <= 1:
        return labels
    cleaned = labels.copy()
    flat, width = cleaned.reshape(-1), labels.shape[1]
    room = min(min_pixels, flat.size) + 4
    patch = _Patch(*(np.zeros(n, np.int64) for n in (room, 4 * room, 4 * room, 256, 256)))
    number, waiting = np.zeros(flat.size, np.int32), np.zeros((8 * room, 2), np.int32)
    flood = _Flood(number, np.zeros(room, _PATH), waiting, np.zeros(room, np.int32))
    state, progress = np.zeros(flat.size, np.uint8), np.zeros(6, np.int64)
    while progress[0] < flat.size:
        checkpoint()
        _absorb(flat, width, min_pixels, state, patch, flood, progress)
    return cleaned


@kernel
def _absorb(
    labels: Bytes,
    width: int,
    min_pixels: int,
    state: Bytes,
    patch: _Patch,
    flood: _Flood,
    progress: Array,
) -> None:
    """Does a bounded amount of work, and leaves in `progress` where to go on."""
    seed, label, size, edge_count, label_count, flooded = progress
    pixels, edges, earlier_edge, last_edge, votes = patch
    work = 0
    while work < _WORK_PER_CHECKPOINT:
        searched, stays = size, False
        if size == 0:
            stop = min(seed + _WORK_PER_CHECKPOINT - work, len(labels))
            work -= seed
            seed = _next_seed(labels, width, state, seed, stop)
            work += seed
            if seed == stop:
                break
            label, size, flooded = np.int64(labels[seed]), 1, _UNMERGED
            edge_count = label_count = 0
            pixels[0], state[seed] = seed, _IN_PATCH
        else:
            winner, most, is_tie = _leader(patch, label_count)
            if flooded == _UNMERGED:
                flooded = 0
            elif is_tie:
                reach = min(size, flooded + _FLOODED_AT_ONCE)
                work += 4 * _extend_flood(flood, pixels[:reach], flooded, width)
                flooded = reach
                if flooded < size:
                    continue
                winner = _first_surrounded(patch, flood, label_count, most)
            label, stays, edge = winner if most else label, most == 0, last_edge[winner]
            for _ in range(most):
                beside = (edges[edge] >> 2) + _step(edges[edge] & 3, width)
                stays |= state[beside] == _DONE
                if state[beside] == _NEW and size < min_pixels:
                    pixels[size], state[beside] = beside, _IN_PATCH
                    size += 1
                edge = earlier_edge[edge]
            votes[winner] = 0
            work += most + label_count // 8
        # Search only until the patch proves large.
        while searched < size < min_pixels and not stays:
            pixel = pixels[searched]
            column = _column(pixel, width)
            for side in range(4):
                beside = _beside(pixel, column, side, width, len(labels))
                if beside < 0 or state[beside] == _IN_PATCH:
                    continue
                other = int(np.int64(labels[beside]))
                if other == label:
                    stays |= state[beside] == _DONE
                    pixels[size], state[beside] = beside, _IN_PATCH
                    size += 1
                elif other < UNCLASSIFIED:
                    edges[edge_count], earlier_edge[edge_count] = 4 * pixel + side, last_edge[other]
                    last_edge[other], label_count = edge_count, max(label_count, other + 1)
                    votes[other] += 1
                    edge_count += 1
            searched, work = searched + 1, work + 1
        if stays or size >= min_pixels:
            for pixel in pixels[:size]:
                labels[pixel], state[pixel] = label, _DONE
            for other in range(label_count):
                votes[other] = 0
            size = 0
    progress[0], progress[1], progress[2] = seed, label, size
    progress[3], progress[4], progress[5] = edge_count, label_count, flooded


@inlined
def _next_seed(labels: Bytes, width: int, state: Bytes, start: int, stop: int) -> int:
    """The first pixel from `start` whose patch may be a speck, or `stop`."""
    for seed in range(start, stop):
        if state[seed] != _DONE and labels[seed] < UNCLASSIFIED:
            joins_above = seed >= width and labels[seed - width] == labels[seed]
            if not (joins_above or (labels[seed - 1] == labels[seed] and _column(seed, width))):
                return seed
            state[seed] = _DONE  # It joins a patch that was already found to stay.
    return stop


@inlined
def _leader(patch: _Patch, label_count: int) -> tuple[int, int, bool]:
    """The label that was first to have the most votes, those votes, and whether another has too."""
    best = second = 0
    for label in range(label_count):
        rank = patch.votes[label] << 40 | (0xFFFFFFFF - patch.last_edge[label]) << 8 | label
        best, second = max(best, rank), max(second, min(best, rank))
    return best & 255, best >> 40, best >> 40 == second >> 40 > 0


@inlined
def _extend_flood(flood: _Flood, pixels: Array, known: int, width: int) -> int:
    """To the pixels after the first `known`, and to any that those give a better path.

    Returns the work that it took.
    """
    number, paths, waiting, last_waiting = flood
    for one in range(known, len(pixels)):
        number[pixels[one]], paths[one]["depth"] = one, _UNREACHED if one else 0
    rows, depth = 0, _UNREACHED
    for pixel in pixels[known:]:
        column = _column(pixel, width)
        for side in range(4):
            beside = _beside(pixel, column, side, width, len(number))
            if _is_among(pixels[: max(known, 1)], number, beside):
                rows = _wait(flood, number[beside], rows)
                depth = min(depth, paths[number[beside]]["depth"])
    served = 0
    while served < rows:
        while not last_waiting[depth]:
            depth += 1
        one, last_waiting[depth] = waiting[last_waiting[depth]]
        served += 1
        if paths[one]["depth"] != depth:
            continue
        column = _column(pixels[one], width)
        for side in range(4):
            beside = _beside(pixels[one], column, side, width, len(number))
            if _is_among(pixels, number, beside) and _offer_path(paths, one, side, number[beside]):
                rows = _wait(flood, number[beside], rows)
        paths[one]["is_new"] = False
    return rows


@inlined
def _is_among(pixels: Array, number: Array, pixel: int) -> bool:
    return bool(pixel >= 0 and number[pixel] < len(pixels) and pixels[number[pixel]] == pixel)


@inlined
def _wait(flood: _Flood, one: int, rows: int) -> int:
    depth, row = flood.paths[one]["depth"], rows + 1
    flood.waiting[row, 0], flood.waiting[row, 1] = one, flood.last_waiting[depth]
    flood.last_waiting[depth] = row
    return row


@inlined
def _offer_path(paths: Array, one: int, side: int, neighbor: int) -> bool:
    """Whether the neighbor's path changes, by going through this pixel."""
    here, there = paths[one], paths[neighbor]
    if there["depth"] <= here["depth"]:
        return False
    if there["depth"] == here["depth"] + 1 and not (
        here["is_new"] != 0 if there["parent"] == one else _precedes(paths, one, there["parent"])
    ):
        return False
    back = paths[here["ancestor"]]
    is_even = here["depth"] - back["depth"] == back["depth"] - paths[back["ancestor"]]["depth"]
    there["depth"], there["parent"], there["side"] = here["depth"] + 1, one, side
    there["ancestor"], there["is_new"] = back["ancestor"] if is_even else one, True
    return True


@inlined
def _precedes(paths: Array, one: int, other: int) -> bool:
    """Of two different pixels: the nearer one, or the one on the earlier side where they part."""
    if paths[one]["depth"] != paths[other]["depth"]:
        return bool(paths[one]["depth"] < paths[other]["depth"])
    while paths[one]["parent"] != paths[other]["parent"]:
        if paths[one]["ancestor"] != paths[other]["ancestor"]:
            one, other = paths[one]["ancestor"], paths[other]["ancestor"]
        else:
            one, other = paths[one]["parent"], paths[other]["parent"]
    return bool(paths[one]["side"] < paths[other]["side"])


@inlined
def _first_surrounded(patch: _Patch, flood: _Flood, label_count: int, votes: int) -> int:
    """Of the labels with this many votes, the one whose last edge comes first in the flood."""
    winner, earliest = -1, 0
    for label in range(label_count):
        if patch.votes[label] == votes:
            edge = patch.last_edge[label]
            latest = patch.edges[edge]
            for _ in range(votes - 1):
                edge = patch.earlier_edge[edge]
                if _edge_precedes(flood, latest, patch.edges[edge]):
                    latest = patch.edges[edge]
            if winner < 0 or _edge_precedes(flood, latest, earliest):
                winner, earliest = label, latest
    return winner


@inlined
def _edge_precedes(flood: _Flood, edge: int, other: int) -> bool:
    if edge >> 2 == other >> 2:
        return edge < other
    return _precedes(flood.paths, flood.number[edge >> 2], flood.number[other >> 2])


@inlined
def _column(pixel: int, width: int) -> int:
    return int(np.int64(np.uint64(pixel) % np.uint64(width)))


@inlined
def _step(side: int, width: int) -> int:
    """To the left, right, top or bottom."""
    return 2 * side - 1 if side < 2 else (2 * side - 5) * width


@inlined
def _beside(pixel: int, column: int, side: int, width: int, total: int) -> int:
    """Negative outside the image."""
    other = pixel + _step(side, width)
    is_inside = 0 <= column + 2 * side - 1 < width if side < 2 else other < total
    return other if is_inside else -1
