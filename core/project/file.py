"""Reading and writing `.chromaseg` files. The format is described in docs/project-format.md."""

import base64
import json
import math
import os
import zlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from core import __version__
from core.base.files import whole_file
from core.clustering.settings import Placement, Settings
from core.errors import UserError
from core.features.noise import Noise
from core.features.space import FeatureSpace
from core.models.classes import Grouping, MappedClass
from core.models.known_colors import CELLS
from core.pipeline.fitting import Frozen, Reference
from core.project.project import Project, ProjectImage
from core.regions.exclusion import ExcludedColor, Region

T = TypeVar("T")

SUFFIX = ".chromaseg"
VERSION = 1
_LARGEST_NUMBER = 1e12


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def write_project(path: Path, frozen: Frozen) -> None:
    project, reference, folder = frozen.project, frozen.reference, path.resolve().parent
    document = {
        "format": "chromaseg",
        "version": VERSION,
        "written_by": __version__,
        "images": [
            {
                "path": _relative(source.path, folder),
                "plane": source.plane,
                "regions": [asdict(region) for region in source.regions],
                "truth": [_relative(mask, folder) for mask in source.truth],
            }
            for source in project.sources
        ],
        "settings": asdict(project.settings),
        "excluded_colors": [asdict(color) for color in project.excluded_colors],
        "paused": project.paused,
        "prototypes": project.prototypes,
        "grouping": asdict(project.grouping),
        "min_speck": project.min_speck,
        "pixel_size_um": project.pixel_size_um,
        "reference": reference
        and {
            "colors": reference.colors.tolist(),
            "background": None if reference.background is None else reference.background.tolist(),
            "background_is_lightest": reference.background_is_lightest,
            "pixel_size_um": reference.pixel_size_um,
            "known": base64.b64encode(zlib.compress(np.packbits(reference.known).data)).decode(),
        },
    }
    with whole_file(path) as partial:
        partial.write_text(json.dumps(document, indent=1) + "\n", "ascii")


def read_project(path: Path) -> Frozen:
    """Raises UserError. The project's images need not exist."""
    damaged = f"{path.name}: this project file is damaged"
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != "chromaseg":
            raise ValueError("it is another kind of file")
        if _typed(document["version"], int) <= VERSION:
            return _frozen(document, path.resolve().parent)
    except KeyError as error:
        raise UserError(f"{damaged}: {error} is missing.") from error
    except (ValueError, TypeError, OverflowError, RecursionError, zlib.error, UserError) as error:
        raise UserError(f"{damaged}: {str(error).rstrip('.')}.") from error
    raise UserError(f"{path.name}: a newer Chromaseg saved this project. Update to open it.")


def _relative(path: Path, folder: Path) -> str:
    """So that a folder of images and their project can move together."""
    path = path.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _frozen(document: Any, folder: Path) -> Frozen:
    def located(text: Any) -> Path:
        return (folder / _typed(text, str)).resolve()

    def source(entry: Any) -> ProjectImage:
        regions, truth = _each(entry["regions"], _region), _each(entry["truth"], located)
        return ProjectImage(located(entry["path"]), _typed(entry["plane"], int), regions, truth)

    settings = _settings(document["settings"])
    dimensions = FeatureSpace(settings.space, settings.position).dimensions
    project = Project(
        _each(document["images"], source),
        settings,
        _each(document["excluded_colors"], _excluded_color),
        _typed(document["paused"], bool),
        _each(document["prototypes"], lambda row: _numbers(row, dimensions)),
        _grouping(document["grouping"], settings.k),
        _typed(document["min_speck"], int),
        _optional(document["pixel_size_um"], _number),
    )
    if not project.sources or len(project.prototypes) != settings.k:
        raise ValueError("images or prototypes are missing")
    frozen = Frozen(project, _optional(document["reference"], _reference))
    if frozen.reference and not 0 < len(frozen.reference.colors) == len(frozen.classes):
        raise ValueError("the classes and their colors do not match")
    return frozen


def _settings(entry: Any) -> Settings:
    def placement(one: Any) -> Placement:
        position: Any = _optional(one["position"], lambda point: _numbers(point, 2))
        color, locked = _each(one["color"], _number), _typed(one["locked"], bool)
        return Placement(_typed(one["space"], str), color, position, locked)

    plain: dict[str, Any] = {
        **{key: _typed(entry[key], int) for key in ("k", "seed", "max_iter", "power")},
        **{key: _typed(entry[key], str) for key in ("algorithm", "space", "start", "denoise")},
        **{key: _number(entry[key]) for key in ("position", "tol")},
    }
    noise = _optional(entry["noise"], lambda one: Noise(one["kind"], _number(one["amount"])))
    return Settings(placed=_each(entry["placed"], placement), noise=noise, **plain)


def _region(entry: Any) -> Region:
    points: Any = _each(entry["points"], lambda point: _numbers(point, 2))
    return Region(points, _typed(entry["keep"], bool))


def _excluded_color(entry: Any) -> ExcludedColor:
    rgb: Any = _rgb(entry["rgb"])
    return ExcludedColor(rgb, _number(entry["tolerance"]))


def _grouping(entry: Any, k: int) -> Grouping:
    def color_class(one: Any) -> MappedClass:
        clusters = _each(one["clusters"], lambda cluster: _typed(cluster, int))
        return MappedClass(clusters, _typed(one["name"], str), _typed(one["background"], bool))

    classes, anchors = _each(entry["classes"], color_class), _each(entry["anchors"], _rgb)
    members = sorted(cluster for one in classes for cluster in one.clusters or (-1,))
    if members != list(range(len(anchors))) or (k and len(anchors) not in (0, k)):
        raise ValueError("the classes do not hold each cluster once")
    return Grouping(classes, anchors)


def _reference(entry: Any) -> Reference:
    packed = base64.b64decode(_typed(entry["known"], str))
    bits = np.frombuffer(zlib.decompressobj().decompress(packed, CELLS), np.uint8)
    size = _optional(entry["pixel_size_um"], _number)
    if len(bits) * 8 != CELLS or (size is not None and size <= 0):
        raise ValueError("the reference is incomplete")
    return Reference(
        np.unpackbits(bits).view(np.bool_),
        np.array(_each(entry["colors"], _rgb)),
        _optional(entry["background"], lambda rgb: np.array(_rgb(rgb))),
        _typed(entry["background_is_lightest"], bool),
        size,
    )


def _typed(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise TypeError(f"{value!r:.40} is not of type {kind.__name__}")
    return value


def _number(value: Any) -> float:
    number = float(value) if type(value) is int else _typed(value, float)
    if not math.fabs(number) <= _LARGEST_NUMBER:
        raise ValueError(f"{number} is out of range")
    return number


def _numbers(value: Any, length: int) -> tuple[float, ...]:
    if len(_typed(value, list)) != length:
        raise ValueError(f"{value!r:.40} does not have {length} numbers")
    return _each(value, _number)


def _rgb(value: Any) -> tuple[float, ...]:
    return tuple(min(max(level, 0.0), 255.0) for level in _numbers(value, 3))


def _each(value: Any, read: Callable[[Any], T]) -> tuple[T, ...]:
    return tuple(map(read, _typed(value, list)))


def _optional(value: Any, read: Callable[[Any], T]) -> T | None:
    return None if value is None else read(value)
