"""A row for each object. It reads the measured arrays, so their number does not matter."""

import math

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from core.base.arrays import Array
from core.export.objects import object_table
from core.export.tables import clipboard_text, write_table
from gui.commands.context import Context
from gui.plots.object_histogram import column_title
from gui.state.jobs import Job
from gui.state.objects import ShownObjects
from gui.widgets.basic import action
from gui.widgets.prompts import pick_new_file
from gui.widgets.tables import TABLE_KINDS, copy_rows, took_copy_key
from gui.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_FIRST = "object", "class", "positive", "area", "diameter", "circularity"
_LAST = "x", "y", "pixels"
_ROWS_COPIED_AS_HTML = 1000


class ObjectRows(QAbstractTableModel):
    def __init__(self, shown: ShownObjects) -> None:
        super().__init__(shown)
        self.names: list[str] = []
        self.order: Array = np.empty(0, np.int64)
        """The objects' rows, as they are sorted here."""
        self._shown, self._objects = shown, shown.objects
        self._formats: dict[str, str] = {}
        self._sorting = "object", False

    def reload(self) -> None:
        self.beginResetModel()
        objects = self._objects = self._shown.objects
        self.names, self.order = [], np.empty(0, np.int64)
        if objects is not None:
            hidden = {"units", *["class"] * (len(objects.rules) == 1)}
            middle = (name for name in objects.columns if name not in (*_FIRST, *_LAST))
            names = *_FIRST, *middle, *_LAST
            self.names = [name for name in names if name in objects.columns.keys() - hidden]
            self._formats = {name: _number_format(objects.columns[name]) for name in self.names}
            name, is_descending = self._sorting
            keys = {"class": objects.classes, "positive": objects.is_positive}
            order = np.argsort((objects.columns | keys).get(name, objects.classes), kind="stable")
            self.order = order[::-1] if is_descending else order
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.names):
            self._sorting = self.names[column], order == Qt.SortOrder.DescendingOrder
            self.reload()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.names)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> object:
        if (
            role != Role.DisplayRole
            or orientation != Qt.Orientation.Horizontal
            or self._objects is None
        ):
            return None
        name = self.names[section]
        if name == "object":
            return "#"
        arrow = ("▾ " if self._sorting[1] else "▴ ") * (name == self._sorting[0])
        return arrow + column_title(name, self._objects.units)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if (objects := self._objects) is None:
            return None
        if role == Role.DisplayRole:
            name = self.names[index.column()]
            value = objects.columns[name][self.order[index.row()]]
            if name in ("positive", "touches_border"):
                return "" if value is None else "yes" if value else "no"
            return format(value, self._formats[name])
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        # Qt's own selection is far too slow for thousands of scattered rows.
        if role == Role.BackgroundRole and objects is self._shown.objects:
            is_selected = self._shown.is_selected[objects.kept[self.order[index.row()]] + 1]
            return theme().tint if is_selected else None
        return None


def _number_format(values: Array) -> str:
    """One for a whole column, with about three digits for a usual value."""
    if values.dtype.kind != "f" or not len(values):
        return ""
    usual = float(np.abs(values).mean()) or 1
    return f",.{min(max(2 - math.floor(math.log10(usual)), 0), 9)}f"


class ObjectTable(QTableView):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._shown = context, context.objects
        self.rows, self._is_choosing = ObjectRows(self._shown), False
        self.setModel(self.rows)
        self.setAccessibleName("Objects")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)  # It would lie on the title, so the title has its own.
        self.copy = action(self, "Copy Objects", self._copy, "", "Copy the table", "copy")
        self.save = action(self, "Save Objects…", self._save, "", "Save the table", "save")
        self.addActions([self.copy, self.save])
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.clicked.connect(self._choose)
        self._shown.selectionChanged.connect(self._show_selection)

    def refresh(self) -> None:
        before, scrolled = self.rows.names, self.verticalScrollBar().value()
        self.rows.reload()
        self.verticalScrollBar().setValue(scrolled)
        for index in range(len(self.rows.names) if before != self.rows.names else 0):
            title = str(self.rows.headerData(index, Qt.Orientation.Horizontal))
            width = max(map(self.fontMetrics().horizontalAdvance, (title, "00000")))
            self.setColumnWidth(index, width + 24)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if self.currentIndex().row() != before:
            self._choose(self.currentIndex())

    def event(self, event: QEvent) -> bool:
        return took_copy_key(event, self._copy) or super().event(event)

    def _choose(self, index: QModelIndex) -> None:
        if (objects := self._shown.objects) is None or not index.isValid():
            return
        row, self._is_choosing = self.rows.order[index.row()], True
        self._shown.select(
            [row], bool(QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier)
        )
        self._is_choosing = False
        self._shown.sought.emit(objects.columns["x"][row], objects.columns["y"][row])

    def _show_selection(self) -> None:
        self.viewport().update()
        places = np.flatnonzero(np.isin(self.rows.order, self._shown.selected_rows))
        if len(places) and not self._is_choosing:
            first = self.rows.index(int(places[0]), max(self.columnAt(0), 0))
            self.setCurrentIndex(first)
            self.scrollTo(first, QTableView.ScrollHint.PositionAtCenter)

    def _copy(self) -> None:
        if (objects := self._shown.objects) is None:
            return
        if len(objects) <= _ROWS_COPIED_AS_HTML:
            copy_rows(object_table(objects.columns))
            return
        mark = self.locale().decimalPoint()
        job = Job(
            "copy",
            "Copying the objects",
            lambda: clipboard_text(object_table(objects.columns), mark),
            QGuiApplication.clipboard().setText,
        )
        self._context.workers.interactive.submit(job)

    def _save(self) -> None:
        objects = self._shown.objects
        if objects is not None and (
            path := pick_new_file(self, "Save the Objects", "objects", TABLE_KINDS)
        ):
            self._context.save_file(
                path, lambda partial: write_table(partial, object_table(objects.columns))
            )
