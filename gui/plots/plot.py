"""What all plots share: the theme, named axes, and saving for slides."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QFont, QFontMetrics, QImage, QPainter

from core.export.tables import Row
from core.render.series import SeriesStyle
from gui.commands.context import Context
from gui.plots.figure import FigureCommands
from gui.plots.legend import Legend
from gui.plots.space_layout import round_step
from gui.widgets.theme import theme

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major", exitCleanup=False)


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
        step = round_step(rough)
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
            ticks = [f * 10.0**d for d in decades[:: math.ceil(16 / room)] for f in factors]
        return [(None, [at for at in map(math.log10, ticks) if low <= at <= high])]

    def logTickStrings(self, values: Sequence[float], *_: Any) -> list[str]:
        return [f"{10**value:,.6g}" for value in values]


class Plot(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self, title: str, context: Context) -> None:
        self.panels: list[Any] = []
        super().__init__()
        self.title = title
        self.setAccessibleName(title)
        self.commands = FigureCommands(self, context)
        self.numbers: Callable[[], list[Row]] = list
        self._draw: Callable[[], None] = lambda: None
        self.setToolTip(f"{title}. Right-click for its picture or its numbers.")
        self.setMinimumHeight(110)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)  # Or the scene would swallow what is dropped on the window.
        self.ci.setContentsMargins(2, 8, 10, 2)
        self.small_font = QFont(self.font())
        self.small_font.setPointSizeF(self.font().pointSizeF() * 0.88)
        self.legend = Legend(self.small_font)
        self.ci.addItem(self.legend, row=0, col=0)
        self.ci.setSpacing(2)

    def add_panel(self, across: str, up: str, whole: bool = False) -> Any:
        """Below the last."""
        axes = {side: Axis(side, maxTickLength=3) for side in ("left", "bottom")}
        axes["bottom"].whole = whole
        panel = self.ci.addPlot(len(self.panels) + 1, 0, axisItems=axes, enableMenu=False)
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

    def show_data(self, draw: Callable[[], None], numbers: Callable[[], list[Row]]) -> None:
        """`draw` fills the emptied panels, now and whenever the theme changes."""
        self._draw, self.numbers = draw, numbers
        self._redraw()

    def clear_data(self) -> None:
        self.show_data(lambda: None, list)

    def write(self, panel: Any, text: str, x: float, y: float, **style: Any) -> Any:
        """A label that stays text, whoever wrote it."""
        item = pg.TextItem(text, **{"color": theme().faint, "anchor": (0.5, 0.5), **style})
        item.setFont(self.small_font)
        item.setPos(x, y)
        panel.addItem(item, ignoreBounds=True)
        return item

    def draw_figure(self, painter: QPainter, box: QRectF) -> None:
        self._restyle()
        self._redraw()
        shown, scene = self.ci.geometry(), self.scene()
        self.ci.setGeometry(box.adjusted(8, 4, -8, -4))
        exporting = [item for item in scene.items() if hasattr(item, "setExportMode")]
        for item in exporting:  # Symbols become shapes, and not small bitmaps.
            item.setExportMode(True, {"antialias": True})
        self._lay_out()
        painter.fillRect(box, theme().panel)
        scene.render(painter, box, box)
        self.ci.setGeometry(shown)
        for item in exporting:
            item.setExportMode(False)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.commands.popup(event.globalPos())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.panels:
            self._restyle()
            self._redraw()
        super().changeEvent(event)

    def _lay_out(self) -> None:
        """Twice, since an axis learns its width only by being painted."""
        for _ in range(2):
            for layout in (self.ci.layout, *(panel.layout for panel in self.panels)):
                layout.activate()
            self.scene().prepareForPaint()
            with QPainter(scrap := QImage(1, 1, QImage.Format.Format_RGB32)) as painter:
                self.scene().render(painter, QRectF(scrap.rect()), self.ci.geometry())

    def _redraw(self) -> None:
        for panel in self.panels:
            panel.clear()
        self.legend.show_entries(())
        self._draw()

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


def series(style: SeriesStyle, width: float = 2) -> dict[str, Any]:
    """A line with its symbols."""
    pen = pg.mkPen(style.color, width=width, dash=list(style.dashes) or None)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return {"pen": pen, **dots(style.color, 9, style.symbol)}
