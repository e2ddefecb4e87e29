"""A plain, read-only table that copies to the clipboard."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QLocale, QMimeData, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from core.export.tables import Row, clipboard_html, clipboard_text
from gui.widgets.basic import action


def copy_rows(rows: Sequence[Row]) -> None:
    """With the user's decimal mark, and as HTML too, in which text cannot pass for a date."""
    mime, mark = QMimeData(), QLocale().decimalPoint()
    mime.setText(clipboard_text(rows, mark))
    mime.setHtml(clipboard_html(rows, mark))
    QGuiApplication.clipboard().setMimeData(mime)


class TextTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        """What is copied: the headings, then the values in full."""
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addAction(action(self, "Copy Table", self.copy))
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        self.horizontalHeader().setStretchLastSection(True)

    def set_rows(self, rows: Sequence[Row]) -> None:
        self.rows = [rows[0]]
        self.setRowCount(0)
        self.setColumnCount(len(rows[0]))
        self.setHorizontalHeaderLabels([str(heading) for heading in rows[0]])
        for row in rows[1:]:
            self.add_row(row)
        self.horizontalHeader().resizeSections(QHeaderView.ResizeMode.ResizeToContents)

    def add_row(self, row: Row) -> None:
        self.rows.append(row)
        self.insertRow(index := self.rowCount())
        for column, value in enumerate(row):
            text = (
                "–" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
            )
            self.setItem(index, column, QTableWidgetItem(text))

    def copy(self) -> None:
        copy_rows(self.rows)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy):
            event.accept()  # Also claims the shortcut from the window's own Copy.
            if event.type() == QEvent.Type.KeyPress:
                self.copy()
            return True
        return super().event(event)
