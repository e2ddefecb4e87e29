"""A start that is searched for: K-Means gets stuck from it, and Inverse Weighted does not."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from core.base.arrays import Array
from core.clustering.excess import RECOVERED, STUCK, above_the_best, best_run, excess
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.settings import Settings
from core.clustering.trap_search import Attempt, TrapSearch
from core.features.color_spaces import from_rgb
from core.features.placement import Placement, pixel_placement

_MOST_CHECKS = 8
_WORK_OF_CHECKS = 4_000_000  # Samples times prototypes, over the checks of one kind of start.
_LEVELS = np.linspace(0, 255, 6)
_BEYOND = 4
_CLOSE_CALL = 0.03


@dataclass(frozen=True)
class Trap:
    placed: tuple[Placement, ...]
    """All K prototypes, in the start's order."""
    exists: bool
    """If not, `placed` is the worst start for K-Means that was tried."""
    on_image: bool
    """Whether every prototype that was searched for lies on a pixel."""
    kmeans_excess: float
    """0.2 if K-Means ends 20% above the best error, on all the samples."""
    inverse_excess: float
    sentence: str


_traps: WeakKeyDictionary[SampledImage, dict[Settings, Trap]] = WeakKeyDictionary()


def find_trap(sampled: SampledImage, settings: Settings) -> Trap:
    """The same for every algorithm, and searched for only once."""
    settings = Settings(
        settings.k,
        placed=settings.placed,
        seed=settings.seed,
        max_iter=settings.max_iter or Settings.max_iter,  # No iterations just shows the start.
        tol=settings.tol,
        power=settings.power,
    )
    known = _traps.setdefault(sampled, {})
    if settings not in known:
        known[settings] = _search(sampled, settings)
    return known[settings]


def _search(sampled: SampledImage, settings: Settings) -> Trap:
    best = best_run(sampled.fitted, sampled.space, settings).last.error
    if len(settings.placed) == settings.k:
        return _checked(sampled, settings, (), best)
    mild, beyond = _off_cloud(sampled)
    off_cloud = mild + beyond
    search = TrapSearch(sampled, settings, sampled.space.prototypes(off_cloud))
    own = len(search.sample_indices)

    def check(attempt: Attempt) -> Trap:
        pixels = _pixels_of(sampled, search.sample_indices[attempt.chosen[attempt.chosen < own]])
        searched = (next(pixels) if row < own else off_cloud[row - own] for row in attempt.chosen)
        return _checked(sampled, settings, tuple(searched), best)

    checks = min(_WORK_OF_CHECKS // (len(sampled.fitted) * settings.k) + 2, _MOST_CHECKS)
    mild_rows, beyond_rows = np.split(own + np.arange(len(off_cloud)), [len(mild)])
    for attempts in search.on_image(), search.off_cloud(mild_rows), search.off_cloud(beyond_rows):
        for trap in map(check, itertools.islice(attempts, checks)):
            if trap.exists:
                return trap
    return check(max(search.attempts, key=lambda attempt: round(attempt.kmeans_excess, 3)))


def _off_cloud(sampled: SampledImage) -> tuple[tuple[Placement, ...], tuple[Placement, ...]]:
    """Values that a pixel could have and, for images that have them all, values beyond those."""
    space, summary = sampled.space, sampled.fitted.thinned.summary
    if sampled.image.channels:
        values = summary.features[: space.value_axes]
        shares = np.random.default_rng(0).choice([0, 0.5, 1], (len(_LEVELS) ** 3, len(values)))
        mild = values.min(axis=1) + shares * np.ptp(values, axis=1)
    else:
        mild = from_rgb(np.array(list(itertools.product(_LEVELS, repeat=3))), space.name)
    mean, placement = summary.mean[: space.value_axes], space.value_feature.placement
    return tuple(map(placement, mild)), tuple(map(placement, mean + _BEYOND * (mild - mean)))


def _pixels_of(sampled: SampledImage, samples: Array) -> Iterator[Placement]:
    """For each of these samples, a pixel from the middle of those that it stands for."""
    distinct, which = np.unique(samples, return_inverse=True)
    marks = np.full(len(sampled.samples), len(distinct), np.uint8)
    marks[distinct] = np.arange(len(distinct))
    painted = sampled.pixel_values.paint(marks)
    for mark in which.tolist():
        rows = np.flatnonzero((painted == mark).any(axis=1))
        y = int(rows[len(rows) // 2])
        columns = np.flatnonzero(painted[y] == mark)
        yield pixel_placement(sampled.image, int(columns[len(columns) // 2]), y)


def _checked(
    sampled: SampledImage, settings: Settings, searched: tuple[Placement, ...], best: float
) -> Trap:
    """By the very runs that the user will see."""
    placed, samples = settings.placed + searched, sampled.fitted
    start = sampled.space.prototypes(placed)

    def error_of(algorithm: str) -> float:
        return Run.of(samples, start, replace(settings, algorithm=algorithm)).last.error

    errors, bests = (error_of("kmeans"), error_of("inverse")), [best]
    kmeans, inverse = (excess(error, best, samples) for error in errors)
    if min(abs(kmeans - STUCK), abs(inverse - RECOVERED)) < _CLOSE_CALL:
        # Robust can end a little differently from this start, and the claim must hold beside it.
        bests.append(error_of("robust"))
        kmeans, inverse = (excess(error, min(bests), samples) for error in errors)
    exists = excess(errors[0], max(bests), samples) >= STUCK and inverse <= RECOVERED
    off_cloud = sum(one.position is None for one in searched)
    ends = (
        f"K-Means ends {above_the_best(kmeans, 'the best error')}, "
        f"and Inverse Weighted {above_the_best(inverse, 'it')}."
    )
    if not searched:
        sentence = f"Every prototype is locked, so no start was searched for. {ends}"
    elif exists:
        sentence = f"This start was searched for, and {_where(off_cloud, len(placed))}. {ends}"
    else:
        sentence = f"A search found no trap for K-Means alone. From the worst start tried, {ends}"
    return Trap(placed, exists, not off_cloud, kmeans, inverse, sentence)


def _where(off_cloud: int, k: int) -> str:
    if not off_cloud:
        return "lies on the image's own pixels"
    return f"has {off_cloud} of its {k} prototypes off the cloud of the image's colors"
