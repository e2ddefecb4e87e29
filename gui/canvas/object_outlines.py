"""The outlines of objects, over whatever the canvas shows."""

import numpy as np

from core.base.arrays import Array, Bytes, Mask
from core.images.viewport import ViewportImage
from core.pipeline.objects import Objects

COUNTED, POSITIVE, SELECTED = (255, 235, 60), (255, 70, 230), (0, 229, 255)
_SHADE = 0.55
_CLEAR_SIZE = 12
"""Outlines fade on objects that are fewer screen pixels across, or they would hide them."""


def draw_outlines(objects: Objects, is_selected: Mask, visible: ViewportImage, rgba: Bytes) -> None:
    """A light line just inside each object and a dark one outside, so that it shows on anything."""
    candidates = visible.crop(objects.candidates.labels)
    numbers = objects.numbers.take(candidates)
    edges = _edges(numbers)
    unit = objects.class_map.scale.pixel_size_um or 1
    across = max(objects.candidates.sizes.values()) / unit / visible.viewport.step
    strength = float(np.clip(across / _CLEAR_SIZE, 0.25, 1))
    inside = edges & (numbers > 0)
    colors = np.where(objects.is_positive[numbers[inside] - 1, None], POSITIVE, COUNTED)
    _blend(rgba, edges & (numbers == 0), np.zeros(3), _SHADE * strength**2)
    _blend(rgba, inside, colors, strength)
    if is_selected.any():
        ring = _edges(numbers * is_selected.take(candidates))
        _blend(rgba, _edges(ring) & ~ring, np.zeros(3), _SHADE)
        _blend(rgba, ring, np.array(SELECTED), 1)


def _edges(values: Array) -> Mask:
    """The points that differ from a neighbor."""
    edges = np.zeros(values.shape, np.bool_)
    for lines, marks in ((values, edges), (values.T, edges.T)):
        differs = lines[1:] != lines[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    return edges


def _blend(rgba: Bytes, where: Mask, colors: Array, strength: float) -> None:
    y, x = np.nonzero(where)
    rgba[y, x, :3] = rgba[y, x, :3] * (1 - strength) + colors * strength
