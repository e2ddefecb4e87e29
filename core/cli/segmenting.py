"""`chromaseg segment`."""

import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from core.base.files import Inputs, guard, inputs_at
from core.cli.console import Console, figure, table
from core.cli.inputs import images_of, in_turn, load, source_of
from core.cli.scoring import SCORES, ScoreSheet, scores_text
from core.evaluation.experiments import peaks
from core.evaluation.scores import score
from core.evaluation.silhouette import Silhouette
from core.export.exporter import Exporter
from core.export.report import Report, image_report, run_report, silhouette_report, truth_report
from core.images.truth import Truth, read_truths
from core.pipeline.analysis import Analysis, analyze

_DEFAULT_EXPORTS = ("labels", "layers", "table")


def segment(options: Namespace, console: Console) -> None:
    images, sheet = images_of(options, console), ScoreSheet()
    inputs = inputs_at(images)
    if options.truth_dir and options.out:
        guard([options.out / SCORES], inputs, options.overwrite)
    for image, folder in in_turn(images, console):
        with console.working_on(image):
            _segment_one(image, folder, inputs, options, console, sheet)
    if options.truth_dir:
        sheet.finish(options.out, console)


def _segment_one(
    image: Path,
    folder: str,
    inputs: Inputs,
    options: Namespace,
    console: Console,
    sheet: ScoreSheet,
) -> None:
    source = source_of(image, options)
    project, loaded = load([source], options, console)
    truths = read_truths(source.truth, loaded.loaded.decoded.height, loaded.loaded.decoded.width)
    sweeping, means = len(options.k) > 1, []
    for k in options.k:
        analysis = analyze(replace(project, settings=project.settings.with_k(k)), 0, loaded)
        seconds = {"load": loaded.loaded.load_seconds, "segment": loaded.seconds + analysis.seconds}
        report = _report(analysis, truths, options.silhouette or sweeping, seconds)
        if options.out:
            with _timed(seconds, "export"):
                Exporter.of(analysis, options.false_colors).write(
                    options.out / folder / f"k{k}" if sweeping else options.out / folder,
                    options.export or _DEFAULT_EXPORTS,
                    inputs_at(source.truth, inputs),
                    options.overwrite,
                )
        if truths:
            sheet.add(image, k, report["truth"])
        means.append((report.get("silhouette") or {}).get("euclidean"))
        console.result({**report, "image": str(image)}, _text(image, analysis, report))
    if sweeping and (best := [str(options.k[index]) for index in peaks(means)]):
        console.summary(f"{image}: the silhouette peaks at K = {', '.join(best)}")


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - began


def _report(
    analysis: Analysis, truths: Sequence[Truth], silhouette: bool, seconds: dict[str, float]
) -> Report:
    found, class_map = analysis.result()
    k = found.run.k
    report = {**image_report(class_map), **run_report(found, class_map.counts[:k])}
    for cluster, measure in zip(report["clusters"], class_map.measures(), strict=False):
        cluster["area"] = measure.area
    if silhouette:
        with _timed(seconds, "silhouette"):
            report["silhouette"] = silhouette_report(Silhouette.of(found))
    if truths:
        report["truth"] = truth_report(truths, [score(class_map.labels, k, one) for one in truths])
    return {**report, "seconds": seconds}


def _text(image: Path, analysis: Analysis, report: Report) -> str:
    rows: list[list[object]] = [["cluster", "color", "pixels", "share", "area, µm²"]]
    for number, one in enumerate(report["clusters"], 1):
        share = f"{one['share']:.1%}" if one["pixels"] else "empty"
        rows.append(
            [number, one["color"], f"{one['pixels']:,}", share, figure(one["area"], ",.6g")]
        )
    outcome = analysis.result()[0].run.outcome()
    lines = [
        f"{image} ({report['width']}×{report['height']})",
        f"  {outcome} · error {report['error']:,.2f} · {report['seconds']['segment']:.3f} s",
        table(rows if report["pixel_size_um"] else [row[:-1] for row in rows]),
    ]
    if values := report.get("silhouette"):
        margin = "" if values["exact"] else f" ± {values['interval'][1] - values['euclidean']:.3f}"
        lines.append(
            f"  Silhouette {values['euclidean']:.3f}{margin} (Euclidean, {values['band']}), "
            f"{values['squared']:.3f} (squared Euclidean)"
        )
    elif "silhouette" in report:
        lines.append("  No silhouette: it takes two clusters")
    if "truth" in report:
        lines += [
            f"  Truth {one['source']}: classes {', '.join(one['classes'][:12])}"
            + ", …" * (len(one["classes"]) > 12)
            for one in report["truth"]["each"]
        ]
        lines.append(scores_text(report["truth"]))
    return "\n".join(lines)
