"""What `chromaseg segment` writes under `--out`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from core.base.files import NO_INPUTS, Inputs, guard, staged
from core.base.signals import uninterrupted
from core.cli.console import Console
from core.cli.inputs import inputs_of
from core.cli.scoring import report_tables
from core.evaluation.judgment import Judgment
from core.export.exporter import SWEEP, Exporter, expected_names, outdated
from core.export.records import EXPORT_RECORD, read_record, recorded_files, recorded_parts
from core.study.image_list import ImageList
from core.study.run_tables import SCORES, SCORES_WORKBOOK, RunTables, ScoreRow, score_table

ExportWriter = Callable[[Judgment], None]

_DEFAULT_EXPORTS = ("labels", "layers", "table")
_SCORES_RECORD = ".chromaseg-scores.json"


@dataclass
class Output:
    inputs: Inputs = NO_INPUTS
    scores: list[ScoreRow] = field(default_factory=list)
    renewed: set[str] = field(default_factory=set)
    """The images' folders that have been written."""
    complete: bool = False


@contextmanager
def output_folder(images: ImageList, options: Namespace, console: Console) -> Iterator[Output]:
    """Reserves the images' folders, and saves the scores however the run ends."""
    if not (options.out and images):
        yield Output()
        return
    output, folders = Output(inputs_of(images, options)), images.folders
    names = [SCORES, SCORES_WORKBOOK] if options.truth_dir else []
    with staged(options.out, [*folders, *names]) as staging:
        guard([options.out / name for name in names], output.inputs, options.overwrite)
        try:
            yield output
        finally:
            if names and output.scores:
                covers = tuple(sorted(output.renewed))
                tables = RunTables(
                    staging, _SCORES_RECORD, output.inputs, options.overwrite, covers
                )
                with uninterrupted():
                    contents = dict.fromkeys(names, score_table(output.scores))
                    report_tables(tables.save(contents, output.complete), console)
        if options.overwrite and not names:
            staging.commit(_outdated_scores(options.out / _SCORES_RECORD, output, console))


def _outdated_scores(path: Path, output: Output, console: Console) -> list[Path]:
    """An earlier run's scores go once every result that they were about has been replaced."""
    record = read_record(path)
    if not (record and output.renewed.intersection(record.covers)):
        return []
    files = [file for file in recorded_files(path) if file not in output.inputs]
    if output.renewed.issuperset(record.covers):
        return [*files, path]
    if files:
        console.note(f"{files[0]} is kept, and still has the earlier scores of these images.")
    return []


@contextmanager
def image_exports(
    output: Output, name: str, options: Namespace, console: Console
) -> Iterator[ExportWriter]:
    """Checks that an image's results can be written, before they are computed."""
    if not options.out:
        yield lambda _: None
        return
    folder, kinds = options.out / name, options.export or _DEFAULT_EXPORTS
    sweeping, inputs, overwrite = len(options.k) > 1, output.inputs, options.overwrite
    places = {k: folder / f"k{k}" if sweeping else folder for k in options.k}
    parts = [place.name for place in places.values()] if sweeping else []

    def left_over() -> list[Path]:
        """What an earlier run wrote in the image's folder, and no export of this one replaces."""
        own = [*outdated(folder), *folder.glob(EXPORT_RECORD)] if sweeping else []
        return [one for one in own + recorded_parts(folder, SWEEP, parts) if one not in inputs]

    def write(judgment: Judgment) -> None:
        k = judgment.analysis.project.settings.k
        place, part_of = (places[k], SWEEP) if sweeping else (folder, "")
        exporter = Exporter.of(judgment, options.false_colors, options.slide)
        exporter.write(place, kinds, inputs, overwrite, part_of)
        for remark in exporter.remarks:
            console.note(f"{place}: {remark}")
        written.append(place)
        output.renewed.add(name)

    written: list[Path] = []
    at_stake = left_over() if overwrite else []
    for k, place in places.items():
        names = expected_names(kinds, [""] * k)
        at_stake += [place / one for one in names]
        at_stake += (
            [one for one in outdated(place, names) if one not in inputs] if overwrite else []
        )
    guard(at_stake, inputs, overwrite)
    if not sweeping:
        yield write
        return
    with staged(folder, [EXPORT_RECORD, *parts]) as staging:
        yield write
        if overwrite and len(written) == len(parts):
            staging.commit(left_over())
