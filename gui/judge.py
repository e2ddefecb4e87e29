"""Judging each result in the background: silhouette, scores and agreement under noise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.arrays import EXCLUDED, UNCLASSIFIED, Bytes
from core.evaluation.experiments import agreement
from core.evaluation.scores import Scores, score, wrong_pixels
from core.evaluation.silhouette import Silhouette
from core.segmentation import segment_image
from gui.display import Display
from gui.document import Document, Result
from gui.jobs import Job

_JOBS = ("scores", "agreement", "silhouette", "map")
_HEAD_START = 0.08


@dataclass(frozen=True, eq=False)
class Verdict:
    """What is known so far about the current result."""

    scores: tuple[Scores, ...] = ()
    """One for each truth."""
    agreement: float | None = None
    silhouette: Silhouette | None = None
    silhouette_known: bool = False
    map_key: tuple[object, ...] = ()
    map: Bytes | None = None
    """The full-size values that a view other than the classes' draws."""


class Judge(QObject):
    changed = Signal()

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self.verdict = Verdict()
        self.distance = "euclidean"
        self.truth_index = 0
        self._document, self._display = document, display
        self._judged: Result | None = None
        self._delay = 0.0
        self._asked: tuple[object, ...] = ()
        document.resultChanged.connect(self._judge)
        display.lookChanged.connect(self._make_map)

    def map_of(self, result: Result | None) -> Bytes | None:
        """For the current view, once it is ready."""
        ready = result is self._judged and self.verdict.map_key == self._map_key
        return self.verdict.map if ready else None

    def choose(self, distance: str | None = None, truth_index: int | None = None) -> None:
        self.distance = distance or self.distance
        self.truth_index = self.truth_index if truth_index is None else truth_index
        self._learn()

    @property
    def _map_key(self) -> tuple[object, ...]:
        view = self._display.look.view
        return view, self.distance if view == "silhouette" else self.truth_index

    def _judge(self) -> None:
        result, before = self._document.result, self._judged
        if result is before or result is None:
            return
        self._judged, self._asked, old = result, (), self.verdict
        self.verdict, self._delay = Verdict(), _HEAD_START
        self.truth_index = self.truth_index if self.truth_index < len(result.truths) else 0
        for key in _JOBS:
            self._document.workers.background.drop(key)
        if result.reel:
            found, labeling = result.analysis.result()
            k = len(labeling.classes)
            if result.truths:
                self._ask(
                    "scores", lambda: tuple(score(labeling.labels, k, t) for t in result.truths)
                )
            if found.settings.noise:
                self._ask("agreement", lambda: _agreement(result))
            if before and old.silhouette_known and _same_partition(before, result):
                self.verdict = Verdict(silhouette=old.silhouette, silhouette_known=True)
            else:
                self._ask("silhouette", lambda: _silhouette(result), silhouette_known=True)
        self._learn()

    def _ask(self, key: str, work: Callable[[], Any], **also: Any) -> None:
        job = Job(key, "", work, lambda value: self._learn(**{key: value}, **also))
        # The first waits until the result is on screen, since it would take every core.
        job.delay, self._delay = self._delay, 0.0
        self._document.workers.background.submit(job)

    def _learn(self, **facts: Any) -> None:
        self.verdict = replace(self.verdict, **facts)
        self._make_map()
        self.changed.emit()

    def _make_map(self) -> None:
        result, verdict, key = self._judged, self.verdict, self._map_key
        if result is None or key == self._asked:
            return
        view, index, distance = key[0], self.truth_index, self.distance
        if view == "silhouette" and (silhouette := verdict.silhouette):
            colors = result.analysis.stage.scene.colors
            self._ask("map", lambda: colors.paint(silhouette.sample_bins(distance)), map_key=key)
        elif view == "truth" and result.truths:
            self._ask("map", lambda: _truth_map(result, index), map_key=key)
        elif view == "wrong" and verdict.scores:
            inputs = result.analysis.result()[1].labels, result.truths[index], verdict.scores[index]
            self._ask("map", lambda: wrong_pixels(*inputs), map_key=key)
        else:
            return
        self._asked = key


def _same_partition(before: Result, after: Result) -> bool:
    if before.reel is not after.reel:
        return False
    old, new = ([c.clusters for c in one.analysis.result()[1].classes] for one in (before, after))
    return old == new


def _silhouette(result: Result) -> Silhouette | None:
    if silhouette := Silhouette.of(*result.analysis.result()):
        _ = silhouette.euclidean, silhouette.squared
    return silhouette


def _agreement(result: Result) -> float:
    found, _ = result.analysis.result()
    clean = segment_image(result.analysis.stage.prepared.original, found.settings)
    return agreement(found.labels, clean.labels, found.run.k)


def _truth_map(result: Result, index: int) -> Bytes:
    truth = result.truths[index]
    labels = (truth.labels % UNCLASSIFIED).astype(np.uint8, copy=False)
    return labels if truth.included is None else labels | ~truth.included * np.uint8(EXCLUDED)
