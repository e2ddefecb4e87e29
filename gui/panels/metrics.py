"""The metrics panel: the color plot, the table, and the tabs that judge the result."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter, QTabWidget, QToolButton

from core.clustering.run import Run
from gui.commands.context import Context
from gui.panels.axes_choice import AxesChoice
from gui.panels.choose_k_tab import ChooseKTab
from gui.panels.class_table import ClassTable
from gui.panels.silhouette_tab import SilhouetteTab
from gui.panels.truth_tab import TruthTab
from gui.plots.color_plot import ColorPlot
from gui.plots.error_plot import ErrorPlot
from gui.widgets.basic import column, holding, row


class MetricsPanel(QSplitter):
    def __init__(
        self,
        context: Context,
        color_plot: ColorPlot,
        class_actions: list[QAction],
        open_masks: QAction,
    ) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._document = context.document
        self._run: Run | None = None
        self.table = ClassTable(context, class_actions)
        self.class_buttons = [QToolButton() for _ in class_actions]
        for button, action in zip(self.class_buttons, class_actions, strict=True):
            button.setDefaultAction(action)
        self.convergence = ErrorPlot(context.playback)
        self._context, self._open_masks = context, open_masks
        self.tabs = QTabWidget()
        self.tabs.addTab(self.convergence, "Convergence")
        self.axes = AxesChoice(context)
        self.addWidget(holding(column(self.axes, color_plot, spacing=2, grow=color_plot)))
        self.addWidget(
            holding(column(self.table, row(*self.class_buttons, None, spacing=0), spacing=2))
        )
        self.addWidget(self.tabs)
        self.setSizes([215, 190, 285])
        self.setContentsMargins(0, 4, 6, 4)
        self._document.opened.connect(self.add_tabs)
        self._document.resultChanged.connect(self._show_run)

    def add_tabs(self) -> None:
        """Their plots would slow the start, so they come when the window is idle, or needs them."""
        if self.tabs.count() == 1:
            self.silhouette = SilhouetteTab(self._context)
            self.choose_k = ChooseKTab(self._context)
            self.truth = TruthTab(self._context, self._open_masks)
            self.tabs.addTab(self.silhouette, "Silhouette")
            self.tabs.addTab(self.choose_k, "Choose K")
            self.tabs.addTab(self.truth, "Truth")

    def sizeHint(self) -> QSize:
        return QSize(390, 690)

    def _show_run(self) -> None:
        result = self._document.result
        run = result.animation.run if result and result.animation else None
        if run is not self._run:
            self._run = run
            self.convergence.show_runs({"": run} if run else {})
