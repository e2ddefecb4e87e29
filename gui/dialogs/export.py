"""Choosing what to export, with a preview of each file."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSettings, QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QStyle, QWidget

from core.base.arrays import Bytes
from core.base.file_names import safe_name
from core.base.files import inputs_at
from core.base.wording import counted
from core.export.exporter import KINDS, Exporter
from core.export.previews import export_previews
from gui.commands.context import Context
from gui.commands.files import Files
from gui.dialogs.base import WorkDialog
from gui.state.display import Workspace
from gui.state.jobs import Job
from gui.widgets.basic import button, column, having, label, q_icon, row
from gui.widgets.folder_field import FolderField
from gui.widgets.prompts import ask, last_folder

_PRESELECTED = {
    Workspace.EXPLORE: ["layers", "ora"],
    Workspace.LAYERS: ["soft", "ora", "svg", "palette"],
    Workspace.MEASURE: ["labels", "overlay", "table"],
}


class ExportDialog(WorkDialog):
    def __init__(self, parent: QWidget, context: Context, files: Files) -> None:
        super().__init__(parent, context, "Export")
        self._document = context.document
        self._exporter: Exporter | None = None
        self._previews: dict[str, Bytes] = {}
        self._setting = f"exports/{context.display.workspace.name}"
        chosen = QSettings().value(self._setting, _PRESELECTED[context.display.workspace], list)
        self.kinds = {name: QCheckBox(kind.title) for name, kind in KINDS.items()}
        for name, box in self.kinds.items():
            box.setChecked(name in chosen)  # type: ignore[operator]
            box.setToolTip(", ".join(KINDS[name].targets))
            box.toggled.connect(self._list_files)
        self.false_colors = having(
            QCheckBox("False colors"), checked=context.display.options.false_colors
        )
        self.false_colors.setToolTip("In the segmented picture and the animation")
        self.false_colors.toggled.connect(self._prepare)
        self.slide = having(QCheckBox("Animation at 1920 × 1080"), toolTip="For a slide")
        self.slide.toggled.connect(self._prepare)
        self.files = having(QListWidget(), accessibleName="Files that will be written")
        self.files.setViewMode(QListWidget.ViewMode.IconMode)
        self.files.setMovement(QListWidget.Movement.Static)
        self.files.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.files.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.files.setIconSize(QSize(140, 100))
        self.files.setGridSize(QSize(172, 132))
        self.folder = FolderField("The folder to write into")
        image = self._document.entry.path
        beside = image.parent if files.is_users(image) else last_folder()
        self.folder.set_path(beside / f"{safe_name(image.stem)}-segments")
        self.folder.changed.connect(self._list_files)
        self.summary = label(role="faint")
        self.export = button("Export", "Write these files", self._export, primary=True)
        self.export.setDefault(True)
        choices = column(
            label("What to write", "heading"),
            *self.kinds.values(),
            None,
            self.false_colors,
            self.slide,
            spacing=5,
        )
        middle = row(choices, self.files, spacing=16)
        ending = row(
            self.summary, None, button("Cancel", "Write nothing", self.reject), self.export
        )
        self.setLayout(
            column(middle, row(label("Folder"), self.folder), ending, spacing=10, margin=14)
        )
        self.resize(840, 540)
        self._document.resultChanged.connect(self._prepare)
        self._prepare()

    def _chosen(self) -> list[str]:
        return [name for name, box in self.kinds.items() if box.isChecked()]

    def _prepare(self) -> None:
        self._exporter, result = None, self._document.current
        if result and result.analysis.class_map:
            exporter = Exporter.of(
                result.judgment, self.false_colors.isChecked(), self.slide.isChecked()
            )
            self._exporter = exporter = replace(
                exporter, hidden=self.context.display.options.hidden
            )
            job = Job("previews", "", lambda: export_previews(exporter), self._list_files)
            self.submit(self.context.workers.drawing, job)
        self._list_files()

    def _list_files(self, previews: object = None) -> None:
        self._previews = previews if isinstance(previews, dict) else self._previews
        self.files.clear()
        exporter, plain = (
            self._exporter,
            self.style().standardIcon(QStyle.StandardPixmap.SP_FileIcon),
        )
        for name in (
            (name for kind in self._chosen() for name in exporter.files(kind)) if exporter else ()
        ):
            icon: QIcon = q_icon(self._previews[name]) if name in self._previews else plain
            QListWidgetItem(icon, name, self.files).setSizeHint(QSize(168, 128))
        count = self.files.count()
        if exporter:
            image = exporter.class_map.image
            self.summary.setText(
                f"{counted(count, 'file')}, at {image.width:,} × {image.height:,} pixels"
            )
        self.export.setEnabled(bool(count and self.folder.path))

    def _export(self) -> None:
        exporter, folder, kinds = self._exporter, self.folder.path, self._chosen()
        if not (exporter and folder):
            return
        job = Job(
            "plan",
            "Looking at the folder",
            lambda: exporter.replaced_files(folder, kinds),
            lambda earlier: self._write(exporter, folder, kinds, earlier),
        )
        self.submit(self.context.workers.interactive, job)

    def _write(
        self, exporter: Exporter, folder: Path, kinds: list[str], earlier: list[Path]
    ) -> None:
        question = f"{folder} holds an earlier export. Replace {len(earlier)} of its files?"
        if earlier and not ask(self, question, "Replace"):
            return
        QSettings().setValue(self._setting, kinds)
        files, display = self._document.files, self.context.display

        def write() -> list[Path]:
            inputs = inputs_at(files)
            return exporter.write(folder, kinds, inputs, overwrite=bool(earlier))

        def written(paths: list[Path]) -> None:
            display.tell(
                " · ".join(
                    [f"Exported {counted(len(paths), 'file')} to {folder}", *exporter.remarks]
                )
            )

        self.context.workers.background.submit(
            Job(object(), "Exporting", write, written, writes=True)
        )
        self.accept()
