"""Masks with a value for each object, which are read as objects against background."""

from collections.abc import Iterator
from dataclasses import replace
from math import isqrt
from typing import NamedTuple

import numpy as np

from core.base.arrays import Array
from core.images.truth.truth import Classes

BACKGROUND, OBJECTS = "background", "objects"
"""The names of the two classes."""
_BACKGROUNDS = ("0", "background", "transparent", "unpainted")
_MANY = 8  # So many classes seldom occur once each.
_CROWD = 20
_EXAMINED = 48
_EXAMINED_PIXELS = 1 << 18
_VISIBLE_STEP = 20


class _Shape(NamedTuple):
    is_one_piece: bool
    on_background: float
    """The share of its outline that touches the background."""


def holds_objects(classes: Classes, named_so: bool) -> bool:
    """Whether the values number objects. `named_so` says that the file's name suggests it."""
    count = len(classes.names) - 1
    if count < (1 if named_so else _fewest_objects(classes)):
        return False
    sizes = classes.sizes()
    if (background := _background(classes, sizes)) is None:
        return False
    if named_so:
        return _are_mostly_whole(list(_shapes(classes, background)))
    objects = np.delete(sizes, background)
    largest, usual = objects.max(), np.median(objects)
    if count < _MANY:
        small = largest < (0.05 if count == 2 else 0.15) * sizes.sum()
        if not (small and largest <= 4 * usual and sizes[background] > objects.sum()):
            return False
        shapes = _shapes(classes, background)
        return all(shape.is_one_piece and shape.on_background > 0.5 for shape in shapes)
    # The regions of a scene differ widely in size, and no one of them surrounds the rest.
    if largest > min(sizes[background], 0.25 * sizes.sum()):
        return False
    examined = list(_shapes(classes, background))
    alike = largest <= 6 * usual
    on_background = np.mean([shape.on_background for shape in examined])
    surrounded = on_background > (0.5 if alike or count >= 2 * _CROWD else 0.8)
    packed = count >= _CROWD and alike and sizes[background] > 3 * usual
    return _are_mostly_whole(examined) and bool(surrounded or packed)


def as_objects(classes: Classes) -> Classes:
    """Two classes, background and objects, with each object's number kept."""
    sizes = classes.sizes()
    background = _background(classes, sizes)
    if background is None and sizes.max() > sizes.sum() / 3:
        background = int(sizes.argmax())
    is_object = np.arange(len(sizes)) != background
    objects = _object_numbers(classes, is_object)[classes.labels]
    if classes.included is not None:
        objects *= classes.included
    count = np.count_nonzero(sizes[is_object])
    if count == 1 or not _are_mostly_whole(list(_shapes(classes, background))):
        from skimage.measure import label

        pieces, count = label(objects, return_num=True)
        objects = pieces.astype(np.min_scalar_type(count))
    note = f"It is read as {count:,} object{'s' * int(count != 1)} against background."
    return replace(
        Classes((objects > 0).view(np.uint8), (BACKGROUND, OBJECTS), np.array([[0], [255]])),
        included=classes.included,
        objects=objects,
        notes=(*classes.notes, note),
    )


def _fewest_objects(classes: Classes) -> int:
    """How many objects make an instance mask: more for colors and pages than for numbers."""
    if classes.colors.shape[1] == 3 and np.ptp(classes.colors, axis=1).any():
        return 5
    if classes.numbers is None:
        return _MANY
    steps = np.diff(np.sort(classes.numbers))
    if len(steps) and steps.min() >= _VISIBLE_STEP:
        evenly_spread = np.ptp(steps) <= 0.1 * steps.min()
        if evenly_spread or classes.numbers.max() <= 255:
            return _MANY if evenly_spread else 5
    return 2 if classes.is_deep else 3


def _background(classes: Classes, sizes: Array) -> int | None:
    commonest = int(sizes.argmax())
    if classes.colors.shape[1] == 3 and classes.names[commonest] == "255":
        return commonest  # Colors on white.
    if classes.indices is not None and (classes.indices == 0).any() and "0" not in classes.names:
        return int(classes.indices.argmin())
    return next((classes.names.index(one) for one in _BACKGROUNDS if one in classes.names), None)


def _object_numbers(classes: Classes, is_object: Array) -> Array:
    """For each class: the file's own number if it can serve, or else one from 1; 0 if no object."""
    numbers = classes.numbers
    if numbers is None or (numbers[is_object] < 1).any() or (numbers % 1).any():
        numbers = np.cumsum(is_object)
    numbers = numbers * is_object
    return numbers.astype(np.min_scalar_type(int(numbers.max())))


def _are_mostly_whole(shapes: list[_Shape]) -> bool:
    """An object may be cut in two by another, but a class is in many places as a rule."""
    return sum(shape.is_one_piece for shape in shapes) >= 0.75 * len(shapes)


def _shapes(classes: Classes, background: int | None) -> Iterator[_Shape]:
    """The shapes of an evenly spread sample of the classes other than the background."""
    from scipy import ndimage

    numbered = classes.labels.astype(np.min_scalar_type(len(classes.names))) + 1
    if classes.included is not None:
        numbered *= classes.included
    behind = 0 if background is None else background + 1
    boxes = enumerate(ndimage.find_objects(numbered), 1)
    objects = [(number, box) for number, box in boxes if box and number != behind]
    for number, box in objects[:: len(objects) // _EXAMINED + 1]:
        around = numbered[tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)]
        step = isqrt(around.size // _EXAMINED_PIXELS) or 1
        around = around[::step, ::step]
        inside = around == number
        pieces = np.bincount(ndimage.label(inside, np.ones((3, 3)))[0][inside], minlength=1)
        outline = around[ndimage.binary_dilation(inside) & ~inside]
        on_background = np.count_nonzero((outline == behind) | (outline == 0))
        yield _Shape(pieces.max() > 0.9 * pieces.sum(), on_background / max(len(outline), 1))
