"""The middle of the window: the view buttons, the canvas, the filmstrip and the playback."""

import math

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from core.render.views import View
from gui.canvas.tools.toolbox import Toolbox
from gui.commands.context import Context
from gui.panels.filmstrip import Filmstrip
from gui.panels.main_pane import MainPane
from gui.panels.transport import Transport
from gui.panels.view_bar import ViewBar
from gui.widgets.basic import column, label, plain_tip, set_role

_PLACING = (
    "Click the image or the color plot to place a prototype. Drag to move one, "
    "right-click to remove it, then press Run."
)
_VIEW_HINTS = {
    View.SILHOUETTE: "Blue pixels sit firmly in their cluster, orange ones lie between two, "
    "and red ones are nearer another.",
    View.TRUTH: "The classes that were read from the mask.",
    View.WRONG: "Red pixels disagree with the truth.",
}
_ROBUST_STEPS = {
    "inverse": "Robust first spreads the prototypes out with Inverse Weighted K-Means.",
    "kmeans": "Robust settles the prototypes with K-Means.",
    "swap": "A swap: one prototype jumps to a badly served color, because that lowers the error.",
}
_HELD = "The classes stay as they were, whatever is left out. Fit again lets them move."
_USUAL_HINT = "Scroll to zoom, drag to pan, and click to select a cluster; Ctrl-click adds more."


class ImagePage(QWidget):
    def __init__(
        self,
        context: Context,
        pane: MainPane,
        tools: Toolbox,
        views: list[QAction],
        playing: dict[str, QAction],
    ) -> None:
        super().__init__()
        self._context, self._pane, self._tools = context, pane, tools
        self._told = "", context.document.project
        self.views = ViewBar(context.display, views)
        self.filmstrip = Filmstrip(context.document)
        self.transport = Transport(context.playback, playing)
        self.hint = label(role="faint", wrap=True, shrinks=True)
        self.hint.setIndent(8)
        self.hint.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        parts = self.views, pane.canvas, self.filmstrip, self.hint, self.transport
        self.setLayout(column(*parts, spacing=4, margin=4, grow=pane.canvas))
        context.display.told.connect(self._tell)
        context.document.resultChanged.connect(self._show_result)
        pane.refreshed.connect(self._show_hint)
        tools.changed.connect(self._show_hint)

    def _tell(self, sentence: str) -> None:
        """The sentence stays until the project changes."""
        self._told = sentence, self._context.document.project
        self._show_hint()

    def _show_result(self) -> None:
        result = self._context.document.result
        for view in (View.TRUTH, View.WRONG):
            self.views.buttons[view].setVisible(bool(result and result.truths))
        noisy = result and result.analysis.project.settings.noise
        self.views.buttons[View.ORIGINAL].defaultAction().setIconText(
            "Noisy" if noisy else "Original"
        )
        self._show_hint()

    def _robust_step(self) -> str | None:
        result, time = self._context.document.result, self._context.playback.time
        if not (
            result and result.animation and result.analysis.project.settings.algorithm == "robust"
        ):
            return None
        run = result.animation.run
        return (
            _ROBUST_STEPS.get(run.frames[math.ceil(time)].step) if time < run.iterations else None
        )

    def _show_hint(self) -> None:
        result, tool = self._context.document.result, self._tools.active
        placing = self._context.prototypes.placing
        self._pane.canvas.crosshair = placing or bool(tool)
        notes = " ".join(result.analysis.loaded.decoded.notes) if result else ""
        told = self._told[0] if self._told[1] is self._context.document.project else ""
        urgent = tool.hint if tool else f"{_PLACING * placing} {told}".strip()
        view_hint = _VIEW_HINTS.get(self._context.display.options.view)
        project = self._context.document.project
        if (
            project.model
            and not project.model.learned
            and (project.excluded_colors or any(one.regions for one in project.images))
        ):
            notes = _HELD
        text = urgent or self._robust_step() or view_hint or notes or _USUAL_HINT
        if text != self.hint.text():
            self.hint.setText(text)
            self.hint.setToolTip(plain_tip(text))
            set_role(self.hint, "notice" if text in (urgent, notes) else "faint")
