"""Fitting the two networks to examples, with scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from core.base.arrays import Array, Bytes, Floats
from core.base.lazy import lazy
from core.base.parallel import checkpoint, map_items
from core.base.signals import uninterrupted
from core.models.taught.context import context_of
from core.models.taught.examples import Examples, chances, joined
from core.models.taught.network import Network
from core.models.taught.pyramid import Planes, interpolated
from core.models.taught.relighting import Relighting

_EXAMPLES_PER_ROUND, _BATCH = 8192, 256
_FIRST_ROUNDS, _SECOND_ROUNDS = 7, 60
"""The first network must be ready as the brush is lifted."""
_FIRST_UNITS, _SECOND_UNITS, _UNITS_PER_CLASS = 24, 36, 4
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 0.1
_LEAST_SPREAD = 0.05
_CONTEXT_LIGHTINGS = 0, 1.5, 1.5, 1.5
"""The first network errs little on what it learned from. Under other lighting it errs as it
will on other images, and the second learns how far to trust it."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """Examples of at least two labels."""

    planes: Planes
    blocks: Sequence[Examples]
    seed: int
    areas_are_true: bool
    """Masks show how large the classes are, and strokes do not."""

    @lazy
    def labels(self) -> Bytes:
        """Those of the networks' outputs."""
        return np.unique(self.column("labels"))

    def column(self, name: str) -> Array:
        return joined(self.blocks, name)

    def chances(self, areas: Floats | None = None) -> Floats:
        return chances(self.column("labels"), self.column("nearby"), self.column("pixels"), areas)

    @lazy
    def first(self) -> Network:
        return self.first_from(slice(None))

    def first_from(self, some: Array | slice) -> Network:
        features, labels = self.column("features")[some], self.column("labels")[some]
        return self._fitted(features, labels, self.chances()[some], _FIRST_UNITS, _FIRST_ROUNDS)

    @lazy
    def second(self) -> Network:
        rng, features = np.random.default_rng(self.seed), self.column("features")
        relighting = Relighting.of(self.planes, features)
        jobs = [
            (
                block,
                [self.first.reading(*relighting.whole_change(rng, s)) for s in _CONTEXT_LIGHTINGS],
            )
            for block in self.blocks
        ]
        contexts, predicted = zip(*map_items(lambda job: _context_at(*job), jobs), strict=True)
        areas = np.zeros(256)
        areas[self.labels] = np.sum(predicted, axis=0)
        weights = self.chances(None if self.areas_are_true else areas)
        features = np.hstack([features, np.concatenate(contexts)])
        return self._fitted(features, self.column("labels"), weights, _SECOND_UNITS, _SECOND_ROUNDS)

    def _fitted(
        self, features: Array, labels: Bytes, weights: Floats, units: int, rounds: int
    ) -> Network:
        rng, ladder = np.random.default_rng(self.seed), np.cumsum(weights)

        def drawn() -> Array:
            return rng.permutation(
                ladder.searchsorted(np.sort(rng.random(_EXAMPLES_PER_ROUND)) * ladder[-1])
            )

        classifier = load_trainer()(
            units + _UNITS_PER_CLASS * min(len(self.labels), 16),
            alpha=_WEIGHT_DECAY,
            batch_size=_BATCH,
            learning_rate_init=_LEARNING_RATE,
            shuffle=False,
            random_state=self.seed,
        )
        snapshots = []
        relighting = Relighting.of(self.planes, typical := features[drawn()])
        typical = relighting.relit(rng, typical @ relighting.centering)
        mean, spread = typical.mean(axis=0), typical.std(axis=0) + np.float32(_LEAST_SPREAD)
        for _ in range(rounds):
            checkpoint()
            some = drawn()
            relit = relighting.relit(rng, features[some] @ relighting.centering)
            with uninterrupted():  # scikit-learn would swallow a Ctrl-C.
                classifier.partial_fit((relit - mean) / spread, labels[some], classes=self.labels)
            snapshots.append(_layers(classifier))
        # The mean of the later states is steadier on other images than the last one.
        hidden, output = (
            np.mean(one[rounds // 2 :], axis=0) for one in zip(*snapshots, strict=True)
        )
        return Network.of(hidden, output).reading(relighting.centering / spread, -mean / spread)


def _context_at(block: Examples, networks: Sequence[Network]) -> tuple[Array, Array]:
    """The examples' context, from each network in turn, and the areas that the first one sees."""
    contexts = [context_of(network, block.pyramid) for network in networks]
    parts = [interpolated(one, block.rows, block.columns) for one in contexts]
    turn = np.arange(len(block.rows))
    return np.stack(parts)[turn % len(parts), turn], contexts[0][0].planes.sum(axis=(1, 2))


def _layers(classifier: Any) -> tuple[Array, Array]:
    pairs = zip(classifier.coefs_, classifier.intercepts_, strict=True)
    hidden, output = (np.c_[weights.T, bias] for weights, bias in pairs)
    # Two classes share one output, which is the second's lead.
    return hidden, np.r_[np.zeros_like(output), output] if len(output) == 1 else output


@cache
def load_trainer() -> Any:
    """scikit-learn takes half a second to import, and applying a model does not need it."""
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    # Small products are quicker on one thread, and then the same for any number of cores.
    threadpool_limits(1, "blas")
    return MLPClassifier
