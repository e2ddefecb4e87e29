"""The first and the last step of Measure: which images, and where their results go."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QProgressBar

from core.project.study import CHECK_IMAGES
from gui.commands.context import Context
from gui.panels.form import Form
from gui.widgets.basic import button, choice, having, label, row, set_role
from gui.widgets.folder_field import FolderField
from gui.widgets.prompts import ask

_PLANES = {"learned": "The learned plane", "all": "Every plane", "max": "Maximum projection"}


class _StudyForm(Form):
    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self.study, self._display = context.study, context.display
        self.study.changed.connect(self.sync)

    def add_tick(
        self, text: str, tip: str, read: Callable[[], bool], write: Callable[[bool], None]
    ) -> QCheckBox:
        box = having(QCheckBox(text), toolTip=tip)
        box.toggled.connect(write)
        self._readers.append((box, lambda: box.setChecked(read())))
        self.rows.addRow(box)
        return box


class ImagesForm(_StudyForm):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        study = self.study
        self.folder = FolderField("The folder of images to measure")
        self.folder.text.setPlaceholderText("Drop a folder, or")
        self.folder.entered.connect(lambda: self.folder.path and study.measure(self.folder.path))
        self.rows.addRow(self.folder)
        self.recursive = self.add_tick(
            "Include subfolders",
            "Their names become the levels that images are grouped by",
            lambda: study.settings.recursive,
            lambda on: study.change(recursive=on),
        )
        self.balance = self.add_tick(
            "Undo a change of lighting",
            "Only with a background class, and where an image's colors show such a change",
            lambda: study.settings.balance,
            lambda on: study.change(balance=on),
        )
        self.planes = choice(_PLANES, "What is measured of a file with slices or time points")
        self.planes.activated.connect(lambda: study.change(planes=self.planes.currentData()))
        self._add("Stacks", self.planes, self._show_planes)
        self.learned = choice({}, "Show an image that the classes are learned from")
        self.learned.setPlaceholderText("Show…")
        self.learned.activated.connect(context.document.show_image)
        self._add("Learned from", self.learned, self._show_learned)
        self.start = button("Measure", "", self._start_or_cancel)
        self.progress = QProgressBar(textVisible=False)
        self.rows.addRow(row(self.start, self.progress))
        self.others = label(role="faint", wrap=True)
        self.rows.addRow(self.others)

    def sync(self) -> None:
        super().sync()
        study, snapshot, folder = self.study, self.study.snapshot, self.study.settings.folder
        self.folder.show_path(folder)
        is_busy = study.is_measuring or study.is_saving
        self.start.setText("Cancel" if is_busy else "Measure")
        self.start.setToolTip(
            "What is finished is kept" if is_busy else "Measure the images that are new or changed"
        )
        self.progress.setVisible(study.is_measuring)
        if snapshot and study.is_current:
            self.progress.setRange(0, snapshot.files)
            self.progress.setValue(snapshot.files - snapshot.waiting)
        self.others.setText(snapshot.left_out if snapshot else "")
        self.rows.setRowVisible(self.others, bool(self.others.text()))
        for part in (self.balance, self.planes, self.learned):
            self.rows.setRowVisible(part, bool(folder))
        self.rows.setRowVisible(self.rows.rowCount() - 2, bool(folder))

    def _start_or_cancel(self) -> None:
        if self.study.is_measuring or self.study.is_saving:
            self.study.cancel()
        else:
            self.study.measure()

    def _show_planes(self) -> None:
        self.planes.setCurrentIndex(self.planes.findData(self.study.settings.planes))

    def _show_learned(self) -> None:
        images = self.document.project.images
        names = [one.path.name for one in images]
        if names != list(map(self.learned.itemText, range(self.learned.count()))):
            self.learned.clear()
            self.learned.addItems(names)
        is_shown = images and self.document.entry.path == images[self.document.index].path
        self.learned.setCurrentIndex(self.document.index if is_shown else -1)


class ResultsForm(_StudyForm):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.out = FolderField("The folder to write the results into")
        self.out.entered.connect(lambda: self.study.change(out=self.out.path))
        self.rows.addRow(self.out)
        self.check_images = self._add_export(
            "Labels and overlays", "For each image. Saving is quicker without", CHECK_IMAGES
        )
        self.objects = self._add_export(
            "Every object", "A table of them for each image, and one for the study", ("objects",)
        )
        self.save = button(
            "Save results", "Write the tables, the report and the project", self._save, primary=True
        )
        self.report = button("Open report", "In your browser", self._open_report)
        self.rows.addRow(row(self.save, self.report, None))
        self.state = label(role="faint", wrap=True, shrinks=True)
        self.rows.addRow(self.state)
        self.study.resultsSaved.connect(self._show_all)

    def sync(self) -> None:
        super().sync()
        study, saved = self.study, self.study.saved
        self.out.show_path(study.settings.results_folder)
        self.setEnabled(bool(study.settings.folder))
        self.save.setEnabled(study.is_current and not study.is_saving)
        self.report.setVisible(self._report is not None)
        is_whole = saved and saved.complete and not saved.problem
        self.state.setText(saved.summary() if saved and not is_whole else "")
        set_role(self.state, "alarm" if saved and saved.problem else "faint")
        self.rows.setRowVisible(self.state, bool(self.state.text()))

    @property
    def _report(self) -> Path | None:
        paths = self.study.saved.paths if self.study.saved else ()
        return next((path for path in paths if path.suffix == ".html"), None)

    def _add_export(self, text: str, tip: str, kinds: tuple[str, ...]) -> QCheckBox:
        def write(on: bool) -> None:
            others = [kind for kind in self.study.settings.exports if kind not in kinds]
            self.study.change(exports=tuple(sorted([*others, *kinds * on])))

        return self.add_tick(text, tip, lambda: kinds[0] in self.study.settings.exports, write)

    def _save(self) -> None:
        def may_replace(out: Path, count: int) -> bool:
            question = f"{out} holds other results, or files that were edited. Replace {count:,}?"
            return bool(ask(self, question, "Replace"))

        self.study.save(may_replace)

    def _show_all(self) -> None:
        self.sync()
        if report := self._report:
            self._display.saved.emit(f"Saved the results in {report.parent}")

    def _open_report(self) -> None:
        if report := self._report:
            QDesktopServices.openUrl(QUrl.fromLocalFile(report))
