"""`chromaseg compare`, `stress` and `noise`."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from core.base.files import guard, inputs_at, whole_file
from core.cli.console import Console, table
from core.cli.inputs import entry_of, images_of, in_turn, load_images
from core.clustering.settings import ALGORITHMS
from core.evaluation.experiments import COMPARED_ALGORITHMS, compare, noise_curves, stress_test
from core.export.exporter import write_runs
from core.export.report import run_report
from core.pipeline.analysis import Analysis, classified


def _for_each_image(
    options: Namespace, console: Console, work: Callable[[Path, Analysis], None]
) -> None:
    for image, _ in in_turn(images_of(options, console), console):
        with console.working_on(image):
            work(image, load_images([entry_of(image, options)], options, console))


def compare_runs(options: Namespace, console: Console) -> None:
    images = images_of(options, console)
    inputs = inputs_at(images)

    def work(image: Path, folder: str) -> None:
        with ExitStack() as saving:
            if options.out:
                guard([target := options.out / folder / "compare.gif"], inputs, options.overwrite)
                partial = saving.enter_context(whole_file(target))
            analysis = load_images([entry_of(image, options)], options, console)
            runs = compare(analysis.sampled, analysis.project.settings, options.spaces)
            if options.out:
                write_runs(partial, runs)
        for title, segmentation in runs.items():
            counts, run = segmentation.pixels, segmentation.run
            if options.min_speck:
                counts = classified(analysis, segmentation).cluster_counts()
            console.result(
                {"image": str(image), **run_report(segmentation, counts)},
                f"{image}, {title}: {run.outcome()} · error {run.last.error:,.2f}",
            )

    for image, folder in in_turn(images, console):
        with console.working_on(image):
            work(image, folder)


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
