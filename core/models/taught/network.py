"""A network with one hidden layer, and the kernel that applies it to rows of a pyramid.

The hidden layer's sums are linear in the features. So each level adds its part at its own
resolution, and only the sums are enlarged, which makes the coarse features almost free.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Bytes, aligned_rows, read_only
from core.base.jit import fused_kernel, kernel
from core.base.lazy import lazy
from core.base.parallel import map_chunks
from core.errors import UserError
from core.models.taught.pyramid import GRID, TOP_LEVEL, Level, Pyramid

_CHUNK_PIXELS = 1 << 16
_MOST_LEVELS = 2 * TOP_LEVEL
"""The kernel always gets so many, or it would be compiled for each number."""
_NO_LEVEL = Level(TOP_LEVEL, read_only(np.empty((0, 1, 1), f32)))


@dataclass(frozen=True)
class Network:
    """Both layers are little-endian float32: a row for each unit, which ends with its bias."""

    units: int
    hidden: bytes
    output: bytes

    def __post_init__(self) -> None:
        if not (self.units > 0 and self.hidden and self.output) or (
            len(self.hidden) % (4 * self.units) or len(self.output) % (4 * self.units + 4)
        ):
            raise UserError("The network's layers do not fit each other.")
        if not all(np.isfinite(layer).all() for layer in self.layers):
            raise UserError("The network's weights are not all numbers.")

    @classmethod
    def of(cls, hidden: Array, output: Array) -> "Network":
        return cls(len(hidden), hidden.astype("<f4").tobytes(), output.astype("<f4").tobytes())

    @lazy
    def layers(self) -> tuple[Array, Array]:
        hidden, output = (np.frombuffer(layer, "<f4") for layer in (self.hidden, self.output))
        return hidden.reshape(self.units, -1), output.reshape(-1, self.units + 1)

    @property
    def shape(self) -> tuple[int, int]:
        """How many features and classes it has."""
        return self.layers[0].shape[1] - 1, len(self.layers[1])

    def reading(self, scale: Array, shift: Array) -> "Network":
        """The network that is given x, and answers as this one does to x · `scale` + `shift`."""
        hidden, output = self.layers
        weights, bias = hidden[:, :-1].astype(float), hidden[:, -1]
        return Network.of(np.c_[weights @ scale.T, bias + weights @ shift], output)

    def scores_of(self, features: Array) -> Array:
        """(pixels, classes): the logarithms of the classes' odds."""
        hidden, output = self.layers
        sums = np.maximum(features @ hidden[:, :-1].T + hidden[:, -1], 0)
        return np.asarray(sums @ output[:, :-1].T + output[:, -1])

    def score_rows(
        self,
        pyramid: Pyramid,
        extra: tuple[Level, ...],
        rows: Array,
        columns: range,
        receive: Callable[[slice, Array], None],
    ) -> None:
        """`receive` gets some of the rows at a time, with their (classes, rows, columns) scores.

        `columns` start on the GRID, and their step is a power of two. `extra` are the features
        that follow the pyramid's.
        """
        assert columns.start % GRID == 0
        levels = (*pyramid.levels, *extra, *[_NO_LEVEL] * _MOST_LEVELS)[:_MOST_LEVELS]
        numbers, planes = np.array([one.number for one in levels]), tuple(one[1] for one in levels)
        step_level, width, rows = columns.step.bit_length() - 1, len(columns), read_only(rows)
        (hidden, output), (features, classes) = self.layers, self.shape

        def work(start: int, stop: int) -> None:
            some = rows[start:stop]
            own = pyramid.planes.of(
                pyramid.values[some, columns.start : columns.stop : columns.step]
            )
            scratch = (aligned_rows(count, width + 31 & ~15) for count in (features, self.units, 2))
            scores = np.empty((classes, len(some), width), f32)
            where = some, columns.start, step_level
            _score(own, planes, numbers, *where, hidden, output, *scratch, scores)  # type: ignore[call-arg]
            receive(slice(start, stop), scores)

        map_chunks(work, len(rows), max(_CHUNK_PIXELS // width, 1))


def decided(scores: Array, labels: Bytes) -> tuple[Bytes, Array]:
    """The label with the highest score, and its lead over the next."""
    best: Bytes = np.empty(scores.shape[1:], np.uint8)
    highest, lead = np.empty_like(scores[0]), np.empty_like(scores[0])
    _decide(scores.reshape(len(scores), -1), labels, best.ravel(), highest.ravel(), lead.ravel())
    return best, lead


@kernel
def _decide(scores: Array, labels: Bytes, best: Bytes, highest: Array, lead: Array) -> None:
    for i in range(len(best)):
        best[i], highest[i], lead[i] = labels[0], scores[0, i], np.inf
    for index in range(1, len(scores)):
        row, label = scores[index], labels[index]
        for i in range(len(best)):
            gap, before, earlier_lead = row[i] - highest[i], best[i], lead[i]
            best[i] = label if gap > 0 else before
            lead[i] = gap if gap > 0 else min(earlier_lead, -gap)
            highest[i] = max(highest[i], row[i])


@fused_kernel
def _score(
    own: Array,
    levels: tuple[Array, ...],
    numbers: Array,
    rows: Array,
    left: int,
    step_level: int,
    hidden: Array,
    output: Array,
    features: Array,
    units: Array,
    sums: Array,
    scores: Array,
) -> None:
    width = scores.shape[2]
    for y in range(len(rows)):
        for index in range(len(own)):
            _copy(own[index, y], features[index], width)
        first = len(own)
        for index in range(len(levels)):
            number, planes = numbers[index], levels[index]
            count, stride = _width_at(number - step_level, width), max(step_level - number, 0)
            for plane in range(len(planes)):
                _row_of(planes[plane], rows[y], number, left, stride, features[first], count)
                first += 1
        for unit in range(len(hidden)):
            weights, coarse, fine = hidden[unit], sums[0], sums[1]
            _fill(fine, weights[-1], _width_at(TOP_LEVEL - step_level, width))
            for number in range(TOP_LEVEL, 0, -1):
                first, count = len(own), _width_at(number - step_level, width)
                for index in range(len(levels)):
                    if numbers[index] == number:
                        _add(features, weights, first, first + len(levels[index]), fine, count)
                    first += len(levels[index])
                if number > step_level:
                    coarse, fine = fine, coarse
                    _enlarge(coarse, fine, count)
            _add(features, weights, 0, len(own), fine, width)
            active = units[unit]
            for x in range(width):
                active[x] = max(fine[x], f32(0))
        for index in range(len(output)):
            _fill(scores[index, y], output[index, -1], width)
            _add(units, output[index], 0, len(units), scores[index, y], width)


@kernel
def _width_at(halvings: int, width: int) -> int:
    for _ in range(halvings):
        width = width // 2 + 1
    return width


@fused_kernel
def _row_of(
    plane: Array, row: int, level: int, left: int, stride: int, out: Array, count: int
) -> None:
    top = row >> level
    down = f32(row / (1 << level) - top)
    above, below = plane[top, left >> level :], plane[top + (down > 0), left >> level :]
    if stride:
        for x in range(count):
            at = np.uint64(x << stride)
            out[x] = above[at] + down * (below[at] - above[at])
    else:
        for x in range(count):
            out[x] = above[x] + down * (below[x] - above[x])


@fused_kernel
def _add(rows: Array, weights: Array, first: int, stop: int, sums: Array, count: int) -> None:
    """The weighted rows, several at a time, since each pass loads and stores the sums."""
    while stop - first >= 4:
        a, b, c, d = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
        p, q, r, s = weights[first], weights[first + 1], weights[first + 2], weights[first + 3]
        for x in range(count):
            sums[x] = sums[x] + p * a[x] + q * b[x] + r * c[x] + s * d[x]
        first += 4
    if first < stop:
        second, third = min(first + 1, stop - 1), min(first + 2, stop - 1)
        a, b, c = rows[first], rows[second], rows[third]
        p, q, r = weights[first], weights[second] * f32(second - first), weights[third]
        r *= f32(third - second)
        for x in range(count):
            sums[x] = sums[x] + p * a[x] + q * b[x] + r * c[x]


@kernel
def _enlarge(coarse: Array, fine: Array, count: int) -> None:
    for x in range(count - 1):
        fine[2 * x], fine[2 * x + 1] = coarse[x], (coarse[x] + coarse[x + 1]) * f32(0.5)
    fine[2 * count - 2] = coarse[count - 1]


@kernel
def _copy(source: Array, target: Array, count: int) -> None:
    for x in range(count):
        target[x] = source[x]


@kernel
def _fill(target: Array, value: f32, count: int) -> None:
    for x in range(count):
        target[x] = value
