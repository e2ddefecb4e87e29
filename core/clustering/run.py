"""A run: the frames from a start to its end."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Array, Floats, Mask
from core.clustering.iteration import Frame, QuickRuns, Rules, iterate
from core.clustering.robust import robust
from core.clustering.samples import Samples
from core.clustering.settings import Settings


@dataclass(frozen=True, eq=False)
class Run:
    frames: tuple[Frame, ...]
    locked: Mask
    tie_order: Array
    """The prototypes in the order that they had while running, which is how ties were settled."""

    @classmethod
    def of(cls, samples: Samples, start: Floats, settings: Settings) -> "Run":
        frames = tuple(run_frames(samples, start, settings))
        return cls(frames, _locked(settings), np.arange(len(start)))

    @property
    def last(self) -> Frame:
        return self.frames[-1]

    @property
    def k(self) -> int:
        return len(self.locked)

    @property
    def iterations(self) -> int:
        return len(self.frames) - 1

    def reordered(self, order: Array) -> "Run":
        """The same run, in which prototype i is this one's `order[i]`."""
        frames = tuple(
            replace(frame, prototypes=frame.prototypes[order], counts=frame.counts[order])
            for frame in self.frames
        )
        return Run(frames, self.locked[order], np.argsort(order)[self.tie_order])

    def outcome(self) -> str:
        """How the run ended, in plain words."""
        steps = f"{self.iterations} iteration{'s' * (self.iterations != 1)}"
        ending = f"Converged in {steps}" if self.last.converged else f"Stopped after {steps}"
        used = f"{self.k - self.last.empty} of {self.k} cluster{'s' * (self.k != 1)} used"
        return f"{ending} · {used}" + (f", {self.last.empty} empty" if self.last.empty else "")


def run_frames(samples: Samples, start: Floats, settings: Settings) -> Iterator[Frame]:
    return (robust if settings.algorithm == "robust" else iterate)(samples, start, _rules(settings))


def quick_runs(samples: Samples, settings: Settings) -> QuickRuns:
    """Of any algorithm but Robust. They cannot be canceled, so none outlasts the default limit."""
    max_iter, tol = min(settings.max_iter, Settings.max_iter), settings.tol or Settings.tol
    return QuickRuns(samples, _rules(replace(settings, max_iter=max_iter, tol=tol)))


def _rules(settings: Settings) -> Rules:
    rng = np.random.default_rng([settings.seed, 1])
    return Rules(
        settings.algorithm, settings.max_iter, settings.tol, settings.power, _locked(settings), rng
    )


def _locked(settings: Settings) -> Mask:
    locked = np.zeros(settings.k, np.bool_)
    locked[: len(settings.placed)] = [placement.locked for placement in settings.placed]
    return locked
