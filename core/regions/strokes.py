"""Marks that teach a class, and painting them onto any rows and columns of an image."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, read_only
from core.base.checks import require_range
from core.base.jit import kernel
from core.base.lazy import lazy
from core.errors import UserError
from core.images.tiles import Box
from core.regions.exclusion import Point

MIN_RADIUS, MAX_RADIUS = 0.5, 2000
_MOST_RUNS = 1 << 26
_FURTHEST = 1 << 24


@dataclass(frozen=True)
class Stroke:
    """A brush's path or a set of pixels, in full-resolution coordinates."""

    class_id: int | None
    """None erases."""
    points: tuple[Point, ...] = ()
    radius: float = MIN_RADIUS
    pixels: bytes = b""
    """In place of a path: compressed little-endian int32 `runs`."""
    is_seed: bool = False
    """Whether it was taken from clusters, and so is only a suggestion."""

    def __post_init__(self) -> None:
        require_range("The brush's radius", self.radius, MIN_RADIUS, MAX_RADIUS)
        if self.pixels:
            _ = self.runs
        elif not self.points or np.abs(self.points).max() > _FURTHEST:
            raise UserError("A stroke has no points, or lies far outside any image.")

    @classmethod
    def of_runs(cls, class_id: int, runs: Array, is_seed: bool = False) -> "Stroke":
        return cls(class_id, pixels=zlib.compress(runs.astype("<i4").tobytes(), 1), is_seed=is_seed)

    @lazy
    def runs(self) -> Array:
        """(N, 3): a row, its first column, and the column after its last. They may overlap."""
        if not self.pixels:
            return _runs_of_path(np.array(self.points), self.radius)
        try:
            data = zlib.decompressobj().decompress(self.pixels, 12 * _MOST_RUNS)
            runs = np.frombuffer(data, "<i4").reshape(max(len(data) // 12, 1), 3)
        except (zlib.error, ValueError) as error:
            raise UserError("A stroke's pixels are incomplete.") from error
        return runs

    @lazy
    def bounds(self) -> Box:
        low, high = self.runs.min(axis=0).tolist(), self.runs.max(axis=0).tolist()
        return Box(low[0], low[1], high[0] + 1, high[2])

    def is_near(self, other: "Stroke") -> bool:
        """Whether their bounds overlap."""
        top, left, bottom, right = other.bounds
        return self.reaches(np.array([top, bottom - 1]), np.array([left, right - 1]))

    def reaches(self, rows: Array, columns: Array) -> bool:
        """Whether it may lie on any of these ascending rows and columns."""
        top, left, bottom, right = self.bounds
        return bool(
            top <= rows[-1] and rows[0] < bottom and left <= columns[-1] and columns[0] < right
        )


def full_lines(rows: Array, columns: Array, downsample: tuple[float, float]) -> tuple[Array, Array]:
    """The full-resolution rows and columns in the middle of an image's own."""
    across, down = downsample
    return ((rows + 0.5) * down).astype(np.int64), ((columns + 0.5) * across).astype(np.int64)


def paint(
    strokes: Sequence[Stroke], values: Sequence[int], rows: Array, columns: Array, out: Array
) -> Array:
    """Give `out` each stroke's value, in turn, where it crosses these `full_lines`."""
    for stroke, value in zip(strokes, values, strict=True):
        if stroke.reaches(rows, columns):
            _paint(read_only(stroke.runs), read_only(rows), read_only(columns), value, out)
    return out


def runs_of(values: Array) -> tuple[Array, Array]:
    """The `runs` of equal values in a picture, but for those of 0, and each one's value."""
    changes = np.ones((len(values), values.shape[1] + 1), np.bool_)
    np.not_equal(values[:, 1:], values[:, :-1], out=changes[:, 1:-1])
    rows, columns = np.divmod(np.flatnonzero(changes), changes.shape[1])
    starts = np.flatnonzero(columns < values.shape[1])
    starts = starts[values[rows[starts], columns[starts]] != 0]
    runs = np.c_[rows[starts], columns[starts], columns[starts + 1]]
    return runs, values[rows[starts], columns[starts]]


def _runs_of_path(points: Array, radius: float) -> Array:
    """Of discs along the path, so close together that their edge is straight to half a pixel."""
    travelled = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
    steps = np.r_[travelled, np.arange(0, travelled[-1], np.sqrt(radius) / 2)]
    x, y = (np.interp(steps, travelled, axis)[:, None] for axis in points.T)
    if radius < 1:  # So small a disc could miss the middle of every pixel.
        x, y = np.floor(x) + 0.5, np.floor(y) + 0.5
    rows = np.floor(y) + np.arange(-int(radius) - 1, int(radius) + 2)
    squared = radius**2 - (rows + 0.5 - y) ** 2
    half = np.sqrt(np.maximum(squared, 0))
    runs = np.stack([rows, np.ceil(x - half - 0.5), np.floor(x + half + 0.5)], axis=2)
    return np.asarray(runs[(squared > 0) & (runs[..., 2] > runs[..., 1])], np.int32)


@kernel
def _paint(runs: Array, rows: Array, columns: Array, value: int, out: Array) -> None:
    for index in range(len(runs)):
        y = _first_from(rows, runs[index, 0])
        while y < len(rows) and rows[y] == runs[index, 0]:
            line = out[
                y, _first_from(columns, runs[index, 1]) : _first_from(columns, runs[index, 2])
            ]
            for x in range(len(line)):
                line[x] = value
            y += 1


@kernel
def _first_from(lines: Array, line: int) -> int:
    low, high = 0, len(lines)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if lines[middle] < line else (low, middle)
    return low
