"""A plain, read-only table that copies to the clipboard."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QEvent, QLocale, QMimeData, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from core.export.tables import Row, clipboard_html, clipboard_text
from gui.widgets.basic import action

TABLE_KINDS = {".xlsx": "Excel workbook", ".csv": "CSV table"}


def copy_rows(rows: Sequence[Row]) -> None:
    copy_text(rows_as_text(rows))


def rows_as_text(rows: Sequence[Row]) -> tuple[str, str]:
    """With the user's decimal mark, and as HTML too, in which text cannot pass for a date."""
    mark = QLocale().decimalPoint()
    return clipboard_text(rows, mark), clipboard_html(rows, mark)


def copy_text(plain_and_html: tuple[str, str]) -> None:
    mime = QMimeData()
    mime.setText(plain_and_html[0])
    mime.setHtml(plain_and_html[1])
    QGuiApplication.clipboard().setMimeData(mime)


def took_copy_key(event: QEvent, copy: Callable[[], object]) -> bool:
    """Whether the event is the Copy key, which then runs `copy` and not the window's own Copy."""
    if not (isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)):
        return False
    event.accept()
    if event.type() == QEvent.Type.KeyPress:
        copy()
    return True


class _Cell(QTableWidgetItem):
    """Sorts by its value, and not by its text."""

    def __init__(self, text: str, value: object, place: int) -> None:
        super().__init__(text)
        self.place = place
        self._order = (1, value, "") if isinstance(value, int | float) else (0, 0, text)

    def __lt__(self, other: QTableWidgetItem) -> bool:
        return isinstance(other, _Cell) and self._order < other._order


class TextTable(QTableWidget):
    def __init__(self, titles: Mapping[str, str] | None = None, sortable: bool = False) -> None:
        """With `titles`, texts are identifiers, which are shown by those or as words."""
        super().__init__()
        self._titles = titles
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
        if sortable:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self.horizontalHeader().sectionClicked.connect(
                lambda: self.horizontalHeader().setSortIndicatorShown(True)
            )
            self.horizontalHeader().sortIndicatorChanged.connect(self.sortItems)
            self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            self.horizontalHeader().setResizeContentsPrecision(0)

    def set_rows(self, rows: Sequence[Row]) -> None:
        self.rows = [rows[0]]
        self.setRowCount(0)
        self.setColumnCount(len(rows[0]))
        self.setHorizontalHeaderLabels([self._text(heading) for heading in rows[0]])
        for row in rows[1:]:
            self.add_row(row)
        self.horizontalHeader().resizeSections(QHeaderView.ResizeMode.ResizeToContents)

    def add_row(self, row: Row) -> None:
        self.rows.append(row)
        self.insertRow(index := self.rowCount())
        for column, value in enumerate(row):
            self.setItem(index, column, _Cell(self._text(value), value, len(self.rows) - 1))

    def row_at(self, index: int) -> Row:
        """However the table has been sorted."""
        cell = self.item(index, 0)
        assert isinstance(cell, _Cell)
        return self.rows[cell.place]

    def _text(self, value: object) -> str:
        if isinstance(value, str) and self._titles is not None:
            return self._titles.get(value, value.replace("_", " ").capitalize())
        return "–" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    def copy(self) -> None:
        copy_rows(self.rows)

    def event(self, event: QEvent) -> bool:
        return took_copy_key(event, self.copy) or super().event(event)
