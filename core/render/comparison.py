"""Several runs made ready to play side by side, with their verdict."""

from collections.abc import Mapping
from dataclasses import dataclass

from core.clustering.segmentation import Segmentation
from core.evaluation.verdict import Verdict, verdict
from core.render.animation import Animation
from core.render.point_cloud import PointCloud


@dataclass(frozen=True, eq=False)
class Comparison:
    animations: dict[str, Animation]
    """By title."""
    verdict: Verdict | None
    """None for runs in different spaces, whose errors cannot be compared."""

    @classmethod
    def of(cls, runs: Mapping[str, Segmentation], best: Segmentation | None = None) -> "Comparison":
        """`best` is a Robust run, if one is at hand."""
        clouds = {one: PointCloud.of(one) for one in {run.sampled for run in runs.values()}}
        animations = {
            t: Animation.of_segmentation(one, clouds[one.sampled]) for t, one in runs.items()
        }
        return cls(animations, verdict(runs, best) if len(clouds) == 1 < len(runs) else None)

    @property
    def sentence(self) -> str:
        return self.verdict.sentence if self.verdict else ""

    @property
    def length(self) -> int:
        return max((one.run.iterations for one in self.animations.values()), default=0)
