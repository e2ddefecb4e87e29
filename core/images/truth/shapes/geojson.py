"""GeoJSON in pixels, as QuPath has written it since version 0.2."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from core.base.arrays import Array, Floats
from core.errors import UserError
from core.images.srgb import Rgb
from core.images.truth.own_results import GEOJSON_KEY
from core.images.truth.shapes.drawing import UNNAMED, Drawing, Role, Shape, Sheet, stray_notes
from core.images.truth.shapes.filling import Runs, paint, runs_by_centers, small_on_top
from core.images.truth.shapes.geometry import Geometries, Geometry, Plane
from core.images.truth.shapes.json_files import decoded
from core.images.truth.shapes.lines import line_boxes, with_lines
from core.images.truth.shapes.naming import class_names
from core.images.truth.truth import require_fit

_TITLE = "GeoJSON"
_ROLES: dict[str, Role] = {
    "annotation": "either",
    "detection": "object",
    "cell": "object",
    "tile": "area",
    "tmacore": "region",
}
_SPECIAL_CLASSES: dict[str, Role] = {"Ignore*": "void", "Region*": "region"}
_LAYERS = {"region": 0, "area": 2, "object": 3}
_FEWEST_IN_A_REGION = 3


class _Properties(msgspec.Struct, gc=False):
    objectType: str | None = None
    object_type: str | None = None
    name: str | int | None = None
    classification: dict[str, Any] | str | None = None
    label: Any = None
    category: Any = msgspec.field(default=None, name="class")
    childObjects: list["_Node"] | None = None


class _Source(msgspec.Struct):
    height: int
    width: int


class _Node(Geometry, gc=False):
    """A collection, a feature or a bare geometry."""

    features: list["_Node"] | None = None
    geometry: Geometry | None = None
    properties: _Properties | None = None
    id: Any = None
    crs: Any = None
    source: _Source | None = msgspec.field(default=None, name=GEOJSON_KEY)


class _Feature(NamedTuple):
    geometry: Geometry
    role: Role | None
    """None if it is not from QuPath."""
    class_name: str
    color: Rgb | None
    own_name: str


def read_geojson(data: bytes, sheet: Sheet) -> Drawing:
    is_list = data[:1024].lstrip().startswith(b"[")
    root = (
        _Node(features=decoded(data, list[_Node], _TITLE))
        if is_list
        else decoded(data, _Node, _TITLE)
    )
    size, geometries = sheet.full_size, Geometries()
    if root.source:
        require_fit(
            (max(root.source.height, 1), max(root.source.width, 1)), sheet.height, sheet.width
        )
    try:
        features = _on_the_page(list(_features(root)), sheet)
        for index, feature in enumerate(features):
            geometries.add(feature.geometry, index)
        rings = geometries.rings()
    except msgspec.DecodeError as error:
        raise UserError(f"a shape is damaged ({error}).") from error
    lows, highs = map(np.concatenate, zip(rings.boxes(), line_boxes(geometries.lines), strict=True))
    if features and len(lows) and not any(one.role for one in features):
        _require_pixels(lows.min(axis=0), highs.max(axis=0), size, bool(root.crs))
    if root.source:
        size = np.array([root.source.width, root.source.height], float)
    notes = stray_notes(lows, highs, size)
    scaled = rings._replace(points=rings.points / (size / (sheet.width, sheet.height)))
    runs = runs_by_centers(scaled, sheet.height, sheet.width)
    runs = runs._replace(owners=np.array(geometries.owners, int)[runs.owners])
    drawing = _painted(_shapes(features, runs, sheet), runs, sheet, root.source is not None)
    on_top, left_out = with_lines(drawing.on_top, geometries.lines, sheet, len(rings.sizes) > 0)
    return replace(drawing, on_top=on_top, notes=(*notes, *left_out))


def _painted(shapes: list[Shape], runs: Runs, sheet: Sheet, is_own: bool) -> Drawing:
    layers = np.array([_LAYERS.get(one.role, 1) for one in shapes], int)
    places = small_on_top(runs.areas(len(shapes)), layers)
    if not is_own:
        return Drawing(shapes, paint(runs, places, sheet.blank()))
    # Our own annotations hold every label, while an object's holes may have been filled.
    is_object = (layers == _LAYERS["object"])[runs.owners]
    areas = [one if one.role == "object" else Shape(one.name, "area", one.color) for one in shapes]
    objects = paint(runs.where(is_object), places, sheet.blank()) if is_object.any() else None
    return Drawing(areas, paint(runs.where(~is_object), places, sheet.blank()), (), objects)


def _features(node: _Node) -> Iterator[_Feature]:
    properties = node.properties or _Properties()
    if geometry := node.geometry or (
        node if node.type != "Feature" and node.features is None else None
    ):
        # Version 0.2 has the type as the id: PathCellObject.
        kind = str(properties.objectType or properties.object_type or node.id).lower()
        role = _ROLES.get(kind.removeprefix("path").removesuffix("object").replace("_", ""))
        name, color = _class_of(properties)
        if geometry.type:
            yield _Feature(geometry, role, name, color, str(properties.name or ""))
    for child in node.features or properties.childObjects or ():
        yield from _features(child)


def _class_of(properties: _Properties) -> tuple[str, Rgb | None]:
    given = properties.classification
    if isinstance(given, str) and given.startswith("{"):  # After a pass through GeoPandas.
        given = msgspec.json.decode(given, type=dict[str, Any])
    if not isinstance(given, dict):
        names = given, properties.category, properties.label
        return next((str(name) for name in names if isinstance(name, str | int)), ""), None
    match given.get("color", given.get("colorRGB")):
        case [int(red), int(green), int(blue), *_]:
            return _class_name(given), (red & 255, green & 255, blue & 255)
        case int(packed):
            return _class_name(given), (packed >> 16 & 255, packed >> 8 & 255, packed & 255)
    return _class_name(given), None


def _class_name(given: dict[str, Any]) -> str:
    """A derived class is spelled as QuPath shows it: `Tumor: Positive`."""
    if isinstance(names := given.get("names"), list):
        return ": ".join(map(str, names))
    parent, name = given.get("parentClass"), str(given.get("name") or "")
    parent_name = _class_name(parent) if isinstance(parent, dict) else ""
    return f"{parent_name}: {name}" if parent_name else name


def _on_the_page(features: list[_Feature], sheet: Sheet) -> list[_Feature]:
    """QuPath leaves out the plane if it is the first. A file with no planes serves any page."""
    if not any((plane := one.geometry.plane) and (plane.z or plane.t) for one in features):
        return features
    planes = (one.geometry.plane or Plane() for one in features)
    pairs = zip(features, planes, strict=True)
    return [one for one, plane in pairs if sheet.origin.shows(plane.z + 1, plane.t + 1)]


def _require_pixels(low: Floats, high: Floats, size: Floats, has_crs: bool) -> None:
    could_be_degrees = (np.abs([low, high]) <= (180, 90)).all()
    is_outside = (high <= 0).any() or (low >= size).any()
    is_speck = (high - low).max() < 1 and (low % 1).all()
    if (has_crs and is_outside) or (could_be_degrees and (has_crs or is_speck or (high < 0).any())):
        raise UserError(
            "its coordinates are geographic, and shapes must be in pixels. "
            "Rasterize it onto the image in a GIS, and use that mask."
        )


def _shapes(features: Sequence[_Feature], runs: Runs, sheet: Sheet) -> list[Shape]:
    """An annotation without a class goes by its own name, unless it only frames other shapes."""
    is_region = _regions(features, runs, sheet).tolist()
    own_names = [
        "" if one.class_name or one.role == "object" or framing else one.own_name
        for one, framing in zip(features, is_region, strict=True)
    ]
    shapes = []
    for one, own_name, framing in zip(
        features, class_names(own_names, sheet), is_region, strict=True
    ):
        role = "region" if framing else _SPECIAL_CLASSES.get(one.class_name, one.role or "either")
        shapes.append(Shape(one.class_name or own_name or UNNAMED, role, one.color))
    return shapes


def _regions(features: Sequence[_Feature], runs: Runs, sheet: Sheet) -> Array:
    """The unclassified annotations around detections or, if unnamed, around other annotations."""
    may_be = np.array(
        [not one.class_name and one.role in (None, "either") for one in features], bool
    )
    if not may_be.any():
        return may_be
    areas = runs.areas(len(features))
    largest = paint(runs.where(may_be[runs.owners]), np.argsort(np.argsort(areas)), sheet.blank())
    filled = runs.where(runs.stops > runs.starts)
    shapes, firsts, counts = np.unique(filled.owners, return_index=True, return_counts=True)
    middles = filled.where(firsts + counts // 2)
    around = largest[middles.lines, (middles.starts + middles.stops) // 2] - 1
    is_held = (around >= 0) & (areas[around] > 2 * areas[shapes])
    is_detection = np.array([one.role == "object" for one in features])[shapes]
    is_unnamed = np.array([not one.own_name for one in features])[around]
    weights = np.where(may_be[shapes], 1, _FEWEST_IN_A_REGION) * (is_detection | is_unnamed)
    return np.bincount(around[is_held], weights[is_held], len(features)) >= _FEWEST_IN_A_REGION
