"""How the result is being looked at. Nothing here ever starts a run."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.render.views import DisplayOptions
from gui.state.document import Document

VIEWS = {
    "original": ("Original", "The image as it is clustered, with any added noise"),
    "segments": ("Segments", "Each pixel in its cluster's color"),
    "overlay": ("Overlay", "False colors over the image"),
    "outlines": ("Outlines", "The borders between clusters"),
    "layers": ("Layers", "One layer per cluster"),
    "silhouette": ("Silhouette", "How firmly each pixel belongs to its cluster"),
    "truth": ("Truth", "The classes that were read from the mask"),
    "wrong": ("Wrong", "The pixels that disagree with the truth"),
}
CLASS_VIEWS = ("original", "segments", "overlay", "outlines", "layers")
TRUTH_VIEWS = ("truth", "wrong")


class Display(QObject):
    optionsChanged = Signal()
    told = Signal(str)
    """A sentence for the user, which needs no answer."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.options = DisplayOptions()
        self._document = document
        self._classes: list[tuple[int, ...]] = []
        document.opened.connect(self._forget_classes)
        document.resultChanged.connect(self._follow_result)

    def set(self, **changes: Any) -> None:
        if (options := replace(self.options, **changes)) != self.options:
            self.options = options
            self.optionsChanged.emit()

    def tell(self, sentence: str) -> None:
        self.told.emit(sentence)

    def _forget_classes(self) -> None:
        self.set(hidden=frozenset(), selected=frozenset())

    def _follow_result(self) -> None:
        result = self._document.result
        class_map = result.analysis.class_map if result else None
        classes = [one.clusters for one in class_map.classes] if class_map else []
        if classes != self._classes:
            self._classes = classes
            self._forget_classes()
        if self.options.view in TRUTH_VIEWS and not (result and result.truths):
            self.set(view=DisplayOptions.view)
