"""Sweeping K."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSpinBox, QWidget

from core.base.arrays import Bytes
from core.clustering.sampled_image import SampledImage
from core.clustering.settings import MAX_K, Settings
from core.evaluation.experiments import peaks, sweep_k
from core.evaluation.silhouette import DISTANCES
from core.export.tables import Row
from core.render.visible_labels import segments_thumbnail
from gui.commands.context import Context
from gui.plots.plot import Plot, dots, line_pen
from gui.state.jobs import Job
from gui.widgets.basic import button, column, having, label, q_icon, row
from gui.widgets.theme import theme


@dataclass(frozen=True, eq=False)
class Candidate:
    k: int
    error: float
    silhouettes: dict[str, float]
    thumbnail: Bytes


def _send_candidates(
    sampled: SampledImage, settings: Settings, ks: range, send: Callable[[Candidate], None]
) -> None:
    for step in sweep_k(sampled, settings, ks):
        run, silhouette = step.segmentation.run, step.silhouette
        means = {name: silhouette.values(name).mean for name in DISTANCES} if silhouette else {}
        send(Candidate(run.k, run.last.error, means, segments_thumbnail(step.segmentation, 128)))


class ChooseKTab(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._document = context, context.document
        self.candidates: list[Candidate] = []
        self._swept: tuple[object, ...] = ()
        self.low = having(
            QSpinBox(), minimum=1, maximum=MAX_K, value=2, toolTip="The lowest K to try"
        )
        self.high = having(
            QSpinBox(), minimum=1, maximum=MAX_K, value=8, toolTip="The highest K to try"
        )
        self.start = button("Sweep", "Segment at each K, and judge each result", self.sweep)
        self.plot = Plot("Choosing K", context)
        self._silhouettes = self.plot.add_panel("K", "Silhouette", whole=True)
        self._errors = self.plot.add_panel("K", "Error", whole=True)
        self.plot.scene().sigMouseClicked.connect(self._click_plot)
        self.strip = having(
            QListWidget(), toolTip="Click one to use its K. ★ marks a silhouette peak."
        )
        self.strip.setViewMode(QListWidget.ViewMode.IconMode)
        self.strip.setMovement(QListWidget.Movement.Static)
        self.strip.setWrapping(False)
        self.strip.setIconSize(QSize(48, 40))
        self.strip.setGridSize(QSize(52, 60))
        self.strip.setFixedHeight(78)
        self.strip.hide()
        self.strip.currentRowChanged.connect(self._adopt)
        self.strip.clicked.connect(lambda index: self._adopt(index.row()))
        heading = row(label("K from"), self.low, label("to"), self.high, None, self.start)
        self._invitation = label(
            "Press Sweep to try each K, and see which is best.", "faint", wrap=True
        )
        self._invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(heading, self._invitation, self.plot, self.strip, spacing=4, margin=4)
        layout.setStretchFactor(self._invitation, 1)
        self.setLayout(layout)
        self.plot.hide()
        self._document.resultChanged.connect(self._drop_if_stale)
        context.evaluator.changed.connect(self._follow_distance)
        self._distance = context.evaluator.distance

    def sweep(self) -> None:
        if not (result := self._document.result):
            return
        self._swept = self._inputs()
        self._clear()
        analysis = result.analysis
        sampled = (
            analysis.segmentation.sampled if analysis.segmentation else analysis.loaded.sampled
        )
        low, high = sorted((self.low.value(), self.high.value()))
        for panel in self.plot.panels:
            panel.setXRange(low - 0.3, high + 0.3)
        inputs = sampled, analysis.project.settings, range(low, high + 1)
        job = Job(
            "sweep", "Sweeping K", lambda send: _send_candidates(*inputs, send), each=self._add
        )
        self._context.workers.background.submit(job)

    def _inputs(self) -> tuple[object, ...]:
        """All that a sweep depends on, which K is not."""
        assert self._document.result
        analysis = self._document.result.analysis
        settings = analysis.project.settings
        return analysis.loaded.sampled.samples, settings.with_k(
            MAX_K - (settings.k == MAX_K)
        ).with_k(MAX_K)

    def _drop_if_stale(self) -> None:
        if self._swept and self._swept != self._inputs():
            self._context.workers.background.drop("sweep")
            self._swept = ()
            self._clear()

    def _clear(self) -> None:
        self.candidates = []
        self.strip.clear()
        self._draw()

    def _add(self, candidate: Candidate) -> None:
        self.candidates.append(candidate)
        QListWidgetItem(q_icon(candidate.thumbnail), "", self.strip)
        self._draw()

    def _follow_distance(self) -> None:
        if self._distance != self._context.evaluator.distance:
            self._distance = self._context.evaluator.distance
            self._draw()

    def _draw(self) -> None:
        self._invitation.setVisible(not self._swept)
        self.plot.setVisible(bool(self._swept))
        self.plot.show_data(self._draw_candidates, self._rows)

    def _rows(self) -> list[Row]:
        return [
            ("k", "error", "silhouette", "silhouette_squared"),
            *(
                (one.k, one.error, *map(one.silhouettes.get, ("euclidean", "squared")))
                for one in self.candidates
            ),
        ]

    def _draw_candidates(self) -> None:
        ks = [one.k for one in self.candidates]
        means = [one.silhouettes.get(self._distance) for one in self.candidates]
        best = peaks(means)
        self.strip.setVisible(bool(ks))
        for index, k in enumerate(ks):
            self.strip.item(index).setText(f"K={k}" + "★" * (index in best))
        if not ks:
            return
        color = theme().accent
        self._silhouettes.setLabel("bottom", f"K ({DISTANCES[self._distance].split()[0]} distance)")
        known = [(k, mean) for k, mean in zip(ks, means, strict=True) if mean is not None]
        if known:
            self._silhouettes.plot(
                *map(list, zip(*known, strict=True)), pen=line_pen(color), **dots(color)
            )
            at_peaks = [ks[index] for index in best], [means[index] for index in best]
            self._silhouettes.plot(*at_peaks, pen=None, **dots(theme().text, 16, "star"))
        errors = [one.error for one in self.candidates]
        self._errors.plot(ks, errors, pen=line_pen(color), **dots(color))

    def _click_plot(self, event: Any) -> None:
        for panel in self.plot.panels if self.candidates else ():
            inside = panel.vb.sceneBoundingRect().contains(event.scenePos())
            if inside and event.button() == Qt.MouseButton.LeftButton:
                k = round(panel.vb.mapSceneToView(event.scenePos()).x())
                index = min(max(k - self.candidates[0].k, 0), len(self.candidates) - 1)
                self.strip.setCurrentRow(index)
                self._adopt(index)

    def _adopt(self, index: int) -> None:
        if 0 <= index < len(self.candidates):
            self._document.change(self._document.settings.with_k(self.candidates[index].k))
