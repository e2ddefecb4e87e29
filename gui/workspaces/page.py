"""What the pages share that show other runs than the document's own."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gui.commands.context import Context
from gui.panels.status import StatusLine
from gui.state.playback import Playback
from gui.widgets.basic import action, tool_button


class RunsPage(QWidget):
    closeRequested = Signal()

    def __init__(self, context: Context, status: StatusLine) -> None:
        super().__init__()
        self.context, self.document, self.status = context, context.document, status
        self.playback = Playback(self)
        self.active = False
        self.back = tool_button(
            action(self, "Close (Esc)", self.closeRequested.emit, icon_name="close")
        )
        self.document.resultChanged.connect(self._follow_result)

    def set_active(self, active: bool) -> None:
        if active == self.active:
            return
        self.active = active
        if active:
            self._follow_result()
        else:
            self.forget()

    def describe(self, text: str) -> None:
        if self.active:
            self.status.about_page = text
            self.status.show_outcome()

    def update_runs(self) -> None:
        """Work out the runs, unless those shown are still right."""
        raise NotImplementedError

    def forget(self) -> None:
        """Stop, and let go of the runs."""
        raise NotImplementedError

    def _follow_result(self) -> None:
        if not (self.active and (result := self.document.result)):
            return
        if result.analysis.segmentation:
            self.update_runs()
        else:
            self.closeRequested.emit()
