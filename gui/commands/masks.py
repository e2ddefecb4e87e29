"""Giving the open images their masks, and learning classes from those."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from core.pipeline.analysis import load
from core.pipeline.editing import with_matched_masks
from core.pipeline.teaching_edits import with_mask_classes
from core.project.project import Project
from gui.commands.files import IMAGE_PATTERNS
from gui.state.document import Document
from gui.state.jobs import Job
from gui.widgets.prompts import pick_files, pick_folder

ONLY_MASKS = (".mat", ".seg")


class Masks(QObject):
    chosen = Signal()

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document

    def ask_to_open(self) -> None:
        kinds = f"Masks ({IMAGE_PATTERNS} *.mat *.seg);;All files (*)"
        if paths := pick_files(self._window, "Open Masks", kinds):
            self.use(paths)

    def ask_to_match(self) -> None:
        if folder := pick_folder(self._window, "Folder of Masks"):
            self.use([folder])

    def use(self, paths: Sequence[Path]) -> None:
        """Files are the shown image's masks. A folder's are matched to all the images by name."""
        document = self._document
        if not document.shows_its_image:
            return
        if len(paths) == 1 and paths[0].is_dir():
            self._change("Matching masks", lambda project: with_matched_masks(project, paths[0]))
        else:
            document.edit(document.project.with_image(document.index, truth=tuple(paths)))
        self.chosen.emit()

    def teach(self) -> None:
        result = self._document.result
        earlier = result.analysis if result else None
        index = self._document.index
        self._change(
            "Learning classes", lambda project: with_mask_classes(load(project, index, earlier))
        )

    def _change(self, title: str, change: Callable[[Project], Project]) -> None:
        document, project = self._document, self._document.project

        def done(changed: Project) -> None:
            if document.project == project:
                document.edit(changed)

        document.workers.interactive.submit(Job("masks", title, lambda: change(project), done))
