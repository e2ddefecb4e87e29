"""Measuring many images with one fitted model."""

import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from itertools import compress, repeat
from pathlib import Path
from threading import Event

from core.base import parallel
from core.base.file_names import folder_names, short_names, without_folders
from core.base.files import Inputs, guard, inputs_at, staged
from core.base.lazy import lazy
from core.base.parallel import Canceled, Watcher, checkpoint, progress, watched_by
from core.base.signals import uninterrupted
from core.errors import EXPECTED_ERRORS, explain
from core.evaluation.scores import score
from core.export.exporter import SWEEP, Exporter, expected_names, outdated
from core.export.layers import OTHER_LAYERS
from core.export.records import recorded_files, recorded_parts, without_records
from core.export.report import Report, classes_report, image_report, truth_report
from core.export.tables import MEASURE_COLUMNS, Row, measure_cells
from core.images.truth import Origin, read_truths
from core.pipeline.class_map import Measure
from core.pipeline.classifier import Classifier
from core.pipeline.objects import find_objects
from core.study.run_tables import (
    AREAS,
    RESULTS,
    SCORES,
    SCORES_WORKBOOK,
    TABLE_FILES,
    RunTables,
    SavedTables,
    ScoreRow,
    score_table,
)

COLUMNS = ("image", *MEASURE_COLUMNS, "pixel_size_um", "flags", "error", "pixel_size_source")
CHECK_IMAGES = ("labels", "overlay")
_BATCH = "batch"
_RECORD = ".chromaseg-batch.json"
_MOST_AT_ONCE = 4


@dataclass(frozen=True)
class Outcome:
    """One image's figures, or why it has none."""

    path: Path
    name: str
    """The file's name, after enough of its folders to tell it from the others."""
    measures: Sequence[Measure] = ()
    flags: Sequence[str] = ()
    report: Report | None = None
    error: str = ""
    """Beside a report, it says why the image's own files could not be written."""

    def rows(self) -> list[Row]:
        error = without_folders(self.error) or None
        if self.report is None:
            return [(self.name, *[None] * (len(COLUMNS) - 3), error, None)]
        size, source = self.report["pixel_size_um"], self.report["pixel_size_source"]
        tail = size, "; ".join(map(without_folders, self.flags)), error, source
        shown = [*self.measures[:-1], *(one for one in self.measures[-1:] if one.pixels)]
        return [(self.name, *measure_cells(one), *tail) for one in shown]

    def scores(self, k: int) -> list[ScoreRow]:
        truth = (self.report or {}).get("truth")
        return [ScoreRow.of(self.name, k, truth)] if truth else []


@dataclass(frozen=True)
class Batch:
    classifier: Classifier
    images: Sequence[Path]
    out: Path
    exports: Collection[str] = CHECK_IMAGES
    overwrite: bool = False
    masks_of: Callable[[Path], Sequence[Path]] | None = None
    """With this, the scores get a table too."""
    workbook: bool = True
    """Whether each table is also written as `.xlsx`."""
    other_inputs: Sequence[Path] = ()
    """Such as the project's file. Its images and masks, and the batch's, need no mention."""

    def replaced_files(self) -> list[Path]:
        """The files that a run would replace or remove, which it does only with `overwrite`."""
        existing = [file for file in self._files_at_stake() if file.exists()]
        return existing and list(dict.fromkeys(existing + without_records(self._earlier_parts())))

    def run(
        self,
        finished: Callable[[Outcome], None],
        saved: Callable[[SavedTables], None] = lambda _: None,
    ) -> SavedTables:
        """Measure every image, and write the tables.

        `saved` hears which tables were written, also when the batch is canceled or fails. It is not
        called if no image was finished.
        """
        with staged(self.out, [_RECORD, *self._table_names, *self._folders]) as staging:
            at_stake = self._files_at_stake() + (self._earlier_parts() if self.overwrite else [])
            guard(at_stake, self._inputs, self.overwrite)
            self.classifier.prepare()
            tables = RunTables(staging, _RECORD, self._inputs, self.overwrite)
            rows: list[Row] = [COLUMNS]
            scores: list[ScoreRow] = []
            measured: list[bool] = []
            try:
                with closing(self._outcomes()) as outcomes:
                    for outcome in outcomes:
                        with uninterrupted():
                            rows += outcome.rows()
                            scores += outcome.scores(self.classifier.k)
                            measured.append(outcome.report is not None)
                        finished(outcome)
                        progress(len(measured), len(self.images))
            finally:
                if measured or not self.images:
                    with uninterrupted():
                        saved(result := self._save(tables, rows, scores, measured))
        return result

    def measure(self, path: Path, name: str, folder: Path) -> Outcome:
        def cause(error: BaseException) -> str:
            return explain(error).removeprefix(f"{path.name}: ")

        try:
            began = time.perf_counter()
            image = self.classifier.read(path)
            loaded = time.perf_counter()
            class_map, flags = self.classifier.classify(image)
            report = {**image_report(class_map), **classes_report(class_map), "flags": flags}
            seconds = {"load": loaded - began, "segment": time.perf_counter() - loaded}
            project, entry = self.classifier.project, self.classifier.entry_of(path)
            objects = cache(lambda: find_objects(class_map, project, entry))
            # For an image without masks, `masks_of` is called again to raise its error.
            masks = self.masks_of and (self._masks.get(path) or self.masks_of(path))
            size, k = (image.height, image.width), len(class_map.classes)
            if truths := read_truths(
                masks or (), *size, self.classifier.project.mask_options, Origin.of(image)
            ):
                scores = [score(class_map.labels, k, truth) for truth in truths]
                report["truth"] = truth_report(truths, scores, objects)
        except EXPECTED_ERRORS as error:
            return Outcome(path, name, error=cause(error))
        problem = ""
        if self.exports:
            began = time.perf_counter()
            try:
                exporter = Exporter(class_map, lambda: report, objects=objects)
                exporter.write(folder, self.exports, self._inputs, self.overwrite, _BATCH)
            except EXPECTED_ERRORS as error:
                problem = cause(error)
            seconds["export"] = time.perf_counter() - began
        measures = class_map.measures()
        return Outcome(path, name, measures, flags, {**report, "seconds": seconds}, problem)

    @lazy
    def _masks(self) -> dict[Path, Sequence[Path]]:
        masks = {}
        if self.masks_of:
            for image in self.images:
                with suppress(*EXPECTED_ERRORS):
                    masks[image] = self.masks_of(image)
        return masks

    @lazy
    def _inputs(self) -> Inputs:
        masks = [mask for masks in self._masks.values() for mask in masks]
        return inputs_at([*self.images, *masks, *self.classifier.project.files, *self.other_inputs])

    @lazy
    def _folders(self) -> list[str]:
        return folder_names(self.images, TABLE_FILES)

    @property
    def _table_names(self) -> list[str]:
        names = [AREAS, RESULTS, *([SCORES, SCORES_WORKBOOK] if self.masks_of else [])]
        return [name for name in names if self.workbook or name.endswith(".csv")]

    def _files_at_stake(self) -> list[Path]:
        """Those that will be written, and those of earlier results that cannot stay beside them."""
        written = [self.out / name for name in self._table_names]
        earlier = recorded_files(self.out / _RECORD, self._table_names)
        names = expected_names(self.exports, [one.name for one in self.classifier.classes])
        names += [f"layers/{one.file_name}" for one in OTHER_LAYERS if "layers" in self.exports]
        for folder in (self.out / name for name in self._folders if self.exports):
            if folder.is_dir():
                written += [folder / name for name in names]
                earlier += outdated(folder, names) + recorded_parts(folder, SWEEP)
        return written + [file for file in without_records(earlier) if file not in self._inputs]

    def _earlier_parts(self, measured: Sequence[bool] | None = None) -> list[Path]:
        """An earlier batch's files for the images that this one writes none for."""
        renewed = compress(self._folders, repeat(True) if measured is None else measured)
        files = recorded_parts(self.out, _BATCH, but=renewed if self.exports else ())
        return [file for file in files if file not in self._inputs]

    def _save(
        self, tables: RunTables, rows: list[Row], scores: list[ScoreRow], measured: list[bool]
    ) -> SavedTables:
        contents = {
            name: rows if name in (AREAS, RESULTS) else score_table(scores)
            for name in self._table_names
            if scores or name in (AREAS, RESULTS)
        }
        complete = len(measured) == len(self.images)
        remove = self._earlier_parts(measured) if complete and self.overwrite else []
        return tables.save(contents, complete, remove)

    def _outcomes(self) -> Generator[Outcome]:
        """In order, with only a few images in memory at once."""
        stop, pending = _Stop(), deque[Future[Outcome]]()
        at_once = min(parallel.THREADS, _MOST_AT_ONCE)

        def work(path: Path, name: str, folder: str) -> Outcome:
            with watched_by(stop):
                return self.measure(path, name, self.out / folder)

        with ThreadPoolExecutor(at_once, "chromaseg-batch") as workers:
            try:
                for job in zip(self.images, short_names(self.images), self._folders, strict=True):
                    pending.append(workers.submit(work, *job))
                    if len(pending) > 2 * at_once:
                        yield _awaited(pending.popleft())
                yield from map(_awaited, pending)
            finally:
                stop.asked.set()
                workers.shutdown(cancel_futures=True)


class _Stop(Watcher):
    def __init__(self) -> None:
        self.asked = Event()

    def checkpoint(self) -> None:
        if self.asked.is_set():
            raise Canceled


def _awaited(future: Future[Outcome]) -> Outcome:
    while not wait([future], timeout=0.05).done:
        checkpoint()
    return future.result()
