"""Corrections of objects by hand. They are kept by place, so they outlive a change of model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.base.arrays import Array, Mask
from core.base.parallel import checkpoint
from core.errors import UserError
from core.objects.splitting import connected
from core.regions.exclusion import Point

EditKind = Literal["delete", "split", "join"]
_FURTHEST = 1 << 20
_SLIVER = 0.03
"""A line that cuts off less of an object has only grazed it."""


@dataclass(frozen=True)
class ObjectEdit:
    """It acts on the objects under a point or a line, in full-resolution coordinates."""

    kind: EditKind
    points: tuple[Point, ...]

    def __post_init__(self) -> None:
        if not self.points or np.abs(self.points).max() > _FURTHEST:
            raise UserError("An edit of objects has no points, or lies far outside any image.")

    def pixels(
        self, shape: tuple[int, ...], downsample: tuple[float, float]
    ) -> tuple[Array, Array]:
        """The rows and columns of an unbroken line, as far as it is in the image."""
        points = np.divide(self.points, downsample)
        traveled = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
        steps = np.sort(np.r_[traveled, np.arange(0, traveled[-1], 0.5)])
        x, y = (np.floor(np.interp(steps, traveled, axis)).astype(np.int64) for axis in points.T)
        inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
        return y[inside], x[inside]


def apply_edits(
    labels: Array, classes: Array, edits: Sequence[ObjectEdit], downsample: tuple[float, float]
) -> tuple[Array, Mask]:
    """Changes `labels`. Returns each object's class, and whether it was made by hand."""
    if not (edits and len(classes)):
        return classes, np.zeros(len(classes), np.bool_)
    from scipy import ndimage

    boxes = dict(enumerate(ndimage.find_objects(labels, len(classes)), 1))
    class_of, by_hand = [0, *classes.tolist()], set[int]()
    for edit in edits:
        checkpoint()
        rows, columns = edit.pixels(labels.shape, downsample)
        crossed = [one for one in dict.fromkeys(labels[rows, columns].tolist()) if one]
        for number in crossed:
            box = boxes[number]
            window, first = labels[box], crossed[0]
            if edit.kind == "delete":
                window[window == number] = 0
            elif edit.kind == "split":
                for piece in _pieces(window == number, rows - box[0].start, columns - box[1].start):
                    window[piece], boxes[len(class_of)] = len(class_of), box
                    by_hand.add(len(class_of))
                    class_of.append(class_of[number])
            elif number != first and class_of[number] == class_of[first]:
                window[window == number] = first
                boxes[first] = tuple(
                    slice(min(one.start, other.start), max(one.stop, other.stop))
                    for one, other in zip(box, boxes[first], strict=True)
                )
                by_hand.add(first)
    return np.array(class_of[1:], classes.dtype), np.isin(range(1, len(class_of)), list(by_hand))


def _pieces(inside: Mask, rows: Array, columns: Array) -> list[Mask]:
    """What a line cuts an object into, with no pixel lost. Empty if it does not part it."""
    from scipy import ndimage

    within = (rows >= 0) & (rows < inside.shape[0]) & (columns >= 0) & (columns < inside.shape[1])
    cut = inside.copy()
    cut[rows[within], columns[within]] = False
    pieces, count = connected(cut, by_corners=False)
    sizes = np.bincount(pieces[cut], minlength=count + 1)
    large = np.flatnonzero(sizes > _SLIVER * sizes.sum())
    if len(large) < 2:
        return []
    nearest = ndimage.distance_transform_edt(~np.isin(pieces, large), None, False, True)
    owners = pieces[tuple(nearest)]
    return [inside & (owners == one) for one in large]
