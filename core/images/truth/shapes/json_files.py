"""Loading JSON, and telling which program's it is."""

import json
import re
from typing import Any, Literal, TypeVar

import msgspec

from core.errors import UserError

T = TypeVar("T")
Dialect = Literal["geojson", "labelme", "coco"]

_GEOJSON_KEYS = {"features", "geometry", "geometries", "coordinates"}
_NOT_A_NUMBER = re.compile(rb"(?<=[:,\[])\s*(?:NaN|-?Infinity)(?=\s*[,}\]])")


def parsed(data: bytes) -> tuple[Dialect | None, bytes]:
    """Its dialect, and its text as strict JSON."""
    try:
        if (encoding := json.detect_encoding(data)) != "utf-8" or not data.isascii():
            data = data.decode(encoding).encode()
    except UnicodeError:
        raise UserError("this is not JSON in UTF-8, or it is damaged.") from None
    try:
        try:
            return _dialect(data), data
        except msgspec.DecodeError:  # QuPath and Python write NaN, which JSON does not have.
            data = _NOT_A_NUMBER.sub(b"null", data)
            return _dialect(data), data
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"this is not JSON, or it is damaged ({error}).") from error


def decoded(data: bytes | msgspec.Raw, kind: type[T], title: str) -> T:
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except msgspec.DecodeError as error:
        raise UserError(f"this is not valid {title} ({error}).") from error


def _dialect(data: bytes) -> Dialect | None:
    top: Any = msgspec.json.decode(
        data, type=dict[str, msgspec.Raw] | list[msgspec.Raw] | str | float | bool | None
    )
    if isinstance(top, list):
        return "geojson" if not top or _dialect(bytes(top[0])) == "geojson" else None
    keys = set(top) if isinstance(top, dict) else set()
    if "type" in keys and keys & _GEOJSON_KEYS:
        return "geojson"
    if "shapes" in keys and keys & {"imagePath", "imageHeight", "imageData", "version", "flags"}:
        return "labelme"
    return "coco" if {"images", "annotations"} <= keys else None
