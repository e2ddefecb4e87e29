"""The inner loops of clustering: nearest prototypes, and one update with three weightings.

Samples are taken a block at a time, with the sample index innermost, so that every loop
vectorizes. A block is summed in float32 as offsets from the prototype, which keeps it precise,
and blocks are added up in float64.
"""

import math
import threading
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Bytes, Floats, Mask, aligned_rows
from core.base.jit import fused_kernel, kernel, summing_kernel
from core.base.parallel import map_chunks

KMEANS, WEIGHTED, INVERSE = range(3)

_BLOCK = 1024
_STRIDE = _BLOCK + 16  # Rows exactly 4 KB apart would evict each other from the cache.
_ZERO, _PARTIAL, _NEAREST, _LABEL, _COUNT, _OWN, _WEIGHT, _DISTANCES = range(8)  # Scratch rows.
_TINY = 1e-30
_FAINT = 1e-15
_NO_LABELS, _NO_DISTANCES = np.empty(0, np.uint8), np.empty(0, f32)

_local = threading.local()


class Course(NamedTuple):
    """How a run moves and when it stops, in the plain numbers that a kernel takes."""

    weighting: int
    power: int
    step: float
    """The share of the way to its target that a prototype goes."""
    max_iter: int
    tol: float
    sigma: float
    perfect: float
    """An error that is practically zero."""
    nudge: float


def _scratch(k: int) -> Array:
    if len(getattr(_local, "scratch", ())) < _DISTANCES + k:
        _local.scratch = aligned_rows(_DISTANCES + k, _STRIDE)
        _local.scratch[_ZERO] = 0
    return _local.scratch  # type: ignore[no-any-return]


def sweep(
    features: Array, counts: Array, prototypes: Floats, weighting: int = KMEANS, power: int = 0
) -> Floats:
    """One row per prototype: Σ c·u·(x − m) for each feature, Σ c·u, pixels, and squared error."""
    k, dimensions = prototypes.shape

    def work(start: int, stop: int) -> Floats:
        sums = np.zeros((k, dimensions + 3))
        _sweep(features, counts, start, stop, prototypes, weighting, power, _scratch(k), sums)
        return sums

    total, *rest = map_chunks(work, features.shape[1])
    return sum(rest, total)


def run_to_end(
    features: Array, counts: Array, prototypes: Floats, locked: Mask, course: Course, nudges: Floats
) -> tuple[float, int]:
    """Move `prototypes` to where a run ends, on one thread. Returns its error and iterations."""
    k, dimensions = prototypes.shape
    spare = np.empty((2, k, dimensions)), np.empty((k, dimensions + 3)), np.empty(k, np.bool_)
    return _run_to_end(features, counts, prototypes, locked, course, nudges, _scratch(k), *spare)


def nearest_labels(features: Array, prototypes: Floats, tie_order: Array | None = None) -> Bytes:
    """Each sample's nearest prototype. Ties go to the first in `tie_order`, or the lowest."""
    labels = np.empty(features.shape[1], np.uint8)
    _run_assign(features, prototypes, tie_order, labels, _NO_DISTANCES)
    return labels


def nearest_squared(features: Array, prototypes: Floats) -> Array:
    """Each sample's squared distance to its nearest prototype."""
    squared = np.empty(features.shape[1], f32)
    _run_assign(features, prototypes, None, _NO_LABELS, squared)
    return squared


def pull_weights(
    features: Array, prototypes: Floats, weighting: int, power: int, wanted: Array
) -> Array:
    """(wanted, N): the u that `sweep` gives each sample for these prototypes.

    Inverse weights are float64, since those on a distant prototype can be below 1e-38.
    """
    weights = np.empty((len(wanted), features.shape[1]))
    prototypes, k = np.array(prototypes, np.float64, order="C"), len(prototypes)

    def work(start: int, stop: int) -> None:
        spare = np.empty(2)
        _weigh(
            features, start, stop, prototypes, weighting, power, wanted, _scratch(k), spare, weights
        )

    map_chunks(work, features.shape[1])
    return weights


def _run_assign(
    features: Array, prototypes: Floats, tie_order: Array | None, labels: Bytes, squared: Array
) -> None:
    order = np.arange(len(prototypes)) if tie_order is None else tie_order
    prototypes = np.array(prototypes, np.float64, order="C")
    map_chunks(
        lambda start, stop: _assign(
            features, start, stop, prototypes, order, _scratch(1), labels, squared
        ),
        features.shape[1],
    )


@fused_kernel
def _add_two_features(
    features: Array, begin: int, size: int, prototype: Floats, first: int, end: int, partial: Array
) -> None:
    """Add the squared differences of feature `first`, and of the next if it is below `end`."""
    second = min(first + 1, end - 1)
    x, y = features[first, begin:], features[second, begin:]
    mx, my, y_weight = f32(prototype[first]), f32(prototype[second]), f32(second - first)
    if first:
        for i in range(size):
            dx, dy = x[i] - mx, (y[i] - my) * y_weight
            partial[i] = partial[i] + dx * dx + dy * dy
    else:
        for i in range(size):
            dx, dy = x[i] - mx, (y[i] - my) * y_weight
            partial[i] = f32(0) + dx * dx + dy * dy


@fused_kernel
def _measure(
    features: Array, begin: int, size: int, prototype: Floats, k: int, row: int, scratch: Array
) -> None:
    """Squared distances to prototype `k` into a scratch row, keeping the nearest so far."""
    out, nearest, label = scratch[row], scratch[_NEAREST], scratch[_LABEL]
    # The last three features share the loop that compares. With fewer, the rest get no weight.
    leading = len(prototype) - 3
    for first in range(0, leading, 2):
        _add_two_features(features, begin, size, prototype, first, leading, scratch[_PARTIAL])
    before = scratch[_PARTIAL if leading > 0 else _ZERO]
    ix, iy, iz = max(leading, 0), max(leading + 1, 0), leading + 2
    x, y, z = features[ix, begin:], features[iy, begin:], features[iz, begin:]
    mx, my, mz = f32(prototype[ix]), f32(prototype[iy]), f32(prototype[iz])
    x_weight, y_weight = f32(leading >= 0), f32(leading >= -1)
    for i in range(size):
        dx, dy, dz = (x[i] - mx) * x_weight, (y[i] - my) * y_weight, z[i] - mz
        squared = before[i] + dx * dx + dy * dy + dz * dz
        best, best_label = nearest[i], label[i]
        out[i] = squared
        label[i] = f32(k) if squared < best else best_label
        nearest[i] = squared if squared < best else best


@kernel
def _fill(row: Array, size: int, value: float) -> None:
    for i in range(size):
        row[i] = value


@kernel
def _assign(
    features: Array,
    start: int,
    stop: int,
    prototypes: Floats,
    order: Array,
    scratch: Array,
    labels: Bytes,
    squared: Array,
) -> None:
    for begin in range(start, stop, _BLOCK):
        size = min(_BLOCK, stop - begin)
        _fill(scratch[_NEAREST], size, 1 / _TINY)
        for k in order:
            _measure(features, begin, size, prototypes[k], k, int(_DISTANCES), scratch)
        block_labels, block_squared = labels[begin:], squared[begin:]
        for i in range(size if len(labels) else 0):
            block_labels[i] = np.int32(scratch[_LABEL, i])
        for i in range(size if len(squared) else 0):
            block_squared[i] = scratch[_NEAREST, i]


@summing_kernel
def _members(size: int, k: int, scratch: Array, sums: Floats) -> bool:
    """Tally prototype `k`'s own pixels and their error, and leave its K-Means weights."""
    label, count = scratch[_LABEL], scratch[_COUNT]
    nearest, weight = scratch[_NEAREST], scratch[_WEIGHT]
    pixels = error = f32(0)
    for i in range(size):
        own = count[i] * f32(label[i] == f32(k))
        weight[i] = own
        pixels += own
        error += own * nearest[i]
    sums[-2] += pixels
    sums[-1] += error
    return bool(pixels > 0)


@summing_kernel
def _own_weights(size: int, k: int, scratch: Array) -> None:
    """Weighted K-Means: d + 2 Σ d_j. Turns the rows of squared distances into distances."""
    own, nearest = scratch[_OWN], scratch[_NEAREST]
    for i in range(size):
        own[i] = math.sqrt(nearest[i])
    for index in range(_DISTANCES, _DISTANCES + k):
        row = scratch[index]
        for i in range(size):
            distance = f32(math.sqrt(row[i]))
            row[i] = distance
            own[i] += f32(2) * distance


@summing_kernel
def _weighted_weights(size: int, k: int, scratch: Array) -> None:
    label, count, weight = scratch[_LABEL], scratch[_COUNT], scratch[_WEIGHT]
    own, nearest, distance = scratch[_OWN], scratch[_NEAREST], scratch[_DISTANCES + k]
    for i in range(size):
        if_nearest, otherwise = own[i], nearest[i] / (distance[i] + f32(_TINY))
        weight[i] = count[i] * (if_nearest if label[i] == f32(k) else otherwise)


@summing_kernel
def _inverse_weights(size: int, k: int, n: int, boost: f32, scratch: Array) -> f32:
    """Inverse Weighted K-Means: (d / d_k)^n, times boost^(n/2). Returns their sum."""
    label, count, weight = scratch[_LABEL], scratch[_COUNT], scratch[_WEIGHT]
    nearest, squared = scratch[_NEAREST], scratch[_DISTANCES + k]
    floor = f32(_TINY ** (2 / n))  # Smaller ratios would give slow, denormal powers.
    total = f32(0)
    for i in range(size):
        ratio = nearest[i] * boost / (squared[i] + f32(_TINY))
        ratio = f32(1) if label[i] == f32(k) else ratio if ratio > floor else f32(0)
        power = f32(math.sqrt(ratio)) if n & 1 else f32(1)
        power *= ratio if n & 2 else f32(1)
        power *= ratio * ratio if n & 4 else f32(1)
        if n >= 8:
            fourth = ratio * ratio * (ratio * ratio)
            power *= fourth * fourth if n & 16 else fourth
        weight[i] = count[i] * power
        total += weight[i]
    return total


@kernel
def _inverse_scale(size: int, k: int, n: int, scratch: Array) -> float:
    """Leave prototype `k`'s Inverse weights, and return the factor that they still need.

    A distant prototype's weights can all underflow float32, and it would never move.
    """
    if _inverse_weights(size, k, n, f32(1), scratch) > _FAINT:
        return 1.0
    largest = _TINY
    for i in range(size):
        largest = max(largest, scratch[_NEAREST, i] / max(scratch[_DISTANCES + k, i], _TINY))
    _inverse_weights(size, k, n, f32(1 / largest), scratch)
    return float(largest ** (n / 2))


@summing_kernel
def _accumulate(
    features: Array, begin: int, weight: Array, scale: float, prototype: Floats, sums: Floats
) -> None:
    dimensions = len(prototype)
    total = f32(0)
    for first in range(0, dimensions, 3):  # Three features a pass; a short pass repeats one.
        second, third = min(first + 1, dimensions - 1), min(first + 2, dimensions - 1)
        x, y, z = features[first, begin:], features[second, begin:], features[third, begin:]
        mx, my, mz = f32(prototype[first]), f32(prototype[second]), f32(prototype[third])
        total = sum_x = sum_y = sum_z = f32(0)
        for i in range(len(weight)):
            total += weight[i]
            sum_x += weight[i] * (x[i] - mx)
            sum_y += weight[i] * (y[i] - my)
            sum_z += weight[i] * (z[i] - mz)
        sums[first], sums[second], sums[third] = (
            sums[first] + scale * sum_x,
            sums[second] + scale * sum_y,
            sums[third] + scale * sum_z,
        )
    sums[dimensions] += scale * total


@kernel
def _measure_all(
    features: Array, begin: int, size: int, prototypes: Floats, weighting: int, scratch: Array
) -> None:
    _fill(scratch[_NEAREST], size, 1 / _TINY)
    for k in range(len(prototypes)):
        row = _DISTANCES if weighting == KMEANS else _DISTANCES + k
        _measure(features, begin, size, prototypes[k], k, row, scratch)
    if weighting == WEIGHTED:
        _own_weights(size, len(prototypes), scratch)


@kernel
def _weights_for(
    size: int, k: int, weighting: int, power: int, scratch: Array, sums: Floats
) -> float:
    """Leave prototype `k`'s weights, and return the factor that they need; 0 if all are 0."""
    has_members = _members(size, k, scratch, sums)
    if weighting == WEIGHTED:
        _weighted_weights(size, k, scratch)
    elif weighting == INVERSE:
        return _inverse_scale(size, k, power + 2, scratch)
    return 1.0 if has_members or weighting == WEIGHTED else 0.0


@kernel
def _sweep(
    features: Array,
    counts: Array,
    start: int,
    stop: int,
    prototypes: Floats,
    weighting: int,
    power: int,
    scratch: Array,
    sums: Floats,
) -> None:
    _fill(scratch[_COUNT], int(_BLOCK), 1.0)
    for begin in range(start, stop, _BLOCK):
        size = min(_BLOCK, stop - begin)
        block_counts = counts[begin : begin + size]
        for i in range(len(block_counts)):
            scratch[_COUNT, i] = block_counts[i]
        _measure_all(features, begin, size, prototypes, weighting, scratch)
        for k in range(len(prototypes)):
            scale = _weights_for(size, k, weighting, power, scratch, sums[k])
            if scale:
                _accumulate(features, begin, scratch[_WEIGHT, :size], scale, prototypes[k], sums[k])


@kernel
def _weigh(
    features: Array,
    start: int,
    stop: int,
    prototypes: Floats,
    weighting: int,
    power: int,
    wanted: Array,
    scratch: Array,
    spare: Floats,
    weights: Floats,
) -> None:
    _fill(scratch[_COUNT], int(_BLOCK), 1.0)
    for begin in range(start, stop, _BLOCK):
        size = min(_BLOCK, stop - begin)
        _measure_all(features, begin, size, prototypes, weighting, scratch)
        for row in range(len(wanted)):
            scale = _weights_for(size, wanted[row], weighting, power, scratch, spare)
            out = weights[row, begin:]
            for i in range(size):
                out[i] = scale * scratch[_WEIGHT, i]


@kernel
def _distance(first: Floats, second: Floats) -> float:
    squared = 0.0
    for axis in range(len(first)):
        squared += (first[axis] - second[axis]) ** 2
    return math.sqrt(squared)


@kernel
def advance(
    prototypes: Floats, sums: Floats, step: float, locked: Mask, moved: Floats
) -> tuple[float, float]:
    """Write the updated prototypes to `moved`. Returns the sweep's squared error and pixels."""
    dimensions = prototypes.shape[1]
    error = pixels = 0.0
    for k in range(len(prototypes)):
        weight = sums[k, dimensions]
        for axis in range(dimensions):
            moved[k, axis] = prototypes[k, axis]
            if weight > 0 and not locked[k]:
                moved[k, axis] = f32(prototypes[k, axis]) + step * sums[k, axis] / weight
        pixels += sums[k, -2]
        error += sums[k, -1]
    return error, pixels


@kernel
def settled(before: Floats, after: Floats, tol: float, sigma: float) -> bool:
    """Whether each prototype moved at most `tol` times σ and its nearest fellow's distance."""
    for k in range(len(after)):
        movement = _distance(before[k], after[k])
        if movement > tol * sigma:
            return False
        for fellow in range(len(after)):
            if fellow != k and movement > tol * _distance(after[k], after[fellow]):
                return False
    return True


@kernel
def find_coincident(prototypes: Floats, locked: Mask, reach: float, out: Mask) -> int:
    """Mark the free prototypes within `reach` of an earlier or a locked one, and count them."""
    count = 0
    for k in range(len(prototypes)):
        out[k] = False
        for fellow in range(0 if locked[k] else len(prototypes)):
            if fellow < k or locked[fellow]:
                out[k] |= _distance(prototypes[k], prototypes[fellow]) < reach
        count += out[k]
    return count


@kernel
def _copy(source: Floats, out: Floats) -> None:
    for k in range(len(source)):
        for axis in range(source.shape[1]):
            out[k, axis] = source[k, axis]


@kernel
def _nudge(prototypes: Floats, coincident: Mask, nudges: Floats, used: int) -> int:
    """Add the next of `nudges` to each coincident prototype. Returns how many are used by then."""
    for k in range(len(prototypes)):
        for axis in range(prototypes.shape[1] if coincident[k] else 0):
            prototypes[k, axis] += nudges[used % len(nudges), axis]
        used += coincident[k]
    return used


@kernel
def _run_to_end(
    features: Array,
    counts: Array,
    prototypes: Floats,
    locked: Mask,
    course: Course,
    nudges: Floats,
    scratch: Array,
    spare: Floats,
    sums: Floats,
    coincident: Mask,
) -> tuple[float, int]:
    """The loop of `iteration.iterate`, without its frames."""
    apart, moved = spare[0], spare[1]
    weighting, power, size = course.weighting, course.power, features.shape[1]
    iteration, used, last = 0, int(np.int64(0)), course.max_iter == 0
    while True:
        _copy(prototypes, apart)
        if weighting != KMEANS and not last:
            find_coincident(prototypes, locked, course.nudge, coincident)
            used = _nudge(apart, coincident, nudges, used)
        for k in range(len(sums)):
            for column in range(sums.shape[1]):
                sums[k, column] = 0
        _sweep(features, counts, int(np.int64(0)), size, apart, weighting, power, scratch, sums)
        squared, pixels = advance(apart, sums, course.step, locked, moved)
        if last or (course.tol > 0 and squared / pixels <= course.perfect):
            return squared / pixels, iteration
        iteration += 1
        last = course.tol > 0 and settled(prototypes, moved, course.tol, course.sigma)
        last |= iteration == course.max_iter
        _copy(moved, prototypes)
