"""A result with what it is judged by, each worked out only when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.base.lazy import lazy
from core.evaluation.scores import Scores, score
from core.evaluation.silhouette import Silhouette
from core.images.truth import Truth
from core.pipeline.analysis import Analysis


@dataclass(frozen=True, eq=False)
class Judgment:
    analysis: Analysis
    truths: Sequence[Truth] = ()

    @lazy
    def silhouette(self) -> Silhouette | None:
        return Silhouette.of(*self.analysis.result())

    @lazy
    def scores(self) -> list[Scores]:
        """One for each truth."""
        class_map = self.analysis.result()[1]
        return [score(class_map.labels, len(class_map.classes), truth) for truth in self.truths]
