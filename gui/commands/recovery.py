"""Keeping a copy of unsaved work, and offering it again after a crash."""

import logging
import os
import shutil
import uuid
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QLockFile, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from core.errors import EXPECTED_ERRORS
from core.project.file import read_project, write_project
from core.project.project import Project
from core.project.relocation import with_own_copies
from gui.state.document import Document
from gui.state.jobs import Job
from gui.widgets.prompts import ask

_PROJECT, _ORIGIN, _LOCK = "unsaved.chromaseg", "origin", "lock"
_QUIET_MS = 300


def recovery_root() -> Path:
    return user_state_path("chromaseg", False) / "recovery"


class Recovery(QObject):
    """Each window has a folder, which it locks while it runs and removes when it closes."""

    updated = Signal()

    def __init__(self, window: QWidget, document: Document, pasted: Path) -> None:
        super().__init__(window)
        self._window, self._document, self._pasted = window, document, pasted
        self._folder = recovery_root() / uuid.uuid4().hex
        self._lock = _lock_of(self._folder)
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._timer.timeout.connect(self._update)
        document.projectChanged.connect(self._timer.start)

    def offer(self) -> bool:
        """Whether the user chose to get back the work of a window that never closed."""
        for folder in sorted(recovery_root().glob("*/")):
            if folder == self._folder or not (lock := _lock_of(folder)).tryLock(0):
                continue
            answer: str | None = "Discard"
            if (folder / _PROJECT).exists():
                question = "Chromaseg ended before your work was saved. Get it back?"
                answer = ask(self._window, question, "Recover", "Discard")
            if answer == "Recover":
                self._recover(folder, lock)
                return True
            lock.unlock()
            if answer:
                shutil.rmtree(folder, ignore_errors=True)
        return False

    def close(self) -> None:
        self._timer.stop()
        self._lock.unlock()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _recover(self, folder: Path, lock: QLockFile) -> None:
        def read() -> tuple[Project, Path | None]:
            copies = folder.resolve().glob("unsaved-*")
            moved = {file: Path(shutil.copy(file, self._pasted)) for file in copies}
            origin = os.fsdecode((folder / _ORIGIN).read_bytes())
            return read_project(folder / _PROJECT, moved), Path(origin) if origin else None

        def take_over() -> None:  # Only once it has opened, or the work would be lost after all.
            self.close()
            self._folder, self._lock = folder, lock

        def show(recovered: tuple[Project, Path | None]) -> None:
            self._document.open(*recovered, then=take_over, saved=Project())

        self._document.workers.drawing.submit(Job("open", "", read, show))

    def _update(self) -> None:
        document, folder, lock = self._document, self._folder, self._lock
        project, origin = document.open_project, str(document.path or "")
        is_unsaved = document.has_unsaved_work

        def write() -> None:
            try:
                if not is_unsaved:
                    (folder / _PROJECT).unlink(missing_ok=True)
                    return
                folder.mkdir(0o700, parents=True, exist_ok=True)
                if not lock.isLocked():
                    lock.tryLock(0)
                (folder / _ORIGIN).write_bytes(os.fsencode(origin))
                kept = with_own_copies(project, folder / _PROJECT, self._is_pasted)
                write_project(folder / _PROJECT, kept)
            except EXPECTED_ERRORS as error:  # A full disk must not raise a dialog at every edit.
                logging.getLogger("chromaseg").warning("No recovery copy: %s", error)

        document.workers.drawing.submit(Job(self, "", write, lambda _: self.updated.emit()))

    def _is_pasted(self, file: Path) -> bool:
        return file.is_relative_to(self._pasted)


def _lock_of(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / _LOCK))
    lock.setStaleLockTime(0)  # Stale when its process is gone, and never by age.
    return lock
