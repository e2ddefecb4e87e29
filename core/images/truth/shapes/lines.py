"""Lines and points, which mark pixels but enclose none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.base.arrays import Array, Floats
from core.errors import UserError
from core.images.truth.shapes.drawing import Sheet, counted


class Line(NamedTuple):
    """A point is a line of one point."""

    owner: int
    points: Floats
    """(N, 2), in full-resolution pixels whose corners are whole numbers."""
    width: float = 1


def line_boxes(lines: Sequence[Line]) -> tuple[Floats, Floats]:
    boxes = np.reshape([(one.points.min(0), one.points.max(0)) for one in lines], (-1, 2, 2))
    return boxes[:, 0], boxes[:, 1]


def with_lines(
    on_top: Array, lines: Sequence[Line], sheet: Sheet, has_areas: bool
) -> tuple[Array, list[str]]:
    """As marks they are drawn over the areas. In a truth they are left out, with a note."""
    if not lines:
        return on_top, []
    if not sheet.are_marks:
        if not has_areas:
            raise UserError(
                "it has only lines and points, which enclose no area. They can serve as strokes."
            )
        count = len({line.owner for line in lines})
        return on_top, [f"It has {counted(count, 'shape')} of lines or points, left out."]
    from PIL import Image, ImageDraw

    picture = Image.fromarray(on_top).copy()
    draw, downsample = ImageDraw.Draw(picture), sheet.origin.downsample
    for owner, points, width in lines:
        pixels = np.floor(points / downsample).clip(-(2**20), 2**20).ravel().tolist()
        draw.point(pixels, owner + 1)
        draw.line(pixels, owner + 1, max(round(width / max(downsample)), 1), "curve")
    return np.asarray(picture), []
