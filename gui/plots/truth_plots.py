"""The confusion matrix and the precision–recall graph."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from core.base.arrays import Array
from core.render.series import SERIES
from gui.commands.context import Context
from gui.plots.plot import Plot, dots
from gui.widgets.theme import theme

_MOST_CELLS_ACROSS = 8
_MOST_TICKS = 14
_LONGEST_NAME = 11
_SYMBOLS = "o", "s", "t1", "d", "star", "x", "t"


class ConfusionPlot(Plot):
    def __init__(self, context: Context) -> None:
        super().__init__("Confusion matrix", context)
        self._panel = self.add_panel("True class", "Predicted")
        self._panel.invertY()

    def show_matrix(
        self, counts: Array, rows: Sequence[str], columns: Sequence[str], percent: bool
    ) -> None:
        self.show_data(
            lambda: self._draw_matrix(counts, rows, columns, percent),
            lambda: [
                ("predicted", *columns),
                *((name, *line) for name, line in zip(rows, counts.tolist(), strict=True)),
            ],
        )

    def _draw_matrix(
        self, counts: Array, rows: Sequence[str], columns: Sequence[str], percent: bool
    ) -> None:
        panel = self._panel
        heat = np.sqrt(counts / max(counts.max(), 1))
        cells = np.empty((*counts.shape, 4), np.uint8)
        accent = theme().accent
        cells[..., :3], cells[..., 3] = (
            (accent.red(), accent.green(), accent.blue()),
            12 + 243 * heat,
        )
        fine = max(512 // max(counts.shape), 1)  # Or programs that smooth an SVG's image blur it.
        image = pg.ImageItem(cells.repeat(fine, axis=0).repeat(fine, axis=1), autoLevels=False)
        image.setRect(0, 0, counts.shape[1], counts.shape[0])
        panel.addItem(image)
        if max(counts.shape) <= _MOST_CELLS_ACROSS:
            for (row, column), count in np.ndenumerate(counts):
                text = f"{100 * count / max(counts.sum(), 1):.1f}" if percent else f"{count:,}"
                ink = "white" if heat[row, column] > 0.65 else theme().faint
                self.write(panel, text, column + 0.5, row + 0.5, color=ink)
        panel.setLabel("bottom", f"True class ({'% of pixels' if percent else 'pixels'})")
        panel.getAxis("left").setTicks([_ticks(rows, _LONGEST_NAME)])
        panel.getAxis("bottom").setTicks([_ticks(columns, max(40 // len(columns), 3))])
        panel.setRange(xRange=(0, counts.shape[1]), yRange=(0, counts.shape[0]), padding=0)


class PrecisionRecallPlot(Plot):
    def __init__(self, context: Context) -> None:
        super().__init__("Precision and recall", context)
        self._panel = self.add_panel("Recall (mean sensitivity)", "Mean precision")

    def show_points(self, points: Sequence[tuple[str, float, float]]) -> None:
        """Each is a label, a recall and a precision."""
        self.show_data(
            lambda: self._draw_points(points), lambda: [("run", "recall", "precision"), *points]
        )

    def _draw_points(self, points: Sequence[tuple[str, float, float]]) -> None:
        values, entries = np.array([point[1:] for point in points] or [(0, 0), (1, 1)]), []
        room = np.maximum(0.15 * np.ptp(values, axis=0), 0.03)
        for index, (text, recall, precision) in enumerate(points):
            # One that would be hidden stands larger, behind the others.
            size = 10 + 7 * int((abs(values[:index] - values[index]) < room / 5).all(axis=1).sum())
            # The two lists have no common factor, so a pair repeats only after their product.
            look = dots(SERIES[index % len(SERIES)].color, size, _SYMBOLS[index % len(_SYMBOLS)])
            self._panel.plot([recall], [precision], pen=None, **look).setZValue(-size)
            entries.append((text, look))
        self.legend.show_entries(entries)
        low, high = (
            np.maximum(values.min(axis=0) - room, 0),
            np.minimum(values.max(axis=0) + room, 1),
        )
        self._panel.setRange(xRange=(low[0], high[0]), yRange=(low[1], high[1]), padding=0.04)


def _ticks(names: Sequence[str], longest: int) -> list[tuple[float, str]]:
    every = -(-len(names) // _MOST_TICKS)
    short = (name if len(name) <= longest else f"{name[: longest - 1]}…" for name in names)
    return [(index + 0.5, name) for index, name in enumerate(short)][::every]
