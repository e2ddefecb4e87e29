"""Boxes for typing numbers and lengths."""

import math

from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QDoubleSpinBox, QWidget

from core.project.scale import LENGTH_UNITS
from gui.widgets.basic import choice, column, label, row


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
