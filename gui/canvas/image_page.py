"""The middle of the window: the view buttons, the canvas, the filmstrip and the playback."""

import math

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QSlider, QToolButton, QWidget

from core.measure.digest import Digest
from gui.canvas.main_pane import MainPane
from gui.canvas.tools import HINTS, Tools
from gui.display import Display
from gui.document import Document
from gui.transport import Transport
from gui.widgets import column, having, label, plain_tip, q_icon, row, set_role
from gui.workspace import Workspace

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
        display.lookChanged.connect(self._sync)
        self._sync()

    def _sync(self) -> None:
        look = self._display.look
        self.false_colors.setChecked(look.false_colors)
        self.opacity.setValue(round(100 * look.opacity))
        self.false_colors.setVisible(look.view == "segments")
        self.opacity.setVisible(look.view == "overlay")


class Filmstrip(QListWidget):
    """The images that share one set of prototypes."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._digests: list[Digest] = []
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
        digests = analysis.all_digests() if analysis.digests else []
        with QSignalBlocker(self):
            if digests != self._digests:
                self._digests = digests
                self.clear()
                for source, digest in zip(analysis.project.sources, digests, strict=False):
                    item = QListWidgetItem(q_icon(digest.thumbnail), source.path.name, self)
                    item.setToolTip(plain_tip(source.path.name))
            self.setCurrentRow(analysis.index)
        self.setVisible(bool(digests))


class ImagePage(QWidget):
    def __init__(
        self,
        workspace: Workspace,
        pane: MainPane,
        tools: Tools,
        views: list[QAction],
        playing: dict[str, QAction],
    ) -> None:
        super().__init__()
        self._workspace, self._pane, self._tools = workspace, pane, tools
        self._told = "", workspace.document.project
        self.views = ViewBar(workspace.display, views)
        self.filmstrip = Filmstrip(workspace.document)
        self.transport = Transport(workspace.playback, playing)
        self.hint = label(role="faint", wrap=True, shrinks=True)
        self.hint.setIndent(8)
        self.hint.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        parts = self.views, pane.canvas, self.filmstrip, self.hint, self.transport
        self.setLayout(column(*parts, spacing=4, margin=4, grow=pane.canvas))
        workspace.display.told.connect(self._tell)
        workspace.document.resultChanged.connect(self._show_result)
        pane.refreshed.connect(self._show_hint)
        tools.changed.connect(self._show_hint)

    def _tell(self, sentence: str) -> None:
        """The sentence stays until the project changes."""
        self._told = sentence, self._workspace.document.project
        self._show_hint()

    def _show_result(self) -> None:
        result = self._workspace.document.result
        for view in ("truth", "wrong"):
            self.views.buttons[view].setVisible(bool(result and result.truths))
        noisy = result and result.analysis.project.settings.noise
        self.views.buttons["original"].defaultAction().setIconText("Noisy" if noisy else "Original")
        self._show_hint()

    def _robust_step(self) -> str | None:
        result, time = self._workspace.document.result, self._workspace.playback.time
        if not (result and result.reel and result.analysis.project.settings.algorithm == "robust"):
            return None
        run = result.reel.run
        return (
            _ROBUST_STEPS.get(run.frames[math.ceil(time)].step) if time < run.iterations else None
        )

    def _show_hint(self) -> None:
        result, tool = self._workspace.document.result, self._tools.tool
        placing = self._workspace.prototypes.placing
        self._pane.canvas.crosshair = placing or bool(tool)
        notes = " ".join(result.analysis.stage.decoded.notes) if result else ""
        told = self._told[0] if self._told[1] is self._workspace.document.project else ""
        urgent = HINTS[tool] if tool else f"{_PLACING * placing} {told}".strip()
        view_hint = _VIEW_HINTS.get(self._workspace.display.look.view)
        text = urgent or self._robust_step() or view_hint or notes or _USUAL_HINT
        if text != self.hint.text():
            self.hint.setText(text)
            self.hint.setToolTip(plain_tip(text))
            set_role(self.hint, "notice" if text in (urgent, notes) else "faint")
