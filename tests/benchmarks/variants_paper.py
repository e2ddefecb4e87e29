"""The first paper's experiments: three algorithms under lower K, bad starts and noise."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np

from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import Segmentation, segment
from core.clustering.settings import Settings
from core.clustering.starts import make_start
from core.evaluation.experiments import agreement
from core.features.noise import Noise
from core.pipeline.preparation import PreparedImage
from core.project.project import Project
from tests.benchmarks.common import bsds_images, print_header, print_row

ALGORITHMS = ("kmeans", "weighted", "inverse")
SET_UPS = {
    "`lab`": Settings(3, start="random"),
    "`rgb`, position": Settings(3, start="random", space="rgb", position=1),
}
KS = (2, 3, 4, 8)
SEEDS = range(3)
STARTS = ("random", "corner", "corners", "center", "far")
START_KS = (3, 4, 8)
NOISES = (
    *(Noise("speckle", variance) for variance in (0.02, 0.06, 0.2, 0.3, 0.45)),
    Noise("gaussian", 0.01),
    Noise("salt-pepper", 0.05),
)
SAME = 0.95
"""The agreement from which two segmentations count as the same picture."""


def each_algorithm(sampled, settings):
    return [segment(sampled, replace(settings, algorithm=name)) for name in ALGORITHMS]


def agree(one, other):
    return agreement(one.labels, other.labels, one.run.k)


def joined(values, style):
    return " / ".join(format(value, style) for value in values)


def random_starts(name, images, base):
    agreements = defaultdict(list)
    for image in images:
        sampled = SampledImage.of(image, base)
        for k in KS:
            for seed in SEEDS:
                results = each_algorithm(sampled, replace(base, k=k, seed=seed))
                agreements[k].append([agree(*pair) for pair in combinations(results, 2)])
    for k, rows in agreements.items():
        means = (f"{mean:.3f}" for mean in np.mean(rows, axis=0))
        print_row(name, k, *means, f"{np.mean(np.min(rows, axis=1) >= SAME):.0%}")


def bad_starts(name, images, base):
    outcomes = defaultdict(list)
    for image in images:
        sampled = SampledImage.of(image, base)
        for k in START_KS:
            results = {s: each_algorithm(sampled, replace(base, k=k, start=s)) for s in STARTS}
            # Another seed, so that the `random` row shows how far random starts differ anyway.
            usual = each_algorithm(sampled, replace(base, k=k, seed=base.seed + 1))
            robust = segment(sampled, replace(base, k=k, algorithm="robust"))
            best = min(one.run.last.error for row in [[robust], *results.values()] for one in row)
            for start, row in results.items():
                outcomes[start].append(
                    [outcome(one, other, best) for one, other in zip(row, usual, strict=True)]
                )
    for start, rows in outcomes.items():
        begins_empty, ends_empty, unconverged, same, excess = np.moveaxis(rows, 2, 0)
        print_row(
            name,
            f"`{start}`",
            f"{100 * begins_empty.mean():.0f}",
            joined(100 * ends_empty.mean(axis=0), ".0f"),
            joined(unconverged.sum(axis=0), ".0f"),
            joined(100 * same.mean(axis=0), ".0f"),
            joined(excess.mean(axis=0), ".2f"),
            joined(excess.max(axis=0), ".2f"),
        )


def outcome(result, usual, best_error):
    first, last = result.run.frames[0], result.run.last
    same = agree(result, usual) >= SAME
    return first.empty > 0, last.empty > 0, not last.converged, same, last.error / best_error


def roughness(labels):
    """The share of pixels whose right-hand neighbor is in another cluster."""
    return np.mean(labels[:, 1:] != labels[:, :-1])


def noises(name, images, base):
    agreements, rough = defaultdict(list), defaultdict(list)
    for image in images:
        sampled = SampledImage.of(image, base)
        start, clean = make_start(sampled, base), each_algorithm(sampled, base)
        for noise in (None, *NOISES):
            project = Project(settings=replace(base, noise=noise))
            noisy = SampledImage.of(PreparedImage.of(image, project).filtered, base)
            # From the clean image's start, so that the noise is all that differs.
            results = [
                Segmentation.of(noisy, one.settings, Run.of(noisy.fitted, start, one.settings))
                for one in clean
            ]
            agreements[noise].append(list(map(agree, results, clean)))
            rough[noise].append([roughness(one.labels) for one in results])
    for noise, rows in agreements.items():
        wins = np.bincount(np.argmax(rows, axis=1), minlength=len(ALGORITHMS))
        print_row(
            name,
            f"`{noise.kind}` {noise.amount}" if noise else "None",
            joined(np.mean(rows, axis=0), ".3f"),
            joined(wins, "d") if noise else "",
            joined(100 * np.mean(rough[noise], axis=0), ".1f"),
        )


def main():
    images = list(bsds_images())
    print(f"{len(images)} photographs. Three figures are K-Means / Weighted / Inverse Weighted.")
    tables = {
        random_starts: (
            "K",
            "K-Means and Weighted",
            "K-Means and Inverse",
            "Weighted and Inverse",
            "All the same picture",
        ),
        bad_starts: (
            "Start",
            "Begins empty, %",
            "Ends empty, %",
            "Runs not converged",
            "Same picture as from random, %",
            "Mean error ÷ best",
            "Worst error ÷ best",
        ),
        noises: ("Noise", "Agreement", "Photographs won", "Roughness, %"),
    }
    for experiment, columns in tables.items():
        print_header("Set-up", *columns)
        for name, base in SET_UPS.items():
            experiment(name, images, base)


if __name__ == "__main__":
    main()
