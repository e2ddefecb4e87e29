"""How well taught classes are told apart on marks that were not learned from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Bytes, Mask, read_only
from core.base.parallel import progress
from core.images.tiles import Tile
from core.models.teaching import UNMARKED
from core.pipeline.marks import FROM_MASK
from core.pipeline.teaching import Taught, marked_pixels

_FOLDS = 4
_FEWEST_IMAGES = 3
_PIXELS_CUT_OUT = 600
"""Of each fold. They are looked up on a grid of their rows and columns."""


@dataclass(frozen=True)
class HeldOut:
    accuracy: dict[int, float]
    """By label, for the classes that have marks to spare."""
    unit: str
    """What was held out: images, strokes, or parts of the mask."""

    @property
    def mean(self) -> float:
        """Each class counts alike, however small."""
        return float(np.mean(list(self.accuracy.values())))


def held_out(taught: Taught) -> HeldOut | None:
    """Whole images or strokes are held out, since a pixel's neighbor would give it away."""
    if taught.model.model is None:
        return None
    return (_of_cut_out if taught.images.teaching.use == "cut out" else _of_lesson)(taught)


def _of_lesson(taught: Taught) -> HeldOut | None:
    """With the first network alone, which is quick and a little less accurate."""
    lesson, entries = taught.lesson(), taught.images.project.images
    by_image = sum(map(bool, lesson.images)) >= _FEWEST_IMAGES
    groups, is_seed = [], []
    for index, blocks in enumerate(lesson.images):
        seeds = np.array([*(one.is_seed for one in entries[index].strokes), False])
        for number, block in enumerate(blocks):
            within = np.where(block.strokes == FROM_MASK, -1 - number, block.strokes)
            groups.append(np.int64(index << 32) + within * (not by_image))
            is_seed.append(seeds[block.strokes])
    if len(lesson.labels) < 2:
        return None

    def predict(is_held: Mask) -> tuple[Array, Bytes]:
        network = lesson.first_from(lesson.chances() * ~is_held)
        held = np.flatnonzero(is_held)
        return held, lesson.labels[network.scores_of(lesson.features[held]).argmax(axis=1)]

    unit = "images" if by_image else "parts of the mask" if lesson.has_masks else "strokes"
    folds = _folds(np.concatenate(groups), lesson.example_labels, np.concatenate(is_seed))
    return _scored(folds, lesson.example_labels, lesson.pixels, predict, unit)


def _of_cut_out(taught: Taught) -> HeldOut | None:
    image, strokes = taught.images.shown, taught.model.strokes
    labels_of = taught.images.teaching.labels_of(strokes)
    rows, columns, labels = marked_pixels(image, strokes, labels_of)
    numbers = [UNMARKED if label == UNMARKED else n % UNMARKED for n, label in enumerate(labels_of)]
    seeds = [
        label if label == UNMARKED else one.is_seed
        for one, label in zip(strokes, labels_of, strict=True)
    ]
    groups, is_seed = (marked_pixels(image, strokes, values)[2] for values in (numbers, seeds))
    prepared = taught.cache.cut_out_image(taught.images)

    def predict(is_held: Mask) -> tuple[Array, Bytes]:
        model = prepared.model(
            rows[~is_held], columns[~is_held], labels[~is_held], int(labels.max()) + 1
        )
        held = np.flatnonzero(is_held)
        held = held[:: len(held) // _PIXELS_CUT_OUT + 1]
        (y, at_y), (x, at_x) = (
            np.unique(line[held], return_inverse=True) for line in (rows, columns)
        )
        return held, model.classify(Tile(read_only(image.values[np.ix_(y, x)]), y, x))[at_y, at_x]

    folds = _folds(groups.astype(np.int64), labels, is_seed > 0)
    return _scored(folds, labels, np.ones(len(labels)), predict, "strokes")


def _folds(groups: Array, labels: Bytes, is_seed: Mask) -> Array:
    """Each example's fold, or -1 for a seed. The groups of a class take turns."""
    firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)[1:]
    turns = np.argsort(np.argsort(labels[firsts], kind="stable")) % _FOLDS
    return np.where(is_seed, -1, turns[inverse])


def _scored(
    folds: Array,
    labels: Bytes,
    weights: Array,
    predict: Callable[[Mask], tuple[Array, Bytes]],
    unit: str,
) -> HeldOut | None:
    right, tried = np.zeros(256), np.zeros(256)
    for fold in range(_FOLDS):
        progress(fold, _FOLDS)
        is_held = folds == fold
        # A class cannot be judged without marks to learn it from, so its only ones stay.
        is_held &= np.bincount(labels[~is_held], minlength=256)[labels] > 0
        if is_held.any():
            held, predicted = predict(is_held)
            tried += np.bincount(labels[held], weights[held], 256)
            right += np.bincount(labels[held], weights[held] * (predicted == labels[held]), 256)
    accuracy = {label: right[label] / tried[label] for label in np.flatnonzero(tried).tolist()}
    return HeldOut(accuracy, unit) if accuracy else None
