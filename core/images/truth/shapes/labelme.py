"""labelme's JSON. Its shapes are drawn in order with Pillow, as labelme draws them."""

import io
import math
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from core.base.arrays import Array
from core.base.parallel import checkpoint
from core.errors import UserError
from core.images.truth.shapes.drawing import UNNAMED, Drawing, Role, Shape, Sheet, stray_notes
from core.images.truth.shapes.filling import Rings
from core.images.truth.shapes.json_files import decoded
from core.images.truth.shapes.naming import require_same_image
from core.images.truth.truth import require_fit, resized

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw

_LINE_WIDTH, _POINT_RADIUS = 10, 5
_FEWEST_POINTS = {"circle": 2, "rectangle": 2, "mask": 2}


class _Shape(msgspec.Struct, gc=False):
    points: list[tuple[float, float]]
    label: str | int | None = None
    shape_type: str | None = None
    group_id: int | str | None = None
    mask: bytes | None = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_height: int | None = None
    image_width: int | None = None


def read_labelme(data: bytes, sheet: Sheet) -> Drawing:
    from PIL import Image, ImageDraw

    file = decoded(data, _File, "labelme JSON")
    notes, size = require_same_image(file.image_path or "", sheet), sheet.full_size
    if file.image_height and file.image_width:
        require_fit((file.image_height, file.image_width), sheet.height, sheet.width)
        size = np.array([file.image_width, file.image_height], float)
    drawn = [one for one in file.shapes if one.points]
    sizes = np.array([len(one.points) for one in drawn], int)
    flat = (value for one in drawn for point in one.points for value in point)
    points = np.fromiter(flat, float).reshape(-1, 2)
    notes += stray_notes(*Rings(points, sizes, sizes).boxes(), size)
    scale = (sheet.width, sheet.height) / size
    points, ends = (points * scale).clip(-(2**20), 2**20), np.cumsum(sizes).tolist()
    picture = Image.new("I", (sheet.width, sheet.height))
    draw = ImageDraw.Draw(picture)
    for index, one in enumerate(drawn):
        checkpoint()
        own = points[ends[index] - len(one.points) : ends[index]]
        _draw(draw, one, own, float(scale[0]), index + 1)
    role: Role = "object" if any(one.group_id is not None for one in drawn) else "either"
    names = [UNNAMED if one.label in (None, "") else str(one.label) for one in drawn]
    shapes = [
        Shape(name, "void" if name == "__ignore__" else role, group=one.group_id)
        for name, one in zip(names, drawn, strict=True)
    ]
    return Drawing(shapes, np.asarray(picture), tuple(notes))


def _draw(draw: "ImageDraw", shape: _Shape, points: Array, scale: float, number: int) -> None:
    kind, xy = shape.shape_type or "polygon", points.ravel().tolist()
    if len(points) < _FEWEST_POINTS.get(kind, 1):
        raise UserError(f"shape {number}, a {kind}, has only one point.")
    match kind:
        case "polygon" | "oriented_rectangle" | "rotation":
            draw.polygon(xy * (1 + (len(points) == 1)), number, number)
        case "rectangle":
            draw.rectangle(
                [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()], number, number
            )
        case "line" | "linestrip":
            draw.line(xy, number, max(round(_LINE_WIDTH * scale), 1))
        case "circle" | "point" | "points":
            is_circle = kind == "circle"
            radius = math.dist(xy[:2], xy[2:4]) if is_circle else _POINT_RADIUS * scale
            for x, y in points[: 1 if is_circle else None].tolist():
                draw.ellipse((x - radius, y - radius, x + radius, y + radius), number, number)
        case "mask":
            _draw_mask(draw, shape.mask or b"", (int(xy[0]), int(xy[1])), scale, number)
        case _:
            raise UserError(f"shape {number} is a “{kind}”, which labelme does not have.")


def _draw_mask(
    draw: "ImageDraw", png: bytes, corner: tuple[int, int], scale: float, number: int
) -> None:
    from PIL import Image

    try:
        inside = np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]).convert("L")) > 0
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"the mask of shape {number} is missing or damaged.") from error
    height, width = (max(round(side * scale), 1) for side in inside.shape)
    draw.bitmap(corner, Image.fromarray(resized(inside, height, width)), number)
