"""The list of layers: select, hide, copy a hex code, and drag to reorder or to take one away."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QMimeData, QPoint, Qt
from PySide6.QtGui import (
    QAction,
    QDrag,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
)
from PySide6.QtWidgets import QApplication, QListView, QToolTip

from gui.commands.context import Context
from gui.panels.layer_rows import LayerPainter, LayerRows, RowParts
from gui.widgets.theme import theme

_TIPS = {
    "eye": "Hide or show it. Alt-click shows it alone.",
    "color": "Click to copy the hex code",
    "": "Drag to reorder, or into another program. Double-click to name it.",
}


class LayerList(QListView):
    def __init__(self, context: Context, actions: Iterable[QAction]) -> None:
        super().__init__(uniformItemSizes=True)
        self._display, self._layers = context.display, context.layers
        self.rows = LayerRows(context)
        self._pressed: QPoint | None = None
        self._gap: int | None = None
        """While layers are dragged: the row that they would land above."""
        self._is_leaving = False
        self.setModel(self.rows)
        self.setItemDelegate(LayerPainter(self.rows, context))
        self.setAccessibleName("Layers")
        self.setMouseTracking(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setEditTriggers(self.EditTrigger.DoubleClicked | self.EditTrigger.EditKeyPressed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions(list(actions))
        self.selectionModel().selectionChanged.connect(self._share_selection)
        self._display.optionsChanged.connect(self._show_selection)
        context.document.resultChanged.connect(self._show_selection)

    def rename_selected(self) -> None:
        if selected := self._display.options.selected:
            self.setFocus()
            self.edit(self.rows.index(self.rows.labels.index(min(selected))))

    def parts(self, row: int) -> RowParts:
        return RowParts.of(self.visualRect(self.rows.index(row)))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.indexAt(event.pos()).isValid():
            QToolTip.showText(event.globalPos(), _TIPS[self._part_at(event.pos())], self)
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, is_left = event.position().toPoint(), event.button() == Qt.MouseButton.LeftButton
        part, row = self._part_at(point), self.indexAt(point).row()
        if not (is_left and part):
            self._pressed = point if is_left and row >= 0 else None
            super().mousePressEvent(event)
        elif part == "color":
            self._layers.copy_hex(self.rows.labels[row])
        elif event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._layers.toggle_solo([self.rows.labels[row]])
        else:
            self._layers.toggle_hidden(self.rows.labels[row])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._part_at(event.position().toPoint()):
            self.mousePressEvent(event)
        else:
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, shapes = event.position().toPoint(), Qt.CursorShape
        if self._pressed is None:
            self.viewport().setCursor(
                shapes.PointingHandCursor if self._part_at(point) else shapes.ArrowCursor
            )
        elif not 0 <= point.x() < self.viewport().width():
            self._gap = None
            self._take_away(self.rows.labels[self.indexAt(self._pressed).row()])
        elif (point - self._pressed).manhattanLength() >= QApplication.startDragDistance():
            rows = range(self.rows.rowCount())
            self._gap = sum(self.parts(row).eye.center().y() < point.y() for row in rows)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gap, self._gap, self._pressed, self._is_leaving = self._gap, None, None, False
        if gap is not None:
            self._layers.move(self._display.options.selected, self.rows.rowCount() - gap)
            self.viewport().update()
        elif not self._part_at(event.position().toPoint()):
            super().mouseReleaseEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._gap is not None:
            y = max(self.parts(0).eye.top() + self._gap * self.parts(0).eye.height(), 1)
            with QPainter(self.viewport()) as painter:
                painter.setPen(QPen(theme().accent, 2))
                painter.drawLine(0, y, self.width(), y)

    def start_drag(self, mime: QMimeData, label: int) -> None:
        drag = QDrag(self)
        drag.setMimeData(mime)
        if (thumbnail := self.rows.thumbnails.get(label)) is not None:
            drag.setPixmap(QPixmap.fromImage(thumbnail))
        drag.exec(Qt.DropAction.CopyAction)

    def _take_away(self, label: int) -> None:
        """The drag begins once its file is written, if the button is still down."""

        def ready(mime: QMimeData) -> None:
            if self._is_leaving:
                self._pressed, self._is_leaving = None, False
                self.start_drag(mime, label)

        if not self._is_leaving:
            self._is_leaving = True
            self._layers.prepare(label, ready, with_file=True)

    def _part_at(self, point: QPoint) -> str:
        if (row := self.indexAt(point).row()) < 0:
            return ""
        parts = self.parts(row)
        return (
            "eye" if parts.eye.contains(point) else "color" if parts.color.contains(point) else ""
        )

    def _selected_labels(self) -> frozenset[int]:
        return frozenset(self.rows.labels[index.row()] for index in self.selectedIndexes())

    def _share_selection(self) -> None:
        self._display.set(selected=self._selected_labels())

    def _show_selection(self) -> None:
        labels, rows = self._display.options.selected, self.rows
        if rows.labels and labels != self._selected_labels():
            selection = QItemSelection()
            for index in (
                rows.index(row) for row, label in enumerate(rows.labels) if label in labels
            ):
                selection.select(index, index)
                self.scrollTo(index)
            self.selectionModel().select(
                selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
            )
        self.viewport().update()
