"""Giving the open images their masks."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from core.images.truth import LABEL_SUFFIXES
from core.pipeline.editing import with_masks, with_matched_masks
from gui.commands.files import IMAGE_PATTERNS
from gui.state.document import Document
from gui.widgets.prompts import pick_files, pick_folder


class Masks(QObject):
    chosen = Signal()

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document

    def ask_to_open(self) -> None:
        kinds = f"Masks ({IMAGE_PATTERNS} *{' *'.join(LABEL_SUFFIXES)});;All files (*)"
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
            document.edit_later(
                "Matching masks", lambda shown: with_matched_masks(shown.project, paths[0])
            )
        else:
            document.edit(with_masks(document.project, document.entry.path, paths))
        self.chosen.emit()
