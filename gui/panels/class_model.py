"""The rows of the table of clusters, or of the classes that they are grouped into."""

from enum import IntEnum
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QIcon

from core.images.srgb import hex_color
from core.models.classes import class_means, class_sums
from core.pipeline.class_map import ClassMap, Measure
from core.project.scale import LENGTH_UNITS, fitting_unit
from core.render.animation import UPDATED
from gui.commands.context import Context
from gui.panels.class_pictures import cluster_picture
from gui.state.display import Workspace
from gui.widgets.basic import plain_tip
from gui.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole


class Column(IntEnum):
    NAME, PIXELS, SHARE, FOREGROUND, AREA = range(5)


_TIPS = {
    Column.NAME: "Untick to hide it. Double-click to name it.",
    Column.PIXELS: "The number of pixels",
    Column.SHARE: "Of all the pixels that are not excluded",
    Column.FOREGROUND: "The share of the pixels that are not excluded or background",
    Column.AREA: "The area",
}


class ClassModel(QAbstractTableModel):
    """Follows the playback, so its figures are those of the frame on screen."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self.class_map: ClassMap | None = None
        self._context = context
        self._measures: list[Measure] = []
        self._pictures: dict[int, QIcon] = {}
        self._step: object = None
        context.document.resultChanged.connect(self._reload)
        context.display.workspaceChanged.connect(self._reload)
        context.playback.moved.connect(self._follow)

    @property
    def unit(self) -> str:
        return fitting_unit((self.class_map.scale.pixel_size_um if self.class_map else None) or 1)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.class_map.classes) if self.class_map else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(Column)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        column = Column(section)
        titles = {
            Column.NAME: "Cluster"
            if self._context.display.workspace is Workspace.EXPLORE
            else "Class",
            Column.AREA: f"{self.unit}²",
        }
        values = {
            Role.DisplayRole: titles.get(column, column.name.capitalize()),
            Role.ToolTipRole: _TIPS[column],
        }
        return {**values, Role.TextAlignmentRole: _alignment(section)}.get(Role(role))

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        editable = Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsUserCheckable
        return flags | editable if index.column() == Column.NAME else flags

    def data(self, index: Index, role: int = 0) -> Any:
        row, column = index.row(), index.column()
        if role == Role.DisplayRole:
            return cell_text(self._measures[row], column, self.unit)
        if role == Role.TextAlignmentRole:
            return _alignment(column)
        if role == Role.ForegroundRole:
            return None if self._measures[row].pixels else theme().alarm
        if column != Column.NAME or not self.class_map:
            return None
        if role == Role.CheckStateRole:
            hidden = row in self._context.display.options.hidden
            return Qt.CheckState.Unchecked if hidden else Qt.CheckState.Checked
        if role == Role.DecorationRole:
            if row not in self._pictures:
                self._pictures[row] = self._picture(row)
            return self._pictures[row]
        one = self.class_map.classes[row]
        if role == Role.ToolTipRole:
            if self.class_map.is_taught:
                return plain_tip(f"{one.title} · {hex_color(self._colors[row])}")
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

    def redraw(self) -> None:
        self._pictures.clear()
        if self.rowCount():
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, Column.AREA))

    def _picture(self, row: int) -> QIcon:
        result = self._context.document.result
        assert self.class_map and result and result.animation
        one = self.class_map.classes[row]
        fill = self._colors[row] if self._measures[row].pixels else None
        locked = (
            not self.class_map.is_taught and result.animation.run.locked[list(one.clusters)].any()
        )
        return cluster_picture(fill, one.color, bool(locked))

    def _reload(self) -> None:
        class_map, rows = self._context.document.class_map, self.rowCount()
        resized = rows != (len(class_map.classes) if class_map else 0)
        if resized:  # Otherwise the selection, and a name being typed, can stay.
            self.beginResetModel()
        self.class_map, self._step = class_map, None
        self._follow()
        if resized:
            self.endResetModel()

    def _follow(self) -> None:
        result, class_map = self._context.document.result, self.class_map
        if not (
            class_map and result and result.animation and result.analysis.class_map is class_map
        ):
            return
        run_state = result.animation.at(self._context.playback.time)
        playback = self._context.playback
        if (
            step := (run_state.index, None if playback.playing else playback.time // UPDATED)
        ) != self._step:
            self._step, counts = step, run_state.frame.counts
            ended = class_map.is_taught or run_state.index == result.animation.run.iterations
            # Before the end, frames of several images count the pixels of them all.
            exact = ended or result.analysis.image_set
            self._measures = class_map.measures(
                None if exact else class_sums(class_map.classes, counts)
            )
            means = result.analysis.loaded.prepared.noisy.on_screen(class_map.colors)
            self._colors = (
                means if ended else class_means(class_map.classes, run_state.colors, counts)
            )
            self.redraw()


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignLeft if column == Column.NAME else Qt.AlignmentFlag.AlignRight
    return side | Qt.AlignmentFlag.AlignVCenter


def cell_text(measure: Measure, column: int, unit: str) -> str:
    if column == Column.PIXELS:
        return f"{measure.pixels:,}"
    if column == Column.SHARE:
        return f"{measure.share:.1%}" if measure.pixels else "empty"
    if column == Column.FOREGROUND:
        return (
            "background"
            if measure.share_of_foreground is None
            else f"{measure.share_of_foreground:.1%}"
        )
    area = measure.area and measure.area / LENGTH_UNITS[unit] ** 2
    return area_text(area) if column == Column.AREA else measure.name


def area_text(area: float | None) -> str:
    if area is None:
        return ""
    return f"{area:,.0f}" if 1000 <= area < 1e10 else f"{area:.4g}"
