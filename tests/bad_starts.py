"""Clicks on one object of a sample, and how the real runs end from a start."""

from dataclasses import replace

import numpy as np

from core.clustering.excess import best_run, excess
from core.clustering.run import Run
from core.clustering.segmentation import segment
from core.evaluation.failure_map import MAPPED_ALGORITHMS
from core.evaluation.verdict import verdict
from core.features.placement import pixel_placement

SPREADS = {"Anywhere on it": 10_000, "Within 8 pixels": 8, "On one pixel": 0}


def clicks_on(mask, spread, rng, count=5):
    """(x, y) at random places of the mask, within `spread` pixels of one of them."""
    y, x = divmod(rng.choice(np.flatnonzero(mask)), mask.shape[1])
    top, left = max(y - spread, 0), max(x - spread, 0)
    near = mask[top : y + spread + 1, left : x + spread + 1]
    rows, columns = divmod(rng.choice(np.flatnonzero(near), count), near.shape[1])
    return list(zip((columns + left).tolist(), (rows + top).tolist(), strict=True))


def judged_clicks(best, clicks):
    """Whether K-Means is visibly trapped, and whether each weighted form recovers."""
    sampled = best.sampled
    settings = best.settings.by_hand(tuple(pixel_placement(sampled.image, *at) for at in clicks))
    runs = {name: segment(sampled, replace(settings, algorithm=name)) for name in MAPPED_ALGORITHMS}
    kmeans, *others = verdict(runs, best).standings.values()
    trapped = kmeans.excess >= 0.3 and kmeans.agreement < 0.92
    return trapped, *(one.excess <= 0.1 and one.agreement > 0.99 for one in others)


def real_excesses(sampled, settings, starts):
    """(starts, algorithms): how far above the best the runs on all the samples end."""
    samples = sampled.fitted
    best = best_run(samples, sampled.space, settings).last.error

    def ending(placed, algorithm):
        variant = replace(settings.by_hand(placed), algorithm=algorithm)
        return Run.of(samples, sampled.space.prototypes(placed), variant).last.error

    return np.array(
        [[excess(ending(one, name), best, samples) for name in MAPPED_ALGORITHMS] for one in starts]
    )
