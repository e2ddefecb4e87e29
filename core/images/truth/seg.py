"""The Berkeley `.seg` format: a `key value` header, `data`, then runs of pixels."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from core.base.arrays import Array
from core.errors import UserError
from core.images.image import MAX_PIXELS

Line = tuple[int, list[str]]


def read_seg(path: Path) -> Array:
    """The (height, width) labels."""
    lines = _lines(path.read_text(encoding="utf-8-sig", errors="replace"))
    height, width = _size(lines)
    labels = np.full((height, width), -1, np.int32)
    for number, words in lines:
        if len(words) != 4 or not all(map(_is_number, words)):
            raise UserError(f"line {number} is not four whole numbers: label, row, first, last.")
        label, row, first, last = map(int, words)
        if row >= height or not first <= last < width:
            raise UserError(f"line {number} is not a run within {width}×{height} pixels.")
        run = labels[row, first : last + 1]
        if run.max() >= 0 and ((run >= 0) & (run != label)).any():
            raise UserError(f"line {number} gives a second label to pixels of row {row}.")
        run[:] = label
    if labels.min() < 0:
        row = int(labels.argmin()) // width
        raise UserError(f"some pixels of row {row} have no label. The file may be cut short.")
    return labels


def _lines(text: str) -> Iterator[Line]:
    for number, line in enumerate(text.split("\n"), 1):
        if words := line.partition("#")[0].lower().split():
            yield number, words


def _is_number(word: str) -> bool:
    return word.isdecimal() and len(word) < 10


def _size(lines: Iterator[Line]) -> tuple[int, int]:
    """Consumes the header."""
    header: dict[str, str] = {}
    for _, (key, *value) in lines:
        if key == "data":
            break
        header[key] = " ".join(value)
    else:
        raise UserError("this is not a .seg file in UTF-8 text: it has no line that says “data”.")
    if header.get("format", "ascii").startswith("binary"):
        raise UserError("its format is binary, and only ascii can be read.")
    for side in ("width", "height"):
        if not _is_number(header.get(side, "")) or int(header[side]) == 0:
            raise UserError(f"its header does not give the {side} as a positive whole number.")
    height, width = int(header["height"]), int(header["width"])
    if height * width > MAX_PIXELS:
        raise UserError(f"its header says {width}×{height}, which is too large.")
    return height, width
