"""The sizes or shapes of a class's objects, between limits that can be dragged."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from core.base.arrays import Array
from core.export.tables import Row
from core.objects.rules import FILTERED_COLUMNS, Limits
from core.pipeline.objects import Objects
from gui.commands.context import Context
from gui.plots.plot import Plot
from gui.widgets.basic import q_color
from gui.widgets.theme import theme

_FEWEST_BINS, _MOST_BINS = 12, 36
_NATURAL_ENDS = {"circularity": (0.0, 1.0), "elongation": (1.0, None)}


def column_title(column: str, units: str) -> str:
    """With its unit, if it has one."""
    unit = {1: f", {units}", 2: f", {units}²"}.get(FILTERED_COLUMNS.get(column, 0), "")
    kind, _, rest = column.partition("_")
    if kind in ("mean", "od"):
        return f"Mean {rest}" if kind == "mean" else f"{rest.capitalize().replace('Dab', 'DAB')} OD"
    return column.replace("_", " ").capitalize() + unit


class ObjectHistogram(Plot):
    def __init__(self, context: Context) -> None:
        super().__init__("Histogram of objects", context)
        self.column, self._shown = "area", context.objects
        self.setToolTip("Drag a limit to filter, or click a bar to select its objects.")
        self.panel = self.add_panel("", "Objects")
        self.panel.getAxis("left").whole = True
        self.edges = np.arange(2.0)
        self.lines: list[Any] = []
        """The lower limit and the upper."""
        self._bars: list[Any] = []
        self._is_dragging = False
        self.scene().sigMouseClicked.connect(self._click)
        self.show_data(self._draw_all, self._numbers)

    def refresh(self) -> None:
        """While a limit is held, only the bars' colors change."""
        if self._is_dragging:
            self._fill_bars()
        else:
            self._redraw()

    def _counted(self) -> tuple[Objects, int] | None:
        objects, label = self._shown.objects, self._shown.counted_label
        return None if objects is None or label is None else (objects, label)

    def _bins(self, objects: Objects, entries: Array) -> Array:
        """The last one also has all that lie beyond it."""
        values = objects.candidates.shapes[self.column][entries]
        return np.asarray(
            (self.edges.searchsorted(values, "right") - 1).clip(0, len(self.edges) - 2)
        )

    def _counts(self) -> list[Array]:
        """In each bin: all of the class's objects, the counted ones, and the selected ones."""
        if not (counted := self._counted()):
            return []
        objects, label = counted
        everything, kept = (
            objects.candidates.of_class(label),
            objects.kept[objects.classes == label],
        )
        groups = everything, kept, kept[self._shown.is_selected[kept + 1]]
        return [
            np.bincount(self._bins(objects, one), minlength=len(self.edges) - 1) for one in groups
        ]

    def _draw_all(self) -> None:
        self.lines, self._bars, self._is_dragging = [], [], False
        if not (counted := self._counted()):
            return
        objects, label = counted
        candidates, limits = objects.candidates, objects.rules[label].limits_of(self.column)
        entries = candidates.of_class(label)
        values, is_speck = candidates.shapes[self.column][entries], candidates.is_speck[entries]
        usual = values[~is_speck]
        start, end = _NATURAL_ENDS.get(self.column, (0.0, None))
        end = end or 1.15 * max(
            np.quantile(usual, 0.995) if len(usual) else 1, limits.high or 0, limits.low or 0
        )
        bins = int(np.clip(2 * np.sqrt(len(usual)), _FEWEST_BINS, _MOST_BINS))
        self.edges = np.linspace(start, end, bins + 1)
        for color in (theme().line, q_color(objects.class_map.classes[label].color), theme().text):
            bars = pg.BarGraphItem(
                x0=self.edges[:-1],
                x1=self.edges[1:],
                height=np.zeros(bins),
                brush=color,
                pen=pg.mkPen(theme().panel),
            )
            self.panel.addItem(bars)
            self._bars.append(bars)
        low = limits.low
        if (
            low is None
            and FILTERED_COLUMNS[self.column]
            and (is_left_out := is_speck & (objects.numbers[entries + 1] == 0)).any()
        ):
            low = float(min(values[is_left_out].max(), usual.min(initial=end)))
        for side, place in enumerate((low or start, end if limits.high is None else limits.high)):
            self._add_limit(side, place)
        self.panel.setLabels(bottom=column_title(self.column, objects.units))
        self.panel.setXRange(start, end, padding=0.04)
        # A pile of specks must not flatten the rest.
        tallest = np.bincount(self._bins(objects, entries[~is_speck]), minlength=1).max()
        self.panel.setYRange(0, max(tallest, 1) * 1.15, padding=0)
        self._fill_bars()

    def _add_limit(self, side: int, place: float) -> None:
        pens = {
            "pen": pg.mkPen(theme().accent, width=2),
            "hoverPen": pg.mkPen(theme().accent, width=4),
        }
        line = pg.InfiniteLine(place, movable=True, bounds=self.edges[[0, -1]].tolist(), **pens)
        line.addMarker("o", 0.93, 11)
        line.setCursor(Qt.CursorShape.SizeHorCursor)
        line.sigDragged.connect(partial(self._move_limit, side, True))
        line.sigPositionChangeFinished.connect(partial(self._move_limit, side, False))
        self.panel.addItem(line, ignoreBounds=True)
        self.lines.append(line)

    def _fill_bars(self) -> None:
        for bars, counts in zip(self._bars, self._counts(), strict=False):
            bars.setOpts(height=counts)

    def _move_limit(self, side: int, is_held: bool, line: Any) -> None:
        if not (counted := self._counted()) or line not in self.lines:
            return
        before, place = (
            counted[0].rules[counted[1]].limits_of(self.column),
            float(f"{line.value():.3g}"),
        )
        if side == 0:
            limits = Limits(self.column, min(place, before.high or place), before.high)
        else:
            high = None if line.value() >= self.edges[-1] else max(place, before.low or 0)
            limits = Limits(self.column, before.low, high)
        self._is_dragging = True
        self._shown.preview_limits(limits)
        self._is_dragging = is_held
        if not is_held:
            self._shown.set_limits(limits)

    def _click(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not (counted := self._counted()):
            return
        objects, label = counted
        clicked = self.edges.searchsorted(self.panel.vb.mapSceneToView(event.scenePos()).x()) - 1
        rows = np.flatnonzero(
            (self._bins(objects, objects.kept) == clicked) & (objects.classes == label)
        )
        self._shown.select(rows, bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier))

    def _numbers(self) -> list[Row]:
        counts = [one.tolist() for one in self._counts()[:2]]
        ends = [*self.edges[1:-1].tolist(), None]
        rows = zip(self.edges[:-1].tolist(), ends, *counts, strict=True) if counts else ()
        return [(f"{self.column}_from", f"{self.column}_to", "objects", "counted"), *rows]
