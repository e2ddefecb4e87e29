"""The stress test: every algorithm from many starts, and a replay of any of those runs."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from core.clustering.settings import ALGORITHMS, SHORT_TITLES, STARTS
from core.evaluation.experiments import COMPARED_ALGORITHMS, Trial, stress_test
from core.export.tables import Row
from core.render.animation import Animation
from core.render.series import algorithm_style
from gui.commands.context import Context
from gui.commands.playback_actions import playback_actions
from gui.dialogs.base import WorkDialog
from gui.panels.run_column import RunColumn
from gui.panels.transport import Transport
from gui.plots.plot import Plot
from gui.state.jobs import Job
from gui.state.playback import Playback
from gui.widgets.basic import column, row
from gui.widgets.theme import theme

_EXPLANATION = (
    "Each point is one start: every kind, and 50 random ones. A cross ended with an empty cluster. "
    "Click a point, or use the arrow keys, to replay its run."
)


class StressDialog(WorkDialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, context, "Stress Test")
        assert context.document.result
        self._result = result = context.document.result
        self.starts: list[list[Trial]] = []
        self.chosen: tuple[int, int] | None = None
        self.plot = Plot("Stress test", context)
        self._panel = self.plot.add_panel("", "Final error (mean squared distance)")
        self._panel.setLogMode(y=True)
        self._panel.setXRange(-0.5, len(COMPARED_ALGORITHMS) - 0.5, padding=0)
        self._panel.getAxis("bottom").setHeight(3 * self.fontMetrics().height())
        self.points = pg.ScatterPlotItem(pen=None, hoverable=True, hoverSize=14, tip=None)
        self.points.sigClicked.connect(lambda _, spots, __: self.replay(*spots[0].data()))
        self._ring = pg.ScatterPlotItem(size=18, brush=None)
        self._ring.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        for item in (self._ring, self.points):
            self._panel.vb.addItem(item)
        self.plot.show_data(self._color_ring, self._rows)
        self.playback = Playback(self)
        self.run_column = RunColumn(context, self.playback)
        self.run_column.title.setText("Running…")
        playing = playback_actions(self, lambda command: command(self.playback))
        self.addActions(list(playing.values()))
        middle = row(
            self.plot, column(self.run_column, Transport(self.playback, playing)), spacing=12
        )
        middle.setStretch(0, 5)
        middle.setStretch(1, 4)
        ending = self.footer(_EXPLANATION, self.plot)
        self.setLayout(column(middle, ending, spacing=10, margin=12, grow=middle))
        self.resize(1080, 620)
        sampled, settings = result.analysis.result()[0].sampled, result.analysis.project.settings
        job = Job(
            "stress",
            "Stress testing",
            lambda send: [send(trials) for trials in stress_test(sampled, settings)],
            lambda _: self._replay_worst(),
            each=self._add,
        )
        self.submit(context.workers.background, job)

    def replay(self, start: int, algorithm: int) -> None:
        self.chosen, trial = (start, algorithm), self.starts[start][algorithm]
        self._draw()

        def show(animation: Animation) -> None:
            settings = trial.settings
            origin = STARTS.get(settings.start, "By hand") + f", seed {settings.seed}" * (
                settings.start == "random"
            )
            self.run_column.title.setText(f"{ALGORITHMS[settings.algorithm]} · {origin}")
            self.run_column.pane.show_run(self._result.analysis.loaded.prepared.noisy, animation)
            self.playback.reset(trial.run.iterations)
            self.playback.replay()

        job = Job(
            "replay", "", lambda: Animation.of(self._result.cloud, trial.run, trial.settings), show
        )
        self.submit(self.context.workers.interactive, job)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps = {
            Qt.Key.Key_Left: (0, -1),
            Qt.Key.Key_Right: (0, 1),
            Qt.Key.Key_Up: (1, 0),
            Qt.Key.Key_Down: (-1, 0),
        }
        if not (self.chosen and (step := steps.get(Qt.Key(event.key())))):
            super().keyPressEvent(event)
            return
        start, algorithm = self.chosen[0], (self.chosen[1] + step[1]) % len(COMPARED_ALGORITHMS)
        by_error = np.argsort([trials[algorithm].run.last.error for trials in self.starts]).tolist()
        self.replay(by_error[(by_error.index(start) + step[0]) % len(by_error)], algorithm)

    def _color_ring(self) -> None:
        self._ring.setPen(pg.mkPen(theme().text, width=1.5))

    def _rows(self) -> list[Row]:
        trials = ((one.settings, one.run) for trials in self.starts for one in trials)
        return [
            ("start", "seed", "algorithm", "iterations", "empty", "error"),
            *(
                (s.start, s.seed, s.algorithm, run.iterations, run.last.empty, run.last.error)
                for s, run in trials
            ),
        ]

    def _replay_worst(self) -> None:
        self._draw()
        self.setFocus()
        if self.chosen is None:
            errors = np.array(
                [[trial.run.last.error for trial in trials] for trials in self.starts]
            )
            self.replay(*divmod(int(errors.argmax()), errors.shape[1]))

    def _add(self, trials: list[Trial]) -> None:
        self.starts.append(trials)
        if len(self.starts) % 5 == 0:
            self._draw()

    def _draw(self) -> None:
        spots: list[dict[str, Any]] = []
        brushes = [pg.mkBrush(f"{algorithm_style(name).color}b0") for name in COMPARED_ALGORITHMS]
        for start, trials in enumerate(self.starts):
            for algorithm, trial in enumerate(trials):
                end = trial.run.last
                position = (
                    algorithm + 0.7 * ((start * 0.618 + 0.5) % 1 - 0.5),
                    np.log10(max(end.error, 1e-9)),
                )
                style = {"symbol": "x", "size": 14} if end.empty else {"symbol": "o", "size": 8}
                spots.append(
                    {
                        "pos": position,
                        "data": (start, algorithm),
                        "brush": brushes[algorithm],
                        **style,
                    }
                )
                if (start, algorithm) == self.chosen:
                    self._ring.setData(pos=[position])
        self.points.setData(spots)
        heights = [spot["pos"][1] for spot in spots]
        room = max(0.06 * (max(heights) - min(heights)), 0.005)
        self._panel.setYRange(min(heights) - room, max(heights) + room, padding=0)
        ticks = []
        for index, name in enumerate(COMPARED_ALGORITHMS):
            empty = sum(trials[index].run.last.empty > 0 for trials in self.starts)
            title = SHORT_TITLES[name]
            ticks.append((index, f"{title}\nempty in {empty} of {len(self.starts)}"))
        self._panel.getAxis("bottom").setTicks([ticks])
