"""The user's edits to classes, as changes of the document."""

from collections.abc import Hashable, Sequence

from PySide6.QtCore import QObject

from core.images.srgb import Rgb
from core.models.class_edits import deleted, grouped, recolored, renamed, ungrouped, with_background
from core.models.classes import MappedClass
from core.pipeline.editing import ClassEdit, with_classes
from core.render.views import View
from gui.state.display import Display
from gui.state.document import Document


class ClassEditor(QObject):
    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self._document, self._display = document, display

    @property
    def selected(self) -> list[MappedClass]:
        result = self._document.result
        classes = result.analysis.class_map.classes if result and result.analysis.class_map else ()
        return [one for i, one in enumerate(classes) if i in self._display.options.selected]

    @property
    def selected_clusters(self) -> list[int]:
        result = self._document.result
        classes = () if result and result.analysis.is_taught else self.selected
        return [cluster for one in classes for cluster in one.clusters]

    def rename(self, index: int, name: str) -> None:
        self.change(lambda classes: renamed(classes, index, name.strip()))

    def group(self) -> None:
        if chosen := self._display.options.selected:
            self.change(lambda classes: grouped(classes, chosen))

    def ungroup(self) -> None:
        self.change(lambda classes: ungrouped(classes, self._display.options.selected))

    def toggle_background(self) -> None:
        def toggled(classes: Sequence[MappedClass]) -> list[MappedClass]:
            now = {index for index, one in enumerate(classes) if one.background}
            chosen = self._display.options.selected
            return with_background(classes, now - chosen if chosen <= now else now | chosen)

        self.change(toggled)

    def recolor(self, color: Rgb) -> None:
        if chosen := self._display.options.selected:
            self.change(lambda classes: recolored(classes, min(chosen), color))
            if self._display.options.view is View.SEGMENTS:  # It would show only the means.
                self._display.set(false_colors=True)

    def delete(self) -> None:
        self.change(lambda classes: deleted(classes, self._display.options.selected))

    def fit_again(self) -> None:
        self._document.edit(self._document.project.edited(model=None))

    def change(self, edit: ClassEdit, gesture: Hashable = None) -> None:
        result = self._document.result
        if self._document.shows_its_image and result and result.analysis.class_map:
            self._document.edit(
                with_classes(result.analysis, edit, self._document.project), gesture
            )
