"""Several runs made ready to play side by side, with their verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from core.base.arrays import Bytes
from core.clustering.segmentation import Segmentation
from core.evaluation.verdict import Verdict, verdict
from core.pipeline.labeling import NO_CLEAN_UP, CleanUp
from core.render.animation import Animation
from core.render.point_cloud import PointCloud


@dataclass(frozen=True, eq=False)
class Comparison:
    animations: dict[str, Animation]
    """By title."""
    verdict: Verdict | None
    """None for runs in different spaces, whose errors cannot be compared."""
    cleaned: dict[str, Bytes] = field(default_factory=dict)
    """Each run's last labels, where smoothing or removing specks changes them."""

    @classmethod
    def of(
        cls,
        runs: Mapping[str, Segmentation],
        best: Segmentation | None = None,
        clean_up: CleanUp = NO_CLEAN_UP,
    ) -> "Comparison":
        """`best` is a Robust run, if one is at hand."""
        clouds = {one: PointCloud.of(one) for one in {run.sampled for run in runs.values()}}
        animations = {
            t: Animation.of_segmentation(one, clouds[one.sampled]) for t, one in runs.items()
        }
        cleaned = {
            title: clean_up.applied((one.labels, one.pixels), one.sampled.image)[0]
            for title, one in runs.items()
            if clean_up != NO_CLEAN_UP
        }
        return cls(
            animations, verdict(runs, best) if len(clouds) == 1 < len(runs) else None, cleaned
        )

    @property
    def sentence(self) -> str:
        return self.verdict.sentence if self.verdict else ""

    @property
    def length(self) -> int:
        return max((one.run.iterations for one in self.animations.values()), default=0)
