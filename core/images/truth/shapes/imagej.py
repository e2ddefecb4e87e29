"""ImageJ's selections: one .roi, or those that the ROI Manager saves together."""

import struct
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from core.base.arrays import Floats
from core.base.parallel import checkpoint
from core.errors import UserError
from core.images.truth.shapes.drawing import UNNAMED, Drawing, Role, Shape, Sheet, stray_notes
from core.images.truth.shapes.filling import Rings, paint, runs_by_centers, small_on_top
from core.images.truth.shapes.lines import Line, line_boxes, with_lines
from core.images.truth.shapes.naming import class_names
from core.images.truth.shapes.roi_outlines import outlines_of

if TYPE_CHECKING:
    from roifile import ImagejRoi

_LINES = ("LINE", "FREELINE", "POLYLINE", "ANGLE")
_CAPTIONS = ("TEXT", "IMAGE")
_MOST_COLORS = 8


def read_rois(files: Sequence[tuple[str, bytes]], sheet: Sheet) -> Drawing:
    """Each of `files` has a name, which serves for a selection that has none of its own."""
    selections = [_selection(name, data) for name, data in files]
    selections = [one for one in selections if _is_wanted(one[0], sheet)]
    names = _names([roi for roi, _ in selections], sheet)
    role: Role = "object" if len(names) > 1 and set(names) == {UNNAMED} else "either"
    shapes: list[Shape] = []
    lines, rings, owners = [], [np.empty((0, 2))], []
    for name, (roi, outlines) in zip(names, selections, strict=True):
        if roi.roitype.name == "POINT":
            for point, own_name in zip(outlines[0], _point_names(roi, name), strict=False):
                lines.append(Line(len(shapes), point[None]))
                shapes.append(Shape(own_name, "area"))
        elif roi.roitype.name in _LINES:  # These count from the middle of the first pixel.
            lines.append(
                Line(len(shapes), outlines[0] + 0.5, roi.float_stroke_width or roi.stroke_width)
            )
            shapes.append(Shape(name, "area"))
        else:
            rings += outlines
            owners += [len(shapes)] * len(outlines)
            shapes.append(Shape(name, role))
    sizes = np.array([len(ring) for ring in rings[1:]], int)
    areas = Rings(np.concatenate(rings), sizes, np.array(owners, int))
    lows, highs = map(np.concatenate, zip(areas.boxes(), line_boxes(lines), strict=True))
    notes = stray_notes(lows, highs, sheet.full_size)
    scaled = areas._replace(points=areas.points / sheet.origin.downsample)
    runs = runs_by_centers(scaled, sheet.height, sheet.width, ties_go_right=False)
    places = small_on_top(runs.areas(len(shapes)), np.zeros(len(shapes)))
    on_top, left_out = with_lines(paint(runs, places, sheet.blank()), lines, sheet, bool(owners))
    return Drawing(shapes, on_top, (*notes, *left_out))


def _selection(name: str, data: bytes) -> tuple["ImagejRoi", list[Floats]]:
    from roifile import ImagejRoi

    checkpoint()
    try:
        roi = ImagejRoi.frombytes(data)
        outlines = [one for one in outlines_of(roi) if len(one)]
        if not all(np.isfinite(one).all() for one in outlines):
            raise ValueError("A coordinate is not a number.")
    except (ValueError, TypeError, LookupError, struct.error) as error:
        raise UserError(f"“{name}” is not an ImageJ selection, or it is damaged.") from error
    roi.name = roi.name or name
    return roi, outlines or [np.array([[roi.left, roi.top]], float)]


def _is_wanted(roi: "ImagejRoi", sheet: Sheet) -> bool:
    is_on_page = sheet.origin.shows(roi.z_position or roi.position, roi.t_position)
    return is_on_page and roi.subtype.name not in _CAPTIONS


def _names(rois: Sequence["ImagejRoi"], sheet: Sheet) -> list[str]:
    """By name, or else by group, or else by color if there are only a few."""
    names = class_names([roi.name for roi in rois], sheet)
    colors = [roi.hexcolor(roi.stroke_color, "#ffff00") or "" for roi in rois]
    most_colors = min(_MOST_COLORS, len(rois) if sheet.are_marks else len(rois) // 2)
    by_color = 1 < len(set(colors)) <= most_colors
    return [
        name or (f"Group {roi.group}" if roi.group else color if by_color else UNNAMED)
        for name, roi, color in zip(names, rois, colors, strict=True)
    ]


def _point_names(roi: "ImagejRoi", name: str) -> Iterable[str]:
    """The multi-point tool counts several kinds of thing in one selection."""
    if roi.counters is None or not roi.counters.any():
        return repeat(name)
    return [f"Counter {counter}" for counter in roi.counters]
