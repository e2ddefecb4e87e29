"""The study under the canvas: a filmstrip that grows into the table, and the groups."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QResizeEvent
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
from gui.widgets.tables import copy_text, rows_as_text

STRIP_HEIGHT, TABLE_HEIGHT = 132, 300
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
            "List this image, but do not count it",
            "hidden",
        )
        self.leave_out.setCheckable(True)
        self.copy = action(self, "Copy Table", self._copy, "", "Copy every figure", "copy")
        for view in (self.strip, self.table, self.groups.table):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            view.addActions([self.leave_out] * (view is not self.groups.table) + [self.copy])
            view.installEventFilter(self)
        self.leave_out_button = tool_button(self.leave_out)
        self.leave_out_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.leave_out.setIconText("Leave out")
        copy = tool_button(self.copy)
        for one in (self.leave_out_button, copy):
            one.setProperty("framed", True)
        bar = row(
            segments(*self.views.values()),
            self.state,
            self.denominator,
            self.leave_out_button,
            copy,
        )
        bar.setStretch(1, 1)
        self.setLayout(column(bar, self.pages, spacing=4, grow=self.pages))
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
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy):
            event.accept()  # Also claims the shortcut from the window's own Copy.
            if event.type() == QEvent.Type.KeyPress:
                self.copy.trigger()
            return True
        return False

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
        self.state.setToolTip(plain_tip(text))
        self.leave_out.setEnabled(opened is not None)
        entry = opened and self._context.document.project.entry_of(opened.entry.path)
        self.leave_out.setChecked(bool(entry and entry.is_left_out))
        self.copy.setEnabled(study.is_current)
        self.denominator.setEnabled(snapshot is not None)
        if snapshot:
            title = f"Shares of {snapshot.results.denominator_title}"
            title = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, 190)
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
