"""The panel of controls, of which each workspace shows its own."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QScrollArea

from gui.canvas.tools.toolbox import Toolbox
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.panels import control_forms as forms
from gui.panels.brush_form import BrushForm
from gui.panels.channels_form import ChannelsForm, offers_channels
from gui.panels.form import Form, Section
from gui.panels.objects_form import ObjectsForm
from gui.panels.scale_form import ScaleForm
from gui.panels.study_forms import ImagesForm, ResultsForm
from gui.state.display import Workspace
from gui.widgets.basic import column, holding

_STEPS = "Images", "Classes", "Scale", "Objects", "Results"
_SECTIONS = {
    Workspace.EXPLORE: ("Experiments", "Features", "Clean up", "Noise", "Advanced"),
    Workspace.LAYERS: ("Clean up", "Cut out", "Leave out", "Features", "Noise"),
    Workspace.MEASURE: (*_STEPS, "Clean up", "Leave out", "Noise"),
}
_FOLDED = "Features", "Noise", "Advanced"


class ControlPanel(QScrollArea):
    def __init__(self, context: Context, actions: Actions, tools: Toolbox) -> None:
        super().__init__(widgetResizable=True)
        self._context = context
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.main = forms.MainForm(context, actions)
        self.channels = ChannelsForm(context)
        self.experiments = forms.ExperimentButtons(actions)
        self.scale = ScaleForm(context, tools)
        self.objects = ObjectsForm(context, tools)
        self.clean_up = forms.CleanUpForm(context)
        self.teach, self.cut_out = BrushForm(context, actions), BrushForm(context, actions)
        self.exclude = forms.ExcludeForm(context, tools)
        self.images, self.results = ImagesForm(context), ResultsForm(context)
        self.features = forms.FeaturesForm(context)
        self.noise = forms.NoiseForm(context, actions)
        self.advanced = forms.AdvancedForm(context)
        contents = {
            "Channels": self.channels,
            "Experiments": self.experiments,
            "Images": self.images,
            "Classes": self.teach,
            "Scale": self.scale,
            "Objects": self.objects,
            "Results": self.results,
            "Clean up": self.clean_up,
            "Cut out": self.cut_out,
            "Leave out": self.exclude,
            "Features": self.features,
            "Noise": self.noise,
            "Advanced": self.advanced,
        }
        self.sections = {t: Section(t, one, t not in _FOLDED) for t, one in contents.items()}
        self.setWidget(holding(column(self.main, *self.sections.values(), None, margin=8)))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("Color space Inverse Weighted") + 60
        )
        context.document.resultChanged.connect(self._show_sections)
        context.display.workspaceChanged.connect(self._show_sections)
        context.display.workspaceChanged.connect(tools.choose)
        self._show_sections()
        for form in self.findChildren(Form):
            form.sync()

    def sizeHint(self) -> QSize:
        return QSize(self.minimumWidth(), 500)

    def _show_sections(self) -> None:
        result = self._context.document.result
        has_channels = bool(result and offers_channels(result.analysis))
        shown = *_SECTIONS[self._context.display.workspace], *["Channels"] * has_channels
        for title, section in self.sections.items():
            section.setVisible(title in shown)
