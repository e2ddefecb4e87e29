"""The study under the canvas: a filmstrip that grows into the table, and the groups."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QUrl, Signal
from PySide6.QtGui import QAction, QDesktopServices, QResizeEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from core.base.wording import counted
from core.project.study import denominator_of
from core.study.groups import Groups
from gui.commands.context import Context
from gui.panels.study_groups import GroupsView
from gui.panels.study_rows import StudyRows
from gui.panels.study_strip import StudyStrip
from gui.panels.study_table import StudyTable
from gui.state.jobs import Job
from gui.widgets.basic import (
    action,
    button,
    column,
    label,
    plain_tip,
    row,
    segments,
    tool_button,
)
from gui.widgets.prompts import ask
from gui.widgets.tables import copy_text, rows_as_text, took_copy_key

STRIP_HEIGHT, TABLE_HEIGHT = 132, 270
_LOWEST_TABLE = 190


class StudyPanel(QWidget):
    heightWanted = Signal(int)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._study = context, context.study
        self.rows = StudyRows(context)
        self.strip, self.table = StudyStrip(self.rows), StudyTable(self.rows)
        self.groups = GroupsView(context)
        self.pages, self.views = QStackedWidget(), {}
        for title, page, tip in (
            ("Filmstrip", self.strip, "The study's images. Doubtful ones come first"),
            ("Table", self.table, "Each image's figures and remarks"),
            ("Groups", self.groups, "Means and a dot plot, by subfolder"),
        ):
            choose = action(self, title, partial(self._choose, page), tip=tip)
            choose.setCheckable(True)
            self.views[title] = tool_button(choose)
            self.pages.addWidget(page)
        self.state = label(role="faint", shrinks=True)
        self.denominator = button("Shares", "Choose what shares are taken of", lambda: None)
        self.denominator.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(self._offer_denominators)
        self.leave_out = action(
            self,
            "Leave Out",
            self._toggle_left_out,
            "",
            "Leave this image out: it is listed, and not counted",
            "hidden",
        )
        self.leave_out.setCheckable(True)
        self.copy = action(self, "Copy Table", self._copy, "", "Copy every figure", "copy")
        for view in (self.strip, self.table, self.groups.table):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            view.addActions([self.leave_out] * (view is not self.groups.table) + [self.copy])
            view.installEventFilter(self)
        self.leave_out_button = tool_button(self.leave_out)
        copy = tool_button(self.copy)
        for one in (self.leave_out_button, copy):
            one.setProperty("framed", True)
        self.save = button(
            "Save results", "Write the tables, the report and the project", self._save, primary=True
        )
        self.report = button("Open report", "The results are saved. See them", self._open_report)
        tools = self.denominator, self.leave_out_button, copy, self.save, self.report
        bar = row(segments(*self.views.values()), self.state, *tools, spacing=4)
        bar.setStretch(1, 1)
        self.problem = label(role="alarm", wrap=True, shrinks=True)
        self.setLayout(column(bar, self.problem, self.pages, spacing=4, grow=self.pages))
        self._study.resultsSaved.connect(self._announce)
        self.pages.setMinimumHeight(self.strip.minimumHeight())
        self.rows.changed.connect(self._sync)
        self._show(self.strip)
        self._sync()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.height() < _LOWEST_TABLE:
            self._show(self.strip)
        elif self.pages.currentWidget() is self.strip:
            self._show(self.table)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return took_copy_key(event, self.copy.trigger)

    def _choose(self, page: QWidget) -> None:
        self._show(page)
        if page is self.strip or self.height() < _LOWEST_TABLE:
            self.heightWanted.emit(STRIP_HEIGHT if page is self.strip else TABLE_HEIGHT)

    def _show(self, page: QWidget) -> None:
        self.pages.setCurrentWidget(page)
        for index, one in enumerate(self.views.values()):
            one.defaultAction().setChecked(index == self.pages.currentIndex())

    def _sync(self) -> None:
        study, snapshot, opened = self._study, self._study.snapshot, self.rows.open_row
        self.state.setText(text := self._state())
        self.state.setToolTip(plain_tip(f"{text}. {snapshot.left_out}" if snapshot else text))
        saved = study.saved
        self.problem.setText(
            saved.summary() if saved and (saved.problem or not saved.complete) else ""
        )
        self.problem.setVisible(bool(self.problem.text()))
        self.save.setEnabled(study.is_current and not study.is_saving)
        self.report.setVisible(self._report is not None)
        self.save.setVisible(self._report is None or bool(self.problem.text()))
        self.leave_out.setEnabled(opened is not None)
        entry = opened and self._context.document.project.entry_of(opened.entry.path)
        self.leave_out.setChecked(bool(entry and entry.is_left_out))
        self.copy.setEnabled(study.is_current)
        self.denominator.setEnabled(snapshot is not None)
        if snapshot:
            title = f"% of {snapshot.results.denominator_title.removeprefix('the ')}"
            title = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, 130)
            self.denominator.setText(title.replace("&", "&&"))

    def _state(self) -> str:
        study, snapshot = self._study, self._study.snapshot
        if not (snapshot and study.is_current):
            return "Updating…" if snapshot or study.is_measuring else "Nothing is measured yet."
        images = counted(snapshot.files, "image")
        parts = [
            f"{snapshot.files - snapshot.waiting:,} of {images}" if snapshot.waiting else images,
            f"{snapshot.failed:,} failed" * bool(snapshot.failed),
            f"{snapshot.flagged:,} to check" * bool(snapshot.flagged),
        ]
        return " · ".join(filter(None, parts))

    @property
    def _report(self) -> Path | None:
        paths = self._study.saved.paths if self._study.saved else ()
        return next((path for path in paths if path.suffix == ".html"), None)

    def _save(self) -> None:
        def may_replace(out: Path, count: int) -> bool:
            question = f"{out} holds other results, or files that were edited."
            return bool(ask(self, f"{question} Replace {counted(count, 'file')}?", "Replace"))

        self._study.save(may_replace)

    def _announce(self) -> None:
        if report := self._report:
            self._context.display.saved.emit(f"Saved the results in {report.parent}")

    def _open_report(self) -> None:
        if report := self._report:
            QDesktopServices.openUrl(QUrl.fromLocalFile(report))

    def _toggle_left_out(self) -> None:
        if opened := self.rows.open_row:
            self._study.set_left_out(opened.entry.path, self.leave_out.isChecked())

    def _offer_denominators(self) -> None:
        menu, snapshot = self.denominator.menu(), self._study.snapshot
        menu.clear()
        if not snapshot:
            return
        classes, chosen = snapshot.results.classes, self._study.settings.denominator
        own = set() if isinstance(chosen, str) else set(snapshot.results.denominator)
        own = set() if len(own) > len(classes) else own

        def offer(title: str, is_chosen: bool, denominator: object) -> QAction:
            item = menu.addAction(title.replace("&", "&&"))
            item.setCheckable(True)
            item.setChecked(is_chosen)
            item.triggered.connect(lambda: self._study.change(denominator=denominator))
            return item

        offer("The Whole Image", not own and chosen != "foreground", "all")
        foreground = offer("The Foreground", chosen == "foreground", "foreground")
        foreground.setEnabled(any(one.background for one in classes))
        menu.addSeparator()
        for index, one in enumerate(classes):
            toggled = [classes[label] for label in sorted(own ^ {index})]
            offer(one.title, index in own, denominator_of(toggled) or "all")

    def _copy(self) -> None:
        if not (snapshot := self._study.snapshot):
            return
        results, of_groups = snapshot.results, self.pages.currentWidget() is self.groups

        def text() -> tuple[str, str]:
            groups = Groups(results, results.quantities)
            return rows_as_text(groups.table() if of_groups else results.images_table())

        self._context.workers.interactive.submit(Job("copy", "Copying", text, copy_text))
