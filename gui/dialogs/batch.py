"""Measuring a folder with the project's classes."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QProgressBar, QSplitter, QWidget

from core.images.listing import list_images
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.render.views import UNCLASSIFIED_COLOR, DisplayOptions, View, false_colors
from core.study.batch import CHECK_IMAGES, COLUMNS, Batch, Outcome
from core.study.run_tables import SavedTables
from gui.canvas.canvas import Canvas
from gui.canvas.renderer import CanvasContent
from gui.commands.context import Context
from gui.dialogs.base import FolderField, WorkDialog
from gui.state.jobs import Job
from gui.widgets.basic import button, choice, column, having, holding, label, row, set_role, swatch
from gui.widgets.prompts import ask
from gui.widgets.tables import TextTable, copy_rows
from gui.widgets.theme import theme

_UNANSWERED, _NONE = "unanswered", "none"
_VIEWS = {
    view.name: view.title for view in (View.OVERLAY, View.OUTLINES, View.SEGMENTS, View.ORIGINAL)
}


class BatchDialog(WorkDialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, context, "Measure a Folder")
        self._document = context.document
        self.outcomes: list[Outcome] = []
        self._batch: Batch | None = None
        self._saved: list[SavedTables] = []
        self._left_out = ""
        self.running = False
        self.images = FolderField("The folder of images to measure")
        self.out = FolderField("The folder to write the tables into")
        self.background = choice({}, "It is left out of the foreground")
        self.background.activated.connect(self._choose_background)
        self.balance = having(QCheckBox("Undo a change of lighting"), checked=True)
        self.balance.setToolTip(
            "Only where an image's colors show that the light was brighter, dimmer or tinted"
        )
        self.check_images = having(
            QCheckBox("Write labels and an overlay for each image"), checked=True
        )
        self.check_images.setToolTip("Without them, the table alone is written much sooner")
        self.start = button("Measure", "Start, or cancel", self._start_or_cancel, primary=True)
        self.start.setMinimumWidth(100)
        self.progress = QProgressBar(textVisible=False, value=0)
        self.state = label(role="faint", wrap=True, shrinks=True)
        self.table = TextTable()
        self.table.currentCellChanged.connect(lambda index, *_: self._inspect(index))
        self.canvas = Canvas(context.workers.drawing)
        self.view = choice(_VIEWS, "How to show the chosen image")
        self.view.currentIndexChanged.connect(self._change_view)
        self.caption = label("Click a row to check its image.", "faint", wrap=True)
        self._lay_out()
        self.images.changed.connect(self._suggest_output)
        self.out.changed.connect(self._sync)
        self._document.resultChanged.connect(self._list_classes)
        self._document.projectChanged.connect(self._sync)
        self._list_classes()

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.addRow("Images", self.images)
        form.addRow("Results", self.out)
        options = row(self.background, self.balance, self.check_images, None, spacing=14)
        self.background.setMinimumContentsLength(22)
        form.addRow("Background", options)
        beside = row(self.caption, self.view)
        beside.setStretch(0, 1)
        split = QSplitter(childrenCollapsible=False)
        split.addWidget(self.table)
        split.addWidget(holding(column(self.canvas, beside, grow=self.canvas)))
        split.setSizes([640, 420])
        copy = button("Copy table", "Copy every figure, for a spreadsheet", self._copy)
        ending = row(self.state, copy, button("Close", "Close (Esc)", self.reject), self.start)
        ending.setStretch(0, 1)
        self.setLayout(
            column(form, split, self.progress, ending, spacing=10, margin=12, grow=split)
        )
        self.resize(1100, 620)

    def _list_classes(self) -> None:
        result, said_none = self._document.result, self.background.currentData() == _NONE
        class_map = result.analysis.class_map if result else None
        marked = (
            [index for index, one in enumerate(class_map.classes) if one.background]
            if class_map
            else []
        )
        self.background.clear()
        self.background.addItem("Which class is background?", _UNANSWERED)
        self.background.addItem("None of them", _NONE)
        for index, measure in enumerate(class_map.measures()[:-1] if class_map else ()):
            assert class_map
            self.background.addItem(
                swatch(class_map.colors[index]), f"{measure.name} ({measure.share:.0%})", index
            )
        self.background.setCurrentIndex(2 + marked[0] if marked else int(said_none))
        self._sync()

    def _choose_background(self) -> None:
        if (answer := self.background.currentData()) != _UNANSWERED:
            self.context.classes.set_background([] if answer == _NONE else [answer])
        self._sync()

    def _suggest_output(self) -> None:
        if (images := self.images.path) and not self.out.text.isModified():
            self.out.set_path(images / "chromaseg-results")
        self._sync()

    def _sync(self) -> None:
        answer, has_folders = self.background.currentData(), self.images.path and self.out.path
        self.balance.setEnabled(isinstance(answer, int))
        ready = has_folders and answer != _UNANSWERED and self._document.shows_its_image
        self.start.setEnabled(bool(ready or self.running))
        self.start.setText("Cancel" if self.running else "Measure")
        if not self._batch:
            needs = (
                "Choose a folder of images."
                if not has_folders
                else "Say which class is background."
            )
            self.state.setText(
                "The classes stay as they are now for every image." if ready else needs
            )

    def _start_or_cancel(self) -> None:
        folder, out, result = self.images.path, self.out.path, self._document.result
        if self.running or not (folder and out and result):
            self.stop_jobs()
            return
        project, index = self._document.project, self._document.index
        exports = CHECK_IMAGES if self.check_images.isChecked() else ()
        balance, own_files = self.balance.isChecked(), self._document.files

        def plan() -> tuple[Batch, int, str]:
            fitted = fitted_project(analyze(project, index, result.analysis))
            listing = list_images([folder]).without_masks()
            batch = Batch(
                Classifier(fitted, balance), listing.images, out, exports, other_inputs=own_files
            )
            return batch, len(batch.replaced_files()), listing.summary()

        job = Job("plan", "Preparing the batch", plan, lambda planned: self._run(*planned))
        self.submit(self.context.workers.interactive, job)

    def _run(self, batch: Batch, replaced: int, left_out: str) -> None:
        question = f"{batch.out} holds earlier results. Replace {replaced} of its files?"
        if replaced and not ask(self, question, "Replace"):
            return
        self._batch = batch = replace(batch, overwrite=bool(replaced))
        self.running, self.outcomes, self._saved, self._left_out = True, [], [], left_out
        outcomes, saved = self.outcomes, self._saved
        foreground = [one for one in batch.classifier.classes if not one.background]
        shares = [one.title for one in foreground]
        self.table.set_rows([["Image", *shares, "Unclassified", "Remarks"]])
        tints = [*false_colors(foreground), UNCLASSIFIED_COLOR]
        for index, tint in enumerate(tints, 1):  # The headings are the overlay's legend.
            if heading := self.table.horizontalHeaderItem(index):
                heading.setIcon(swatch(tint))
        self.table.resizeColumnsToContents()
        self.table.setColumnWidth(0, 130)
        self.progress.setRange(0, len(batch.images))

        def measure(send: Callable[[None], None]) -> None:
            def finished(outcome: Outcome) -> None:
                outcomes.append(outcome)
                send(None)

            batch.run(finished, saved.append)

        job = Job(
            "batch", "Measuring", measure, each=self._add_rows, ended=self._finish, writes=True
        )
        self.submit(self.context.workers.background, job)
        self._add_rows()
        self._sync()

    def _add_rows(self, _: None = None) -> None:
        for outcome in self.outcomes[self.table.rowCount() :]:
            shares = [one.share_of_foreground for one in outcome.measures]
            cells: list[object] = [f"{share:.1%}" for share in shares if share is not None]
            remarks = outcome.error or "; ".join(outcome.flags)
            self.table.add_row(
                [outcome.name, *(cells or [None] * (self.table.columnCount() - 2)), remarks]
            )
            for column_index in (0, self.table.columnCount() - 1) if remarks else ():
                if item := self.table.item(self.table.rowCount() - 1, column_index):
                    item.setForeground(theme().alarm)
        self.progress.setValue(self.table.rowCount())
        self.state.setText(f"Measuring: {self.table.rowCount()} of {self.progress.maximum()}")

    def _finish(self) -> None:
        assert self._batch
        self._add_rows()
        self.running, done, total = False, len(self.outcomes), len(self._batch.images)
        failed = sum(bool(outcome.error) for outcome in self.outcomes)
        flagged = sum(bool(outcome.flags) for outcome in self.outcomes)
        parts = [
            f"{done} of {total} images",
            f"{failed} failed" * bool(failed),
            f"{flagged} to check" * bool(flagged),
        ]
        saved = self._saved[0] if self._saved else None
        if saved and saved.complete and not saved.problem:
            names = " and ".join(path.name for path in reversed(saved.paths))
            where = f"Shares are of the foreground; all figures are in {names}."
        else:
            where = saved.summary() if saved else "No table was written."
        self.state.setText(f"{', '.join(filter(None, parts))}. {where} {self._left_out}".strip())
        set_role(self.state, "alarm" if saved and saved.problem else "faint")
        self._sync()

    def _copy(self) -> None:
        copy_rows([COLUMNS, *(line for outcome in self.outcomes for line in outcome.rows())])

    def _inspect(self, index: int) -> None:
        if not (self._batch and 0 <= index < len(self.outcomes)):
            return
        batch, outcome, options = (
            self._batch,
            self.outcomes[index],
            DisplayOptions(View[self.view.currentData()]),
        )
        self.caption.setText(
            f"{outcome.name}: {outcome.error or '; '.join(outcome.flags)}".rstrip(": ")
        )
        self.canvas.clear()
        self.context.workers.interactive.drop((id(self), "inspect"))

        if outcome.report:
            inputs = batch.classifier, outcome.path, options
            job = Job(
                "inspect",
                f"Opening {outcome.name}",
                lambda: _picture(*inputs),
                self.canvas.show_picture,
            )
            self.submit(self.context.workers.interactive, job)

    def _change_view(self) -> None:
        if picture := self.canvas.picture:
            self.canvas.show_picture(
                replace(picture, options=DisplayOptions(View[self.view.currentData()]))
            )


def _picture(classifier: Classifier, path: Path, options: DisplayOptions) -> CanvasContent:
    class_map, _ = classifier.classify(classifier.read(path))
    return CanvasContent.of_class_map(class_map.image, options, class_map)
