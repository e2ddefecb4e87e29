"""`chromaseg stress` and `noise`."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np

from core.cli.console import Console, table
from core.cli.inputs import entry_of, images_of, in_turn, load_images
from core.clustering.settings import ALGORITHMS
from core.evaluation.experiments import COMPARED_ALGORITHMS, noise_curves, stress_test
from core.pipeline.analysis import Analysis


def _for_each_image(
    options: Namespace, console: Console, work: Callable[[Path, Analysis], None]
) -> None:
    for image, _ in in_turn(images_of(options, console), console):
        with console.working_on(image):
            work(image, load_images([entry_of(image, options)], options, console))


def stress(options: Namespace, console: Console) -> None:
    def work(image: Path, analysis: Analysis) -> None:
        loaded, settings = analysis.loaded, analysis.project.settings
        rows: list[tuple[str, ...]] = [("algorithm", "best error", "median", "worst", "with empty")]
        runs = {}
        for trials in zip(*stress_test(loaded.sampled, settings), strict=True):
            algorithm, ends = trials[0].settings.algorithm, [one.run.last for one in trials]
            errors = np.quantile([end.error for end in ends], [0, 0.5, 1])
            empty = f"{sum(end.empty > 0 for end in ends)} of {len(ends)}"
            rows.append((ALGORITHMS[algorithm], *(f"{error:,.2f}" for error in errors), empty))
            runs[algorithm] = [
                {"start": one.settings.start, "seed": one.settings.seed}
                | {"iterations": one.run.iterations, "error": end.error, "empty": end.empty}
                for one, end in zip(trials, ends, strict=True)
            ]
        report = {"image": str(image), "k": settings.k, "runs": runs}
        console.result(report, f"{image}\n{table(rows)}")

    _for_each_image(options, console, work)


def noise(options: Namespace, console: Console) -> None:
    def work(image: Path, analysis: Analysis) -> None:
        loaded, settings = analysis.loaded, analysis.project.settings
        curves = list(
            noise_curves(loaded.prepared.original, settings, options.kind, options.levels)
        )
        rows = [
            (level, *(f"{one:.3f}" for one in agreements.values())) for level, agreements in curves
        ]
        levels = [{"amount": level, "agreement": agreements} for level, agreements in curves]
        console.result(
            {"image": str(image), "k": settings.k, "kind": options.kind, "levels": levels},
            f"{image}\n{table([(options.kind, *COMPARED_ALGORITHMS), *rows])}",
        )

    _for_each_image(options, console, work)
