"""The metrics panel: the table of classes, and the tabs that judge the result."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSplitter, QTabWidget, QWidget

from core.clustering.run import Run
from core.clustering.settings import ALGORITHMS
from core.render.series import algorithm_style
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.panels.choose_k_tab import ChooseKTab
from gui.panels.class_table import ClassTable
from gui.panels.layers_panel import LayersPanel
from gui.panels.objects_tab import ObjectsTab
from gui.panels.silhouette_tab import SilhouetteTab
from gui.panels.truth_tab import TruthTab
from gui.plots.error_plot import ErrorPlot
from gui.state.display import Workspace
from gui.widgets.basic import column, holding, row, tool_button

_CLASS_BUTTONS = {
    Workspace.EXPLORE: ("name", "color", "group", "ungroup", "lock"),
    Workspace.LAYERS: (),
    Workspace.MEASURE: ("name", "color", "group", "ungroup", "background", "delete"),
}
_TABS = {
    Workspace.EXPLORE: ("Convergence", "Silhouette", "Choose K", "Truth"),
    Workspace.LAYERS: (),
    Workspace.MEASURE: ("Objects", "Choose K", "Truth"),
}
_USUAL_LEAST_LINES, _LEAST_LINES = 16, {"Objects": 26, "Choose K": 28, "Truth": 28}


class MetricsPanel(QWidget):
    def __init__(self, context: Context, actions: Actions) -> None:
        super().__init__()
        self._context, self._document, self._actions = context, context.document, actions
        self._run: Run | None = None
        self._is_taught = False
        self.table = ClassTable(context, actions.for_classes.values())
        self.class_buttons = {name: tool_button(one) for name, one in actions.for_classes.items()}
        self.convergence = ErrorPlot(context, context.playback)
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.tabs.addTab(self.convergence, "Convergence")
        self.tabs.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.tabs.currentChanged.connect(self._fit_table)
        self._parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for part in (self.table, self.tabs):
            self._parts.addWidget(part)
        buttons = row(*self.class_buttons.values(), None, spacing=4)
        self._classes = holding(column(buttons, self._parts, spacing=4, grow=self._parts))
        self.layers = LayersPanel(context, actions)
        self.layers.hide()
        layout = column(self._classes, self.layers)
        layout.setContentsMargins(0, 5, 6, 4)
        self.setLayout(layout)
        self._document.opened.connect(self.add_tabs)
        self._document.resultChanged.connect(self._show_run)
        context.display.workspaceChanged.connect(self._arrange)
        context.objects.appeared.connect(lambda: self.tabs.setCurrentWidget(self.objects))

    def add_tabs(self) -> None:
        """Their plots would slow the start, so they come when the window is idle, or needs them."""
        if self.tabs.count() == 1:
            self.silhouette = SilhouetteTab(self._context)
            self.choose_k = ChooseKTab(self._context)
            self.truth = TruthTab(self._context, self._actions.open_masks)
            self.objects = ObjectsTab(self._context)
            self.tabs.addTab(self.objects, "Objects")
            self.tabs.addTab(self.silhouette, "Silhouette")
            self.tabs.addTab(self.choose_k, "Choose K")
            self.tabs.addTab(self.truth, "Truth")
            self._arrange()

    def rename_selected(self) -> None:
        (self.table if self.layers.isHidden() else self.layers.list).rename_selected()

    def show_truth(self) -> None:
        if self._context.display.workspace is Workspace.LAYERS:
            self._context.display.switch_to(Workspace.MEASURE)
        self.tabs.setCurrentWidget(self.truth)

    def sizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance("  ".join(_TABS[Workspace.EXPLORE])) + 44
        has_more_columns = self._context.display.workspace is Workspace.MEASURE
        return QSize(round(width * (1.3 if has_more_columns else 1)), 600)

    def _arrange(self) -> None:
        workspace = self._context.display.workspace
        for name, button in self.class_buttons.items():
            button.setVisible(name in _CLASS_BUTTONS[workspace])
        titles, was_in_front = _TABS[workspace], self.tabs.tabText(self.tabs.currentIndex())
        if self._is_taught:
            titles = tuple(one for one in titles if one != "Choose K")
        for index in range(self.tabs.count()) if titles else ():
            self.tabs.setTabVisible(index, self.tabs.tabText(index) in titles)
        if titles and was_in_front not in titles:
            self.tabs.setCurrentIndex(
                next(filter(self.tabs.isTabVisible, range(self.tabs.count())), 0)
            )
        self._classes.setVisible(workspace is not Workspace.LAYERS)
        self.layers.setVisible(workspace is Workspace.LAYERS)
        self._fit_table()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_table()

    def _fit_table(self) -> None:
        """It takes what it needs, as long as the tab in front stays readable."""
        lines = _LEAST_LINES.get(self.tabs.tabText(self.tabs.currentIndex()), _USUAL_LEAST_LINES)
        room = self._parts.height() - self._parts.handleWidth()
        table = min(
            self.table.height_for_all(), max(room - lines * self.fontMetrics().height(), room // 4)
        )
        self._parts.setSizes([table, room - table])

    def _show_run(self) -> None:
        result = self._document.result
        if (is_taught := bool(result and result.analysis.is_taught)) != self._is_taught:
            self._is_taught = is_taught
            self._arrange()
        self._fit_table()
        animation = self._document.result and self._document.result.animation
        if (run := animation.run if animation else None) is not self._run:
            self._run, name = run, animation.settings.algorithm if animation else ""
            self.convergence.show_runs(
                {ALGORITHMS[name]: (run, algorithm_style(name))} if run else {}
            )
