"""Reading and writing `.chromaseg` files. The format is described in docs/project-format.md."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from core import __version__
from core.base.files import whole_file
from core.errors import UserError
from core.project import schema, version_1
from core.project.project import Project

T = TypeVar("T")

SUFFIX = ".chromaseg"
VERSION = 2
_LARGEST_NUMBER = 1e15


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def project_json(project: Project, spell: Callable[[Path], str]) -> dict[str, Any]:
    """What the file holds, with each path as `spell` gives it."""
    parts = _with_paths(vars(project) | {"decisions": project}, vars, spell)
    document = _as(parts, schema.Document)
    header = {"format": "chromaseg", "version": VERSION, "written_by": __version__, "requires": []}
    return {**header, **msgspec.to_builtins(document)}


def write_project(path: Path, project: Project) -> None:
    target = path.resolve()  # A link stays a link, and paths are read from where it leads.
    with whole_file(target) as partial:
        partial.write_text(project_text(project, target.parent), "ascii")


def project_text(project: Project, folder: Path) -> str:
    """The contents of its file in `folder`, which is a path without links."""
    return json.dumps(project_json(project, lambda file: _relative(file, folder)), indent=1) + "\n"


def read_project(path: Path, moved: Mapping[Path, Path] | None = None) -> Project:
    """Raises UserError. Its files need not exist; `moved` says where some of them now are."""
    folder = path.resolve().parent

    def locate(text: str) -> Path:
        file = (folder / text).resolve()
        return (moved or {}).get(file, file)

    try:
        real, whole = _checked(float), _checked(int)
        text = path.read_bytes()
        content = json.loads(text, parse_float=real, parse_constant=real, parse_int=whole)
        header = msgspec.convert(content, schema.Header)
        if header.version <= VERSION and not header.requires:
            return _consistent(_project(content, header.version, locate))
    except (ValueError, RecursionError, UserError) as error:
        cause = str(error).rstrip(".")
        raise UserError(f"{path.name}: this project file is damaged: {cause}.") from error
    raise UserError(f"{path.name}: a newer Chromaseg saved this project. Update to open it.")


def _project(content: object, version: int, locate: Callable[[str], Path]) -> Project:
    if version == 1:
        return version_1.migrated(msgspec.convert(content, version_1.Document), locate)
    document = msgspec.convert(content, schema.Document)
    as_dict = msgspec.structs.asdict
    parts = _with_paths(as_dict(document), as_dict, locate)
    return _as(as_dict(document.decisions) | parts, Project)


def _with_paths(
    parts: dict[str, Any],
    fields_of: Callable[[Any], dict[str, Any]],
    change: Callable[[Any], object],
) -> dict[str, Any]:
    """The parts of a project or of its file, with every path changed to the other's form."""

    def image(one: Any) -> dict[str, Any]:
        return fields_of(one) | {"path": change(one.path), "truth": list(map(change, one.truth))}

    study = fields_of(parts["study"])
    study = study | {key: change(study[key]) for key in ("folder", "out") if study[key] is not None}
    lists = {key: list(map(image, parts[key])) for key in ("images", "corrected")}
    return parts | lists | {"study": study}


def _consistent(project: Project) -> Project:
    """Checks what types cannot: that the model's parts fit each other."""
    model, space, k = project.model, project.feature_space, project.settings.k
    channels = len(project.reading.channels) if project.reading.kind == "channels" else 0
    weights = project.teaching and project.teaching.weights
    if weights and len(weights.planes.channel_peaks) != channels:
        raise UserError("The taught model does not fit the channels.")
    if model is None:
        return project
    if not k:
        raise UserError("There is a model, but K is 0.")
    if [len(row) for row in model.prototypes] != [space.dimensions] * k:
        raise UserError("The prototypes do not fit the settings.")
    if sorted(model.tie_order) != list(range(k)):
        raise UserError("The order of ties does not name each prototype once.")
    if learned := model.learned:
        labels = len(project.grouping.mapped(space, np.array(model.prototypes)))
        if [len(row) for row in learned.class_means] != [channels or 3] * labels:
            raise UserError("The classes and their means do not match.")
        learned.known.require_fit(channels)
    return project


def _as(value: object, kind: type[T]) -> T:
    """Between the file's types and the program's, which have the same fields."""
    return msgspec.convert(value, kind, from_attributes=True)


def _checked(number_type: Callable[[str], float]) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not abs(float(text)) <= _LARGEST_NUMBER:
            raise ValueError(f"{text:.20} is out of range")
        return number_type(text)

    return parse


def _relative(path: Path, folder: Path) -> str:
    """So that a folder of images and their project can move together."""
    path = path.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()
