"""Robust: search a summary for the best prototypes, then finish on all the samples."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.base.arrays import Floats
from core.clustering.iteration import Frame, Rules, iterate
from core.clustering.kernels import nearest_squared
from core.clustering.samples import Samples, draw

_SEARCH_ITERATIONS = 60
_SEARCH_TOL = 0.004
_WORTHWHILE = 1 - 1e-4
_LEAST_PATIENCE, _MOST_PATIENCE = 30, 64
_MOST_SWAPS = 256


def robust(samples: Samples, start: Floats, rules: Rules) -> Iterator[Frame]:
    first = next(iterate(samples, start, replace(rules, algorithm="kmeans")))
    yield first
    if first.converged or not rules.max_iter:
        return
    searched = list(_search(samples.summary, start, rules))
    # The search shows at most half of the frames allowed, which leaves the rest for the finish.
    shown = min(len(searched), (rules.max_iter + 1) // 2)
    for index in np.linspace(len(searched) - 1, 0, shown)[:0:-1].round().astype(int):
        yield replace(searched[index], converged=False)
    finish = replace(rules, algorithm="kmeans", max_iter=rules.max_iter - shown)
    frames = iterate(samples, searched[-1].prototypes, finish)
    yield replace(next(frames), step=searched[-1].step)
    yield from frames


def _search(summary: Samples, start: Floats, rules: Rules) -> Iterator[Frame]:
    rules = replace(rules, max_iter=_SEARCH_ITERATIONS, tol=_SEARCH_TOL)
    for algorithm in ("inverse", "kmeans"):
        rules = replace(rules, algorithm=algorithm)
        frames = list(iterate(summary, start, rules))
        yield from frames[1:] or frames
        start = frames[-1].prototypes
    yield from _swaps(summary, frames[-1], rules)


def _swaps(summary: Samples, best: Frame, rules: Rules) -> Iterator[Frame]:
    """Move one prototype to a badly served sample and settle, for as long as that helps."""
    free = np.flatnonzero(~rules.locked)
    patience = min(max(8 * len(free), _LEAST_PATIENCE), _MOST_PATIENCE) if len(free) else 0
    failures, targets = 0, summary.features[:0]
    for attempt in range(_MOST_SWAPS):
        if not failures:
            need = summary.weights * nearest_squared(summary.features, best.prototypes)
            if not need.any():
                return
            targets = summary.points(draw(need, patience, rules.rng))
        if failures == patience:
            return
        idle = free[best.counts[free] == 0]
        trial = best.prototypes.copy()
        trial[idle[0] if len(idle) else free[attempt % len(free)]] = targets[failures]
        outcome = deque(iterate(summary, trial, rules), maxlen=1)[0]
        filled = outcome.empty < best.empty and outcome.error <= best.error
        if filled or outcome.error < best.error * _WORTHWHILE:
            best, failures = outcome, 0
            yield replace(best, step="swap")
        else:
            failures += 1
