"""The canvas, and under it the study, once there is one."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from gui.commands.context import Context
from gui.state.display import Workspace

if TYPE_CHECKING:
    from gui.panels.study_panel import StudyPanel


class StudySplitter(QSplitter):
    def __init__(self, context: Context, above: QWidget, learning_images: QWidget) -> None:
        """The study takes the place of the strip of `learning_images`."""
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._context, self._learning_images = context, learning_images
        self.panel: StudyPanel | None = None
        """Made when it is first needed, so that the window starts no later."""
        self.addWidget(above)
        self.setStretchFactor(0, 1)
        context.study.changed.connect(self._follow)
        context.display.workspaceChanged.connect(self._follow)

    def _follow(self) -> None:
        context = self._context
        is_shown = context.display.workspace is Workspace.MEASURE
        is_shown &= context.study.snapshot is not None
        self._learning_images.setVisible(not is_shown)
        if is_shown and not self.panel:
            from gui.panels.study_panel import TABLE_HEIGHT, StudyPanel

            self.panel = StudyPanel(context)
            self.panel.heightWanted.connect(self._give_height)
            self.addWidget(self.panel)
            self._give_height(TABLE_HEIGHT)
        if self.panel:
            self.panel.setVisible(is_shown)

    def _give_height(self, height: int) -> None:
        self.setSizes([max(self.height() - height - self.handleWidth(), 1), height])
