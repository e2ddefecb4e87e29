"""Several runs side by side, on one timeline, and the verdict on them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QPushButton, QToolButton

from core.clustering.segmentation import Segmentation
from core.clustering.settings import ALGORITHMS, SHORT_TITLES, STARTS
from core.evaluation.experiments import COMPARED_ALGORITHMS, compare
from core.features.color_spaces import SPACES
from core.features.placement import Placement
from core.pipeline.labeling import CleanUp
from core.render.comparison import Comparison
from core.render.narration import PLAYING, steps_sentence
from core.render.series import SERIES, algorithm_style
from core.render.views import View
from gui.canvas.camera import Camera
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.panels.run_column import RunColumn
from gui.panels.space_bar import SpaceBar
from gui.panels.status import StatusLine
from gui.panels.transport import Transport
from gui.panels.view_bar import ViewBar
from gui.plots.error_plot import ErrorPlot
from gui.plots.space_layout import Framing
from gui.state.jobs import Job
from gui.widgets.basic import choice, column, having, row, segments
from gui.widgets.prompts import pick_new_file
from gui.widgets.sentence import Sentence
from gui.workspaces.page import RunsPage

_NOTHING = Comparison({}, None)
_VIEWS = View.ORIGINAL, View.SEGMENTS, View.OVERLAY, View.OUTLINES
_SPACES_NOTE = (
    "Each color space has its own units, so the plot gives errors as a share of the variance."
)
_LINES_ON_A_SCREEN, _LETTERS_IN_TWO_LINES = 42, 160


class ComparePage(RunsPage):
    def __init__(self, context: Context, actions: Actions, status: StatusLine) -> None:
        super().__init__(context, status)
        self.comparison = _NOTHING
        self.columns: list[RunColumn] = []
        self._presenting = False
        self._compared: tuple[object, ...] = ()
        self._runs: dict[str, Segmentation] = {}
        self._camera, self._panes = Camera(self), row(spacing=8)
        self.mode = choice(
            {"algorithms": "Algorithms", "spaces": "Color spaces"}, "What to compare"
        )
        self.mode.setMinimumContentsLength(9)
        self.mode.currentIndexChanged.connect(self.update_runs)
        self.algorithms = {name: self._toggle(name) for name in COMPARED_ALGORITHMS}
        self._toggles = segments(*self.algorithms.values())
        self.space_bar = SpaceBar(context.plane_camera)
        self.save = having(QPushButton("Save"), focusPolicy=Qt.FocusPolicy.TabFocus)
        self.save.setMenu(menu := QMenu(self))
        menu.addAction("Animation, 1920 × 1080…", partial(self.ask_to_save, ".gif", True))
        menu.addAction("Small Animation…", partial(self.ask_to_save, ".gif", False))
        menu.addAction("This Moment, 1920 × 1080…", partial(self.ask_to_save, ".png", True))
        self.sentence, self.errors = Sentence(4), ErrorPlot(context, self.playback)
        self.transport = Transport(self.playback, actions.playing)
        self.views = ViewBar(
            context.display, [one for one in actions.views if one.data() in _VIEWS]
        )
        heading = row(self.mode, self._toggles, None, self.space_bar, self.save, self.back)
        footer = row(
            column(self.views, self.sentence, self.transport, spacing=2), self.errors, spacing=10
        )
        footer.setStretch(0, 4)
        footer.setStretch(1, 3)
        self.setLayout(column(heading, self._panes, footer, margin=6, grow=self._panes))
        self.add_column()
        self.document.playRequested.connect(self.playback.replay)
        for signal in (self.playback.moved, self.playback.stateChanged):
            signal.connect(self._narrate)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.errors.setFixedHeight(max(9 * self.fontMetrics().height(), self.height() // 5))

    def add_column(self) -> bool:
        """Whether one more could be needed, and so was made."""
        if wanted := len(self.columns) < len(SPACES):
            self.columns.append(one := RunColumn(self.context, self.playback, self._camera))
            one.hide()
            self._panes.addWidget(one, 1)
            self.status.follow(one.pane.canvas)
            one.pane.chose.connect(self._start_at)
            one.pane.plot.grip.picked.connect(partial(self._select, one))
        return wanted

    def set_presenting(self, presenting: bool) -> None:
        line = self.screen().size().height() // _LINES_ON_A_SCREEN
        points = line * 72 / self.logicalDpiY()
        while self.add_column():
            pass
        for one in self.columns:
            one.set_type_size(points if presenting else None)
        self.sentence.setStyleSheet(f"font-size: {1.2 * points:.0f}pt" * presenting)
        self._presenting = presenting
        self._narrate()
        for part in (self.errors, self.save, self.views):
            part.setVisible(not presenting)

    def update_runs(self) -> None:
        result = self.document.result
        assert result
        segmentation, spaces = result.analysis.result()[0], self.mode.currentData() == "spaces"
        chosen = [ALGORITHMS[name] for name, one in self.algorithms.items() if one.isChecked()]
        clean_up = CleanUp.of(result.analysis.project)
        if self._compared == (segmentation, spaces, chosen, clean_up):
            return
        settings = result.analysis.project.settings
        known = self._runs if self._compared[:2] == (segmentation, spaces) else {}
        self._compared, self._runs = (segmentation, spaces, chosen, clean_up), known
        self._toggles.setVisible(not spaces)
        # Laid out while the runs are worked out, which leaves less to do when they arrive.
        self._show(_NOTHING, len(SPACES if spaces else chosen))

        def work() -> tuple[dict[str, Segmentation], Comparison]:
            runs = known or compare(segmentation.sampled, settings, spaces)
            shown = {title: one for title, one in runs.items() if spaces or title in chosen}
            return runs, Comparison.of(shown, runs.get(ALGORITHMS["robust"]), clean_up)

        def done(worked_out: tuple[dict[str, Segmentation], Comparison]) -> None:
            self._runs, comparison = worked_out
            self._show(comparison, len(comparison.animations))

        start = STARTS.get(settings.start, "By hand")
        self.describe(
            f"K = {settings.k} · start: {start} · click a pane to start every prototype there"
        )
        job = Job("compare", "Comparing", work, done, abandoned=self.closeRequested.emit)
        self.context.workers.interactive.submit(job)

    def forget(self) -> None:
        self.context.workers.interactive.drop("compare")
        self._compared, self._runs = (), {}
        self._show(_NOTHING, 0)

    def ask_to_save(self, suffix: str, slide: bool) -> None:
        kind = "Animated GIF" if suffix == ".gif" else "PNG image"
        if not (path := pick_new_file(self, "Save the Comparison", "compare", {suffix: kind})):
            return
        comparison, time = self.comparison, self.playback.time
        false_colors = self.context.display.options.false_colors

        def write(partial_file: Path) -> None:
            from core.export.gif import Sheet

            sheet = Sheet(comparison, false_colors, slide)
            if suffix == ".gif":
                sheet.write_animation(partial_file)
            else:
                sheet.write_figure(partial_file, time)

        self.context.save_file(path, write)

    def _toggle(self, name: str) -> QToolButton:
        def toggled() -> None:
            if sum(one.isChecked() for one in self.algorithms.values()) < 2:
                made.setChecked(True)
            self.update_runs()

        made = having(
            QToolButton(),
            text=SHORT_TITLES[name],
            checkable=True,
            checked=True,
        )
        made.setToolTip(f"Show or hide {ALGORITHMS[name]}. Two always stay.")
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        made.clicked.connect(toggled)
        return made

    def _start_at(self, placement: Placement) -> None:
        self.context.prototypes.start_from((placement,) * self.document.settings.k)

    def _select(self, clicked: RunColumn, index: int) -> None:
        """In every pane, the prototype that started in the same place."""
        assert clicked.pane.animation
        place = clicked.pane.animation.run.tie_order.tolist().index(index)
        wanted = index not in clicked.pane.selected
        for pane in (one.pane for one in self.columns):
            if pane.animation:
                pane.selected = frozenset([int(pane.animation.run.tie_order[place])] * wanted)
                pane.refresh()
        self._narrate()

    def _show(self, comparison: Comparison, count: int) -> None:
        self.comparison, animations, result = (
            comparison,
            comparison.animations,
            self.document.result,
        )
        spaces = self.mode.currentData() == "spaces"
        self.save.setEnabled(bool(animations))
        while len(self.columns) < count:
            self.add_column()
        for index, one in enumerate(self.columns):
            one.clear()
            one.setVisible(index < count)
        paths, runs = tuple(one.path for one in animations.values()), {}
        for one, style, (title, animation) in zip(
            self.columns, SERIES, animations.items(), strict=False
        ):
            assert result
            runs[title] = (
                animation.run,
                style if spaces else algorithm_style(animation.settings.algorithm),
            )
            one.title.setText(title)
            one.standing = comparison.verdict.standings[title] if comparison.verdict else None
            one.pane.plot.title = f"Color space, {title}"
            # One scale for all, so that they can be compared by eye.
            framing = None if spaces else Framing(animation.cloud, paths)
            one.pane.show_run(
                result.analysis.loaded.prepared.noisy,
                animation,
                framing,
                comparison.cleaned.get(title),
            )
        if animations:
            self.space_bar.show_axes(None if spaces else next(iter(animations.values())).cloud.axes)
        variances = {title: one.sampled.samples.sigma**2 for title, one in animations.items()}
        self.errors.show_runs(runs, variances if spaces else None)
        self.playback.reset(comparison.length)
        self.playback.replay()

    def _narrate(self) -> None:
        playback, animations = self.playback, self.comparison.animations.values()
        trap = next((one.trap for one in self._runs.values() if one.trap), None)
        if trap and self.comparison.verdict:
            origin = trap.sentence.partition(".")[0] + ". "
        else:
            origin = "Each start was searched for. " if trap else ""
        is_long = len(origin + self.comparison.sentence) > _LETTERS_IN_TWO_LINES
        self.sentence.set_lines(2 + is_long if self._presenting else 4)
        if not animations:
            self.sentence.say("")
        elif self.columns[0].pane.selected:
            self.sentence.say(
                "The brighter a pixel, the harder it pulls on the selected prototype."
            )
        elif playback.time == playback.length:
            self.sentence.say(origin + (self.comparison.sentence or _SPACES_NOTE), "notice")
        elif playback.playing:
            self.sentence.say(origin + PLAYING)
        else:
            self.sentence.say(steps_sentence([one.at(playback.time) for one in animations]))
