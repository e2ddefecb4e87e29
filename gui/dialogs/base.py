"""What the dialogs that do work share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QWidget

from gui.canvas.canvas import Canvas
from gui.commands.context import Context
from gui.plots.plot import Plot
from gui.state.jobs import Job, JobQueue
from gui.widgets.basic import button, label, row


class WorkDialog(QDialog):
    """When it closes, its jobs are dropped, and then it is deleted."""

    def __init__(self, parent: QWidget, context: Context, title: str) -> None:
        super().__init__(parent)
        self.context = context
        self._jobs: list[Job] = []
        self._closed = False
        self.setWindowTitle(title)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)

    def submit(self, queue: JobQueue, job: Job) -> None:
        if self._closed:
            return
        ended: Callable[[], None] = job.ended

        def forget() -> None:
            self._jobs.remove(job)
            if not self._closed:
                ended()

        job.key, job.ended = (id(self), job.key), forget
        self._jobs.append(job)
        queue.submit(job)

    def footer(self, explanation: str, plot: Plot) -> QHBoxLayout:
        picture = button("Save picture…", "As PNG or SVG", plot.commands.ask_to_save_picture)
        numbers = button("Save numbers…", "As a table", plot.commands.ask_to_save_numbers)
        close = button("Close", "Close (Esc)", self.reject)
        footer = row(label(explanation, "faint", wrap=True), picture, numbers, close)
        footer.setStretch(0, 1)
        return footer

    def stop_jobs(self) -> None:
        for job in self._jobs:
            job.stopped.set()

    def done(self, result: int) -> None:
        self._closed = True
        self.stop_jobs()
        for canvas in self.findChildren(Canvas):
            canvas.clear()
        super().done(result)
        self.deleteLater()
