"""A file's shapes as they lie on an image, and the classes and objects that they make."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from core.base.arrays import Array, Floats
from core.base.label_maps import count_labels
from core.errors import UserError
from core.images.srgb import Rgb
from core.images.truth.instances import holds_objects
from core.images.truth.options import NO_VOID, MaskOptions
from core.images.truth.origin import Origin
from core.images.truth.truth import Classes
from core.images.truth.void import without_unscored

BACKGROUND, UNNAMED = "background", "objects"
_OUTSIDE = "undrawn areas outside the regions"
_LEAST_INSIDE, _MOST_STRAYS = 0.1, 0.1

Role = Literal["object", "either", "area", "crowd", "void", "region"]
"""An area is no object, and of `either` the file does not say. A crowd is objects that are not told
apart. A region is a part of the image in which everything has been drawn."""


class Shape(NamedTuple):
    name: str
    """Of its class."""
    role: Role = "either"
    color: Rgb | None = None
    group: Hashable = None
    """Shapes of one class and group are one object."""


class Sheet(NamedTuple):
    """What a file of shapes is read for."""

    file: Path
    height: int
    width: int
    origin: Origin
    options: MaskOptions
    are_marks: bool

    @property
    def full_size(self) -> Floats:
        """Width and height."""
        return np.multiply(self.origin.downsample, (self.width, self.height))

    def blank(self) -> Array:
        return np.zeros((self.height, self.width), np.int32)


@dataclass(frozen=True, eq=False)
class Drawing:
    shapes: Sequence[Shape]
    on_top: Array
    """(height, width): the number, from 1, of the shape that each pixel shows, or 0."""
    notes: tuple[str, ...] = ()
    objects_on_top: Array | None = None
    """The same for objects, if they lie apart from the classes."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def stray_notes(lows: Floats, highs: Floats, size: Floats) -> list[str]:
    """Given the corners of the shapes' boxes, refuses those that cannot be this image's."""
    lows, highs = lows - 0.5, highs + 0.5
    inside = (np.minimum(highs, size) - np.maximum(lows, 0)).clip(0) / (highs - lows)
    strays = np.count_nonzero(~(inside.prod(axis=1) >= _LEAST_INSIDE))
    if strays > _MOST_STRAYS * len(lows):
        (left, top), (right, bottom) = lows.min(axis=0) + 0.5, highs.max(axis=0) - 0.5
        raise UserError(
            f"its shapes reach from ({left:.0f}, {top:.0f}) to ({right:.0f}, {bottom:.0f}), far "
            f"outside this {size[0]:.0f}×{size[1]:.0f} image. They belong to another image, or to "
            "another size of this one, or are not in pixels."
        )
    return [f"It has {counted(int(strays), 'shape')} outside the image."] * bool(strays)


def as_marks(drawing: Drawing) -> Classes:
    """Only what is drawn is included."""
    unmarked = [one.role == "region" or one.name == "__ignore__" for one in drawing.shapes]
    names = ["" if skip else one.name for one, skip in zip(drawing.shapes, unmarked, strict=True)]
    classes = _classes(drawing, ["", *names])
    if classes.names == ("",):
        raise UserError("nothing is drawn on this image.")
    return classes.only(np.array(classes.names) != "") if "" in classes.names else classes


def as_classes(drawing: Drawing, options: MaskOptions) -> Classes:
    """What is not drawn is background. Classes stay apart, whether or not they are objects."""
    shapes = [_as_background(one) for one in drawing.shapes]
    has_regions = any(one.role == "region" for one in shapes)
    names = [_OUTSIDE if has_regions else BACKGROUND, *(one.name for one in shapes)]
    classes = _classes(drawing, names)
    void = {_OUTSIDE, *(one.name for one in shapes if one.role == "void")} & set(classes.names)
    if NO_VOID in map(str.casefold, options.ignore):
        void = set()
    classes = without_unscored(classes, [*sorted(void), *options.ignore], find_void=False)
    if options.read_as == "classes":
        return classes
    return _with_objects(classes, replace(drawing, shapes=shapes), options.read_as == "objects")


def _as_background(shape: Shape) -> Shape:
    if shape.role == "region":
        return Shape(BACKGROUND, "region")
    is_background = shape.name.casefold().strip("_") == BACKGROUND
    return Shape(BACKGROUND, "area") if is_background else shape


def _classes(drawing: Drawing, names: Sequence[str]) -> Classes:
    """`names` has that of the undrawn pixels first. A class without pixels is left out."""
    is_seen = count_labels(drawing.on_top, len(names)) > 0
    seen = {name for name, shows in zip(names, is_seen.tolist(), strict=True) if shows}
    ordered = sorted(dict.fromkeys(names), key=lambda name: name != BACKGROUND)
    labels = {name: label for label, name in enumerate(filter(seen.__contains__, ordered))}
    table = np.array([labels.get(name, 0) for name in names], np.min_scalar_type(len(labels)))
    colors = {one.name: one.color for one in reversed(drawing.shapes) if one.color}
    shown = np.array([colors.get(name, (0, 0, 0)) for name in labels])
    if len(labels) > 1 + (BACKGROUND in labels) + len(colors) or not colors:
        shown[:] = 0  # Which stands for spread hues.
    return Classes(table[drawing.on_top], tuple(labels), shown, notes=drawing.notes)


def _with_objects(classes: Classes, drawing: Drawing, is_asked: bool) -> Classes:
    shapes = drawing.shapes
    is_declared = any(one.role == "object" for one in shapes)
    roles = ("object",) if is_declared else ("either", "area")[: 1 + is_asked]
    numbers: dict[Hashable, int] = {}
    per_class, table = Counter[str](), [0]
    for index, (name, role, _, group) in enumerate(shapes):
        if role not in roles or name == BACKGROUND:
            table.append(0)
            continue
        key = index if group is None else (name, group)
        per_class[name] += key not in numbers
        table.append(numbers.setdefault(key, len(numbers) + 1))
    if not (is_declared or is_asked or len(numbers) > 1):
        return classes
    on_top = drawing.on_top if drawing.objects_on_top is None else drawing.objects_on_top
    objects = np.array(table, np.min_scalar_type(len(numbers)))[on_top]
    if classes.included is not None:
        objects *= classes.included
    if is_asked and not is_declared and max(per_class.values(), default=0) == 1:
        from skimage.measure import label

        pieces, count = label(objects, return_num=True)
        objects = pieces.astype(np.min_scalar_type(count))
    else:
        count = np.count_nonzero(count_labels(objects, len(numbers) + 1)[1:])
    if not (is_declared or is_asked or _look_like_objects(objects)):
        return classes
    is_crowd = np.array([False, *(one.role == "crowd" for one in shapes)])
    note = f"It has {counted(int(count), 'object')}."
    crowds = is_crowd[drawing.on_top] if is_crowd.any() else None
    return replace(classes, objects=objects, crowds=crowds, notes=(*classes.notes, note))


def _look_like_objects(objects: Array) -> bool:
    """By the rules for a mask that numbers them."""
    numbers = np.arange(int(objects.max()) + 1, dtype=float)
    names = tuple(map(str, range(len(numbers))))
    mask = Classes(objects, names, numbers[:, None], numbers=numbers)
    has_pixels = mask.sizes() > 0
    return holds_objects(mask if has_pixels.all() else mask.only(has_pixels), named_so=False)
