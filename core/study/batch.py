"""Measuring many images with one fitted model."""

import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from core.base.files import folder_names, guard, inputs_at, whole_file
from core.base.parallel import THREADS, Canceled, Watcher, checkpoint, progress, watched_by
from core.errors import EXPECTED_ERRORS, explain
from core.evaluation.scores import score
from core.export.exporter import Exporter, replaced_files
from core.export.report import Report, classes_report, image_report, truth_report
from core.export.tables import MEASURE_COLUMNS, Row, csv_rows, measure_cells
from core.images.truth import read_truths
from core.pipeline.class_map import Measure
from core.pipeline.classifier import Classifier

AREAS = "areas.csv"
COLUMNS = ("image", *MEASURE_COLUMNS, "pixel_size_um", "flags", "error", "pixel_size_source")
CHECK_IMAGES = ("labels", "overlay")
_AT_ONCE = min(THREADS, 4)


@dataclass(frozen=True)
class Outcome:
    """One image's figures, or why it has none."""

    path: Path
    name: str
    """The file's name, or its whole path where another file has the same."""
    measures: Sequence[Measure] = ()
    flags: Sequence[str] = ()
    report: Report | None = None
    error: str = ""

    def rows(self) -> list[Row]:
        if self.report is None:
            return [(self.name, *[None] * (len(COLUMNS) - 3), self.error, None)]
        size, source = self.report["pixel_size_um"], self.report["pixel_size_source"]
        tail = size, "; ".join(self.flags), None, source
        shown = [*self.measures[:-1], *(one for one in self.measures[-1:] if one.pixels)]
        return [(self.name, *measure_cells(one), *tail) for one in shown]


@dataclass(frozen=True)
class Batch:
    classifier: Classifier
    images: Sequence[Path]
    out: Path
    exports: Collection[str] = CHECK_IMAGES
    overwrite: bool = False
    masks_of: Callable[[Path], Sequence[Path]] = lambda _: ()

    def replaced_files(self) -> list[Path]:
        folders = [self.out / name for name in folder_names(self.images, [AREAS]) if self.exports]
        earlier = [path for folder in folders for path in replaced_files(folder, self.exports)]
        return [self.out / AREAS, *earlier] if (self.out / AREAS).exists() else earlier

    def run(self, finished: Callable[[Outcome], None]) -> None:
        """Write `areas.csv`. If the batch is canceled, that still holds the finished images."""
        self.classifier.prepare()
        guard(self.replaced_files(), inputs_at(self.images), self.overwrite)
        interruption: BaseException | None = None
        with whole_file(self.out / AREAS) as partial, csv_rows(partial) as write:
            write([COLUMNS])
            done = 0
            try:
                with closing(self._outcomes()) as outcomes:
                    for outcome in outcomes:
                        write(outcome.rows())
                        done += 1
                        finished(outcome)
                        progress(done, len(self.images))
            except (Canceled, KeyboardInterrupt) as error:
                if not done:
                    raise
                interruption = error
        if interruption:
            raise interruption

    def measure(self, path: Path, name: str, folder: Path) -> Outcome:
        try:
            began = time.perf_counter()
            image = self.classifier.read(path)
            loaded = time.perf_counter()
            class_map, flags = self.classifier.classify(image)
            report = {**image_report(class_map), **classes_report(class_map), "flags": flags}
            seconds = {"load": loaded - began, "segment": time.perf_counter() - loaded}
            masks = self.masks_of(path)
            size, k = (image.height, image.width), len(class_map.classes)
            if truths := read_truths(masks, *size):
                scores = [score(class_map.labels, k, truth) for truth in truths]
                report["truth"] = truth_report(truths, scores)
            if self.exports:
                began = time.perf_counter()
                Exporter(class_map, lambda: report).write(
                    folder, self.exports, inputs_at(masks), self.overwrite
                )
                seconds["export"] = time.perf_counter() - began
        except EXPECTED_ERRORS as error:
            return Outcome(path, name, error=explain(error).removeprefix(f"{path.name}: "))
        return Outcome(path, name, class_map.measures(), flags, {**report, "seconds": seconds})

    def _outcomes(self) -> Generator[Outcome]:
        """In order, with only a few images in memory at once."""
        folders = folder_names(self.images, [AREAS])
        names_repeat = len({path.name for path in self.images}) < len(self.images)
        stop, pending = _Stop(), deque[Future[Outcome]]()

        def work(path: Path, folder: str) -> Outcome:
            with watched_by(stop):
                return self.measure(
                    path, str(path) if names_repeat else path.name, self.out / folder
                )

        with ThreadPoolExecutor(_AT_ONCE, "chromaseg-batch") as workers:
            try:
                for path, folder in zip(self.images, folders, strict=True):
                    pending.append(workers.submit(work, path, folder))
                    if len(pending) > 2 * _AT_ONCE:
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
