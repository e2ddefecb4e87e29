"""GeoJSON's geometries as arrays, without a Python object for each point."""

from dataclasses import dataclass, field

import msgspec
import numpy as np

from core.base.arrays import Array, Floats
from core.base.parallel import checkpoint
from core.errors import UserError
from core.images.truth.shapes.filling import Rings
from core.images.truth.shapes.lines import Line

_RINGS_AT_ONCE = 4096
_split = msgspec.json.Decoder(list[msgspec.Raw]).decode
_numbers = msgspec.json.Decoder(list[float]).decode
_positions = msgspec.json.Decoder(list[list[float]]).decode


class Plane(msgspec.Struct, gc=False):
    z: int = 0
    t: int = 0


class Geometry(msgspec.Struct, gc=False):
    type: str = ""
    coordinates: msgspec.Raw = msgspec.Raw(b"[]")
    geometries: list["Geometry"] | None = None
    plane: Plane | None = None


@dataclass
class Geometries:
    """Those of a whole file. An owner is the index of a shape."""

    lines: list[Line] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    """Of each polygon."""
    _ring_counts: list[int] = field(default_factory=list)
    _rings: list[msgspec.Raw] = field(default_factory=list)

    def add(self, geometry: Geometry, owner: int) -> None:
        kind, coordinates = geometry.type.removeprefix("Multi"), geometry.coordinates
        for part in _split(coordinates) if kind != geometry.type else [coordinates]:
            if kind == "Polygon":
                rings = _split(part)
                self._rings += rings
                self._ring_counts.append(len(rings))
                self.owners.append(owner)
            elif kind in ("LineString", "Point"):
                text = b"[%b]" % bytes(part) if kind == "Point" and _split(part) else bytes(part)
                if len(points := _points(text)):
                    self.lines.append(Line(owner, points))
            elif kind not in ("GeometryCollection", ""):
                raise UserError(f"it has a “{geometry.type}”, which GeoJSON does not have.")
        for member in geometry.geometries or ():
            self.add(member, owner)

    def rings(self) -> Rings:
        points, sizes = [np.empty((0, 2))], [np.empty(0, int)]
        for start in range(0, len(self._rings), _RINGS_AT_ONCE):
            checkpoint()
            some_points, some_sizes = _all_points(self._rings[start : start + _RINGS_AT_ONCE])
            points.append(some_points)
            sizes.append(some_sizes)
        all_sizes = np.concatenate(sizes)
        polygons = np.repeat(np.arange(len(self.owners)), np.array(self._ring_counts, int))
        return Rings(np.concatenate(points), all_sizes[all_sizes > 0], polygons[all_sizes > 0])


def _all_points(rings: list[msgspec.Raw]) -> tuple[Floats, Array]:
    texts = list(map(bytes, rings))
    sizes = np.array([text.count(b"[") - 1 for text in texts])
    if sizes.min() > 0:
        numbers = _numbers(b"[%b]" % b",".join(texts).translate(None, b"[]"))
        if len(numbers) == 2 * sizes.sum():
            return np.fromiter(numbers, float, len(numbers)).reshape(-1, 2), sizes
    separate = list(map(_points, texts))  # Some are empty, or have a height too.
    return np.concatenate(separate), np.array(list(map(len, separate)))


def _points(text: bytes) -> Floats:
    positions = _positions(text)
    if any(len(position) < 2 for position in positions):
        raise UserError("a shape is damaged: it has an x without a y.")
    return np.array([position[:2] for position in positions]).reshape(-1, 2)
