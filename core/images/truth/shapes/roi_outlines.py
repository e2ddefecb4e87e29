"""The outline of each kind of ImageJ selection."""

from typing import TYPE_CHECKING

import numpy as np

from core.base.arrays import Floats

if TYPE_CHECKING:
    from roifile import ImagejRoi

_POINTS_OF_STEP = {0: 1, 1: 1, 2: 2, 3: 3, 4: 0}
"""Java's path steps: move, line, quadratic curve, cubic curve and close."""
_CURVE_STEPS = 32


def outlines_of(roi: "ImagejRoi") -> list[Floats]:
    """Rings of x and y. Those of a line or of points are open."""
    from roifile import ROI_OPTIONS, ROI_TYPE

    if roi.multi_coordinates is not None:
        return _flattened(roi.multi_coordinates.tolist())
    width, height = roi.right - roi.left, roi.bottom - roi.top
    if roi.roitype == ROI_TYPE.OVAL:
        return [_rounded(roi, width, height)]
    if roi.roitype == ROI_TYPE.RECT and (arc := roi.rounded_rect_arc_size) > 0:
        return [_rounded(roi, min(arc, width), min(arc, height))]
    points = np.asarray(roi.coordinates(), float)
    if roi.options & ROI_OPTIONS.SPLINE_FIT and len(points) > 2:
        return [_spline(points, roi.roitype not in (ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE))]
    return [points]


def _rounded(roi: "ImagejRoi", corner_width: int, corner_height: int) -> Floats:
    """A box with corners from an ellipse, exact where it crosses the middle of a row."""
    y = np.r_[roi.top, np.arange(roi.top, roi.bottom) + 0.5, roi.bottom]
    from_end = np.minimum(y - roi.top, roi.bottom - y) / max(corner_height / 2, 0.5)
    inset = corner_width / 2 * (1 - np.sqrt(1 - (1 - from_end.clip(0, 1)) ** 2))
    ring: Floats = np.r_[np.c_[roi.left + inset, y], np.c_[roi.right - inset, y][::-1]]
    return ring


def _spline(knots: Floats, is_closed: bool) -> Floats:
    """ImageJ saves only the knots, and spaces them by the square root of their distance."""
    from scipy.interpolate import CubicSpline

    knots = np.r_[knots, knots[:1]] if is_closed else knots
    places = np.r_[0, np.cumsum(np.sqrt(np.hypot(*np.diff(knots, axis=0).T)).clip(1e-3))]
    curve = CubicSpline(places, knots, bc_type="periodic" if is_closed else "natural")
    points: Floats = curve(np.linspace(0, places[-1], _CURVE_STEPS * len(knots)))
    return points


def _flattened(path: list[float]) -> list[Floats]:
    """roifile reads only straight steps, and a composite of ovals has curves."""
    rings: list[list[list[float]]] = []
    at, shares = 0, np.linspace(0, 1, _CURVE_STEPS + 1)[1:, None, None]
    while at < len(path):
        step, end = int(path[at]), at + 1 + 2 * _POINTS_OF_STEP[int(path[at])]
        if step == 0:
            rings.append([])
        if step in (0, 1):
            rings[-1].append(path[at + 1 : end])
        elif step in (2, 3):
            controls = np.reshape([*rings[-1][-1], *path[at + 1 : end]], (1, -1, 2))
            for _ in range(step):
                controls = controls[:, :-1] * (1 - shares) + controls[:, 1:] * shares
            rings[-1] += controls[:, 0].tolist()
        at = end
    return [np.array(ring) for ring in rings]
