"""How the result is being looked at. Nothing here ever starts a run."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.features.kinds import ValueFeature
from core.render.views import DisplayOptions
from gui.state.document import Document


class Display(QObject):
    optionsChanged = Signal()
    told = Signal(str)
    """A sentence for the user, which needs no answer."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.options = DisplayOptions()
        self._document = document
        self._classes: list[tuple[int, ...]] = []
        self._feature: ValueFeature | None = None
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
        feature = result.cloud.sampled.space.value_feature if result else None
        if feature != self._feature:
            self._feature = feature
            self.set(plot_axes=None)
        if self.options.view.needs_truth and not (result and result.truths):
            self.set(view=DisplayOptions.view)
