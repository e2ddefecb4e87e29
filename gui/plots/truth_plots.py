"""The confusion matrix and the precision–recall graph."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from core.base.arrays import Array
from gui.plots.plot import SERIES_COLORS, Plot, dots
from gui.widgets.theme import theme

_MOST_CELLS_ACROSS = 8
_MOST_TICKS = 14
_LONGEST_NAME = 11
_SIDES = (0.5, 1), (-0.1, 0.5), (0.5, 0), (1.1, 0.5)  # In turn, for points that lie close.


class ConfusionPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Confusion matrix")
        self._panel = self.add_panel("True class", "Predicted")
        self._panel.invertY()

    def show_matrix(
        self, counts: Array, rows: Sequence[str], columns: Sequence[str], percent: bool
    ) -> None:
        panel = self._panel
        panel.clear()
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
    def __init__(self) -> None:
        super().__init__("Precision and recall")
        self._panel = self.add_panel("Recall (mean sensitivity)", "Mean precision")
        self._panel.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.04)

    def show_points(self, points: Sequence[tuple[str, float, float]]) -> None:
        """Each is a label, a recall and a precision. Labels stack in a corner, so none collide."""
        self._panel.clear()
        step = min(0.13, 1 / max(len(points), 1))
        for index, (text, recall, precision) in enumerate(points):
            color = SERIES_COLORS[index % len(SERIES_COLORS)]
            self._panel.plot([recall], [precision], pen=None, **dots(color, 9))
            self.write(
                self._panel,
                str(index + 1),
                recall,
                precision,
                color=color,
                anchor=_SIDES[index % 4],
            )
            self.write(
                self._panel,
                f"{index + 1}  {text}",
                0,
                1 - step * index,
                color=color,
                anchor=(0, 0.4),
            )


def _ticks(names: Sequence[str], longest: int) -> list[tuple[float, str]]:
    every = -(-len(names) // _MOST_TICKS)
    short = (name if len(name) <= longest else f"{name[: longest - 1]}…" for name in names)
    return [(index + 0.5, name) for index, name in enumerate(short)][::every]
