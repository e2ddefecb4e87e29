"""Recognizing flat artwork, and switching it on and off."""

from PySide6.QtCore import QObject

from core.artwork.fills import looks_flat
from core.base.wording import counted
from core.pipeline.analysis import Analysis
from core.pipeline.flat_artwork import with_fills
from core.project.project import Project
from core.render.views import View
from gui.state.display import Display, Workspace
from gui.state.document import Document


class FlatArtwork(QObject):
    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self._document, self._display = document, display
        self._is_new = False
        document.opened.connect(self._opened)
        document.resultChanged.connect(self._recognize)
        display.workspaceChanged.connect(self._recognize)

    def switch(self, on: bool, k: int | None = None) -> None:
        def flat(analysis: Analysis) -> Project:
            return with_fills(analysis.project, analysis.sampled.image, k)

        if on:
            self._document.edit_later("Finding the fills", flat, gesture="fills" if k else None)
        else:
            self._document.edit(self._document.project.edited(fills=()))

    def _opened(self) -> None:
        self._is_new = self._document.path is None

    def _recognize(self) -> None:
        """Once for an image, when Layers first shows it, unless the user has begun on it."""

        def flat_if_it_looks_so(analysis: Analysis) -> Project:
            image, project = analysis.sampled.image, analysis.project
            return with_fills(project, image) if looks_flat(image) else project

        document = self._document
        if self._is_new and document.current and self._display.workspace is Workspace.LAYERS:
            self._is_new, project = False, document.project
            if not (document.has_unsaved_work or project.fills or len(project.images) > 1):
                document.edit_later("", flat_if_it_looks_so, then=self._announce)

    def _announce(self) -> None:
        if fills := self._document.project.fills:
            self._display.set(view=View.COMPOSITE)
            found = counted(len(fills), "exact fill")
            self._display.tell(f"This looks like flat artwork, so that is switched on: {found}.")
