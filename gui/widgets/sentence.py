"""A place for a sentence that changes, without moving anything around it."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QLabel, QSizePolicy

from gui.widgets.basic import plain_tip, set_role


class Sentence(QLabel):
    def __init__(self, lines: int = 2) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, indent=8)
        self._lines = lines
        self.setContentsMargins(0, 0, 8, 0)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._fit()

    def say(self, text: str, role: str = "") -> None:
        if text != self.text():
            self.setText(text)
            self.setToolTip(plain_tip(text))
        set_role(self, role)

    def set_lines(self, lines: int) -> None:
        self._lines = lines
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit()
        super().changeEvent(event)

    def _fit(self) -> None:
        self.setFixedHeight(self._lines * self.fontMetrics().lineSpacing() + 8)
