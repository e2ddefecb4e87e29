"""Comparing an image's colors, under any gain, with a histogram of the learned ones.

A histogram is a cube of nodes, and each color is shared among the eight around it, so that it
changes smoothly with the gain. Histograms are compared by the square roots of their shares, which
keeps a common color from outweighing all the rare ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Floats
from core.base.jit import kernel

FINE, COARSE = 52, 18
"""Nodes along each side of a histogram."""
_REACH = 1.0625
"""Where the last node lies, if the brightest learned value is 1."""
_LEVELS = 510
"""Colors are rounded to this many levels up to the brightest learned value, and ten bits in all."""
_MOST_OF_ONE_COLOR = 0.02
_ONE_COLOR_WIDTH = 0.09
_MOST_TINT = 0.35
_DIRECTIONS = np.vstack([np.ones(3), np.eye(3)])
"""In which a gain is sought: all channels together, and then each alone."""
_MOST_SWEEPS = 8
_FAMILIAR, _PRESENT = 5, 2
"""How many times its counterpart the root of a share may be, and still be accounted for."""


class Fit(NamedTuple):
    """How well an image's colors fit the learned ones. Each figure is from 0 to 1."""

    overlap: float
    """The Bhattacharyya coefficient, which is 1 for the same colors in the same proportions."""
    familiar: float
    """How much of the image's range of colors was learned. It is high for any crop."""
    present: float
    """How much of the learned range is in the image. It stays high if a label is added."""
    familiar_pixels: float
    """Like `familiar`, but by the share of the pixels."""


@dataclass(frozen=True, eq=False)
class WeightedColors:
    """In an order that does not depend on that of the pixels, so that no sum does."""

    rows: Array
    """(N, 4) float32: red, green and blue, with the brightest learned value as 1, and a share."""

    @classmethod
    def of(cls, values: Array, brightest: float) -> "WeightedColors":
        """From (N, 3) colors or (N, 1) grays. Flat padding counts for little, however wide."""
        keys = np.empty(len(values), np.uint32)
        _pack(values.astype(f32, copy=False), _LEVELS / brightest, keys)
        keys.sort()
        rows = np.empty((len(keys), 4), f32)
        rows = rows[: _count_runs(keys, rows)]
        counts = rows[:, 3]
        # A color is flat if it is far commoner than the fourth commonest.
        usual = np.sort(counts)[-4:][0]
        most = max(usual, _MOST_OF_ONE_COLOR * len(keys))
        counts[counts > max(2 * usual, most)] = most
        counts /= counts.sum()
        return cls(rows)

    @property
    def is_gray(self) -> bool:
        red, green, blue, _ = self.rows.T
        return bool((red == green).all() and (green == blue).all())

    def share_near_median(self) -> float:
        return _share_near_median(self.rows)

    def merged(self, side: int) -> "WeightedColors":
        """Fewer colors: the mean of those around each node of a histogram with this side."""
        rows = np.zeros_like(self.rows)
        return WeightedColors(rows[: _merge(self.rows, side, np.zeros(side**3, np.int32), rows)])

    def histogram(self, side: int) -> Array:
        """(side³,): the share at each node."""
        shares = np.zeros(side**3, f32)
        _spread(self.rows, 0.0, 0.0, 0.0, side, shares, np.empty(side**3 + 1, np.int32))
        return shares


@dataclass(frozen=True, eq=False)
class Histogram:
    side: int
    roots: Array
    """(side³,): the square root of the share at each node."""
    sum_of_roots: float

    @classmethod
    def of(cls, shares: Array, side: int) -> "Histogram":
        roots = np.sqrt(shares / shares.sum()).astype(f32)
        return cls(side, roots, float(roots.sum()))

    def resampled(self, side: int) -> "Histogram":
        nodes = np.flatnonzero(self.roots)
        places = np.transpose(np.unravel_index(nodes, (self.side,) * 3)) * _REACH / (self.side - 1)
        colors = WeightedColors(np.ascontiguousarray(np.c_[places, self.roots[nodes] ** 2], f32))
        return Histogram.of(colors.histogram(side), side)


class Comparison:
    """Of one image with a histogram. Gains are given as the logarithms of the three factors."""

    def __init__(self, colors: WeightedColors, learned: Histogram) -> None:
        scratch = np.zeros(learned.side**3, f32), np.empty(8 * len(colors.rows) + 1, np.int32)
        self._arguments = colors.rows, learned.side, learned.roots, *scratch
        self._sum_of_roots = learned.sum_of_roots

    def fit(self, log_gain: Floats) -> Fit:
        red, green, blue = log_gain.tolist()
        overlap, familiar, present, pixels = _compare(red, green, blue, *self._arguments)
        return Fit(overlap, familiar, present / self._sum_of_roots, pixels)

    def overlaps(self, log_gains: Floats) -> Floats:
        """For (N, 3) gains."""
        overlaps = np.empty(len(log_gains))
        _scan(log_gains, overlaps, *self._arguments)
        return overlaps

    def improved(self, log_gain: Floats, steps: Floats, may_tint: bool) -> Floats:
        """The nearby gain with the most overlap, sought in each of these step sizes in turn."""
        log_gain = log_gain.copy()
        _climb(log_gain, steps, _DIRECTIONS[: 4 if may_tint else 1], *self._arguments)
        return log_gain


@kernel
def _pack(values: Array, scale: float, keys: Array) -> None:
    for i in range(len(keys)):
        key = 0
        for channel in range(3):
            level = values[i, min(channel, values.shape[1] - 1)] * scale + 0.5
            key = key << 10 | (int(min(level, 1023.0)) if level > 0 else 0)
        keys[i] = key


@kernel
def _count_runs(keys: Array, rows: Array) -> int:
    last = -1
    for i in range(len(keys)):
        if i == 0 or keys[i] != keys[i - 1]:
            last += 1
            for channel in range(3):
                rows[last, channel] = (keys[i] >> 20 - 10 * channel & 1023) * (1 / _LEVELS)
            rows[last, 3] = 0
        rows[last, 3] += 1
    return last + 1


@kernel
def _share_near_median(colors: Array) -> float:
    """Of the color that is halfway through their order."""
    median, passed, near = 0, colors[0, 3], 0.0
    while passed < 0.5:
        median += 1
        passed += colors[median, 3]
    for color in colors:
        red, green = abs(color[0] - colors[median, 0]), abs(color[1] - colors[median, 1])
        near += color[3] * (max(red, green, abs(color[2] - colors[median, 2])) < _ONE_COLOR_WIDTH)
    return near


@kernel
def _merge(colors: Array, side: int, row_after: Array, rows: Array) -> int:
    count = 0
    for i in range(len(colors)):
        node = 0
        for channel in range(3):  # Up to twice the brightest, for an image that is too bright.
            node = node * side + min(int(colors[i, channel] * side / 2), side - 1)
        if not row_after[node]:
            row_after[node] = count = count + 1
        for channel in range(3):
            rows[row_after[node] - 1, channel] += colors[i, channel] * colors[i, 3]
        rows[row_after[node] - 1, 3] += colors[i, 3]
    for i in range(count):
        for channel in range(3):
            rows[i, channel] /= rows[i, 3]
    return count


@kernel
def _spread(
    colors: Array, red: float, green: float, blue: float, side: int, shares: Array, nodes: Array
) -> int:
    """Adds the colors to `shares`, lists the `nodes` that they reach, and counts those."""
    scale, edge, one, count = (side - 1) / _REACH, f32(side - 1.001), f32(1), 0
    to_r, to_g, to_b = (
        f32(np.exp(red) * scale),
        f32(np.exp(green) * scale),
        f32(np.exp(blue) * scale),
    )
    for i in range(len(colors)):
        r = min(colors[i, 0] * to_r, edge)
        g = min(colors[i, 1] * to_g, edge)
        b = min(colors[i, 2] * to_b, edge)
        first = (int(r) * side + int(g)) * side + int(b)
        r, g, b = r - f32(int(r)), g - f32(int(g)), b - f32(int(b))
        for corner in range(8):
            up_r, up_g, up_b = corner >> 2, corner >> 1 & 1, corner & 1
            node = np.uint64(first + (up_r * side + up_g) * side + up_b)
            part = (r if up_r else one - r) * (g if up_g else one - g) * (b if up_b else one - b)
            nodes[np.uint64(count)] = node
            count += shares[node] == 0
            shares[node] += colors[i, 3] * part + f32(1e-20)  # Never 0, so listed only once.
    return count


@kernel
def _compare(
    red: float,
    green: float,
    blue: float,
    colors: Array,
    side: int,
    learned: Array,
    shares: Array,
    nodes: Array,
) -> tuple[float, float, float, float]:
    overlap = familiar = present = pixels = total = f32(0)
    for i in range(_spread(colors, red, green, blue, side, shares, nodes)):
        node = np.uint32(nodes[i])
        root, learned_root, shares[node] = np.sqrt(shares[node]), learned[node], 0
        overlap += root * learned_root
        familiar_root = min(root, f32(_FAMILIAR) * learned_root)
        familiar += familiar_root
        pixels += familiar_root * familiar_root
        present += min(f32(_PRESENT) * root, learned_root)
        total += root
    return float(overlap), float(familiar / total), float(present), float(pixels)


@kernel
def _scan(
    gains: Array, out: Array, colors: Array, side: int, learned: Array, shares: Array, nodes: Array
) -> None:
    for i, gain in enumerate(gains):
        out[i] = _compare(gain[0], gain[1], gain[2], colors, side, learned, shares, nodes)[0]


@kernel
def _climb(
    gain: Array,
    steps: Array,
    directions: Array,
    colors: Array,
    side: int,
    learned: Array,
    shares: Array,
    nodes: Array,
) -> None:
    """Along each direction in turn, to the top of a parabola through three trials."""

    def overlap_at(direction: Array, distance: float) -> float:
        red = gain[0] + distance * direction[0]
        green = gain[1] + distance * direction[1]
        blue = gain[2] + distance * direction[2]
        if max(red, green, blue) - min(red, green, blue) > _MOST_TINT:
            return 0.0
        return _compare(red, green, blue, colors, side, learned, shares, nodes)[0]

    here = overlap_at(directions[0], 0.0)
    for step in steps:
        for _ in range(_MOST_SWEEPS):
            is_at_top = True
            for direction in directions:
                below, above = overlap_at(direction, -step), overlap_at(direction, step)
                if max(below, above) > here:
                    move, there = (step, above) if above > below else (-step, below)
                    is_at_top = False
                else:
                    move = step * (above - below) / (4 * here - 2 * above - 2 * below + 1e-9)
                    there = overlap_at(direction, move)
                if there > here:
                    here = there
                    for channel in range(3):
                        gain[channel] += move * direction[channel]
            if is_at_top:
                break
