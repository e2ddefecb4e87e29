"""The control dock's contents."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QScrollArea

from gui.canvas.tools.toolbox import Toolbox
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.panels.channels_form import ChannelsForm, offers_channels
from gui.panels.control_forms import AdvancedForm, ExcludeForm, MainForm, NoiseForm
from gui.panels.form import Section
from gui.panels.measure_form import MeasureForm
from gui.widgets.basic import action_button, column, holding


class ControlPanel(QScrollArea):
    def __init__(self, context: Context, actions: Actions, tools: Toolbox) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.main = MainForm(context, actions)
        self.noise = NoiseForm(context, actions)
        self.exclude = ExcludeForm(context, tools)
        self.measure = MeasureForm(context, actions, tools)
        self.advanced = AdvancedForm(context)
        self.channels = ChannelsForm(context)
        forms = self.channels, self.noise, self.exclude, self.measure, self.advanced
        titles = "Channels", "Noise", "Exclude", "Measure", "Advanced"
        self.sections = {t: Section(t, form) for t, form in zip(titles, forms, strict=True)}
        self.export = action_button(actions.export, "Export…")
        parts = self.main, *self.sections.values(), None, self.export
        self.setWidget(holding(column(*parts, margin=8)))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("Color space Inverse Weighted") + 72
        )
        self._document = context.document
        self._document.resultChanged.connect(self._show_channels)
        self.sections["Channels"].heading.setChecked(True)
        for form in (self.main, *forms):
            form.sync()

    def _show_channels(self) -> None:
        result = self._document.result
        self.sections["Channels"].setVisible(bool(result and offers_channels(result.analysis)))

    def sizeHint(self) -> QSize:
        return QSize(self.minimumWidth(), 500)
