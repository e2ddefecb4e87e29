"""What all plots share: the theme, named axes, and saving for slides."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QFont, QFontMetrics
from PySide6.QtWidgets import QMenu, QMessageBox

from core.errors import UserError
from gui.plots.saving import save_view
from gui.widgets.prompts import message_box, pick_new_file
from gui.widgets.theme import theme

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major", exitCleanup=False)

SERIES_COLORS = ("#e4324b", "#f59314", "#19a56e", "#3b7ff0", "#965fe6")


class Axis(pg.AxisItem):  # type: ignore[misc]
    """Labels ticks with plain numbers, and only whole ones where `whole` is set."""

    whole = False

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        label_width = 15 if self.whole and high < 12 else 40
        rough = abs(high - low) / max(
            size / (label_width if self.orientation == "bottom" else 24), 2
        )
        if not rough:
            return []
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        return [(max(step, 1) if self.whole else step, 0)]

    def logTickValues(self, low: float, high: float, size: float, _: Any) -> list[Any]:
        decades = range(math.floor(low), math.ceil(high) + 1)
        room = size / max(high - low, 1e-9)
        if high - low < (1.1 if size > 150 else 0.7):
            # Even steps crowd toward the top, so space them by the scale there.
            at_top = room * (1 - 10 ** (low - high)) / math.log(10)
            ((step, _),) = self.tickSpacing(10**low, 10**high, at_top)
            ticks = [n * step for n in range(math.ceil(10**low / step), int(10**high / step) + 1)]
        else:
            factors = (1, 2, 5) if room > 60 else (1,)
            ticks = [f * 10.0**d for d in decades[:: math.ceil(20 / room)] for f in factors]
        return [(None, [at for at in map(math.log10, ticks) if low <= at <= high])]

    def logTickStrings(self, values: Sequence[float], *_: Any) -> list[str]:
        return [f"{10**value:,.6g}" for value in values]


class Plot(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self, title: str) -> None:
        self.panels: list[Any] = []
        super().__init__()
        self.title = title
        self.setAccessibleName(title)
        self.setToolTip(f"{title}. Right-click to save it as PNG or SVG.")
        self.setMinimumHeight(110)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)  # Or the scene would swallow what is dropped on the window.
        self.ci.setContentsMargins(2, 8, 10, 2)
        self.small_font = QFont(self.font())
        self.small_font.setPointSizeF(self.font().pointSizeF() * 0.88)

    def add_panel(self, across: str, up: str, whole: bool = False) -> Any:
        axes = {side: Axis(side, maxTickLength=3) for side in ("left", "bottom")}
        axes["bottom"].whole = whole
        panel = self.ci.addPlot(axisItems=axes, enableMenu=False)
        panel.setMouseEnabled(False, False)
        panel.hideButtons()
        for axis in axes.values():
            axis.setStyle(tickFont=self.small_font, hideOverlappingLabels=False)
            axis.label.setFont(self.small_font)
            axis.enableAutoSIPrefix(False)
        axes["bottom"].setHeight(2 * QFontMetrics(self.small_font).height() + 8)
        panel.setLabels(bottom=across, left=up)
        self.panels.append(panel)
        self._restyle()
        return panel

    def write(self, panel: Any, text: str, x: float, y: float, **style: Any) -> Any:
        """A label that stays text, whoever wrote it."""
        item = pg.TextItem(text, **{"color": theme().faint, "anchor": (0.5, 0.5), **style})
        item.setFont(self.small_font)
        item.setPos(x, y)
        panel.addItem(item, ignoreBounds=True)
        return item

    def save(self, path: Path) -> None:
        self.scene().prepareForPaint()
        save_view(self, self.title, path)

    def ask_to_save(self) -> None:
        kinds = {".png": "PNG image", ".svg": "SVG drawing"}
        if path := pick_new_file(self, "Save Plot", self.title.lower().replace(" ", "-"), kinds):
            try:
                self.save(path)
            except UserError as error:
                message_box(self.window(), QMessageBox.Icon.Warning, str(error)).open()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save as PNG or SVG…", self.ask_to_save)
        menu.popup(event.globalPos())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.panels:
            self._restyle()
        super().changeEvent(event)

    def _restyle(self) -> None:
        self.setBackground(theme().panel)
        for axis in (panel.getAxis(side) for panel in self.panels for side in ("left", "bottom")):
            axis.setPen(theme().line)
            axis.setTextPen(theme().faint)


def line_pen(color: str | QColor, width: float = 2) -> Any:
    return pg.mkPen(color, width=width)


def dashed_pen(color: str = "#8a93a3") -> Any:
    return pg.mkPen(color, style=Qt.PenStyle.DashLine)


def dots(color: str | QColor, size: float = 7, symbol: str = "o") -> dict[str, Any]:
    return {"symbol": symbol, "symbolSize": size, "symbolBrush": color, "symbolPen": None}


def add_legend(plot: Plot, panel: Any, offset: tuple[int, int]) -> None:
    size = f"{plot.small_font.pointSizeF()}pt"
    style = {"labelTextColor": "#808999", "labelTextSize": size, "verticalSpacing": -8}
    panel.addLegend(offset=offset, **style)
