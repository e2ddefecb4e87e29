"""The error of one or several runs, iteration by iteration, with a cursor that follows them."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer

from core.clustering.run import Run
from gui.plots.plot import SERIES_COLORS, Plot, add_legend, dashed_pen, dots, line_pen
from gui.state.playback import Playback

_ERROR = "Error (mean squared distance)"
_AFTER_THE_CANVAS_MS = 50
_SWAP_COLOR = "#d63fb0"


class ErrorPlot(Plot):
    def __init__(self, playback: Playback) -> None:
        super().__init__("Convergence")
        self._playback = playback
        self._panel = self.add_panel("Iteration", "Error", whole=True)
        self._panel.setLogMode(y=True)
        add_legend(self, self._panel, (-1, 1))
        self.cursor_line = pg.InfiniteLine(pen=dashed_pen(), movable=True)
        self.cursor_line.sigDragged.connect(lambda line: playback.seek(round(line.value())))
        self.setToolTip(f"{_ERROR}. Drag the cursor to scrub, or right-click to save the plot.")
        self._runs: Mapping[str, Run] = {}
        self._variances: Mapping[str, float] | None = None
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_THE_CANVAS_MS)
        self._soon.timeout.connect(self._draw)
        playback.moved.connect(self._follow)

    def show_runs(
        self, runs: Mapping[str, Run], variances: Mapping[str, float] | None = None
    ) -> None:
        """`variances` makes runs in different spaces comparable."""
        self._runs, self._variances = runs, variances
        self._soon.start()

    def _draw(self) -> None:
        runs, variances = self._runs, self._variances
        panel, swaps = self._panel, []
        longest = max([1, *(run.iterations for run in runs.values())])
        overlapping = len(runs) > 1 and not variances
        panel.clear()
        panel.legend.setColumnCount(len(runs) + 1)
        panel.setLabel("left", "Error, % of σ²" if variances else "Error")
        for index, (title, run) in enumerate(runs.items()):
            errors = np.array([frame.error for frame in run.frames])
            errors = errors * 100 / max(variances[title], 1e-12) if variances else errors
            errors = np.maximum(errors, max(errors.max() * 1e-6, 1e-9))  # The axis has no zero.
            color = SERIES_COLORS[index if len(runs) > 1 else 3]
            # Later curves are thinner, so that one which follows another does not hide it.
            pen = line_pen(color, 1.5 + 1.0 * (len(runs) - 1 - index) if overlapping else 2)
            panel.plot(errors, pen=pen, name=title or None)
            rest = [run.iterations, longest], [errors[-1]] * 2
            panel.plot(*rest, pen=dashed_pen(color), **dots(color) | {"symbolSize": [7, 0]})
            swaps += [(i, errors[i]) for i, frame in enumerate(run.frames) if frame.step == "swap"]
        if swaps:
            panel.plot(*np.transpose(swaps), pen=None, name="Swap", **dots(_SWAP_COLOR, 9, "d"))
        if runs:
            panel.addItem(self.cursor_line, ignoreBounds=True)
            panel.setXRange(0, longest, padding=0.03)
        self._follow()

    def _follow(self) -> None:
        self.cursor_line.setValue(self._playback.time)
