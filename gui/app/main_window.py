"""The main window: layout and wiring."""

from typing import Literal

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QDockWidget,
    QMainWindow,
    QMenu,
    QMessageBox,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from core.clustering.settings import Settings
from core.render.warm_up import load_for_display
from gui.app.drops import DropZones
from gui.canvas.canvas import Canvas
from gui.canvas.tools.toolbox import Toolbox
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.commands.files import Files
from gui.commands.masks import Masks
from gui.dialogs import help as help_dialogs
from gui.panels.controls import ControlPanel
from gui.panels.main_pane import MainPane
from gui.panels.metrics import MetricsPanel
from gui.panels.status import StatusLine
from gui.plots.plot import Plot
from gui.state.jobs import Job
from gui.state.playback import Playback
from gui.widgets.basic import having
from gui.widgets.prompts import ask, message_box
from gui.workspaces.compare import ComparePage
from gui.workspaces.image_page import ImagePage
from gui.workspaces.welcome import Welcome
from resources import SAMPLES

_DEMONSTRATION = SAMPLES[1], Settings(5, "kmeans", start="far")
_IDLE_STEP_MS = 30


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.context = context = Context(self)
        self.files = Files(self, context)
        self.masks = Masks(self, context.document)
        self.commands = commands = Actions(self, self)
        self.pane = MainPane(context)
        self.tools = Toolbox(self.pane.canvas, context.document)
        self.welcome = Welcome(commands, self.files.open_sample)
        self.image_page = ImagePage(
            context, self.pane, self.tools, commands.views, commands.playing
        )
        self.controls = ControlPanel(context, commands, self.tools)
        self.metrics: MetricsPanel = MetricsPanel(
            context, self.pane.plot, commands.for_classes, commands.open_masks
        )
        self.status = StatusLine(context, commands.cancel)
        self.compare_page: ComparePage | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.image_page)
        self._may_close = False
        self._docks = (
            self._dock("Controls", self.controls, Qt.DockWidgetArea.LeftDockWidgetArea),
            self._dock("Metrics", self.metrics, Qt.DockWidgetArea.RightDockWidgetArea),
        )
        DropZones(self, self._docks[1], self.files, self.masks)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)
        self.status.follow(self.pane.canvas)
        context.workers.failed.connect(self.show_error)
        context.document.opened.connect(lambda: self._show_page(self.image_page))
        context.document.projectChanged.connect(self._show_title)
        self.masks.chosen.connect(lambda: self.metrics.tabs.setCurrentWidget(self.metrics.truth))
        self._restore_layout()
        self._show_page(self.welcome)
        self._show_title()

    @property
    def comparing(self) -> bool:
        return self._pages.currentWidget() is self.compare_page

    @property
    def front_canvas(self) -> Canvas:
        page = self.compare_page
        return page.columns[0].pane.canvas if page and self.comparing else self.pane.canvas

    @property
    def front_playback(self) -> Playback:
        page = self.compare_page
        return page.playback if page and self.comparing else self.context.playback

    def warm_up(self) -> None:
        """Get ready what would otherwise make the first use of something wait."""

        def ended() -> None:
            self.status.preparing = False
            build()

        def build() -> None:  # A little at a time, so that the window keeps responding.
            if self.compare_page is None:
                self._add_compare_page()
            elif not self.compare_page.add_column():
                return
            QTimer.singleShot(_IDLE_STEP_MS, self, build)

        self.status.preparing = True
        job = Job("warm", "", lambda: load_for_display(SAMPLES[0].thumbnail), ended=ended)
        self.context.workers.interactive.submit(job)
        QTimer.singleShot(5 * _IDLE_STEP_MS, self, self.metrics.add_tabs)

    def show_error(self, message: str) -> None:
        message_box(self, QMessageBox.Icon.Warning, message).open()

    def escape(self) -> None:
        """Back out of the innermost thing."""
        if self.tools.active:
            self.tools.choose()
        elif jobs := self.context.workers.visible_jobs():
            self.context.workers.cancel()
            self.context.display.tell(f"Canceled: {jobs[0].title}.")
        elif self.comparing:
            self.toggle_compare()
        else:
            self.context.display.set(selected=frozenset())

    def toggle_compare(self) -> None:
        page = self.compare_page or self._add_compare_page()
        self._show_page(self.image_page if self.comparing else page)

    def demonstrate(self) -> None:
        self.files.open_sample(*_DEMONSTRATION, then=self.toggle_compare)

    def zoom(self, factor: float | Literal["fit", "pixels"]) -> None:
        if factor == "fit":
            self.front_canvas.camera.fit()
        elif factor == "pixels":
            self.front_canvas.zoom_to_pixels()
        else:
            self.front_canvas.zoom_by(factor)

    def rename_class(self) -> None:
        self.metrics.table.rename_selected()

    def fill_plot_menu(self, menu: QMenu) -> None:
        menu.clear()
        plots = [plot for plot in self.findChildren(Plot) if plot.isVisible()]
        for plot in plots:
            menu.addAction(f"{plot.title}…", plot.ask_to_save)
        if not plots:
            menu.addAction("No plot is shown").setEnabled(False)

    def show_guide(self) -> None:
        help_dialogs.show_guide(self)

    def show_shortcuts(self) -> None:
        help_dialogs.show_shortcuts(self)

    def show_about(self) -> None:
        help_dialogs.show_about(self)

    def show_export(self) -> None:
        from gui.dialogs.export import ExportDialog

        ExportDialog(self, self.context, self.files).open()

    def show_batch(self) -> None:
        from gui.dialogs.batch import BatchDialog

        BatchDialog(self, self.context).show()

    def show_stress_test(self) -> None:
        from gui.dialogs.stress import StressDialog

        self.front_playback.seek(self.front_playback.length)
        StressDialog(self, self.context).show()

    def show_noise_plot(self) -> None:
        from gui.dialogs.noise import NoiseDialog

        NoiseDialog(self, self.context).show()

    def event(self, event: QEvent) -> bool:
        """Space plays, unless it is meant for a control that the keyboard has reached."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            takes_space = isinstance(self.focusWidget(), QAbstractButton | QAbstractItemView)
            event.setAccepted(takes_space and event.key() == Qt.Key.Key_Space)
            return True
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        workers = self.context.workers
        if not self._may_close:
            writing = [job.title for job in workers.visible_jobs() if job.writes]
            if not writing or ask(self, f"{writing[0]} has not finished.", "Stop and Quit"):
                self.files.if_work_is_safe(self._allow_closing)
        if not self._may_close:
            event.ignore()
            return
        self._save_layout()
        self.hide()
        workers.close()
        self.files.close()

    def _add_compare_page(self) -> ComparePage:
        page = ComparePage(self.context, self.commands.views, self.commands.playing, self.status)
        page.closeRequested.connect(lambda: self._show_page(self.image_page))
        page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages.addWidget(page)
        self.compare_page = page
        return page

    def _allow_closing(self) -> None:
        self._may_close = True
        self.close()  # Does nothing inside `closeEvent`; it is for after a save.

    def _dock(self, title: str, panel: QWidget, side: Qt.DockWidgetArea) -> QDockWidget:
        dock = having(QDockWidget(title, self), objectName=title)
        dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        dock.setTitleBarWidget(QWidget())
        dock.setWidget(panel)
        dock.toggleViewAction().setVisible(False)
        self.addDockWidget(side, dock)
        return dock

    def _show_page(self, page: QWidget) -> None:
        self._docks[1].setVisible(page is self.image_page and self._docks[1].isVisible())
        for other in (self.welcome, self.image_page, self.compare_page or page):
            # A page that is not shown must not widen the window.
            policy = QSizePolicy.Policy.Preferred if other is page else QSizePolicy.Policy.Ignored
            other.setSizePolicy(policy, policy)
        self._pages.setCurrentWidget(page)
        self._docks[0].setVisible(page is not self.welcome)
        self._docks[1].setVisible(page is self.image_page)
        if self.compare_page:
            self.compare_page.set_active(page is self.compare_page)
        self.status.show_outcome()
        self.front_canvas.setFocus()

    def _show_title(self) -> None:
        document = self.context.document
        path = document.path or (document.result.analysis.entry.path if document.result else None)
        # Qt replaces "[*]" in a title, unless it is doubled.
        self.setWindowTitle(f"{path.name.replace('[*]', '[*][*]')}[*]" if path else "Chromaseg[*]")
        self.setWindowModified(document.has_unsaved_work)

    def _restore_layout(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 860)) - QSize(0, 30))
        for key, restore in (
            ("geometry", self.restoreGeometry),
            ("docks", self.restoreState),
            ("metrics", self.metrics.restoreState),
        ):
            if isinstance(saved := QSettings().value(key), QByteArray):
                restore(saved)

    def _save_layout(self) -> None:
        QSettings().setValue("geometry", self.saveGeometry())
        if self.context.document.result:
            QSettings().setValue("docks", self.saveState())
            QSettings().setValue("metrics", self.metrics.saveState())
