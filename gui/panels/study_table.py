"""The study's table. It paints its own rows, so that a remark can run under a whole one."""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    Qt,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from core.study.results import StudyRow
from gui.panels.study_rows import FADED, Column, StudyRows, notes_of
from gui.widgets.basic import swatch
from gui.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex
Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag

_PAD, _PICTURE_WIDTH, _PICTURE_HEIGHT = 6, 40, 28
_INDENT = _PICTURE_WIDTH + 2 * _PAD
_WRAPPED = Qt.TextFlag.TextWordWrap | Align.AlignLeft | Align.AlignTop
_NO_PARENT = QModelIndex()


class _Model(QAbstractTableModel):
    def __init__(self, rows: StudyRows) -> None:
        super().__init__(rows)
        self._rows = rows
        self.shape: tuple[int, list[object]] = 0, []

    def follow(self) -> bool:
        """Whether there are other columns, or another number of rows."""
        shape = len(self._rows.rows), [(one.title, one.color) for one in self._rows.columns]
        if has_changed := shape != self.shape:
            self.beginResetModel()
            self.shape = shape[0], list(shape[1])
            self.endResetModel()
        return has_changed

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return self.shape[0]

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return len(self.shape[1])

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, column = self._rows.rows[index.row()], self._rows.columns[index.column()]
        if role == Role.DisplayRole:
            return column.text(column.value(row))
        is_about_row = role in (Role.ToolTipRole, Role.AccessibleDescriptionRole)
        return self._rows.tip(row) if is_about_row else None

    def headerData(self, section: int, way: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if way is Qt.Orientation.Vertical or section >= len(self._rows.columns):
            return None
        column = self._rows.columns[section]
        if role == Role.DisplayRole:
            return column.title
        if role == Role.TextAlignmentRole:
            return (Align.AlignRight if column.color else Align.AlignLeft) | Align.AlignVCenter
        is_first = column.color != self._rows.columns[section - 1].color
        return (
            swatch(column.color)
            if role == Role.DecorationRole and column.color and is_first
            else None
        )


class StudyTable(QTableView):
    def __init__(self, rows: StudyRows) -> None:
        super().__init__()
        self._rows, self._model = rows, _Model(rows)
        self.setModel(self._model)
        self.setAccessibleName("The study's images")
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_PICTURE_HEIGHT + _PAD)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setStyleSheet("QHeaderView { background: palette(base) }")
        header.setToolTip("Click to sort. A third click puts the doubtful images first again")
        header.sectionClicked.connect(lambda index: rows.sort_by(rows.columns[index].title))
        self.verticalScrollBar().valueChanged.connect(self._fit_rows)
        rows.changed.connect(self._follow)
        rows.opened.connect(self._scroll_to_open)
        self._follow()

    def row_at(self, point: QPoint) -> int:
        return self.rowAt(point.y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._rows.open(self.row_at(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page, every = max(len(self._visible_rows()) - 1, 1), len(self._rows.rows)
        keys = Qt.Key
        steps = {keys.Key_Up: 1, keys.Key_PageUp: page, keys.Key_Home: every}
        steps = {key: -step for key, step in steps.items()}
        steps |= {keys.Key_Down: 1, keys.Key_PageDown: page, keys.Key_End: every}
        if step := steps.get(keys(event.key())):
            self._rows.step(step)
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_rows()

    def paintEvent(self, event: QPaintEvent) -> None:
        columns = [
            (column, left, self.columnWidth(index))
            for index, column in enumerate(self._rows.columns)
            if -self.columnWidth(index)
            < (left := self.columnViewportPosition(index))
            < self.width()
        ]
        with QPainter(self.viewport()) as painter:
            for index in self._visible_rows():
                top, height = self.rowViewportPosition(index), self.rowHeight(index)
                box = QRect(0, top, self.viewport().width(), height)
                painter.setOpacity(1)
                if index == self._rows.current:
                    painter.fillRect(box, theme().tint)
                painter.fillRect(0, box.bottom(), box.width(), 1, theme().window)
                painter.setOpacity(1 if self._rows.is_current else FADED)
                self._paint_row(painter, box, self._rows.rows[index], columns)

    def _paint_row(
        self, painter: QPainter, box: QRect, row: StudyRow, columns: list[tuple[Column, int, int]]
    ) -> None:
        metrics, remark = self.fontMetrics(), _remark(row)
        top, height = (box.top() + 3, metrics.height()) if remark else (box.top(), box.height())
        for column, left, width in columns:
            if column is self._rows.columns[0]:
                picture = QRect(left + _PAD, box.top() + 3, _PICTURE_WIDTH, _PICTURE_HEIGHT)
                self._rows.paint_picture(painter, picture, row)
                left, width = left + _INDENT - _PAD, width - _INDENT + _PAD
            cell = QRect(left + _PAD, top, width - 2 * _PAD, height)
            text = column.text(column.value(row))
            side = Align.AlignRight if column.color else Align.AlignLeft
            painter.setPen(theme().text if row.counted else theme().faint)
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, cell.width())
            painter.drawText(cell, side | Align.AlignVCenter, shown)
        if remark:
            painter.setPen(theme().alarm if row.is_doubtful else theme().text)
            painter.drawText(box.adjusted(_INDENT, height + 3, -_PAD, 0), _WRAPPED, remark)

    def _visible_rows(self) -> range:
        first, last = self.rowAt(0), self.rowAt(self.viewport().height())
        return range(max(first, 0), last + 1 if last >= 0 else self._model.rowCount())

    def _follow(self) -> None:
        rows, header = self._rows, self.horizontalHeader()
        scrolled = self.verticalScrollBar().value()
        if self._model.follow():
            self._fit_columns(header)
            self.verticalScrollBar().setValue(scrolled)
        title, descends = rows.order or (None, False)
        section = next((at for at, one in enumerate(rows.columns) if one.title == title), -1)
        orders = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder
        header.setSortIndicator(section, orders[descends])
        header.setSortIndicatorShown(section >= 0)
        self._fit_rows()
        self.viewport().update()

    def _fit_columns(self, header: QHeaderView) -> None:
        """To a sample of the rows, since there may be thousands."""
        width_of, rows = self.fontMetrics().horizontalAdvance, self._rows.rows
        sample = rows[:10] + rows[:: len(rows) // 30 + 1]
        for index, column in enumerate(self._rows.columns):
            texts = [column.text(column.value(row)) for row in sample] + ["00,000"]
            widest = min(max(map(width_of, texts)), 170) + 2 * _PAD + 4 + _INDENT * (index == 0)
            header.resizeSection(index, max(widest, header.sectionSizeHint(index)))

    def _fit_rows(self) -> None:
        """Only those in view, so that each remark is whole."""
        metrics, least = self.fontMetrics(), self.verticalHeader().defaultSectionSize()
        room = QRect(0, 0, self.viewport().width() - _INDENT - _PAD, 0)
        first = max(self.verticalScrollBar().value(), 0)
        last = min(first + self.viewport().height() // least + 2, self._model.rowCount())
        for index in range(first, last):
            remark, height = _remark(self._rows.rows[index]), least
            if remark:
                height = (
                    metrics.height() + metrics.boundingRect(room, _WRAPPED, remark).height() + 7
                )
            if height != self.rowHeight(index):
                self.setRowHeight(index, height)

    def _scroll_to_open(self) -> None:
        if (current := self._rows.current) is not None:
            across = self.horizontalScrollBar().value()
            self.scrollTo(self._model.index(current, 0))
            self.horizontalScrollBar().setValue(across)


def _remark(row: StudyRow) -> str:
    remarks = row.remarks[:1].upper() + row.remarks[1:]
    return " · ".join(filter(None, [notes_of(row), remarks]))
