"""A study that follows its project as that is edited, and measures only what an edit affects."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from core.base.parallel import checkpoint, progress
from core.errors import EXPECTED_ERRORS, UserError
from core.pipeline.classifier import Classifier
from core.pipeline.planes import is_about_pages
from core.project.project import Project
from core.project.study import Study
from core.study.batch import Batch
from core.study.figures import MeasuredFile, Outcome
from core.study.groups import Groups
from core.study.image_list import ImageList, ListedImage, list_path
from core.study.in_order import in_order
from core.study.journal import JOURNAL, EarlierRun, places_of
from core.study.kept_labels import KeptLabels
from core.study.method import Method, cause
from core.study.results import StudyResults, StudyRow
from core.study.run_tables import SavedTables

_LEAST_PAUSE = 0.25
_PAUSE_PER_SECOND = 10
"""Summing up takes at most about a tenth of the time."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The study at one moment. All of its figures are of one project; the other rows wait."""

    groups: Groups
    rows: list[StudyRow]
    """The doubtful ones first."""
    files: int
    waiting: int
    failed: int
    flagged: int
    has_stacks: bool
    left_out: str
    """A sentence on the folder's other files."""

    @property
    def results(self) -> StudyResults:
        return self.groups.results

    @classmethod
    def of(cls, method: Method, images: ImageList, files: list[list[StudyRow]]) -> "Snapshot":
        rows = [row for own in files for row in own]
        results = StudyResults(method.classes, method.project.study, rows)
        groups = Groups(results, results.main_quantities)
        _ = groups.all, results.plane_columns  # Now, and not on the thread that shows them.
        doubtful = [own for own in files if any(row.is_doubtful for row in own)]
        failed = sum(bool(own[0].error) for own in doubtful)
        return cls(
            groups,
            sorted(
                rows, key=lambda row: (not row.is_doubtful, not (row.is_doubtful and row.error))
            ),
            len(files),
            sum(own[0].is_waiting for own in files),
            failed,
            len(doubtful) - failed,
            any(map(is_about_pages, {flag for row in rows for flag in row.flags})),
            images.left_out,
        )


class LiveStudy:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._images = ImageList()
        self._listed: object = None
        self._measured: dict[Path, MeasuredFile] = {}
        self._failures: dict[Path, tuple[str, str]] = {}
        """The method's digest, and the error."""
        self._labels = KeptLabels()

    def close(self) -> None:
        self._labels.close()

    def update(
        self,
        project: Project,
        listing: object,
        measures: bool,
        show: Callable[[Snapshot], None],
        edited: Path | None = None,
    ) -> Snapshot:
        """The folder is read again for a new `listing`.

        Unless it `measures`, images wait, except for the `edited` one if it has had figures.
        """
        method = Method(Classifier(project))
        self._list(project.study, listing)
        entries = self._images.entries
        files = [self._known_rows(method, image) for image in entries]
        waiting = [
            index
            for index, (row, *_) in enumerate(files)
            if row.is_waiting
            and (measures or (row.entry.path == edited and row.image.path in self._measured))
        ]
        # A few images come sooner than anyone could see them waiting.
        due, has_news = time.monotonic() + _LEAST_PAUSE * (len(waiting) < len(files)), True

        def show_if_due() -> None:
            nonlocal due, has_news
            if has_news and (began := time.monotonic()) >= due:
                show(Snapshot.of(method, self._images, files))
                pause = max(_LEAST_PAUSE, _PAUSE_PER_SECOND * (time.monotonic() - began))
                due, has_news = began + pause, False

        if waiting:
            show_if_due()
            method.classifier.prepare()
            images = [entries[index] for index in waiting]
            with closing(in_order(partial(self._measure, method), images, show_if_due)) as arriving:
                for done, (index, rows) in enumerate(zip(waiting, arriving, strict=True), 1):
                    files[index], has_news = rows, True
                    progress(done, len(waiting))
                    show_if_due()
        return Snapshot.of(method, self._images, files)

    def batch(self, project: Project, other_inputs: list[Path]) -> Batch:
        """What writes the results. It measures only what `update` has not."""
        out = project.study.results_folder
        assert out
        return Batch(
            Classifier(project),
            self._images,
            out,
            other_inputs=other_inputs,
            known=self._measured,
            kept_labels=self._labels,
        )

    def save(self, batch: Batch, saved: Callable[[SavedTables], None]) -> None:
        def keep(outcome: Outcome) -> None:
            if outcome.measured and not outcome.is_reused:
                self._measured[outcome.image.path] = outcome.measured

        batch.run(keep, saved)

    def _list(self, study: Study, listing: object) -> None:
        folder, out = study.folder, study.results_folder
        assert folder and out
        if self._listed == (key := (folder, out, study.recursive, listing)):
            return
        if not folder.is_dir():
            raise UserError(f"{folder}: there is no such folder.")
        listed = list_path(folder, study.recursive, out).without_masks()
        images = ImageList.of(listed.images, [folder], study.recursive, listed.summary())
        saved, places = EarlierRun.read(out / JOURNAL).entries, places_of(images, out)
        earlier = {path: saved[place].measured for path, place in places.items() if place in saved}
        self._measured = earlier | {p: one for p, one in self._measured.items() if p in places}
        self._images, self._listed, self._failures = images, key, {}

    def _known_rows(self, method: Method, image: ListedImage) -> list[StudyRow]:
        checkpoint()
        entry, outcome = method.entry_of(image.path), Outcome(image)
        digest, error = self._failures.get(image.path, ("", ""))
        if (measured := self._measured.get(image.path)) and method.holds(measured, image.path):
            outcome = replace(outcome, measured=measured)
        elif digest == method.digest_for(entry):
            outcome = replace(outcome, error=error)
        return StudyRow.all_of(outcome, entry)

    def _measure(self, method: Method, image: ListedImage) -> list[StudyRow]:
        path, entry = image.path, method.entry_of(image.path)
        try:
            measured, _ = method.measure(
                path,
                tuple,
                lambda figures, class_map, _: self._labels.add(path, figures, class_map),
            )
        except EXPECTED_ERRORS as error:
            self._failures[path] = method.digest_for(entry), cause(error, path)
            return StudyRow.all_of(Outcome(image, error=cause(error, path)), entry)
        self._measured[path] = measured
        return StudyRow.all_of(Outcome(image, measured), entry)
