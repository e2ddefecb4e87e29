"""The middle of the window: the view buttons, the canvas, the filmstrip and the playback."""

import math

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QSlider, QToolButton, QWidget

from core.pipeline.summary import ImageSummary
from gui.canvas.tools import HINTS, Tools
from gui.commands.context import Context
from gui.panels.main_pane import MainPane
from gui.panels.transport import Transport
from gui.state.display import Display
from gui.state.document import Document
from gui.widgets.basic import column, having, label, plain_tip, q_icon, row, set_role

_PLACING = (
    "Click the image or the color plot to place a prototype. Drag to move one, "
    "right-click to remove it, then press Run."
)
_VIEW_HINTS = {
    "silhouette": "Blue pixels sit firmly in their cluster, orange ones lie between two, "
    "and red ones are nearer another.",
    "truth": "The classes that were read from the mask.",
    "wrong": "Red pixels disagree with the truth.",
}
_ROBUST_STEPS = {
    "inverse": "Robust first spreads the prototypes out with Inverse Weighted K-Means.",
    "kmeans": "Robust settles the prototypes with K-Means.",
    "swap": "A swap: one prototype jumps to a badly served color, because that lowers the error.",
}
_USUAL_HINT = "Scroll to zoom, drag to pan, and click to select a cluster; Ctrl-click adds more."


class ViewBar(QWidget):
    def __init__(self, display: Display, views: list[QAction]) -> None:
        super().__init__()
        self._display = display
        self.buttons: dict[str, QToolButton] = {}
        for view in views:
            self.buttons[view.data()] = button = QToolButton()
            button.setDefaultAction(view)
        self.false_colors = having(
            QCheckBox("False colors"), toolTip="Contrasting colors, not the means"
        )
        self.false_colors.toggled.connect(lambda on: display.set(false_colors=on))
        self.opacity = having(QSlider(Qt.Orientation.Horizontal), maximum=100, toolTip="Opacity")
        self.opacity.setFixedWidth(100)
        self.opacity.valueChanged.connect(lambda value: display.set(opacity=value / 100))
        self.setLayout(
            row(*self.buttons.values(), None, self.false_colors, self.opacity, spacing=1)
        )
        display.optionsChanged.connect(self._sync)
        self._sync()

    def _sync(self) -> None:
        options = self._display.options
        self.false_colors.setChecked(options.false_colors)
        self.opacity.setValue(round(100 * options.opacity))
        self.false_colors.setVisible(options.view == "segments")
        self.opacity.setVisible(options.view == "overlay")


class Filmstrip(QListWidget):
    """The images that share one set of prototypes."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._summaries: list[ImageSummary] = []
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(QSize(84, 56))
        self.setGridSize(QSize(104, 80))
        self.setFixedHeight(100)
        self.hide()
        self.currentRowChanged.connect(document.show_image)
        document.resultChanged.connect(self._sync)

    def _sync(self) -> None:
        if not (result := self._document.result):
            return
        analysis = result.analysis
        summaries = analysis.all_summaries() if analysis.summaries else []
        with QSignalBlocker(self):
            if summaries != self._summaries:
                self._summaries = summaries
                self.clear()
                for source, summary in zip(analysis.project.sources, summaries, strict=False):
                    item = QListWidgetItem(q_icon(summary.thumbnail), source.path.name, self)
                    item.setToolTip(plain_tip(source.path.name))
            self.setCurrentRow(analysis.index)
        self.setVisible(bool(summaries))


class ImagePage(QWidget):
    def __init__(
        self,
        context: Context,
        pane: MainPane,
        tools: Tools,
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
        for view in ("truth", "wrong"):
            self.views.buttons[view].setVisible(bool(result and result.truths))
        noisy = result and result.analysis.project.settings.noise
        self.views.buttons["original"].defaultAction().setIconText("Noisy" if noisy else "Original")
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
        result, tool = self._context.document.result, self._tools.tool
        placing = self._context.prototypes.placing
        self._pane.canvas.crosshair = placing or bool(tool)
        notes = " ".join(result.analysis.loaded.decoded.notes) if result else ""
        told = self._told[0] if self._told[1] is self._context.document.project else ""
        urgent = HINTS[tool] if tool else f"{_PLACING * placing} {told}".strip()
        view_hint = _VIEW_HINTS.get(self._context.display.options.view)
        text = urgent or self._robust_step() or view_hint or notes or _USUAL_HINT
        if text != self.hint.text():
            self.hint.setText(text)
            self.hint.setToolTip(plain_tip(text))
            set_role(self.hint, "notice" if text in (urgent, notes) else "faint")
