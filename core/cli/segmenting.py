"""`chromaseg segment`."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from core.cli.console import Console, figure, table
from core.cli.counting import counts_text, with_typed_rules
from core.cli.inputs import entry_of, images_of, in_turn, load_images, strokes_of
from core.cli.scoring import print_means, truth_text
from core.cli.segment_output import ExportWriter, image_exports, output_folder
from core.evaluation.experiments import peaks, sweep_k
from core.evaluation.judgment import Judgment
from core.export.report import (
    Report,
    analysis_report,
    objects_report,
    silhouette_report,
    truth_report,
)
from core.pipeline.analysis import Analysis, analyze, classified
from core.pipeline.flat_artwork import with_fills
from core.pipeline.stroke_files import with_stroke_file
from core.study.run_tables import SCORES, ScoreRow


def segment(options: Namespace, console: Console) -> None:
    images = images_of(options, console)
    names = dict(zip(images, images.names, strict=True))
    strokes = strokes_of(images, options) if images else {}
    with output_folder(images, options, console) as output:
        for image, folder in in_turn(images, console):
            with (
                console.working_on(image),
                image_exports(output, folder, options, console) as export,
            ):
                _segment_one(
                    image, strokes.get(image), names[image], export, output.scores, options, console
                )
        output.complete = True
    if options.truth_dir:
        print_means(output.scores, console)
        if output.scores and not options.out:
            console.summary(f"Add --out DIR to get each image's scores in DIR/{SCORES}.")


def _segment_one(
    image: Path,
    strokes: Path | None,
    name: str,
    export: ExportWriter,
    score_rows: list[ScoreRow],
    options: Namespace,
    console: Console,
) -> None:
    entry = entry_of(image, options)
    start = load_images([entry], options, console)
    truths = start.read_truths()
    sweeping, means = len(options.k) > 1, list[float | None]()
    began = time.perf_counter()
    for fitted in _analyses(start, strokes, options):
        analysis = with_typed_rules(fitted, options)
        seconds = {"load": start.loaded.load_seconds}
        seconds["segment"] = start.seconds + time.perf_counter() - began
        report: Report = analysis_report(analysis) | {"seconds": seconds}
        class_map = analysis.result()[1]
        if class_map.scale.conflict and not means:
            console.note(f"{image}: It is {class_map.scale.conflict}.")
        judgment = Judgment(analysis, truths)
        if options.silhouette or sweeping or (options.out and options.truth_dir):
            with _timed(seconds, "silhouette"):
                report["silhouette"] = silhouette_report(judgment.silhouette)
        report |= objects_report(judgment, "objects" in (options.export or ()))
        if truths:
            report["truth"] = truth_report(
                truths, judgment.scores, partial(getattr, judgment, "objects")
            )
        if options.out:
            with console.working_on(image), _timed(seconds, "export"):  # The figures still count.
                export(judgment)
        means.append((report.get("silhouette") or {}).get("euclidean"))
        if truths:
            score_rows.append(ScoreRow.of(name, report["k"], report["truth"], means[-1]))
        console.result({**report, "image": str(image)}, _text(image, analysis, report))
        began = time.perf_counter()
    if sweeping and (best := [str(options.k[index]) for index in peaks(means)]):
        console.summary(f"{image}: the silhouette peaks at K = {', '.join(best)}")


def _analyses(start: Analysis, strokes: Path | None, options: Namespace) -> Iterator[Analysis]:
    """One for each K."""
    if strokes:
        project = with_stroke_file(start, start.project, 0, strokes, "cut out")
        yield analyze(project, 0, start)
    elif options.flat:
        k = options.k[0] if options.k_is_given else None
        yield analyze(with_fills(start.project, start.sampled.image, k), 0, start)
    else:
        for step in sweep_k(start.sampled, start.project.settings, options.k):
            project = replace(start.project, settings=step.segmentation.settings)
            yield classified(replace(start, project=project), step.segmentation)


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - began


def _text(image: Path, analysis: Analysis, report: Report) -> str:
    rows: list[list[object]] = [
        ["class" if analysis.is_taught else "cluster", "color", "pixels", "share", "area, µm²"]
    ]
    for number, one in enumerate(report["clusters"], 1):
        share = f"{one['share']:.1%}" if one["pixels"] else "empty"
        rows.append(
            [
                one.get("name", number),
                one["color"],
                f"{one['pixels']:,}",
                share,
                figure(one["area"], ",.6g"),
            ]
        )
    if report["model"] == "clusters":
        outcome = f"{analysis.result()[0].run.outcome()} · error {report['error']:,.2f}"
    else:
        outcome = report["model"].capitalize()
    lines = [
        f"{image} ({report['width']}×{report['height']})",
        f"  {outcome} · {report['seconds']['segment']:.3f} s",
        table(rows if report["pixel_size_um"] else [row[:-1] for row in rows]),
    ]
    if "objects" in report:
        lines.append(counts_text(report["objects"]))
    if trap := analysis.result()[0].trap:
        lines.append(f"  {trap.sentence}")
    if values := report.get("silhouette"):
        margin = "" if values["exact"] else f" ± {values['interval'][1] - values['euclidean']:.3f}"
        lines.append(
            f"  Silhouette {values['euclidean']:.3f}{margin} (Euclidean, {values['band']}), "
            f"{values['squared']:.3f} (squared Euclidean)"
        )
    elif "silhouette" in report:
        lines.append("  No silhouette: it takes two clusters")
    if "truth" in report:
        lines.append(truth_text(report["truth"]))
    return "\n".join(lines)
