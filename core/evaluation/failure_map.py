"""How badly each algorithm ends, for starts that are bunched at each place of a grid."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Array, Floats, Mask
from core.base.parallel import checkpoint, progress
from core.clustering.excess import STUCK, best_run
from core.clustering.forecast import Forecast
from core.clustering.sampled_image import SampledImage
from core.clustering.settings import Settings
from core.evaluation.experiments import COMPARED_ALGORITHMS
from core.features.placement import Placement, pixel_placement

Start = tuple[Placement, ...]
StartAt = Callable[[float, float], Start | None]
"""The start at (across, down), each from 0 to 1, or None where there can be none."""

MAPPED_ALGORITHMS = COMPARED_ALGORITHMS[:3]

_BUNCH_RADIUS = 0.012  # Of the longer side.
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_DOUBTFUL = 0.04
_COARSEST_STRIDE = 8
_PROTOTYPES_A_BATCH = 120
_SECONDS_BETWEEN_MAPS = 0.12


def starts_on_image(sampled: SampledImage, k: int) -> StartAt:
    """K pixels close together. One that would be excluded gives way to the middle one."""
    image = sampled.image
    size = np.array([image.width, image.height])
    offsets = np.rint(_bunch(k) * size.max()).astype(int)

    def start_at(u: float, v: float) -> Start | None:
        middle = np.minimum((size * (u, v)).astype(int), size - 1)
        pixels = np.clip(middle + offsets, 0, size - 1)
        if image.included is not None:
            included = image.included[pixels[:, 1], pixels[:, 0]]
            if not included[0]:
                return None
            pixels[~included] = pixels[0]
        return tuple(pixel_placement(image, x, y) for x, y in pixels.tolist())

    return start_at


def starts_in_plane(
    sampled: SampledImage, k: int, point_at: Callable[[float, float], Floats]
) -> StartAt:
    """K points close together. `point_at` gives the plotted features at a place of the plane."""
    offsets, placement = _bunch(k).tolist(), sampled.space.plotted_placement
    return lambda u, v: tuple(placement(point_at(u + du, v + dv)) for du, dv in offsets)


def _bunch(k: int) -> Floats:
    """(K, 2): offsets that fill a small disc evenly, from its middle outward."""
    turns = np.arange(k)
    radii, angles = _BUNCH_RADIUS * np.sqrt(turns / max(k - 1, 1)), turns * _GOLDEN_ANGLE
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


@dataclass(frozen=True, eq=False)
class FailureMap:
    excess: dict[str, Floats]
    """By algorithm, (rows, columns): the final error over the best, less 1. An unfinished cell
    shows the nearest finished one, and a cell without a start is NaN."""
    done: float
    """The share of the starts that have been run."""
    finished: Mask
    shown: Array
    """(2, rows, columns): the row and column of the cell whose value each one shows."""
    starts: dict[tuple[int, int], Start]

    def stuck_share(self, algorithm: str) -> float:
        """Of the finished cells."""
        ends = self.excess[algorithm][self.finished]
        return float(np.mean(ends >= STUCK)) if len(ends) else 0.0

    def cell_at(self, u: float, v: float) -> tuple[int, int]:
        """The row and column of the cell whose value is shown there."""
        shape = np.array(self.finished.shape)
        under = np.clip((shape * (v, u)).astype(int), 0, shape - 1)
        row, column = self.shown[:, under[0], under[1]].tolist()
        return row, column

    def start(self, row: int, column: int) -> Start | None:
        return self.starts.get((row, column))


def failure_map(
    sampled: SampledImage, settings: Settings, start_at: StartAt, shape: tuple[int, int]
) -> Iterator[FailureMap]:
    """Ever finer maps of (rows, columns). Each start is run as if it had been placed by hand."""
    starts = _starts(start_at, shape)
    values = np.full((len(MAPPED_ALGORITHMS), *shape), np.nan)
    if not starts:
        yield _map_of(values, starts)
        return
    cells, samples = list(starts), sampled.fitted.thinned
    settings = settings.by_hand(starts[cells[0]])
    settings = replace(settings, max_iter=settings.max_iter or Settings.max_iter)
    best = best_run(samples, sampled.space, settings).last.error
    forecasts = [
        Forecast(samples, replace(settings, algorithm=algorithm), best, _DOUBTFUL)
        for algorithm in MAPPED_ALGORITHMS
    ]
    batch, due = max(_PROTOTYPES_A_BATCH // settings.k, 2), -math.inf
    for first in range(0, len(cells), batch):
        chosen = cells[first : first + batch]
        prototypes = [sampled.space.prototypes(starts[cell]) for cell in chosen]
        for plane, forecast in zip(values, forecasts, strict=True):
            plane[*np.transpose(chosen)] = forecast.excesses(prototypes)
        done = min(first + batch, len(cells))
        progress(done, len(cells))
        if done == len(cells) or time.perf_counter() >= due:
            yield _map_of(values, starts)
            due = time.perf_counter() + _SECONDS_BETWEEN_MAPS


def _starts(start_at: StartAt, shape: tuple[int, int]) -> dict[tuple[int, int], Start]:
    """By cell, from a coarse grid to the finest, and shuffled so that each fills in evenly."""
    rows, columns = np.indices(shape).reshape(2, -1)
    middle = _COARSEST_STRIDE // 2
    strides = np.gcd(np.gcd(rows - middle, columns - middle), _COARSEST_STRIDE)
    starts = {}
    for index in np.lexsort([np.random.default_rng(0).random(len(rows)), -strides]):
        checkpoint()
        row, column = int(rows[index]), int(columns[index])
        if start := start_at((column + 0.5) / shape[1], (row + 0.5) / shape[0]):
            starts[row, column] = start
    return starts


def _map_of(values: Floats, starts: dict[tuple[int, int], Start]) -> FailureMap:
    from scipy.ndimage import distance_transform_edt

    finished = ~np.isnan(values[0])
    shown = np.indices(finished.shape)
    if starts:
        nearest = distance_transform_edt(~finished, return_distances=False, return_indices=True)
        rows, columns = np.transpose(list(starts))
        shown[:, rows, columns] = nearest[:, rows, columns]
    excesses = dict(zip(MAPPED_ALGORITHMS, values[:, *shown], strict=True))
    done = float(finished.sum() / len(starts)) if starts else 1.0
    return FailureMap(excesses, done, finished, shown, starts)
