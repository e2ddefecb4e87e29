"""What fitting leaves in a project: plain numbers, from which a model is made."""

from dataclasses import dataclass, field

from core.clustering.run import Run
from core.models.known_values import KnownValues
from core.models.lighting import Lighting

Matrix = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class LearnedValues:
    """What is needed of the learning images to measure other images."""

    known: KnownValues
    class_means: Matrix
    """For each label of the class map: colors from 0 to 255, or raw channels."""
    lighting: Lighting | None


@dataclass(frozen=True)
class FittedModel:
    prototypes: Matrix
    tie_order: tuple[int, ...]
    learned: LearnedValues | None = None
    """None if the features do not carry over, or if an edit has outdated it."""
    is_tuned: bool = field(default=False, compare=False)
    """Whether marked examples moved the prototypes. It is only for the record."""

    @classmethod
    def of(cls, run: Run) -> "FittedModel":
        return cls(tuple(map(tuple, run.last.prototypes.tolist())), tuple(run.tie_order.tolist()))
