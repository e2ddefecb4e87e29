"""Reading strokes from a label image or from shapes. Most of an image is unmarked."""

from pathlib import Path

import numpy as np

from core.base.arrays import Array
from core.images.truth.names import is_shape_file
from core.images.truth.options import MaskOptions
from core.images.truth.origin import FULL_RESOLUTION, Origin
from core.images.truth.reading import read_truth
from core.images.truth.truth import Truth

_BLANK_NAMES = ("transparent", "unpainted")
_WHITE_PAGE = 0.75


def read_marks(
    path: Path, height: int, width: int, origin: Origin = FULL_RESOLUTION
) -> tuple[Array, list[str]]:
    """Each pixel's class from 1, or 0 where it is unmarked, and the classes' names."""
    truth = read_truth(path, height, width, MaskOptions("classes"), origin, are_marks=True)[0]
    blank = None if is_shape_file(path) else _blank_class(truth)
    marked = sorted(set(np.flatnonzero(truth.pixels).tolist()) - {blank})
    marked.sort(key=lambda index: int(name) if (name := truth.names[index]).isdecimal() else 0)
    table = np.zeros(len(truth.names), truth.labels.dtype)
    table[marked] = np.arange(1, len(marked) + 1)
    marks = table[truth.labels] if truth.included is None else table[truth.labels] * truth.included
    return marks, [truth.names[index] for index in marked]


def _blank_class(truth: Truth) -> int | None:
    """Transparency, the photograph under the paint, 0, or else a white page with colors on it."""
    for name in (*_BLANK_NAMES, "0"):
        if name in truth.names:
            return truth.names.index(name)
    largest = int(truth.pixels.argmax())
    is_page = (
        truth.names[largest] == "255" and truth.pixels[largest] > _WHITE_PAGE * truth.pixels.sum()
    )
    return largest if is_page and len(truth.names) > 2 else None
