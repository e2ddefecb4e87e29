"""The table of clusters, or of the classes that they are grouped into."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QSize,
    Qt,
)
from PySide6.QtGui import QAction, QPainter, QPixmap
from PySide6.QtWidgets import QHeaderView, QTableView

from core.images.srgb import hex_color
from core.models.classes import class_means, class_sums
from core.pipeline.class_map import ClassMap, Measure
from core.project.scale import LENGTH_UNITS, fitting_unit
from gui.canvas.markers import draw_marker
from gui.commands.context import Context
from gui.widgets.basic import plain_tip
from gui.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_COLUMNS = {
    "Cluster": "Untick to hide it. Double-click to name it.",
    "Pixels": "The number of pixels",
    "Share": "Of all the pixels that are not excluded",
    "Foreground": "The share of the foreground: the pixels that are not excluded or background",
    "Area": "The area",
}
_NAME, _PIXELS, _SHARE, _FOREGROUND, _AREA = range(5)
_ICON = 24


class ClassModel(QAbstractTableModel):
    """Follows the playback, so its figures are those of the frame on screen."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self.class_map: ClassMap | None = None
        self._context = context
        self._measures: list[Measure] = []
        self._badges: dict[int, QPixmap] = {}
        self._frame = -1
        context.document.resultChanged.connect(self._reload)
        context.playback.moved.connect(self._follow)

    @property
    def unit(self) -> str:
        return fitting_unit((self.class_map.scale.pixel_size_um if self.class_map else None) or 1)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.class_map.classes) if self.class_map else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        title, tip = list(_COLUMNS.items())[section]
        title = f"{self.unit}²" if section == _AREA else title
        values = {Role.DisplayRole: title, Role.ToolTipRole: tip}
        return {**values, Role.TextAlignmentRole: _alignment(section)}.get(Role(role))

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        editable = Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsUserCheckable
        return flags | editable if index.column() == _NAME else flags

    def data(self, index: Index, role: int = 0) -> Any:
        row, column = index.row(), index.column()
        if role == Role.DisplayRole:
            return _cell(self._measures[row], column, self.unit)
        if role == Role.TextAlignmentRole:
            return _alignment(column)
        if role == Role.ForegroundRole:
            return None if self._measures[row].pixels else theme().alarm
        if column != _NAME or not self.class_map:
            return None
        if role == Role.CheckStateRole:
            hidden = row in self._context.display.options.hidden
            return Qt.CheckState.Unchecked if hidden else Qt.CheckState.Checked
        if role == Role.DecorationRole:
            if row not in self._badges:
                self._badges[row] = self._badge(row)
            return self._badges[row]
        one = self.class_map.classes[row]
        if role == Role.ToolTipRole:
            if not one.clusters:
                return plain_tip(f"{one.title} has no cluster at this K. It stays until deleted.")
            numbers = ", ".join(str(cluster + 1) for cluster in one.clusters)
            return plain_tip(f"{one.title} · {hex_color(self._colors[row])} · prototypes {numbers}")
        return one.name if role == Role.EditRole else None

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        display = self._context.display
        if role == Role.CheckStateRole:
            display.set(hidden=display.options.hidden ^ {index.row()})
        else:
            self._context.classes.rename(index.row(), value)
        self.dataChanged.emit(index, index)
        return True

    def forget_badges(self) -> None:
        self._badges.clear()

    def _badge(self, row: int) -> QPixmap:
        result = self._context.document.result
        assert self.class_map and result and result.animation
        clusters, badge = self.class_map.classes[row].clusters, QPixmap(2 * _ICON, 2 * _ICON)
        badge.setDevicePixelRatio(2)
        badge.fill(Qt.GlobalColor.transparent)
        with QPainter(badge) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            empty, locked = (
                not self._measures[row].pixels,
                result.animation.run.locked[list(clusters)],
            )
            center = QPointF(_ICON / 2, _ICON / 2)
            ring = np.array(self.class_map.classes[row].color)
            number = clusters[0] if clusters else None
            draw_marker(painter, center, number, self._colors[row], ring, empty, bool(locked.any()))
        return badge

    def _reload(self) -> None:
        result, rows = self._context.document.result, self.rowCount()
        class_map = result.analysis.class_map if result else None
        resized = rows != (len(class_map.classes) if class_map else 0)
        if resized:  # Otherwise the selection, and a name being typed, can stay.
            self.beginResetModel()
        self.class_map, self._frame = class_map, -1
        self._follow()
        if resized:
            self.endResetModel()

    def _follow(self) -> None:
        result, class_map = self._context.document.result, self.class_map
        if not (
            class_map and result and result.animation and result.analysis.class_map is class_map
        ):
            return
        run_state = result.animation.at(int(self._context.playback.time))
        if run_state.index != self._frame:
            self._frame, counts = run_state.index, run_state.frame.counts
            # Before the end, frames of several images count the pixels of them all.
            exact = run_state.index == result.animation.run.iterations or result.analysis.image_set
            self._measures = class_map.measures(
                None if exact else class_sums(class_map.classes, counts)
            )
            self._colors = class_means(class_map.classes, run_state.mean_colors, counts)
            self._badges.clear()
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, _AREA))


class ClassTable(QTableView):
    def __init__(self, context: Context, actions: list[QAction]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._display = context.display
        self._model = ClassModel(context)
        self.setModel(self._model)
        self.setAccessibleName("Clusters")
        self.setIconSize(QSize(_ICON, _ICON))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setEditTriggers(self.EditTrigger.DoubleClicked | self.EditTrigger.EditKeyPressed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions(actions)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ICON + 1)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().selectionChanged.connect(self._share_selection)
        self._display.optionsChanged.connect(self._show_selection)
        context.document.resultChanged.connect(self._fit_columns)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and isinstance(
            model := self.model(), ClassModel
        ):
            model.forget_badges()
        super().changeEvent(event)

    def rename_selected(self) -> None:
        if selected := self._display.options.selected:
            self.setFocus()
            self.edit(self._model.index(min(selected), _NAME))

    def _fit_columns(self) -> None:
        if not (class_map := self._model.class_map):
            return
        has_background, size = (
            any(c.background for c in class_map.classes),
            class_map.scale.pixel_size_um,
        )
        self._model.headerDataChanged.emit(Qt.Orientation.Horizontal, _AREA, _AREA)
        self.setColumnHidden(_FOREGROUND, not has_background)
        self.setColumnHidden(_AREA, size is None)
        self.setColumnHidden(_PIXELS, has_background and size is not None)
        pixels = class_map.image.width * class_map.image.height
        widest = Measure("", pixels, 1, None, pixels * (size or 0) ** 2)
        for column in range(_PIXELS, len(_COLUMNS)):
            text = max(_cell(widest, column, self._model.unit), list(_COLUMNS)[column], key=len)
            self.setColumnWidth(column, self.fontMetrics().horizontalAdvance(text) + 14)

    def _selected_rows(self) -> frozenset[int]:
        return frozenset(index.row() for index in self.selectionModel().selectedRows())

    def _share_selection(self) -> None:
        self._display.set(selected=self._selected_rows())

    def _show_selection(self) -> None:
        if (rows := self._display.options.selected) != self._selected_rows():
            selection = QItemSelection()
            for row in rows:
                selection.select(self._model.index(row, 0), self._model.index(row, _AREA))
            self.selectionModel().select(
                selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
            )
            if rows:
                self.scrollTo(self._model.index(min(rows), 0))


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignLeft if column == _NAME else Qt.AlignmentFlag.AlignRight
    return side | Qt.AlignmentFlag.AlignVCenter


def _cell(measure: Measure, column: int, unit: str) -> str:
    if column == _PIXELS:
        return f"{measure.pixels:,}"
    if column == _SHARE:
        return f"{measure.share:.1%}" if measure.pixels else "empty"
    if column == _FOREGROUND:
        return (
            "background"
            if measure.share_of_foreground is None
            else f"{measure.share_of_foreground:.1%}"
        )
    area = measure.area and measure.area / LENGTH_UNITS[unit] ** 2
    return area_text(area) if column == _AREA else measure.name


def area_text(area: float | None) -> str:
    if area is None:
        return ""
    return f"{area:,.0f}" if 1000 <= area < 1e10 else f"{area:.4g}"
