"""How the result is being looked at. Nothing here ever starts a run."""

from dataclasses import replace
from enum import Enum
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.render.views import DisplayOptions, View
from gui.state.document import Document


class Workspace(Enum):
    EXPLORE = "Explore", "See how the algorithms work, and why a start fails"
    LAYERS = "Layers", "Take a palette and layers from the image"
    MEASURE = "Measure", "Measure areas, in one image or in many"

    def __init__(self, title: str, description: str) -> None:
        self.title, self.description = title, description


class Display(QObject):
    optionsChanged = Signal()
    workspaceChanged = Signal()
    saved = Signal(str)
    told = Signal(str)
    """A sentence for the user, which needs no answer."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.options = DisplayOptions()
        self.workspace = Workspace.EXPLORE
        self._document = document
        self._classes: list[tuple[int, ...]] = []
        self._is_taught = False
        self.has_news = False
        """Whether anything has been told since the image was opened."""
        document.opened.connect(self._forget_classes)
        document.resultChanged.connect(self._follow_result)

    def set(self, **changes: Any) -> None:
        if (options := replace(self.options, **changes)) != self.options:
            self.options = options
            self.optionsChanged.emit()

    def switch_to(self, workspace: Workspace) -> None:
        if workspace is not self.workspace:
            self.workspace = workspace
            self._document.show_clusters(workspace is Workspace.EXPLORE)
            self.workspaceChanged.emit()
            self.optionsChanged.emit()

    def tell(self, sentence: str) -> None:
        self.has_news |= bool(sentence)
        self.told.emit(sentence)

    def _forget_classes(self) -> None:
        self._classes, self.has_news = [], False
        self.set(hidden=frozenset(), selected=frozenset())

    def _follow_result(self) -> None:
        result, class_map = self._document.result, self._document.class_map
        classes = [one.clusters for one in class_map.classes] if class_map else []
        if (is_taught := bool(class_map and class_map.is_taught)) != self._is_taught:
            self._is_taught, self._classes = is_taught, []
        if class_map and is_taught:  # Their labels shift as others go, and their ids do not.
            classes = [(one.id or 0,) for one in class_map.classes]
        if classes != self._classes:
            self._follow_clusters(classes)
        if self.options.view.needs_truth and not (result and result.truths):
            self.set(view=DisplayOptions.view)
        if self.options.view is View.DOUBT and not (result and result.analysis.doubting_model):
            self.set(view=View.OVERLAY)

    def _follow_clusters(self, classes: list[tuple[int, ...]]) -> None:
        """What was selected or hidden stays so through grouping, but not through another K."""
        before, self._classes = self._classes, classes
        same_k = self._is_taught or sum(map(len, before)) == sum(map(len, classes))
        selected, hidden = (
            {cluster for i, one in enumerate(before) if same_k and i in rows for cluster in one}
            for rows in (self.options.selected, self.options.hidden)
        )
        self.set(
            selected=frozenset(i for i, one in enumerate(classes) if selected.intersection(one)),
            hidden=frozenset(i for i, one in enumerate(classes) if one and hidden.issuperset(one)),
        )
