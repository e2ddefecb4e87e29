"""Saying in words how runs from one start ended, by their pictures as well as their errors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.base.arrays import Array
from core.base.wording import listed
from core.clustering.excess import RECOVERED, above_the_best, best_run, excess
from core.clustering.kernels import nearest_labels, sweep
from core.clustering.run import Run
from core.clustering.samples import Samples
from core.clustering.segmentation import Segmentation

_SAME_PICTURE = 0.9  # Of the pixels.
_SAME_ERROR = 0.01
_LONGEST_SENTENCE = 169

Outcome = Literal["best", "as good", "stuck", "unfinished"]


@dataclass(frozen=True)
class Standing:
    outcome: Outcome
    excess: float
    """0.2 for an error 20% above the best."""
    agreement: float
    """The share of pixels that are clustered as in the best result."""
    label: str


@dataclass(frozen=True)
class Verdict:
    sentence: str
    standings: dict[str, Standing]


def verdict(runs: Mapping[str, Segmentation], best: Segmentation | None = None) -> Verdict:
    """Of several algorithms from one start, by title. `best` is a Robust run, if they have none."""
    first = next(iter(runs.values()))
    samples = first.sampled.fitted
    known = [*runs.values(), *filter(None, [best])]
    rivals = [one.run for one in known]
    if not any(one.settings.algorithm == "robust" and one.run.last.converged for one in known):
        rivals.append(best_run(samples, first.sampled.space, first.settings))
    lowest = min(rivals, key=lambda run: run.last.error)
    standings = {title: _standing(one, lowest, samples) for title, one in runs.items()}
    sentences = [_sentence(runs, standings, detail) for detail in (2, 1, 0)]
    sentence = next((one for one in sentences if len(one) <= _LONGEST_SENTENCE), sentences[-1])
    return Verdict(sentence, standings)


def _standing(segmentation: Segmentation, best: Run, samples: Samples) -> Standing:
    run, thinned = segmentation.run, samples.thinned
    above = excess(run.last.error, best.last.error, samples)
    agreement = _agreement(run, best, thinned)
    # The weighted forms hold their prototypes off the means, which adds error but spoils nothing.
    # A small object that is missed hardly lowers the agreement, but does show in this error.
    picture_above = excess(_picture_error(run, thinned), best.last.error, samples)
    same_picture = agreement >= _SAME_PICTURE and picture_above <= RECOVERED
    words = above_the_best(above)
    outcome: Outcome
    if not _has_ended(segmentation):
        outcome, label = "unfinished", f"Unfinished: {words}"
    elif same_picture and above <= _SAME_ERROR:
        outcome, label = "best", "Best result"
    elif same_picture:
        outcome, label = "as good", f"Same picture: {words}"
    elif above <= RECOVERED:
        outcome, label = "as good", f"Another picture: {words}"
    else:
        outcome, label = "stuck", f"Stuck: {words}"
    return Standing(outcome, above, agreement, label)


def _has_ended(segmentation: Segmentation) -> bool:
    """Without a tolerance no run converges, but one can still have come to rest."""
    run = segmentation.run
    if segmentation.settings.tol or not run.iterations:
        return run.last.converged
    step = np.abs(run.last.prototypes - run.frames[-2].prototypes).max()
    return bool(step <= 1e-5 * segmentation.sampled.fitted.sigma)


def _agreement(run: Run, best: Run, samples: Samples) -> float:
    """After matching their clusters one to one."""
    from scipy.optimize import linear_sum_assignment

    def labels(run: Run) -> Array:
        return nearest_labels(samples.features, run.last.prototypes, run.tie_order)

    pairs = labels(run).astype(int) * best.k + labels(best)
    shared = np.bincount(pairs, samples.weights, run.k * best.k).reshape(run.k, best.k)
    return float(shared[linear_sum_assignment(shared, maximize=True)].sum() / shared.sum())


def _picture_error(run: Run, samples: Samples) -> float:
    """The error that its clusters would have with each free prototype on their mean."""
    sums = sweep(samples.features, samples.counts, run.last.prototypes)[~run.locked]
    offsets, pixels = sums[:, :-3], np.maximum(sums[:, -2], 1)
    return run.last.error - float(((offsets**2).sum(axis=1) / pixels).sum()) / samples.pixels


def _sentence(
    runs: Mapping[str, Segmentation], standings: Mapping[str, Standing], detail: int
) -> str:
    """With less `detail` it is shorter."""

    def titles(*outcomes: Outcome) -> list[str]:
        return [title for title, one in standings.items() if one.outcome in outcomes]

    def named(chosen: Sequence[str]) -> str:
        if len(chosen) == len(runs) > 1:
            return "Both" if len(runs) == 2 else "All of them"
        names = [name if detail == 2 else name.removesuffix(" K-Means") for name in chosen]
        return listed(names)

    stuck, unfinished, good = titles("stuck"), titles("unfinished"), titles("best", "as good")
    alike = [one for one in good if standings[one].agreement >= _SAME_PICTURE]
    close = [one for one in good if one not in alike]
    if len(good) == len(runs):
        worst = max(one.excess for one in standings.values())
        near = f"ended within {max(math.ceil(100 * worst), 1)}% of the best error"
        how = near if close else "found the best picture"
        return f"This start was not bad enough: {named(good).lower()} {how}."
    failures = []
    if stuck:
        how = _how_stuck([runs[one].run for one in stuck], [standings[one] for one in stuck])
        failures.append(f"{named(stuck)} got stuck{how * bool(detail)}")
    if unfinished:
        failures.append(f"{named(unfinished)} hit the iteration limit")
    successes = [f"{named(alike)} found the best picture"] if alike else []
    if close:
        successes.append(f"{named(close)} came close")
    return " ".join(f"{'; '.join(part)}." for part in (failures, successes) if part)


def _how_stuck(runs: Sequence[Run], standings: Sequence[Standing]) -> str:
    lowest = min(one.excess for one in standings)
    differ = len({above_the_best(one.excess) for one in standings}) > 1
    how = f", {above_the_best(lowest, 'the best error')}{' or worse' * differ}"
    if len(runs) == 1 and (empty := runs[0].last.empty):
        return f" with {empty} empty cluster{'s' * (empty != 1)}{how}"
    return how
