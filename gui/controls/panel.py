"""The control dock's contents."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QScrollArea

from gui.actions import Actions
from gui.canvas.tools import Tools
from gui.controls.form import Section
from gui.controls.sections import AdvancedForm, ExcludeForm, MainForm, MeasureForm, NoiseForm
from gui.widgets import action_button, column, holding
from gui.workspace import Workspace


class ControlPanel(QScrollArea):
    def __init__(self, workspace: Workspace, actions: Actions, tools: Tools) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.main = MainForm(workspace, actions)
        self.noise = NoiseForm(workspace, actions)
        self.exclude = ExcludeForm(workspace, tools)
        self.measure = MeasureForm(workspace, actions, tools)
        self.advanced = AdvancedForm(workspace)
        forms = self.noise, self.exclude, self.measure, self.advanced
        titles = "Noise", "Exclude", "Measure", "Advanced"
        self.sections = {t: Section(t, form) for t, form in zip(titles, forms, strict=True)}
        self.export = action_button(actions.export, "Export…")
        parts = self.main, *self.sections.values(), None, self.export
        self.setWidget(holding(column(*parts, margin=8)))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("Color space Inverse Weighted") + 72
        )
        for form in (self.main, *forms):
            form.sync()

    def sizeHint(self) -> QSize:
        return QSize(self.minimumWidth(), 500)
