"""What the next stroke will be: its kind, its class and its size."""

from enum import Enum

from PySide6.QtCore import QObject, Signal

from core.models.classes import MappedClass
from gui.state.display import Display
from gui.state.document import Document

MAX_SIZE = 500
_STROKES_ACROSS = 90
"""The first brush is this many times smaller than the image."""


class BrushMode(Enum):
    TEACH = (
        "Paint over a class. 1 to 9 choose the class, and [ and ] the size. Drag with the right "
        "button to pan."
    )
    REPAINT = "Repaint this image with the chosen class. It teaches nothing, and tables mark it."
    ERASE = "Erase strokes and repaints. [ and ] change the size."

    @property
    def hint(self) -> str:
        return str(self.value)


class Brush(QObject):
    changed = Signal()

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self._document, self._display = document, display
        self.mode: BrushMode | None = None
        """None while no brush is in hand."""
        self.label, self.size = 0, 5
        document.opened.connect(self._fit_to_image)
        display.optionsChanged.connect(self._follow_selection)

    @property
    def classes(self) -> tuple[MappedClass, ...]:
        """A class that was just added can be painted with before its result has come."""
        if teaching := self._document.project.teaching:
            return teaching.mapped()
        result = self._document.result
        return result.analysis.class_map.classes if result and result.analysis.class_map else ()

    @property
    def chosen(self) -> MappedClass | None:
        return self.classes[self.label] if self.label < len(self.classes) else None

    def take(self, mode: BrushMode | None) -> None:
        if mode is not self.mode:
            self.mode = mode
            self.changed.emit()

    def choose(self, label: int) -> None:
        self.label = label
        self._display.set(selected=frozenset())
        self.changed.emit()

    def resize(self, size: float) -> None:
        self.size = min(max(round(size), 1), MAX_SIZE)
        self.changed.emit()

    def _fit_to_image(self) -> None:
        assert self._document.result
        image, self.label = self._document.result.analysis.loaded.decoded, 0
        self.resize(max(max(image.width, image.height) / _STROKES_ACROSS, 2))

    def _follow_selection(self) -> None:
        if len(selected := self._display.options.selected) == 1 and min(selected) != self.label:
            self.label = min(selected)
            self.changed.emit()
