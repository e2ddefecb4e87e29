"""Several runs side by side, on one timeline."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from core.base.arrays import Floats
from core.base.files import whole_file
from core.clustering.sampled_image import SampledImage
from core.clustering.settings import Settings
from core.evaluation.experiments import COMPARED_ALGORITHMS, compare
from core.features.color_spaces import SPACES
from core.render.animation import Animation
from core.render.point_cloud import PointCloud
from gui.canvas.camera import Camera
from gui.commands.context import Context
from gui.panels.run_column import RunColumn
from gui.panels.status import StatusLine
from gui.panels.transport import Transport
from gui.panels.view_bar import ViewBar
from gui.plots.error_plot import ErrorPlot
from gui.plots.plot import SERIES_COLORS
from gui.state.document import Result
from gui.state.jobs import Job
from gui.state.playback import Playback
from gui.widgets.basic import button, choice, column, label, row
from gui.widgets.prompts import pick_new_file


class ComparePage(QWidget):
    closeRequested = Signal()

    def __init__(
        self,
        context: Context,
        views: list[QAction],
        playing: dict[str, QAction],
        status: StatusLine,
    ) -> None:
        super().__init__()
        self._context, self._document = context, context.document
        self.animations: dict[str, Animation] = {}
        self.playback = Playback(self)
        self._compared: object = None
        self._camera, self._status = Camera(self), status
        self.columns: list[RunColumn] = []
        self._panes = row(spacing=8)
        self.mode = choice(
            {"algorithms": "Algorithms", "spaces": "Color spaces"}, "What to compare"
        )
        self.mode.setMinimumContentsLength(11)
        self.mode.currentIndexChanged.connect(self._compare)
        self.save = button("Save GIF…", "Save this playback for slides", self._ask_to_save)
        self.back = button("Close", "Back to the single run (Esc)", self.closeRequested.emit)
        self.errors = ErrorPlot(self.playback)
        self.transport = Transport(self.playback, playing)
        bar = ViewBar(context.display, [view for view in views if view.data().shows_classes])
        heading = row(label("Compare"), self.mode, bar, self.save, self.back, spacing=10)
        heading.setStretchFactor(bar, 1)
        self.errors.setMaximumHeight(self.fontMetrics().height() * 10)
        parts = heading, self._panes, self.errors, self.transport
        self.setLayout(column(*parts, margin=6, grow=self._panes))
        self.add_column()
        self.active = False
        self._document.resultChanged.connect(self._compare)
        self._document.playRequested.connect(self.playback.replay)

    def add_column(self) -> bool:
        """Whether one more could be needed, and so was made."""
        if wanted := len(self.columns) < len(SPACES):
            self.columns.append(one := RunColumn(self._context, self.playback, self._camera))
            one.hide()
            self._panes.addWidget(one, 1)
            self._status.follow(one.pane.canvas)
        return wanted

    def set_active(self, active: bool) -> None:
        self.active = active
        if active:
            self._compare()
        elif self._compared:
            self._context.workers.interactive.drop("compare")
            self._compared = None
            self._show(None, {})

    def save_gif(self, path: Path) -> None:
        animations, false_colors = self.animations, self._context.display.options.false_colors

        def write() -> None:
            from core.export.gif import write_animation

            with whole_file(path) as partial:
                write_animation(partial, animations, false_colors)

        told = self._status.tell
        job = Job(
            ("save", path), "Saving the GIF", write, lambda _: told(f"Saved {path}"), writes=True
        )
        self._context.workers.background.submit(job)

    def _ask_to_save(self) -> None:
        if path := pick_new_file(self, "Save the Comparison", "compare", {".gif": "Animated GIF"}):
            self.save_gif(path)

    def _compare(self) -> None:
        if not (self.active and (result := self._document.result)):
            return
        spaces = self.mode.currentData() == "spaces"
        if not (segmentation := result.analysis.segmentation):
            self.closeRequested.emit()
        elif self._compared != (segmentation, spaces):
            self._compared = segmentation, spaces
            self._show(None, {})
            job = Job(
                "compare",
                "Comparing",
                lambda: _animations(segmentation.sampled, result.analysis.project.settings, spaces),
                lambda animations: self._show(result, animations),
                abandoned=self.closeRequested.emit,
            )
            self._context.workers.interactive.submit(job)

    def _show(self, result: Result | None, animations: dict[str, Animation]) -> None:
        self.animations, spaces = animations, self.mode.currentData() == "spaces"
        self.save.setEnabled(bool(animations))
        # Laid out while the runs are worked out, which leaves less to do when they arrive.
        count = len(animations) or len(SPACES if spaces else COMPARED_ALGORITHMS)
        while len(self.columns) < count:
            self.add_column()
        for index, one in enumerate(self.columns):
            one.pane.clear()
            one.setVisible(index < count)
        shared = _common_extent(animations) if animations and not spaces else None
        for one, color, (title, animation) in zip(
            self.columns, SERIES_COLORS, animations.items(), strict=False
        ):
            assert result
            one.title.setText(title)
            one.title.setStyleSheet(f"color: {color}")
            one.pane.plot.title = f"Color plot, {title}"
            one.pane.load(
                result.analysis.loaded.prepared.noisy, animation.cloud, animation, extent=shared
            )
        variances = {
            title: animation.sampled.samples.sigma**2 for title, animation in animations.items()
        }
        self.errors.show_runs(
            {t: animation.run for t, animation in animations.items()}, variances if spaces else None
        )
        self.playback.reset(
            max((animation.run.iterations for animation in animations.values()), default=0)
        )
        self.playback.replay()


def _common_extent(animations: dict[str, Animation]) -> Floats:
    """One scale for all, so that they can be compared by eye."""
    extents = np.vstack([animation.extent() for animation in animations.values()])
    return np.stack([extents.min(axis=0), extents.max(axis=0)])


def _animations(sampled: SampledImage, settings: Settings, spaces: bool) -> dict[str, Animation]:
    runs = compare(sampled, settings, spaces)
    clouds = {one: PointCloud.of(one) for one in {run.sampled for run in runs.values()}}
    return {t: Animation.of_segmentation(one, clouds[one.sampled]) for t, one in runs.items()}
