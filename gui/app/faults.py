"""Unexpected exceptions go to a log file and a dialog, and the application carries on."""

import logging
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from platformdirs import user_log_path
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QMessageBox

from core import __version__
from core.errors import explain
from gui.widgets.prompts import message_box


class FaultReporter(QObject):
    _caught = Signal(str)

    def __init__(self, parent: QObject, log: Path | None = None) -> None:
        super().__init__(parent)
        self._path = log or user_log_path("chromaseg", False) / "chromaseg.log"
        self._box: QMessageBox | None = None
        self._log = logging.Logger("chromaseg")
        handler = RotatingFileHandler(self._path, "a", 1 << 20, 1, "utf-8", delay=True)
        handler.setFormatter(logging.Formatter(f"%(asctime)s Chromaseg {__version__} %(message)s"))
        self._log.addHandler(handler)
        # Queued, because the fault may come from a worker, or from the middle of painting.
        self._caught.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = self.report

    def report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._log.error("unexpected error", exc_info=(kind, error, trace))
        if isinstance(error, MemoryError):
            self._caught.emit(explain(error))
        else:
            self._caught.emit(
                f"Something went wrong inside Chromaseg ({kind.__name__}: {str(error)[:200]}). "
                f"Your work is still open.\n\nThe details are in {self._path}"
            )

    def _show(self, message: str) -> None:
        if self._box is None:  # A fault that repeats gets one dialog.
            self._box = message_box(QApplication.activeWindow(), QMessageBox.Icon.Critical, message)
            self._box.finished.connect(lambda: setattr(self, "_box", None))
            self._box.open()
