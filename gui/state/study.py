"""The open project's study: measured in the background, and kept in step with every edit."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from core.base.lazy import lazy
from core.pipeline.fitting import fitted_project
from core.project.project import Project
from core.project.study import Study
from gui.state.display import Display, Workspace
from gui.state.document import Document
from gui.state.jobs import Job

if TYPE_CHECKING:
    from core.study.batch import Batch
    from core.study.live import LiveStudy, Snapshot
    from core.study.run_tables import SavedTables

_UPDATE, _SAVE = "study", "save study"
_AFTER_AN_EDIT = 0.15
"""Seconds in which the next edit may come, and the picture gets the processor."""


class StudyState(QObject):
    """The `LiveStudy` is used only by jobs of the study's queue."""

    changed = Signal()
    resultsSaved = Signal()

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self._document, self._display = document, display
        self._queue = document.workers.study
        self.snapshot: Snapshot | None = None
        self.is_following = False
        """Whether images are measured as soon as they need it. Cancel ends this."""
        self.is_saving = False
        self.saved: SavedTables | None = None
        """What was last written, while it is still of the study that is shown."""
        self._job: Job | None = None
        self._asked: Project | None = None
        self._shown: Project | None = None
        self._listing = 0
        document.opened.connect(self._forget)
        document.projectChanged.connect(self._follow)
        display.workspaceChanged.connect(self._follow)

    @property
    def settings(self) -> Study:
        return self._document.project.study

    @property
    def is_current(self) -> bool:
        """Whether the snapshot is of the project as it is now."""
        return self.snapshot is not None and self._shown is self._document.project

    @property
    def is_measuring(self) -> bool:
        return self.is_following and self._job is not None

    def change(self, **changes: Any) -> None:
        self._document.edit(
            replace(self._document.project, study=replace(self.settings, **changes))
        )

    def measure(self, folder: Path | None = None) -> None:
        """Reads the folder again, and measures what is new or has changed."""
        self.is_following, self._asked, self.saved = True, None, None
        self._listing += 1
        if folder and folder != self.settings.folder:
            self.change(folder=folder, out=None)  # Another folder's results are not its own.
        self._follow()

    def cancel(self) -> None:
        self._queue.drop(_SAVE)
        self._stop_following()

    def set_left_out(self, path: Path, is_left_out: bool) -> None:
        self._document.edit(self._document.project.with_entry(path, is_left_out=is_left_out))

    def save(self, may_replace: Callable[[Path, int], bool]) -> None:
        """Once measuring has finished. `may_replace` is asked about files of other results."""
        if not (result := self._document.current):
            return
        project, files, written = self._document.project, self._document.files, list[Any]()

        def plan() -> "tuple[Batch, int]":
            batch = self._live.batch(fitted_project(result.analysis), files)
            return batch, len(batch.replaced_files())

        def write(planned: "tuple[Batch, int]") -> None:
            batch, replaced = planned
            if not replaced or may_replace(batch.out, replaced):
                batch = replace(batch, overwrite=bool(replaced))
                submit(lambda: self._live.save(batch, written.append))

        def submit(work: Callable[[], object], done: Callable[..., None] = lambda _: None) -> None:
            self.is_saving, self.saved = True, None
            self._queue.submit(Job(_SAVE, "Saving results", work, done, ended=ended, writes=True))
            self.changed.emit()

        def ended() -> None:
            self.is_saving = any(job.key == _SAVE for job in self._queue.jobs)
            if written:
                if project is self._document.project:
                    self.saved = written[0]
                if self.snapshot and self.snapshot.waiting:
                    self._asked = None
                    self._follow()
                self.resultsSaved.emit()
            self.changed.emit()

        submit(plan, write)

    def close(self) -> None:
        if "_live" in vars(self):
            self._live.close()

    @lazy
    def _live(self) -> "LiveStudy":
        from core.study.live import LiveStudy

        return LiveStudy()

    def _forget(self) -> None:
        self.snapshot = self.saved = self._asked = None
        self.is_following = False
        self._listing += 1
        if self.settings.folder:
            self._display.switch_to(Workspace.MEASURE)

    def _follow(self) -> None:
        project, result = self._document.project, self._document.current
        if project is self._asked:
            return
        self._queue.drop(_UPDATE)
        self._job = self._asked = None
        if project is not self._shown:
            self.saved = None
        if not project.study.folder:
            self.snapshot = None
        elif result and self._display.workspace is Workspace.MEASURE:
            self._asked, listing, measures = project, self._listing, self.is_following
            edited = None if project is self._shown else result.analysis.entry.path

            def show(snapshot: "Snapshot") -> None:
                self.snapshot, self._shown = snapshot, project
                self.changed.emit()

            def ended() -> None:
                if self._job is job:
                    self._job = None
                    if self.is_current and self.snapshot and not self.snapshot.waiting:
                        self.is_following = True  # A finished study stays finished.
                    self.changed.emit()

            self._job = job = Job(
                _UPDATE,
                "Measuring" if measures else "",
                lambda send: self._live.update(
                    fitted_project(result.analysis), listing, measures, send, edited
                ),
                show,
                each=show,
                abandoned=lambda: self._stop_following(has_failed=not job.stopped.is_set()),
                ended=ended,
                delay=_AFTER_AN_EDIT * measures,
            )
            self._queue.submit(job)
        self.changed.emit()

    def _stop_following(self, has_failed: bool = False) -> None:
        """What was finished is shown."""
        self.is_following = False
        if has_failed:
            self.snapshot = None
        else:
            self._asked = None
        self._follow()
        self.changed.emit()
