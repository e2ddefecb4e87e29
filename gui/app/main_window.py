"""The main window, and the commands that concern it as a whole."""

from typing import Literal

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QMainWindow,
    QMenu,
    QMessageBox,
)

from core.render.warm_up import load_for_display, load_for_experiments, load_for_layers
from gui.app.drops import DropZones
from gui.app.stage import Stage
from gui.canvas.tools.toolbox import Toolbox
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.commands.files import Files
from gui.commands.masks import Masks
from gui.commands.playback_actions import Command
from gui.dialogs import help as help_dialogs
from gui.panels.main_pane import MainPane
from gui.panels.status import StatusLine
from gui.plots.figure import FigureCommands
from gui.state.display import Workspace
from gui.state.jobs import Job
from gui.widgets.numbers import ShortcutsFirst
from gui.widgets.prompts import ask, message_box, pick_folder
from resources import SAMPLES

_IDLE_STEP_MS = 30


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.context = context = Context(self)
        self.files = Files(self, context)
        self.masks = Masks(self, context.document)
        self.commands = commands = Actions(self, self)
        self.pane = MainPane(context)
        self.tools = Toolbox(self.pane.canvas, context.document, context.brush, context.objects)
        self.status = StatusLine(context, commands.cancel)
        self.stage: Stage = Stage(context, commands, self.files, self.pane, self.tools, self.status)
        self._may_close = False
        self._state_before_presenting = self.windowState()
        DropZones(self, self.stage.pages, self.stage.metrics, self.files, self.masks)
        self.setCentralWidget(self.stage)
        self.setStatusBar(self.status)
        self.status.follow(self.pane.canvas)
        shortcuts_first = ShortcutsFirst(self)
        for box in self.findChildren(QAbstractSpinBox):
            box.installEventFilter(shortcuts_first)
        context.workers.failed.connect(self.show_error)
        context.document.projectChanged.connect(self._show_title)
        self.masks.chosen.connect(self.stage.metrics.show_truth)
        self.stage.presentingChanged.connect(self._fill_screen)
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 860)) - QSize(0, 30))
        if isinstance(geometry := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._show_title()

    def warm_up(self) -> None:
        """Get ready what would otherwise make the first use of something wait."""

        def ended() -> None:
            self.status.preparing = False
            for load in (load_for_experiments, load_for_layers):
                self.context.workers.background.submit(Job(load, "", load))
            build()

        def build() -> None:  # A little at a time, so that the window keeps responding.
            if self.stage.build_ahead():
                QTimer.singleShot(_IDLE_STEP_MS, self, build)

        self.status.preparing = True
        job = Job("warm", "", lambda: load_for_display(SAMPLES[0].thumbnail), ended=ended)
        self.context.workers.interactive.submit(job)
        QTimer.singleShot(5 * _IDLE_STEP_MS, self, self.stage.metrics.add_tabs)

    def show_error(self, message: str) -> None:
        message_box(self, QMessageBox.Icon.Warning, message).open()

    def escape(self) -> None:
        """Back out of the innermost thing."""
        if self.tools.active:
            self.tools.choose()
        elif jobs := self.context.workers.visible_jobs():
            self.context.workers.cancel()
            self.context.display.tell(f"Canceled: {jobs[0].title}.")
        elif self.stage.runs_page:
            self.stage.show_own_run()
        else:
            self.context.objects.select([])
            self.context.display.set(selected=frozenset())

    def drive(self, command: Command) -> None:
        playback = (self.stage.runs_page or self.context).playback
        self.context.document.when_current(lambda: command(playback))

    def toggle_compare(self) -> None:
        self.stage.toggle(self.stage.compare_page)

    def toggle_failure_map(self) -> None:
        self.stage.toggle(self.stage.failure_page)

    def toggle_present(self) -> None:
        if self.stage.presenting:
            self.stage.show_own_run()
        else:
            self.stage.present()

    def demonstrate(self) -> None:
        self.files.open_demonstration(then=self.toggle_compare)

    def zoom(self, factor: float | Literal["fit", "pixels"]) -> None:
        canvas = self.stage.front_canvas
        if factor == "fit":
            canvas.camera.fit()
            self.context.plane_camera.fit()
        elif factor == "pixels":
            canvas.zoom_to_pixels()
        else:
            canvas.zoom_by(factor)

    def rename_class(self) -> None:
        self.commands.panels["right"].setChecked(True)
        self.stage.metrics.rename_selected()

    def fill_plot_menu(self, menu: QMenu) -> None:
        menu.clear()
        for one in self.findChildren(FigureCommands):
            if one.widget.isVisible():
                one.fill(menu.addMenu(one.figure.title))
        if menu.isEmpty():
            menu.addAction("No plot is shown").setEnabled(False)

    def show_guide(self) -> None:
        help_dialogs.show_guide(self)

    def show_shortcuts(self) -> None:
        help_dialogs.show_shortcuts(self)

    def show_about(self) -> None:
        help_dialogs.show_about(self)

    def show_export(self) -> None:
        from gui.dialogs.export import ExportDialog

        if not any(one.isVisible() for one in self.findChildren(ExportDialog)):
            ExportDialog(self, self.context, self.files).open()

    def measure_folder(self) -> None:
        if folder := pick_folder(self, "Measure a Folder"):
            self.context.display.switch_to(Workspace.MEASURE)
            self.context.study.measure(folder)

    def show_stress_test(self) -> None:
        from gui.dialogs.stress import StressDialog

        self.commands.playing["last"].trigger()
        StressDialog(self, self.context).show()

    def show_runs_table(self) -> None:
        from gui.dialogs.runs_table import RunsTableDialog

        RunsTableDialog(self, self.context).show()

    def show_noise_plot(self) -> None:
        from gui.dialogs.noise import NoiseDialog

        NoiseDialog(self, self.context).show()

    def event(self, event: QEvent) -> bool:
        """Space plays, unless it is meant for a control that the keyboard has reached."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            by_keyboard = self.testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
            takes_space = by_keyboard and isinstance(
                self.focusWidget(), QAbstractButton | QAbstractItemView
            )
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
        self.stage.show_own_run()
        QSettings().setValue("geometry", self.saveGeometry())
        self.stage.save_layout()
        self.hide()
        workers.close()
        self.files.close()
        self.context.layers.close()
        self.context.study.close()

    def _fill_screen(self, presenting: bool) -> None:
        for bar in (self.menuBar(), self.status):
            bar.setVisible(not presenting)
        if presenting:
            self._state_before_presenting = self.windowState()
            self.showFullScreen()
        else:
            self.setWindowState(self._state_before_presenting)

    def _allow_closing(self) -> None:
        self._may_close = True
        self.close()  # Does nothing inside `closeEvent`; it is for after a save.

    def _show_title(self) -> None:
        document = self.context.document
        path = document.path or (document.result.analysis.entry.path if document.result else None)
        # Qt replaces "[*]" in a title, unless it is doubled.
        self.setWindowTitle(f"{path.name.replace('[*]', '[*][*]')}[*]" if path else "Chromaseg[*]")
        self.setWindowModified(document.has_unsaved_work)
