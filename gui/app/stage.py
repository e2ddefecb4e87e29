"""The inside of the window: which page is in front, and which panels stand beside it."""

from functools import cached_property
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QSettings, Signal
from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedWidget, QWidget

from gui.canvas.canvas import Canvas
from gui.canvas.tools.toolbox import Toolbox
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.commands.files import Files
from gui.panels.controls import ControlPanel
from gui.panels.main_pane import MainPane
from gui.panels.metrics import MetricsPanel
from gui.panels.status import StatusLine
from gui.panels.top_bar import TopBar
from gui.state.display import Workspace
from gui.widgets.basic import column
from gui.workspaces.compare import ComparePage
from gui.workspaces.failure_page import FailurePage
from gui.workspaces.image_page import ImagePage
from gui.workspaces.page import RunsPage
from gui.workspaces.welcome import Welcome

Page = TypeVar("Page", bound=RunsPage)


class Stage(QWidget):
    presentingChanged = Signal(bool)

    def __init__(
        self,
        context: Context,
        actions: Actions,
        files: Files,
        pane: MainPane,
        tools: Toolbox,
        status: StatusLine,
    ) -> None:
        super().__init__()
        self._context, self._actions, self._status = context, actions, status
        self.presenting = False
        self.bar = TopBar(actions)
        self.welcome = Welcome(actions, files.open_sample)
        self.image_page = ImagePage(context, pane, tools, actions)
        self.controls, self.metrics = (
            ControlPanel(context, actions, tools),
            MetricsPanel(context, actions),
        )
        self.pages, self._splitter = QStackedWidget(), QSplitter(childrenCollapsible=False)
        for page in (self.welcome, self.image_page):
            self.pages.addWidget(page)
        for part in (self.controls, self.pages, self.metrics):
            self._splitter.addWidget(part)
        self._splitter.setStretchFactor(1, 1)
        self.setLayout(column(self.bar, self._splitter, spacing=0, grow=self._splitter))
        context.document.opened.connect(lambda: self._show(self.image_page))
        context.display.workspaceChanged.connect(self._leave_experiments)
        context.display.workspaceChanged.connect(self._apply_widths)
        self._splitter.splitterMoved.connect(self._remember_widths)
        for one in actions.panels.values():
            one.toggled.connect(self._show_panels)
        self._unpainted: list[QWidget] = [self.metrics, self.controls, self.image_page, self.bar]
        self._restore_layout()
        self._show(self.welcome)

    @cached_property
    def compare_page(self) -> ComparePage:
        return self._added(ComparePage(self._context, self._actions, self._status))

    @cached_property
    def failure_page(self) -> FailurePage:
        return self._added(FailurePage(self._context, self._actions, self._status))

    @property
    def runs_page(self) -> RunsPage | None:
        """The page in front, if it shows other runs than the document's."""
        page = self.pages.currentWidget()
        return page if isinstance(page, RunsPage) else None

    @property
    def front_canvas(self) -> Canvas:
        return (self.runs_page or self.image_page).findChildren(Canvas)[0]

    def build_ahead(self) -> bool:
        """Make one more part that would otherwise be waited for, if any is left."""
        if self._unpainted:
            self._unpainted.pop().grab()  # The first painting styles it, and loads its icons.
            return True
        if not self.findChildren(ComparePage):
            self._unpainted.append(self.compare_page)
            return True
        return self.compare_page.add_column()

    def toggle(self, page: RunsPage) -> None:
        self._context.display.switch_to(Workspace.EXPLORE)
        self._show(self.image_page if page is self.runs_page else page)

    def show_own_run(self) -> None:
        if self.runs_page:
            self._show(self.image_page)

    def present(self) -> None:
        self._context.display.switch_to(Workspace.EXPLORE)
        self._show(self.compare_page, presenting=True)

    def save_layout(self) -> None:
        QSettings().setValue("workspace", self._context.display.workspace.name)

    def _restore_layout(self) -> None:
        name = str(QSettings().value("workspace"))
        self._context.display.switch_to(Workspace.__members__.get(name, Workspace.EXPLORE))

    def _width_key(self, panel: QWidget) -> str:
        return f"widths/{self._context.display.workspace.name}/{type(panel).__name__}"

    def _remember_widths(self) -> None:
        for panel in filter(QWidget.isVisible, (self.controls, self.metrics)):
            QSettings().setValue(self._width_key(panel), panel.width())

    def _apply_widths(self) -> None:
        """Each workspace has its own."""
        left, right = (
            int(str(QSettings().value(self._width_key(panel), panel.sizeHint().width())))
            for panel in (self.controls, self.metrics)
        )
        taken = left * self.controls.isVisibleTo(self) + right * self.metrics.isVisibleTo(self)
        self._splitter.setSizes(
            [left, max(self.width() - taken - 2 * self._splitter.handleWidth(), 1), right]
        )

    def _added(self, page: Page) -> Page:
        page.closeRequested.connect(self.show_own_run)
        page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.pages.addWidget(page)
        return page

    def _leave_experiments(self) -> None:
        if self._context.display.workspace is not Workspace.EXPLORE:
            self.show_own_run()

    def _show(self, page: QWidget, presenting: bool = False) -> None:
        before, was_presenting, self.presenting = self.runs_page, self.presenting, presenting
        if before is not page:
            self._status.about_page = ""
        if before and before is not page:
            before.set_active(False)
        self.metrics.setVisible(page is self.image_page and self.metrics.isVisible())
        for other in map(self.pages.widget, range(self.pages.count())):
            # A page that is not shown must not widen the window.
            policy = QSizePolicy.Policy.Preferred if other is page else QSizePolicy.Policy.Ignored
            assert other
            other.setSizePolicy(policy, policy)
        self.pages.setCurrentWidget(page)
        self._show_panels()
        self._actions.compare.setChecked(isinstance(page, ComparePage))
        self._actions.failure_map.setChecked(isinstance(page, FailurePage))
        if presenting != was_presenting:
            self.compare_page.set_presenting(presenting)
            self.presentingChanged.emit(presenting)
        if isinstance(page, RunsPage):
            page.set_active(True)
        self._status.show_outcome()
        self.front_canvas.setFocus()
        # Or the page would be painted once more, at the size that it had before.
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def _show_panels(self) -> None:
        page, wanted = self.pages.currentWidget(), self._actions.panels
        has_room = page is not self.welcome and not self.presenting
        self.bar.setVisible(has_room)
        self.controls.setVisible(has_room and wanted["left"].isChecked())
        self.metrics.setVisible(page is self.image_page and wanted["right"].isChecked())
        self._apply_widths()
