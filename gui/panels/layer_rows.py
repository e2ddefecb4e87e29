"""The rows of the layer list, and how each is drawn."""

from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from core.base.arrays import Floats
from core.images.srgb import hex_color
from core.pipeline.class_map import ClassMap
from core.render.visible_labels import layer_thumbnails
from gui.commands.context import Context
from gui.panels.class_pictures import draw_swatch
from gui.state.display import Workspace
from gui.state.jobs import Job
from gui.widgets.basic import checkers, q_image
from gui.widgets.icons import icon
from gui.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROW_HEIGHT, _THUMBNAIL_PIXELS = 48, 112
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class RowParts(NamedTuple):
    eye: QRect
    thumbnail: QRect
    name: QRect
    color: QRect
    """The swatch and the hex code."""
    share: QRect

    @classmethod
    def of(cls, row: QRect) -> "RowParts":
        top, left, half = row.top(), row.left(), row.height() // 2
        text, width = left + 90, row.width() - 96
        return cls(
            QRect(left, top, 28, row.height()),
            QRect(left + 28, top + 4, 54, row.height() - 8),
            QRect(text, top + 3, width, half - 3),
            QRect(text, top + half, 88, half - 4),
            QRect(text, top + half, width, half - 4),
        )


class LayerRows(QAbstractListModel):
    """The top layer comes first."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self._context = context
        self.class_map: ClassMap | None = None
        self.labels: list[int] = []
        self.thumbnails: dict[int, QImage] = {}
        self.colors: Floats
        self.shares: list[float] = []
        context.document.resultChanged.connect(self._reload)
        context.display.workspaceChanged.connect(self._reload)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.labels)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = 0) -> Any:
        if not self.class_map:
            return None
        one = self.class_map.classes[label := self.labels[index.row()]]
        described = f"{one.title}, {hex_color(self.colors[label])}, {self.share_text(label)}"
        texts = {
            Role.DisplayRole: one.title,
            Role.EditRole: one.name,
            Role.AccessibleTextRole: described,
        }
        return texts.get(Role(role))

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        self._context.classes.rename(self.labels[index.row()], value)
        return True

    def share_text(self, label: int) -> str:
        share = self.shares[label]
        return "empty" if not share else "<0.1%" if share < 0.0005 else f"{share:.1%}"

    def redraw(self) -> None:
        if self.labels:
            self.dataChanged.emit(self.index(0), self.index(len(self.labels) - 1))

    def _reload(self) -> None:
        is_shown = self._context.display.workspace is Workspace.LAYERS
        class_map = self._context.layers.class_map if is_shown else None
        labels = class_map.stack[::-1] if class_map else []
        if resized := len(labels) != len(self.labels):  # Otherwise a name being typed can stay.
            self.beginResetModel()
            self.thumbnails = {}
        self.class_map, self.labels = class_map, labels
        if class_map:
            self.colors, self.shares = (
                class_map.layer_colors,
                [one.share for one in class_map.measures()],
            )

            def thumbnails() -> list[QImage]:
                return list(map(q_image, layer_thumbnails(class_map, _THUMBNAIL_PIXELS)))

            self._context.workers.drawing.submit(Job("thumbnails", "", thumbnails, self._show))
        if resized:
            self.endResetModel()
        self.redraw()

    def _show(self, thumbnails: list[QImage]) -> None:
        self.thumbnails = dict(enumerate(thumbnails))
        self.redraw()


class LayerPainter(QStyledItemDelegate):
    def __init__(self, rows: LayerRows, context: Context) -> None:
        super().__init__(rows)
        self._rows, self._display = rows, context.display

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(200, max(_ROW_HEIGHT, 2 * option.fontMetrics.height() + 12))

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        editor.setGeometry(RowParts.of(option.rect).name.adjusted(-6, -2, 0, 3))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rows, parts, colors = self._rows, RowParts.of(option.rect), theme()
        label = rows.labels[index.row()]
        is_hidden = label in self._display.options.hidden
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, colors.tint)
        eye = QRect(0, 0, 16, 16)
        eye.moveCenter(parts.eye.center())
        icon("hidden" if is_hidden else "eye").paint(painter, eye)
        if (thumbnail := rows.thumbnails.get(label)) is not None:
            box = QRect(
                parts.thumbnail.topLeft(),
                thumbnail.size().scaled(parts.thumbnail.size(), Qt.AspectRatioMode.KeepAspectRatio),
            )
            box.moveCenter(parts.thumbnail.center())
            painter.setOpacity(0.35 if is_hidden else 1)
            painter.fillRect(box, checkers(4))
            painter.drawImage(box, thumbnail)
            painter.setOpacity(1)
        painter.setPen(colors.faint if is_hidden else colors.text)
        name = option.fontMetrics.elidedText(
            index.data(), Qt.TextElideMode.ElideRight, parts.name.width()
        )
        painter.drawText(parts.name, _LEFT | Qt.TextFlag.TextSingleLine, name)
        painter.drawText(parts.color.adjusted(21, 0, 20, 0), _LEFT, hex_color(rows.colors[label]))
        painter.setPen(colors.faint)
        painter.drawText(parts.share, _RIGHT, rows.share_text(label))
        swatch = QRectF(parts.color.left(), parts.color.center().y() - 7, 16, 16)
        draw_swatch(painter, swatch, rows.colors[label] if rows.shares[label] else None)
        painter.restore()
