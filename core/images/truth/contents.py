"""Telling a mask from a photograph by its pixels, where names do not settle it."""

from functools import lru_cache
from pathlib import Path
from typing import Literal

from core.errors import UserError
from core.images.reading import read_raw
from core.images.truth.cleaning import PhotographError
from core.images.truth.pages import page_classes
from core.images.truth.pictures import picture_classes

Contents = Literal["mask", "photograph", "unreadable"]

_DENSEST_MASK = 0.05  # Bytes per pixel of a PNG. A photograph takes twenty times that.


def contents_of(file: Path) -> Contents:
    try:
        status = file.stat()
    except OSError:
        return "unreadable"
    return _examined(file, status.st_size, status.st_mtime_ns)


def is_mask_of_photograph(file: Path, other: Path) -> bool:
    return contents_of(file) == "mask" and contents_of(other) == "photograph"


def compresses_like_a_mask(file: Path) -> bool:
    """Whether it is a PNG too small to be a photograph. Reads only the header."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        with PngImageFile(file) as picture:
            return file.stat().st_size < _DENSEST_MASK * picture.width * picture.height
    except (OSError, SyntaxError, ValueError):
        return False


@lru_cache(maxsize=16_384)
def _examined(file: Path, _size: int, _modified_ns: int) -> Contents:
    try:
        raw = read_raw(file)
        classes = page_classes(file, raw) or picture_classes(raw)
    except PhotographError:
        return "photograph"
    except UserError:
        return "unreadable"
    return "photograph" if classes.names == ("transparent", "opaque") else "mask"
