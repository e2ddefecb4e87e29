"""The silhouette plot, and its mean."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from core.evaluation.silhouette import BIN_VALUES, DISTANCES, Silhouette, band
from core.export.tables import Row
from core.models.classes import MappedClass
from gui.commands.context import Context
from gui.plots.plot import Plot, dashed_pen
from gui.widgets.basic import choice, column, label, q_color

_MOST_LABELS = 12


class SilhouetteTab(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._evaluator, self._document = context.evaluator, context.document
        self._drawn: object = None
        self.mean = label(role="heading", shrinks=True)
        self.distance = choice(DISTANCES, "The distance that the silhouette is measured in")
        self.distance.setMinimumContentsLength(12)
        self.distance.activated.connect(lambda: self._evaluator.choose(self.distance.currentData()))
        self.plot = Plot("Silhouette", context)
        self._panel = self.plot.add_panel("Silhouette value", "Pixels, by cluster")
        self.setLayout(column(self.mean, self.distance, self.plot, spacing=4, margin=4))
        self._evaluator.changed.connect(self._sync)

    def showEvent(self, event: object) -> None:
        self._sync()

    def _sync(self) -> None:
        evaluation, distance, result = (
            self._evaluator.evaluation,
            self._evaluator.distance,
            self._document.result,
        )
        if not (silhouette := evaluation.silhouette):
            waiting = result and result.animation and not evaluation.silhouette_known
            self.mean.setText("Computing…" if waiting else "It takes two clusters")
        else:
            values = silhouette.values(distance)
            margin = "" if values.margin is None else f" ± {values.margin:.3f}"
            self.mean.setText(f"{values.mean:.3f}{margin}, {band(values.mean)}")
            self.mean.setToolTip("The mean, with its 95% interval" if margin else "The exact mean")
        classes = result.analysis.class_map.classes if result and result.analysis.class_map else ()
        if self.isVisible() and self._drawn != (silhouette, distance, classes):
            self._drawn = silhouette, distance, classes
            self.plot.clear_data()
            self._panel.getAxis("left").setTicks([[]])
            if silhouette and len(classes) >= len(silhouette.sizes):
                shown = silhouette, distance, classes
                self.plot.show_data(lambda: self._draw(*shown), lambda: _rows(*shown))

    def _draw(self, silhouette: Silhouette, distance: str, classes: Sequence[MappedClass]) -> None:
        """A blade per cluster, from its best pixels down. Even a tiny cluster gets some room."""
        values, used = silhouette.values(distance), np.flatnonzero(silhouette.sizes)
        heights = np.maximum(silhouette.sizes / silhouette.sizes.sum(), 0.4 / len(used))
        top, ticks, lowest = 0.0, [], 0.0
        for index in used.tolist():
            pixels = values.histogram[index, ::-1]
            x = BIN_VALUES[::-1][pixels > 0]
            y = top - np.r_[0, np.cumsum(pixels[pixels > 0])] / pixels.sum() * heights[index]
            outline = pg.arrayToQPath(np.r_[0, x.repeat(2), 0], y.repeat(2))
            blade = pg.QtWidgets.QGraphicsPathItem(outline)
            blade.setBrush(q_color(classes[index].color))
            blade.setPen(pg.mkPen(None))
            self._panel.addItem(blade)
            middle = top - heights[index] / 2
            if len(used) <= _MOST_LABELS:
                ticks.append((middle, str(classes[index].clusters[0] + 1)))
                self.plot.write(self._panel, f"{values.cluster_means[index]:.2f}", 1.07, middle)
            top, lowest = y[-1] - 0.08 / len(used), min(lowest, x[-1])
        self._panel.addItem(pg.InfiniteLine(values.mean, pen=dashed_pen()))
        self._panel.getAxis("left").setTicks([ticks])
        self._panel.setLabel("bottom", f"Silhouette value ({DISTANCES[distance]})")
        self._panel.setRange(xRange=(lowest - 0.03, 1.15), yRange=(top, 0.01), padding=0)


def _rows(silhouette: Silhouette, distance: str, classes: Sequence[MappedClass]) -> list[Row]:
    """For each cluster, its mean and how many of its pixels have each value."""
    values = silhouette.values(distance)
    return [
        ("cluster", "cluster_mean", "silhouette", "pixels"),
        *(
            (
                classes[index].title,
                float(values.cluster_means[index]),
                float(BIN_VALUES[at]),
                float(pixels),
            )
            for (index, at), pixels in np.ndenumerate(values.histogram)
            if pixels
        ),
    ]
