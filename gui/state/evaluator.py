"""Judging each result in the background: silhouette, scores and agreement under noise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from core.base.arrays import Bytes
from core.evaluation.experiments import noise_agreement
from core.evaluation.held_out import HeldOut, held_out
from core.evaluation.scores import Scores, wrong_pixels
from core.evaluation.silhouette import Silhouette
from core.pipeline.teaching import Taught
from core.render.views import View, truth_labels
from gui.state.display import Display, Workspace
from gui.state.document import Document, Result
from gui.state.jobs import Job

_JOBS = ("scores", "held_out", "agreement", "silhouette", "map")
_HEAD_START = 0.08


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What is known so far about the current result."""

    scores: tuple[Scores, ...] = ()
    """One for each truth."""
    held_out: HeldOut | None = None
    held_out_known: bool = False
    agreement: float | None = None
    silhouette: Silhouette | None = None
    silhouette_known: bool = False
    map_key: tuple[object, ...] = ()
    map: Bytes | None = None
    """The full-size values that a view other than the classes' draws."""


class Evaluator(QObject):
    changed = Signal()

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self.evaluation = Evaluation()
        self.distance = "euclidean"
        self.truth_index = 0
        self._document, self._display = document, display
        self._evaluated: Result | None = None
        self._delay = 0.0
        self._asked: tuple[object, ...] = ()
        document.resultChanged.connect(self._evaluate)
        display.optionsChanged.connect(self._make_map)
        display.workspaceChanged.connect(self._ask_for_silhouette)

    def map_of(self, result: Result | None) -> Bytes | None:
        """For the current view, once it is ready."""
        ready = result is self._evaluated and self.evaluation.map_key == self._map_key
        return self.evaluation.map if ready else None

    def choose(self, distance: str | None = None, truth_index: int | None = None) -> None:
        self.distance = distance or self.distance
        self.truth_index = self.truth_index if truth_index is None else truth_index
        self._update()

    @property
    def _map_key(self) -> tuple[object, ...]:
        view = self._display.options.view
        return view, self.distance if view is View.SILHOUETTE else self.truth_index

    def _evaluate(self) -> None:
        result, before = self._document.result, self._evaluated
        if result is before or result is None:
            return
        self._evaluated, self._asked, old = result, (), self.evaluation
        self.evaluation, self._delay = Evaluation(), _HEAD_START
        self.truth_index = self.truth_index if self.truth_index < len(result.truths) else 0
        for key in _JOBS:
            self._document.workers.background.drop(key)
        if result.animation:
            if result.truths:
                self._ask("scores", lambda: tuple(result.judgment.scores))
            if result.analysis.doubting_model and (taught := result.analysis.taught):
                if before and old.held_out_known and _same_marks(before, taught):
                    self.evaluation = Evaluation(held_out=old.held_out, held_out_known=True)
                else:
                    self._ask("held_out", lambda: held_out(taught), held_out_known=True)
            if result.analysis.project.settings.noise:
                self._ask("agreement", lambda: noise_agreement(result.analysis))
            if before and old.silhouette_known and _same_partition(before, result):
                result.judgment.take_silhouette_from(before.judgment)
                self.evaluation = replace(
                    self.evaluation, silhouette=old.silhouette, silhouette_known=True
                )
            self._ask_for_silhouette()
        self._update()

    def _ask_for_silhouette(self) -> None:
        """Only Explore shows it. Elsewhere it is worth having ready only where it is cheap."""
        result, is_shown = self._evaluated, self._display.workspace is Workspace.EXPLORE
        if not (result and result.animation) or self.evaluation.silhouette_known:
            return
        if is_shown or result.analysis.is_by_features_alone:
            self._ask("silhouette", lambda: _silhouette(result), silhouette_known=True)

    def _ask(self, key: str, work: Callable[[], Any], **also: Any) -> None:
        job = Job(key, "", work, lambda value: self._update(**{key: value}, **also))
        # The first waits until the result is on screen, since it would take every core.
        job.delay, self._delay = self._delay, 0.0
        self._document.workers.background.submit(job)

    def _update(self, **facts: Any) -> None:
        self.evaluation = replace(self.evaluation, **facts)
        self._make_map()
        self.changed.emit()

    def _make_map(self) -> None:
        result, evaluation, key = self._evaluated, self.evaluation, self._map_key
        if result is None or key == self._asked:
            return
        view, index, distance = key[0], self.truth_index, self.distance
        if view is View.SILHOUETTE and evaluation.silhouette:
            self._ask("map", lambda: result.judgment.silhouette_map(distance), map_key=key)
        elif view is View.TRUTH and result.truths:
            self._ask("map", lambda: truth_labels(result.truths[index]), map_key=key)
        elif view is View.WRONG and evaluation.scores:
            inputs = (
                result.analysis.result()[1].labels,
                result.truths[index],
                evaluation.scores[index],
            )
            self._ask("map", lambda: wrong_pixels(*inputs), map_key=key)
        else:
            return
        self._asked = key


def _same_marks(before: Result, taught: Taught) -> bool:
    earlier = before.analysis.taught
    return bool(earlier and earlier.labeling.inputs == taught.labeling.inputs)


def _same_partition(before: Result, after: Result) -> bool:
    first, second = before.analysis, after.analysis
    same_features = first.sampled.samples is second.sampled.samples
    return bool(
        first.class_map and same_features and first.class_map.labels is second.result()[1].labels
    )


def _silhouette(result: Result) -> Silhouette | None:
    if silhouette := result.judgment.silhouette:
        _ = silhouette.euclidean, silhouette.squared
    return silhouette
