"""`chromaseg compare`."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from core.base.files import Inputs, guard, whole_file
from core.cli.console import Console, figure, table
from core.cli.inputs import entry_of, images_of, in_turn, inputs_of, load_images
from core.clustering.segmentation import Segmentation
from core.evaluation.experiments import COMPARED_ALGORITHMS, compared, compared_title
from core.evaluation.grid import grid_runs
from core.export.report import judgment_report, run_report
from core.export.run_table import run_columns, run_row
from core.export.tables import Row, write_table
from core.features.color_spaces import SPACES
from core.pipeline.labeling import CleanUp
from core.render.comparison import Comparison

_TABLES, _ANIMATION = ("compare.csv", "compare.xlsx"), "compare.gif"


def compare(options: Namespace, console: Console) -> None:
    images = images_of(options, console)
    inputs = inputs_of(images, options)
    for image, folder in in_turn(images, console):
        with console.working_on(image), ExitStack() as saving:
            files = _reserved(options.out / folder, inputs, options, saving) if options.out else {}
            rows, comparison = _compare_one(image, options, console)
            for name, path in files.items():
                if name in _TABLES:
                    write_table(path, rows)
                elif comparison:
                    from core.export.gif import Sheet

                    Sheet(comparison, slide=options.slide).write_animation(path)


def _is_side_by_side(options: Namespace) -> bool:
    return len(options.k) == 1 and not options.table


def _reserved(
    folder: Path, inputs: Inputs, options: Namespace, saving: ExitStack
) -> dict[str, Path]:
    names = [*_TABLES, *[_ANIMATION] * _is_side_by_side(options)]
    guard([folder / name for name in names], inputs, options.overwrite)
    return {name: saving.enter_context(whole_file(folder / name)) for name in names}


def _compare_one(
    image: Path, options: Namespace, console: Console
) -> tuple[list[Row], Comparison | None]:
    analysis = load_images([entry_of(image, options)], options, console)
    settings, truths = analysis.project.settings, analysis.read_truths()
    every = COMPARED_ALGORITHMS, list(SPACES)
    algorithms, spaces = every if options.table else compared(settings, options.spaces)
    rows = [run_columns(bool(truths))]
    runs: dict[str, Segmentation] = {}
    for one in grid_runs(analysis, algorithms, spaces, options.k, truths):
        run = one.analysis.result()[0]
        rows.append(run_row(one))
        if console.json:
            report = run_report(run, one.analysis.cluster_counts()) | judgment_report(one)
            console.result({"image": str(image), **report}, "")
        if _is_side_by_side(options):
            runs[compared_title(run, options.spaces)] = run
    if not console.json:
        cells = [[figure(v) if isinstance(v, float) else v for v in row] for row in rows]
        console.summary(f"{image}\n{table(cells)}")
    comparison = Comparison.of(runs, clean_up=CleanUp.of(analysis.project)) if runs else None
    if comparison and comparison.sentence:
        trap = next(iter(runs.values())).trap
        console.summary(
            f"  {trap.sentence}\n  {comparison.sentence}" if trap else f"  {comparison.sentence}"
        )
    return rows, comparison
