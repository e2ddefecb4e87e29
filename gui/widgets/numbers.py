"""Boxes for typing numbers and lengths."""

import math

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QValidator
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QSpinBox,
    QWidget,
)

from core.project.scale import LENGTH_UNITS
from gui.widgets.basic import choice, column, label, row

_EDITING = "Copy", "Cut", "Paste", "SelectAll", "DeleteStartOfWord"


class ShortcutsFirst(QObject):
    """A filter for number boxes, which would keep Space, Home and Ctrl+E for editing text."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)):
            return False
        is_command = event.modifiers() & Qt.KeyboardModifier.ControlModifier and (
            event.key() < Qt.Key.Key_Escape
            and not any(event.matches(QKeySequence.StandardKey[name]) for name in _EDITING)
        )
        has_no_marks = isinstance(watched, QSpinBox) and watched.maximum() < 1000
        is_step = has_no_marks and event.key() in (Qt.Key.Key_Comma, Qt.Key.Key_Period)
        if (
            is_command
            or is_step
            or event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Home, Qt.Key.Key_End)
        ):
            assert isinstance(watched, QAbstractSpinBox)
            watched.interpretText()
            event.ignore()
            return True
        return False


class ShortNumberBox(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        digits = max(5 - math.floor(math.log10(value)), 1) if value else 1
        text = (
            self.locale().toString(value, "f", digits).replace(self.locale().groupSeparator(), "")
        )
        return text.rstrip("0").rstrip(self.locale().decimalPoint())

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        """Either decimal mark will do: no one groups the digits of these numbers."""
        mark = self.locale().decimalPoint()
        return super().validate(text.replace(",", mark).replace(".", mark), position)


def unit_choice() -> QComboBox:
    units = choice({unit: unit for unit in LENGTH_UNITS}, "The unit of length")
    units.setMinimumContentsLength(2)
    units.setCurrentText("µm")
    return units


class LengthDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, question: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.length, self.unit = (
            ShortNumberBox(minimum=1e-3, maximum=1e6, decimals=3),
            unit_choice(),
        )
        self.length.setValue(100)
        self.length.selectAll()
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(label(question), row(self.length, self.unit), buttons, margin=14))
        self.finished.connect(self.deleteLater)

    @property
    def micrometers(self) -> float:
        return self.length.value() * LENGTH_UNITS[self.unit.currentData()]
