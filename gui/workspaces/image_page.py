"""The middle of the window: the image, beside it its color space, and under them the playback."""

import math

from PySide6.QtWidgets import QSplitter, QWidget

from core.render.narration import PLAYING, pull_sentence, step_sentence
from core.render.point_cloud import PointCloud
from core.render.views import View
from gui.canvas.tools.toolbox import Toolbox
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.panels.filmstrip import Filmstrip
from gui.panels.main_pane import MainPane
from gui.panels.space_bar import SpaceBar
from gui.panels.study_splitter import StudySplitter
from gui.panels.transport import Transport
from gui.panels.view_bar import ViewBar
from gui.state.display import Workspace
from gui.widgets.basic import column, holding, row
from gui.widgets.sentence import Sentence

_PLACING = (
    "Click the image or the color space to place prototypes, then press Run. Clicks on one spot "
    "stack. What hurts K-Means is a start off the cloud of colors."
)
_VIEW_HINTS = {
    View.SILHOUETTE: "Blue pixels sit firmly in their cluster, orange ones lie between two, "
    "and red ones are nearer another.",
    View.COMPOSITE: "Select a layer to recolor it, or click its hex code to copy that.",
    View.DOUBT: "The brighter the amber, the less sure the model is. Paint there next.",
    View.TRUTH: "The classes that were read from the mask.",
    View.WRONG: "Red pixels disagree with the truth.",
}
_ROBUST_STEPS = {
    "inverse": "Robust first spreads the prototypes out with Inverse Weighted K-Means.",
    "kmeans": "Robust settles the prototypes with K-Means.",
    "swap": "Robust makes one prototype jump to a badly served color.",
}
_CLUSTERS_ONLY = (
    "Explore shows the clusters. The classes that you taught are in the other workspaces."
)
_HELD = "The classes stay as they were, whatever is left out. Fit again lets them move."
_USUAL_HINT = "Scroll to zoom, drag to pan, and click to select a cluster; Ctrl-click adds more."
_SELECTED_HINT = "All but the selection is dimmed. Ctrl-click adds to it, and Esc clears it."
_EXPLORE_HINT = (
    "Play or step through the run. Point at a pixel, or click a prototype to see what pulls on it."
)
_LEFT_OUT = {
    Workspace.EXPLORE: {View.LAYERS, View.COMPOSITE, View.DOUBT},
    Workspace.LAYERS: {View.SILHOUETTE, View.TRUTH, View.WRONG},
    Workspace.MEASURE: {View.SILHOUETTE, View.COMPOSITE},
}


class ImagePage(QWidget):
    def __init__(self, context: Context, pane: MainPane, tools: Toolbox, actions: Actions) -> None:
        super().__init__()
        self._context, self._pane, self._tools = context, pane, tools
        self._told: tuple[str, object] = "", None
        self._cloud: PointCloud | None = None
        self.views, self.space_bar = (
            ViewBar(context.display, actions.views),
            SpaceBar(context.plane_camera),
        )
        self.filmstrip = Filmstrip(context.document)
        self.transport = Transport(context.playback, actions.playing)
        self.hint = Sentence()
        self.canvases = QSplitter(childrenCollapsible=False)
        for canvas in (pane.canvas, pane.plot):
            self.canvases.addWidget(canvas)
        self.canvases.setSizes([1000, 1000])
        bars = row(self.views, self.space_bar)
        bars.setStretch(0, 1)
        strip = holding(column(self.filmstrip))
        parts = bars, self.canvases, strip, self.hint, self.transport
        above = holding(column(*parts, spacing=4, grow=self.canvases))
        self.study = StudySplitter(context, above, strip)
        self.setLayout(column(self.study, margin=4))
        context.display.told.connect(self._tell)
        context.display.workspaceChanged.connect(self._switch)
        context.display.optionsChanged.connect(self._show_views)
        context.document.resultChanged.connect(self._show_result)
        for signal in (pane.refreshed, tools.changed, context.playback.stateChanged):
            signal.connect(self._show_hint)
        self._show_views()

    def _switch(self) -> None:
        display, playback = self._context.display, self._context.playback
        for part in (self._pane.plot, self.space_bar, self.transport):
            part.setVisible(display.workspace is Workspace.EXPLORE)
        if display.options.view in _LEFT_OUT[display.workspace]:
            display.set(view=View.SEGMENTS)
        playback.seek(playback.length)

    def _tell(self, sentence: str) -> None:
        self._told = sentence, self._subject()
        self._show_hint()

    def _subject(self) -> object:
        """What is told stays until this changes."""
        return self._context.document.project, self._context.display.options.selected

    def _show_views(self) -> None:
        display, result = self._context.display, self._context.document.result
        for view, button in self.views.buttons.items():
            is_offered = view not in _LEFT_OUT[display.workspace] and bool(
                not view.needs_truth or (result and result.truths)
            )
            is_offered &= view is not View.DOUBT or bool(result and result.analysis.is_taught)
            button.setVisible(is_offered or view is display.options.view)

    def _show_result(self) -> None:
        if not (result := self._context.document.result):
            return
        noisy = result.analysis.project.settings.noise
        self.views.buttons[View.ORIGINAL].defaultAction().setIconText(
            "Noisy" if noisy else "Original"
        )
        if result.cloud is not self._cloud:
            self._cloud = result.cloud
            self.space_bar.show_axes(result.cloud.axes)
        self._show_views()
        self._show_hint()

    def _show_hint(self) -> None:
        document, display, tool = self._context.document, self._context.display, self._tools.active
        self._pane.canvas.crosshair = self._context.prototypes.placing or bool(tool)
        told = self._told[0] if self._told[1] == self._subject() else ""
        is_exploring = display.workspace is Workspace.EXPLORE
        segmentation = document.result and document.result.analysis.segmentation
        trap = segmentation.trap.sentence if segmentation and segmentation.trap else ""
        if tool or document.project.paused:
            self.hint.say(
                (f"{told} {tool.hint}" if tool else f"{_PLACING} {told}").strip(), "notice"
            )
        elif is_exploring and (lesson := self._lesson(has_news=bool(told))):
            self.hint.say(lesson)
        elif notice := f"{trap} {told}".strip() or (
            "" if display.options.view in _VIEW_HINTS else self._notes()
        ):
            self.hint.say(notice, "notice")
        elif is_exploring and self._context.playback.playing:
            self.hint.say(self._robust_step() or PLAYING)
        else:
            usual = _SELECTED_HINT if display.options.selected else _USUAL_HINT
            usual = _EXPLORE_HINT if is_exploring else usual
            self.hint.say(_VIEW_HINTS.get(display.options.view, usual), "faint")

    def _lesson(self, has_news: bool) -> str:
        """What the step at rest shows, or the selection."""
        pane, playback = self._pane, self._context.playback
        if not (pane.animation and (state := pane.run_state())) or playback.playing:
            return ""
        is_under_way = playback.time < playback.length
        if has_news and not is_under_way:
            return ""
        selected = pane.selected_clusters() if pane.display.options.view.shows_classes else []
        step = step_sentence(pane.animation, state) if is_under_way else ""
        return (
            f"{step} {pull_sentence(pane.animation, state, selected)}".strip() if selected else step
        )

    def _robust_step(self) -> str | None:
        animation, time = self._pane.animation, self._context.playback.time
        if (
            animation
            and animation.settings.algorithm == "robust"
            and time < animation.run.iterations
        ):
            return _ROBUST_STEPS.get(animation.run.frames[math.floor(time) + 1].step)
        return None

    def _notes(self) -> str:
        project, result = self._context.document.project, self._context.document.result
        leaves_out = project.excluded_colors or any(one.regions for one in project.images)
        if project.teaching and self._context.display.workspace is Workspace.EXPLORE:
            return _CLUSTERS_ONLY
        if result and result.analysis.visit:
            return " ".join(f"{one[:1].upper()}{one[1:]}." for one in result.analysis.visit.remarks)
        if project.model and not project.model.learned and leaves_out:
            return _HELD
        return " ".join(result.analysis.loaded.decoded.notes) if result else ""
