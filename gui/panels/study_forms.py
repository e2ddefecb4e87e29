"""The first and the last step of Measure: which images, and where their results go."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from core.project.study import CHECK_IMAGES
from gui.commands.context import Context
from gui.panels.form import Form
from gui.widgets.basic import button, choice, having, label, plain_tip, row
from gui.widgets.folder_field import FolderField

_PLANES = {"learned": "One plane", "all": "Every plane", "max": "Maximum"}


class _StudyForm(Form):
    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self.study = context.study
        self.study.changed.connect(self.sync)

    def add_tick(
        self,
        text: str,
        tip: str,
        read: Callable[[], bool],
        write: Callable[[bool], None],
        beside: QWidget | None = None,
    ) -> QCheckBox:
        box = having(QCheckBox(text), toolTip=tip)
        box.toggled.connect(write)
        self._readers.append((box, lambda: box.setChecked(read())))
        if beside:
            self.rows.addRow(row(box, None, beside))
        else:
            self.rows.addRow(box)
        return box


class ImagesForm(_StudyForm):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        study = self.study
        self.folder = FolderField("The folder of images to measure")
        self.folder.text.setPlaceholderText("Drop a folder")
        self.folder.entered.connect(self._use_folder)
        self.rows.addRow(self.folder)
        self.start = button("Measure", "", self._start_or_cancel)
        self.recursive = self.add_tick(
            "Subfolders",
            "Their names become the levels that images are grouped by",
            lambda: study.settings.recursive,
            lambda on: study.change(recursive=on),
            self.start,
        )
        self.balance = self.add_tick(
            "Undo a change of lighting",
            "Only with a background class, and where an image's colors show such a change",
            lambda: study.settings.balance,
            lambda on: study.change(balance=on),
        )
        self.planes = choice(
            _PLANES, "The plane that was learned on, each one, or the slices' projection"
        )
        self.planes.activated.connect(lambda: study.change(planes=self.planes.currentData()))
        self._add("Stacks", self.planes, self._show_planes)
        self.learned = choice({}, "Show an image that the classes are learned from")
        self.learned.setPlaceholderText("Show…")
        self.learned.activated.connect(context.document.show_image)
        self._add("Learned on", self.learned, self._show_learned)
        self.others = label(role="faint", shrinks=True)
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
        self.start.setEnabled(bool(folder))
        results = snapshot and snapshot.results
        has_background = bool(results and any(one.background for one in results.classes))
        has_stacks = study.settings.planes != "learned" or bool(snapshot and snapshot.has_stacks)
        self.rows.setRowVisible(self.balance, has_background)
        self.rows.setRowVisible(self.planes, has_stacks)
        self.rows.setRowVisible(self.learned, bool(folder))
        others = snapshot.left_out if snapshot else ""
        room = max(self.width(), 200)
        self.others.setText(
            self.fontMetrics().elidedText(others, Qt.TextElideMode.ElideRight, room)
        )
        self.others.setToolTip(plain_tip(others))
        self.rows.setRowVisible(self.others, bool(others))

    def _use_folder(self) -> None:
        """An emptied field ends the study."""
        if folder := self.folder.path:
            self.study.measure(folder)
        else:
            self.study.change(folder=None, out=None)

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

    def sync(self) -> None:
        super().sync()
        self.out.show_path(self.study.settings.results_folder)
        self.setEnabled(bool(self.study.settings.folder))

    def _add_export(self, text: str, tip: str, kinds: tuple[str, ...]) -> QCheckBox:
        def write(on: bool) -> None:
            others = [kind for kind in self.study.settings.exports if kind not in kinds]
            self.study.change(exports=tuple(sorted([*others, *kinds * on])))

        return self.add_tick(text, tip, lambda: kinds[0] in self.study.settings.exports, write)
