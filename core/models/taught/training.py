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
from core.models.taught.borders import beside_borders
from core.models.taught.context import context_kinds, context_of
from core.models.taught.examples import Examples, chances
from core.models.taught.guesses import guessed_labels
from core.models.taught.network import Network
from core.models.taught.pyramid import Planes, interpolated
from core.models.taught.relighting import Relighting

_EXAMPLES_PER_ROUND, _BATCH = 8192, 256
_FIRST_ROUNDS, _STROKE_ROUNDS, _MASK_ROUNDS = 7, 24, 48
"""The first network must be ready as the brush is lifted."""
_FIRST_UNITS, _SECOND_UNITS, _UNITS_PER_CLASS = 24, 36, 4
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 0.1
_MOVED_OF_STROKES, _MOVED_OF_MASKS = 0.4, 0.1
"""Masks have borders, but a few moved examples stop a place alone from deciding a class."""
_GUESSED_SHARE, _FEW_GUESSES = 0.3, 100
_LEAST_SPREAD = 0.05
_CONTEXT_LIGHTINGS = 0, 1.5, 1.5, 1.5
"""The first network errs little on what it learned from. Under other lighting it errs as it
will on other images, and the second learns how far to trust it."""


@dataclass(frozen=True)
class Schedule:
    """How the networks are trained. Each pair is for the first and the second."""

    rounds: tuple[int, int]
    moved: float
    units: tuple[int, int] = _FIRST_UNITS, _SECOND_UNITS
    learning_rate: float = _LEARNING_RATE
    weight_decay: float = _WEIGHT_DECAY
    relighting: float = 1


_FOR_STROKES = Schedule((_FIRST_ROUNDS, _STROKE_ROUNDS), _MOVED_OF_STROKES)
_FOR_MASKS = Schedule((_FIRST_ROUNDS, _MASK_ROUNDS), _MOVED_OF_MASKS)
_FOR_VARIANTS = Schedule((80, 320), 0, (48, 80), 0.005, 0.03, 0.7)
"""Their number allows larger networks, and they bring their own lighting."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """The examples of each image. Learning needs at least two labels."""

    planes: Planes
    images: Sequence[Sequence[Examples]]
    seed: int
    has_masks: bool
    """Masks have more to learn from than strokes, and show how large the classes are."""
    has_variants: bool = False

    @property
    def _schedule(self) -> Schedule:
        if self.has_variants:
            return _FOR_VARIANTS
        return _FOR_MASKS if self.has_masks else _FOR_STROKES

    @lazy
    def blocks(self) -> list[Examples]:
        return [block for image in self.images for block in image]

    @lazy
    def example_labels(self) -> Bytes:
        return np.concatenate([np.empty(0, np.uint8), *(one.labels for one in self.blocks)])

    @lazy
    def labels(self) -> Bytes:
        """Those of the networks' outputs."""
        return np.flatnonzero(np.bincount(self.example_labels)).astype(np.uint8)

    @lazy
    def features(self) -> Array:
        return np.concatenate([one.features for one in self.blocks])

    @lazy
    def _all_features(self) -> Array:
        """The examples', and then those of the unmarked pixels."""
        return np.concatenate([self.features, *(one.other_features for one in self.blocks)])

    @lazy
    def pixels(self) -> Floats:
        return np.concatenate([one.pixels for one in self.blocks])

    def chances(self, areas: Floats | None = None) -> Floats:
        nearby = np.concatenate([one.nearby for one in self.blocks])
        return chances(self.example_labels, nearby, self.pixels, areas, self.has_variants)

    @lazy
    def first(self) -> Network:
        return self.first_from(self.chances())

    def first_from(self, weights: Floats) -> Network:
        """`weights` say how often each example is drawn."""
        return self._fitted(self._all_features, weights, 0)

    @lazy
    def second(self) -> Network:
        rng, relighting = (
            np.random.default_rng(self.seed),
            Relighting.of(self.planes, self.features),
        )
        changes = [
            [relighting.whole_change(rng, s) for s in _CONTEXT_LIGHTINGS] for _ in self.blocks
        ]
        first = self.first

        def work(index: int) -> tuple[Array, Array, Array]:
            return _context_at(self.blocks[index], [first.reading(*one) for one in changes[index]])

        marked, others, predicted = zip(*map_items(work, range(len(self.blocks))), strict=True)
        areas = np.zeros(256)
        areas[self.labels] = np.sum(predicted, axis=0)
        weights = self.chances(None if self.has_masks else areas)
        return self._fitted(
            np.hstack([self._all_features, np.concatenate([*marked, *others])]), weights, 1
        )

    def _with_guesses(self, weights: Floats) -> tuple[Bytes, Floats]:
        """The labels and weights of `_all_features`. Guesses add to a class in its proportion."""
        labels, count = self.example_labels, self.planes.count
        colors = self._all_features[:, count : 2 * count]
        if len(colors) == len(labels):
            return labels, weights
        guesses = guessed_labels(colors[: len(labels)], labels, weights, colors[len(labels) :])
        guessed, shares = np.bincount(guesses, minlength=256), np.bincount(labels, weights, 256)
        # Colors differ from image to image, so with many they are less to go by.
        share = _GUESSED_SHARE / sum(map(bool, self.images)) ** 2
        taken = shares * share * guessed / (guessed + _FEW_GUESSES)
        kept = weights * (1 - taken / np.maximum(shares, 1e-12))[labels]
        return np.r_[labels, guesses], np.r_[kept, (taken / np.maximum(guessed, 1))[guesses]]

    def _fitted(self, features: Array, weights: Floats, stage: int) -> Network:
        schedule = self._schedule
        units, rounds = schedule.units[stage], schedule.rounds[stage]
        labels, weights = self._with_guesses(weights)
        rng, ladder = np.random.default_rng(self.seed), np.cumsum(weights)

        def drawn() -> Array:
            return rng.permutation(
                ladder.searchsorted(np.sort(rng.random(_EXAMPLES_PER_ROUND)) * ladder[-1])
            )

        classifier = load_trainer()(
            units + _UNITS_PER_CLASS * min(len(self.labels), 16),
            alpha=schedule.weight_decay,
            batch_size=_BATCH,
            learning_rate_init=schedule.learning_rate,
            shuffle=False,
            random_state=self.seed,
        )
        snapshots = []

        def varied(examples: Array) -> Array:
            if schedule.moved:
                beside_borders(rng, examples, kinds[: examples.shape[1]], schedule.moved)
            return relighting.relit(rng, examples @ relighting.centering, schedule.relighting)

        kinds = [*self.planes.feature_kinds(), *context_kinds(len(self.labels))]
        relighting = Relighting.of(self.planes, typical := features[drawn()])
        typical = varied(typical)
        mean, spread = typical.mean(axis=0), typical.std(axis=0) + np.float32(_LEAST_SPREAD)
        for _ in range(rounds):
            checkpoint()
            some = drawn()
            relit = varied(features[some])
            with uninterrupted():  # scikit-learn would swallow a Ctrl-C.
                classifier.partial_fit((relit - mean) / spread, labels[some], classes=self.labels)
            snapshots.append(_layers(classifier))
        # The mean of the later states is steadier on other images than the last one.
        hidden, output = (
            np.mean(one[rounds // 2 :], axis=0) for one in zip(*snapshots, strict=True)
        )
        return Network.of(hidden, output).reading(relighting.centering / spread, -mean / spread)


def _context_at(block: Examples, networks: Sequence[Network]) -> tuple[Array, Array, Array]:
    """The context of the examples and of the other pixels, from each network in turn, and the
    areas that the first network sees."""
    rows, columns = np.c_[[block.rows, block.columns], block.others]
    contexts = [context_of(network, block.pyramid) for network in networks]
    features = np.empty((len(rows), sum(len(level.planes) for level in contexts[0])), np.float32)
    for index, context in enumerate(contexts):
        turn = slice(index, None, len(contexts))
        features[turn] = interpolated(context, rows[turn], columns[turn])
    count = len(block.rows)
    return features[:count], features[count:], contexts[0][0].planes.sum(axis=(1, 2))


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
