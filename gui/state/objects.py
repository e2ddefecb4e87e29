"""The objects of the image on screen, which of them are selected, and the edits of their rules."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.base.arrays import Array, Mask
from core.errors import UserError
from core.models.classes import MappedClass
from core.objects.edits import ObjectEdit
from core.objects.intensity import Stains, intensity_columns
from core.objects.rules import Limits, ObjectRules
from core.pipeline.class_map import ClassMap
from core.pipeline.editing import with_classes
from core.pipeline.objects import Objects, find_objects, rules_as_measured, rules_as_stored
from core.project.project import Project
from gui.state.display import Display, Workspace
from gui.state.document import Document
from gui.state.jobs import Job


class ShownObjects(QObject):
    changed = Signal()
    appeared = Signal()
    """As there come to be objects, where there were none."""
    selectionChanged = Signal()
    sought = Signal(float, float)
    """The place of an object that was chosen away from the canvas."""

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self.objects: Objects | None = None
        self.problem = ""
        """Why there are none, if that needs saying."""
        self.is_selected: Mask = np.zeros(1, np.bool_)
        """By the labels of the candidates, so that it outlasts a change of filters."""
        self._document, self._display = document, display
        document.resultChanged.connect(self._find)
        display.workspaceChanged.connect(self._find)

    @property
    def class_map(self) -> ClassMap | None:
        return self._document.class_map

    @property
    def label(self) -> int | None:
        """The class that the controls are about: the selected one, or else the likeliest."""
        classes = dict(enumerate(self.class_map.classes if self.class_map else ()))
        picked = (
            self.objects.classes[self.selected_rows[:1]].tolist()
            if self.objects is not None
            else []
        )
        ranked = [
            *sorted(self._display.options.selected),
            *picked,
            *(label for label, one in classes.items() if one.objects),
            *(label for label, one in classes.items() if not one.background),
        ]
        return next((label for label in ranked if label in classes), None)

    @property
    def counted_label(self) -> int | None:
        """The class that the histogram is about: that one if it is counted, or else another."""
        if self.objects is None:
            return None
        return self.label if self.label in self.objects.rules else min(self.objects.rules)

    @property
    def rules(self) -> ObjectRules | None:
        """Of that class, in the units that are shown."""
        class_map, label = self.class_map, self.label
        if class_map is None or label is None or not (rules := class_map.classes[label].objects):
            return None
        return rules_as_measured(rules, class_map)

    @property
    def selected_rows(self) -> Array:
        if self.objects is None:
            return np.empty(0, np.int64)
        return np.flatnonzero(self.is_selected[self.objects.kept + 1])

    def select(self, rows: Array | Sequence[int], adding: bool = False) -> None:
        """With `adding`, these join the selection, or leave it if they are all in it."""
        if self.objects is None:
            return
        chosen = self.objects.kept[np.asarray(rows, np.int64)] + 1
        is_selected = self.is_selected & adding
        is_selected[chosen] = not is_selected[chosen].all()
        if not np.array_equal(is_selected, self.is_selected):
            self.is_selected = is_selected
            self.selectionChanged.emit()

    def select_at(self, x: int, y: int, adding: bool) -> bool:
        """Whether there is an object on this pixel."""
        objects = self.objects
        number = 0 if objects is None else int(objects.numbers[objects.candidates.labels[y, x]])
        self.select([number - 1] if number else [], adding)
        return bool(number)

    def count(self, is_counted: bool) -> None:
        self._change(
            self._project_with(lambda rules: ObjectRules() if is_counted else None, self.label)
        )

    def change_rules(self, **changes: Any) -> None:
        self._change(self._project_with(lambda rules: replace(rules, **changes), self.label))

    def set_limits(self, limits: Limits) -> None:
        self._change(
            self._project_with(lambda rules: rules.with_limits(limits), self.counted_label)
        )

    def remove_limits(self) -> None:
        self._change(
            self._project_with(lambda rules: replace(rules, limits=()), self.counted_label)
        )

    def preview_limits(self, limits: Limits) -> None:
        """While a limit is being dragged. The project stays as it is."""
        objects, label = self.objects, self.counted_label
        if objects is not None and label is not None:
            rules = objects.rules | {label: objects.rules[label].with_limits(limits)}
            self._show(replace(objects, rules=rules))

    def set_stains(self, stains: Stains) -> None:
        """A threshold goes with the stain that it was about."""
        result = self._document.result
        if not (result and self.class_map):
            return
        columns = intensity_columns(self.class_map.image, stains)

        def fitting(one: MappedClass) -> MappedClass:
            if one.objects and one.objects.positive and one.objects.positive.column not in columns:
                return replace(one, objects=replace(one.objects, positive=None))
            return one

        project = self._document.project.edited(stains=stains)
        if any(fitting(one) is not one for one in self.class_map.classes):
            project = with_classes(result.analysis, lambda some: list(map(fitting, some)), project)
        self._change(project)

    def set_edits(self, edits: Sequence[ObjectEdit]) -> None:
        document = self._document
        self._change(document.project.with_entry(document.entry.path, object_edits=tuple(edits)))

    def _project_with(
        self, change: Callable[[ObjectRules], ObjectRules | None], label: int | None
    ) -> Project:
        result, class_map = self._document.result, self.class_map
        if not (result and class_map) or label is None:
            return self._document.project

        def edit(classes: Sequence[MappedClass]) -> list[MappedClass]:
            edited = list(classes)
            rules = change(rules_as_measured(classes[label].objects or ObjectRules(), class_map))
            edited[label] = replace(
                classes[label], objects=rules and rules_as_stored(rules, class_map)
            )
            return edited

        return with_classes(result.analysis, edit, self._document.project)

    def _change(self, project: Project) -> None:
        if self._document.shows_its_image:
            self._document.edit(project)

    def _find(self) -> None:
        result, class_map, earlier = self._document.result, self.class_map, self.objects
        queue, is_shown = (
            self._document.workers.interactive,
            self._display.workspace is Workspace.MEASURE,
        )
        if not (
            is_shown and result and class_map and any(one.objects for one in class_map.classes)
        ):
            queue.drop("objects")
            self._show(None)
            return
        if earlier is not None and not _may_stay(earlier.class_map, class_map):
            self._show(None)

        def work() -> Objects | str:
            try:
                return find_objects(
                    class_map, result.analysis.project, result.analysis.entry, earlier
                )
            except UserError as error:
                return str(error)

        # Not in the background, which a study can keep busy for hours.
        queue.submit(Job("objects", "Counting objects", work, self._show))

    def _show(self, outcome: Objects | str | None) -> None:
        objects, problem = (None, outcome) if isinstance(outcome, str) else (outcome, "")
        if objects is self.objects and problem == self.problem:
            return
        if (
            objects is None
            or self.objects is None
            or objects.candidates is not self.objects.candidates
        ):
            count = 0 if objects is None else len(objects.candidates.classes)
            self.is_selected = np.zeros(count + 1, np.bool_)
        is_first = self.objects is None and objects is not None
        self.objects, self.problem = objects, problem
        self.changed.emit()
        if is_first:
            self.appeared.emit()


def _may_stay(before: ClassMap, after: ClassMap) -> bool:
    """Whether the old objects can be shown until the new ones come."""
    facts = [(one.image.path, one.labels.shape, len(one.classes)) for one in (before, after)]
    return facts[0] == facts[1]
