"""The error of one or several runs, iteration by iteration, with a cursor that follows them."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer

from core.clustering.run import Run
from core.export.tables import Row
from core.render.animation import UPDATED
from core.render.series import SeriesStyle
from gui.commands.context import Context
from gui.plots.plot import Plot, dashed_pen, dots, series
from gui.state.playback import Playback
from gui.widgets.theme import theme

_AFTER_THE_CANVAS_MS = 50


class ErrorPlot(Plot):
    def __init__(self, context: Context, playback: Playback) -> None:
        super().__init__("Convergence", context)
        self._playback = playback
        self._panel = self.add_panel("Iteration", "Error", whole=True)
        self._panel.setLogMode(y=True)
        self.cursor_line = pg.InfiniteLine(pen=dashed_pen(), movable=True)
        self.cursor_line.sigDragged.connect(lambda line: playback.seek(round(line.value())))
        self.setToolTip(
            "The mean squared distance to the nearest prototype. Drag the cursor to scrub, "
            "or right-click for the picture or the numbers."
        )
        self._runs: Mapping[str, tuple[Run, SeriesStyle]] = {}
        self._variances: Mapping[str, float] | None = None
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_THE_CANVAS_MS)
        self._soon.timeout.connect(lambda: self.show_data(self._draw_runs, self._rows))
        playback.moved.connect(self._follow)

    def show_runs(
        self,
        runs: Mapping[str, tuple[Run, SeriesStyle]],
        variances: Mapping[str, float] | None = None,
    ) -> None:
        """`variances` makes runs in different spaces comparable."""
        self._runs, self._variances, self.numbers = runs, variances, self._rows
        self._soon.start()

    def _rows(self) -> list[Row]:
        variances = self._variances
        return [
            ("run", "iteration", "step", "error", *["error_share"] * bool(variances)),
            *(
                (
                    title,
                    index,
                    frame.step,
                    frame.error,
                    *([frame.error / (variances[title] or 1)] if variances else []),
                )
                for title, (run, _) in self._runs.items()
                for index, frame in enumerate(run.frames)
            ),
        ]

    def _draw_runs(self) -> None:
        runs, variances, panel, swaps, entries = self._runs, self._variances, self._panel, [], []
        longest = max([1, *(run.iterations for run, _ in runs.values())])
        panel.setLabel("left", "% of σ²" if variances else "Error")
        for index, (title, (run, style)) in enumerate(runs.items()):
            errors = np.array([frame.error for frame in run.frames])
            errors = errors * 100 / max(variances[title], 1e-12) if variances else errors
            errors = np.maximum(errors, max(errors.max() * 1e-6, 1e-9))  # The axis has no zero.
            # A solid line is wider, so that it shows beside a dashed one that follows it.
            style = style if len(runs) > 1 else style._replace(dashes=())
            look = series(style, 2 if style.dashes or len(runs) == 1 else 3.5)
            panel.plot(errors, pen=look["pen"]).setZValue(index + len(runs) * bool(style.dashes))
            rest = [run.iterations, longest], [errors[-1]] * 2
            panel.plot(*rest, **look | {"pen": dashed_pen(style.color), "symbolSize": [10, 0]})
            swaps += [(i, errors[i]) for i, frame in enumerate(run.frames) if frame.step == "swap"]
            entries.append((title.removesuffix(" K-Means"), look))
        entries = entries if len(entries) > 1 else []
        if swaps:
            entries.append(("Swap", look := dots(theme().text, 9, "+")))
            panel.plot(*np.transpose(swaps), pen=None, **look).setZValue(99)
        self.legend.show_entries(entries)
        if runs:
            panel.addItem(self.cursor_line, ignoreBounds=True)
            panel.setXRange(0, longest, padding=0.03)
        self._follow()

    def _follow(self) -> None:
        """While it plays, by steps, since each move paints the whole plot again."""
        time = self._playback.time
        self.cursor_line.setValue(time - time % UPDATED if self._playback.playing else time)
