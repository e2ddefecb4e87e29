"""Classes and objects as GeoJSON that QuPath imports."""

from collections.abc import Iterator, Mapping
from math import isfinite
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from core.base.arrays import Array, Bytes, Mask
from core.base.jit import kernel
from core.base.label_maps import look_up
from core.base.parallel import checkpoint
from core.export.pixel_outlines import pixel_outlines
from core.images.truth import GEOJSON_KEY
from core.pipeline.class_map import ClassMap
from core.pipeline.objects import Objects

_OPEN, _CLOSE, _COMMA = b"[],"
_DECIMALS = 4
_ROWS_AT_ONCE = 4096


def write_geojson(path: Path, class_map: ClassMap, objects: Objects | None) -> None:
    """An annotation for each class that is not background, and then a detection for each object."""
    (height, width), (across, down) = class_map.labels.shape, class_map.image.downsample
    size = msgspec.json.encode({"height": round(height * down), "width": round(width * across)})
    with path.open("wb") as file:
        file.write(
            b'{"type":"FeatureCollection","%b":%b,"features":[' % (GEOJSON_KEY.encode(), size)
        )
        for index, (geometry, properties) in enumerate(_features(class_map, objects)):
            checkpoint()
            file.write(b'%b\n{"type":"Feature","geometry":' % (b"," if index else b""))
            file.writelines(geometry)
            file.write(b',"properties":%b}' % msgspec.json.encode(properties))
        file.write(b"\n]}\n")


_Text = tuple[bytes | memoryview, ...]


def _features(class_map: ClassMap, objects: Objects | None) -> Iterator[tuple[_Text, object]]:
    classes, downsample = class_map.classes, class_map.image.downsample
    # A name that came from an undecodable file name has no spelling in UTF-8.
    names = [one.title.encode(errors="replace").decode() for one in classes]
    colors = [list(map(round, one.color)) for one in classes]  # QuPath takes only integers.
    kinds = [{"name": name, "color": color} for name, color in zip(names, colors, strict=True)]
    numbers = np.zeros(256, np.uint8)
    numbers[: len(classes)] = [0 if one.background else n for n, one in enumerate(classes, 1)]
    for number, geometry in _geometries(look_up(numbers, class_map.labels), downsample):
        yield geometry, {"objectType": "annotation", "classification": kinds[number - 1]}
    if objects is None:
        return
    own_classes, rows = objects.classes.tolist(), enumerate(_measurements(objects.columns), 1)
    for number, geometry in _geometries(objects.labels, downsample):
        measured = next((row for at, row in rows if at == number), {})
        kind = kinds[own_classes[number - 1]]
        yield (
            geometry,
            {"objectType": "detection", "classification": kind, "measurements": measured},
        )


def _measurements(columns: Mapping[str, Array]) -> Iterator[dict[str, Any]]:
    """For each object. QuPath takes only numbers, so what has no value is left out."""
    numeric = {name: values for name, values in columns.items() if not isinstance(values[0], str)}
    table = np.array(list(numeric.values()), float).T
    for start in range(0, len(table), _ROWS_AT_ONCE):
        for row in table[start : start + _ROWS_AT_ONCE].tolist():
            yield {name: value for name, value in zip(numeric, row, strict=True) if isfinite(value)}


def _geometries(labels: Array, downsample: tuple[float, float]) -> Iterator[tuple[int, _Text]]:
    """Each label but 0, with the text of its geometry in full-resolution pixels."""
    corners, bounds, owners, is_outer = pixel_outlines(labels)
    if not len(owners):
        return
    across, down = downsample
    xs, ys = _spelled(labels.shape[1], across), _spelled(labels.shape[0], down)
    longest_point = xs.shape[1] + ys.shape[1] + len("[,],")
    text = np.empty((len(corners) + 2 * len(owners)) * longest_point, np.uint8)
    ends = np.zeros(len(owners) + 1, np.int64)
    _spell_polygons(corners, bounds, is_outer, xs, ys, text, ends)
    firsts = np.flatnonzero(np.diff(owners, prepend=0))
    counts = np.add.reduceat(is_outer, firsts, dtype=np.int64).tolist()
    places, view = ends[np.r_[firsts, len(owners)]].tolist(), text.data
    for index, number in enumerate(owners[firsts].tolist()):
        polygons = view[places[index] : places[index + 1] - len(",")]
        if counts[index] == 1:
            yield number, (b'{"type":"Polygon","coordinates":', polygons, b"}")
        else:
            yield number, (b'{"type":"MultiPolygon","coordinates":[', polygons, b"]}")


def _spelled(pixels: int, step: float) -> Bytes:
    """The coordinate of each edge between pixels, as a row of characters padded with zeros."""
    edges = (f"{edge * step:.{_DECIMALS}f}".rstrip("0").rstrip(".") for edge in range(pixels + 1))
    return np.array(list(edges), np.bytes_).view(np.uint8).reshape(pixels + 1, -1)


@kernel
def _spell_polygons(
    corners: Array, bounds: Array, is_outer: Mask, xs: Bytes, ys: Bytes, out: Bytes, ends: Array
) -> None:
    """A noisy image has millions of corners, which would be too many Python lists."""
    at = 0
    for ring in range(len(is_outer)):
        for _ in range(1 + is_outer[ring]):
            at = _put(out, at, _OPEN)
        for index in range(bounds[ring], bounds[ring + 1] + 1):
            corner = corners[index if index < bounds[ring + 1] else bounds[ring]]
            at = _put_number(out, _put(out, at, _OPEN), xs[corner[0]])
            at = _put_number(out, _put(out, at, _COMMA), ys[corner[1]])
            at = _put(out, _put(out, at, _CLOSE), _COMMA)
        out[at - 1] = _CLOSE
        if ring + 1 == len(is_outer) or is_outer[ring + 1]:
            at = _put(out, at, _CLOSE)
        at = ends[ring + 1] = _put(out, at, _COMMA)


@kernel
def _put(out: Bytes, at: int, character: int) -> int:
    out[at] = character
    return at + 1


@kernel
def _put_number(out: Bytes, at: int, characters: Bytes) -> int:
    for index in range(len(characters)):
        if characters[index]:
            out[at] = characters[index]
            at += 1
    return at
