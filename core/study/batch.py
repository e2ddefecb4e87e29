"""Measuring a study into a folder of results, from where an earlier run of it left off."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from core.base.files import Inputs, guard, inputs_at, real_path, staged
from core.base.lazy import lazy
from core.base.parallel import Watcher, progress, watched_by
from core.base.signals import uninterrupted
from core.errors import EXPECTED_ERRORS, UserError
from core.export.exporter import Exporter
from core.export.records import fingerprint, recorded_files, without_records
from core.pipeline.class_map import ClassMap
from core.pipeline.classifier import Classifier
from core.pipeline.objects import Objects
from core.study.figures import Figures, MeasuredFile, Outcome
from core.study.image_exports import ImageExports, parent_of
from core.study.image_list import ImageList, ListedImage
from core.study.in_order import in_order
from core.study.journal import (
    JOURNAL,
    EarlierRun,
    Entry,
    Header,
    Journal,
    Line,
    Saved,
    journal_path,
    places_of,
)
from core.study.kept_labels import KeptLabels
from core.study.method import Method, cause
from core.study.result_files import ResultFiles
from core.study.results import StudyResults, StudyRow
from core.study.run_tables import AREAS, RunTables, SavedTables

_RECORD = ".chromaseg-batch.json"


@dataclass(frozen=True)
class Batch:
    classifier: Classifier
    images: ImageList
    out: Path
    overwrite: bool = False
    masks_of: Callable[[Path], Sequence[Path]] | None = None
    """With this, the scores get a table too."""
    table_alone: bool = False
    other_inputs: Sequence[Path] = ()
    """Such as the project's file. Its images and masks, and the batch's, need no mention."""
    known: Mapping[Path, MeasuredFile] = field(default_factory=dict)
    """Figures that the caller has, which are used where they still hold."""
    kept_labels: KeptLabels | None = None

    @lazy
    def method(self) -> Method:
        return Method(self.classifier, self.table_alone)

    def replaced_files(self) -> list[Path]:
        """The files that a run would replace or remove only with `overwrite`."""
        if self._is_same_study:
            return self._edited_tables
        existing = [file for file in self._files_at_stake() if file.exists()]
        earlier = without_records(self._exports.earlier_files(self._parents)) if existing else []
        return list(dict.fromkeys(existing + earlier))

    def run(
        self,
        finished: Callable[[Outcome], None] = lambda _: None,
        saved: Callable[[SavedTables], None] = lambda _: None,
    ) -> SavedTables:
        """Measure every image that needs it, and write the tables.

        `saved` hears which tables were written, also when the batch is canceled or fails. It is not
        called if no image was finished.
        """
        return replace(self)._run(finished, saved)  # The folder may have changed since it was read.

    def _run(
        self, finished: Callable[[Outcome], None], saved: Callable[[SavedTables], None]
    ) -> SavedTables:
        _ = self._had_results  # Before the claim adds to the folder.
        with staged(self.out, [_RECORD, *self._files.names, *self.images.folders]) as staging:
            self._guard()
            self.classifier.prepare()
            journal = self._begin_journal(staging.new.parent)
            outcomes: list[Outcome] = []
            try:
                work = partial(self._outcome, journal)
                with closing(in_order(work, self.images.entries)) as arriving:
                    for outcome in arriving:
                        outcomes.append(outcome)
                        finished(outcome)
                        progress(len(outcomes), len(self.images))
            finally:
                if outcomes or not self.images:
                    may_replace = self.overwrite or self._is_same_study
                    tables = RunTables(staging, _RECORD, self._inputs, may_replace)
                    with uninterrupted(), watched_by(Watcher()):
                        saved(result := self._save(tables, outcomes, journal))
        return result

    def _guard(self) -> None:
        if self._is_same_study and not self.overwrite:
            targets = {self.out / name for name in self._files.names} - {*self._edited_tables}
            guard(sorted(targets), self._inputs, True)
            return
        at_stake = self._files_at_stake()
        if self.overwrite:
            at_stake += self._exports.earlier_files(self._parents)
        elif (header := self._earlier.header) and (there := [*filter(Path.exists, at_stake)]):
            other = "images" if header.method == self._digest else "classes, options or version"
            raise UserError(
                f"{there[0]} exists already, from a study with other {other}. "
                "Write elsewhere, or add --overwrite."
            )
        guard(at_stake, self._inputs, self.overwrite)

    def _outcome(self, journal: Journal, image: ListedImage) -> Outcome:
        method, place = self.method, self._places[image.path]
        earlier, names = self._resumed.get(place), tuple(one.title for one in method.classes)
        try:
            if earlier and self._is_up_to_date(earlier, image):
                outcome = Outcome(image, earlier.measured, is_reused=True)
                if earlier.class_names == names or not method.exports:
                    return outcome
                for folder in _folders_of(earlier.measured, image.folder):
                    self._exports.rename_classes(folder, names)
            else:
                outcome = self._renewed(image)
        except EXPECTED_ERRORS as error:
            return Outcome(image, error=cause(error, image.path))
        if outcome.measured and not outcome.error:
            journal.add(Entry(place, outcome.measured, image.folder, method.look, names))
        return outcome

    def _renewed(self, image: ListedImage) -> Outcome:
        """Exports an image, and measures it unless its figures are `known`."""
        method, path, problems, exporting = self.method, image.path, list[str](), list[float]()

        def export(figures: Figures, class_map: ClassMap, objects: Callable[[], Objects]) -> None:
            if not method.exports:
                return
            began, folder = time.perf_counter(), figures.plane.folder_in(image.folder)
            try:
                exporter = Exporter(class_map, dict, objects=objects)
                self._exports.write(exporter, folder, self.overwrite, self._is_same_study)
            except EXPECTED_ERRORS as error:  # The figures still count.
                problems.append(cause(error, path))
            exporting.append(time.perf_counter() - began)

        def masks() -> Sequence[Path]:
            """For an image without any, `masks_of` is called again to raise its error."""
            return self._masks.get(path) or (self.masks_of(path) if self.masks_of else ())

        if (known := self.known.get(path)) and self._can_export(known, path):
            if self.kept_labels and method.exports:
                for figures, class_map in self.kept_labels.class_maps(path, method):
                    export(figures, class_map, method.objects_of(class_map, path))
            return Outcome(image, known, "".join(problems[:1]), is_reused=True)
        measured, seconds = method.measure(path, masks, export)
        seconds |= {"export": sum(exporting)} if exporting else {}
        return Outcome(image, measured, "".join(problems[:1]), seconds=seconds)

    def _is_up_to_date(self, earlier: Entry, image: ListedImage) -> bool:
        method, folders = self.method, _folders_of(earlier.measured, image.folder)
        if method.exports and (earlier.folder, earlier.look) != (image.folder, method.look):
            return False
        return method.holds(earlier.measured, image.path, self._masks.get(image.path, ())) and (
            not method.exports or all(map(self._exports.are_there, folders))
        )

    def _can_export(self, measured: MeasuredFile, path: Path) -> bool:
        has_labels = bool(self.kept_labels and self.kept_labels.has(path, measured))
        return (has_labels or not self.method.exports) and self.method.holds(measured, path)

    def _save(self, tables: RunTables, outcomes: list[Outcome], journal: Journal) -> SavedTables:
        method, complete = self.method, len(outcomes) == len(self.images)
        rows = [
            row for one in outcomes for row in StudyRow.all_of(one, method.entry_of(one.image.path))
        ]
        results = StudyResults(method.classes, method.project.study, rows)
        remove = self._outdated_files(outcomes) if complete else []
        kept = () if self.overwrite or not self._is_same_study else self._edited_tables
        saved = tables.save(self._files.contents(results, complete), complete, remove, kept)
        if saved.in_place:
            with suppress(OSError):
                is_lone = self.table_alone and not self.masks_of and not kept
                journal.add(Saved(complete, fingerprint(self.out / AREAS) if is_lone else None))
        return saved

    def _outdated_files(self, outcomes: Sequence[Outcome]) -> list[Path]:
        """An earlier batch's files for the images that this one has none for."""
        if not (self.overwrite or self._is_same_study):
            return []
        renewed = [
            folder
            for one in outcomes
            if one.measured and self.method.exports
            for folder in _folders_of(one.measured, one.image.folder)
        ]
        files = self._exports.earlier_files(self._parents, renewed)
        if self.overwrite:
            return files + ([*self.out.glob(JOURNAL)] if self.table_alone else [])
        own = {
            self.out / folder
            for one in self._earlier.entries.values()
            for folder in _folders_of(one.measured, one.folder)
        }
        return [file for file in files if own.intersection(file.parents[:2])]

    def _files_at_stake(self) -> list[Path]:
        """Those that will be written, and those of earlier results that cannot stay beside them."""
        names = [one.name for one in self.method.classes]
        written, earlier = self._exports.at_stake(self.images.folders, names)
        earlier = recorded_files(self.out / _RECORD, self._files.names) + earlier
        earlier = [file for file in without_records(earlier) if file not in self._inputs]
        return [*(self.out / name for name in self._files.names), *written, *earlier]

    def _begin_journal(self, work: Path) -> Journal:
        places = tuple(self._places.values())
        lines: list[Line] = [Header(self._digest, places, tuple(self._parents))]
        lines += filter(None, map(self._resumed.get, places))
        lines += filter(None, [self._earlier.saved if self._resumes else None])
        path = journal_path(self.out, self.table_alone)
        return Journal(path, lines, path.parent if self.table_alone else work)

    @lazy
    def _had_results(self) -> bool:
        return self.out.is_dir() and any(self.out.glob("*"))

    @lazy
    def _earlier(self) -> EarlierRun:
        """A folder that was emptied has no past, whatever is left among the caches."""
        path = journal_path(self.out, self.table_alone)
        return EarlierRun.read(path) if self._had_results else EarlierRun()

    @lazy
    def _digest(self) -> str:
        scored = ["scores"] if self.masks_of else []
        return " ".join([self.method.digest, *sorted(self.method.exports), *scored])

    @lazy
    def _is_same_study(self) -> bool:
        """Whether the folder's results are this study's, of the same images but for new ones and
        deleted ones. Only then are they replaced unasked."""
        header = self._earlier.header
        if not header or header.method != self._digest:
            return False
        if self.table_alone and (self.out / JOURNAL).exists() and not self.overwrite:
            return False
        gone = set(header.images).difference(self._places.values())
        root = real_path(self.out)
        return len(gone) < len(header.images) and not any((root / one).exists() for one in gone)

    @lazy
    def _resumes(self) -> bool:
        """`overwrite` measures everything again, unless it is such a run that was interrupted."""
        saved = self._earlier.saved
        return self._is_same_study and not (self.overwrite and saved and saved.complete)

    @property
    def _resumed(self) -> dict[str, Entry]:
        return self._earlier.entries if self._resumes else {}

    @lazy
    def _edited_tables(self) -> list[Path]:
        """Those that are no longer as a batch wrote them."""
        ours, saved = set(recorded_files(self.out / _RECORD)), self._earlier.saved
        with suppress(OSError):
            if saved and saved.lone_table == fingerprint(self.out / AREAS):
                ours.add(self.out / AREAS)
        targets = (self.out / name for name in self._files.names)
        return [file for file in targets if file.exists() and file not in ours]

    @lazy
    def _parents(self) -> list[str]:
        header = EarlierRun.header_at(self.out / JOURNAL)
        has_planes = self.method.project.study.planes != "learned"
        folders = self.images.folders if self.method.exports else []
        own = *map(parent_of, folders), *(folders if has_planes else ())
        return sorted({"", *own, *(header.parents if header else ())})

    @lazy
    def _places(self) -> dict[Path, str]:
        return places_of(self.images, self.out)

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
    def _exports(self) -> ImageExports:
        return ImageExports(self.out, self.method.exports, self._inputs)

    @lazy
    def _files(self) -> ResultFiles:
        return ResultFiles(self.method, self.images, self.out, bool(self.masks_of), self._inputs)


def _folders_of(measured: MeasuredFile, image_folder: str) -> list[str]:
    return [one.plane.folder_in(image_folder) for one in measured.planes]
