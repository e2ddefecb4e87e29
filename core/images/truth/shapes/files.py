"""Opening a file of shapes, and telling one from other files with the same extension."""

import gzip
import re
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from core.errors import UserError
from core.images.truth.names import stem_of
from core.images.truth.shapes.coco import Coco
from core.images.truth.shapes.drawing import Drawing, Sheet
from core.images.truth.shapes.geojson import read_geojson
from core.images.truth.shapes.imagej import read_rois
from core.images.truth.shapes.json_files import parsed
from core.images.truth.shapes.labelme import read_labelme

_COCO_START = re.compile(rb'"(?:images|annotations|categories|licenses|info)"\s*:')
_START = 4096
_Version = tuple[int, int]


def read_drawing(sheet: Sheet) -> Drawing:
    file = sheet.file
    if file.suffix.lower() == ".roi":
        return read_rois([(file.stem, file.read_bytes())], sheet)
    if may_be_coco(file) and (coco := _coco(file, _version(file))):
        return coco.drawing(sheet)
    contents = _contents(file)
    if isinstance(contents, list):
        return read_rois(contents, sheet)
    match parsed(contents):
        case "geojson", data:
            return read_geojson(data, sheet)
        case "labelme", data:
            return read_labelme(data, sheet)
        case "coco", data:
            return Coco.of(data).drawing(sheet)
    raise UserError("this JSON holds no shapes: it is not GeoJSON, labelme or COCO.")


def may_be_coco(file: Path) -> bool:
    """Reads only the start."""
    if file.suffix.lower() != ".json":
        return False
    with suppress(OSError), file.open("rb") as opened:
        return bool(_COCO_START.search(opened.read(_START).replace(b"\0", b"")))
    return False


def lists_image(file: Path, image: Path) -> bool:
    """Whether it is a COCO file with an image of this name."""
    try:
        return stem_of(image) in (_listed_stems(file, _version(file)) or ())
    except OSError:
        return False


def is_damaged_coco(file: Path) -> bool:
    try:
        return _listed_stems(file, _version(file)) is None
    except OSError:
        return False


def may_hold_shapes(file: Path) -> bool:
    """False for a sound file of something else. A damaged one counts, so that it is reported."""
    with suppress(OSError, UserError, BadZipFile):
        if file.suffix.lower() == ".json":
            return _is_known_json(file, _version(file))
        if file.suffix.lower() == ".zip":
            with ZipFile(file) as archive:
                return bool(_members(archive, ".roi", ".geojson"))
    return True


def _version(file: Path) -> _Version:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


@lru_cache(maxsize=16_384)
def _is_known_json(file: Path, _version: _Version) -> bool:
    return parsed(file.read_bytes())[0] is not None


@lru_cache(maxsize=16_384)
def _listed_stems(file: Path, version: _Version) -> frozenset[str] | None:
    """None if the file is damaged."""
    try:
        coco = _coco(file, version) if may_be_coco(file) else None
    except UserError:
        return None
    return frozenset(coco.images if coco else ())


@lru_cache(maxsize=3)  # A set is often split three ways.
def _coco(file: Path, _version: _Version) -> Coco | None:
    dialect, data = parsed(file.read_bytes())
    return Coco.of(data) if dialect == "coco" else None


def _contents(file: Path) -> bytes | list[tuple[str, bytes]]:
    """JSON, or selections by name. QuPath can compress its GeoJSON in either way."""
    try:
        if file.suffix.lower() == ".gz":
            return gzip.decompress(file.read_bytes())
        if file.suffix.lower() != ".zip":
            return file.read_bytes()
        with ZipFile(file) as archive:
            if rois := _members(archive, ".roi"):
                return [(PurePosixPath(name).stem, archive.read(name)) for name in rois]
            if len(texts := _members(archive, ".geojson", ".json")) == 1:
                return archive.read(texts[0])
    except (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError("this is not an archive, or it is damaged or has a password.") from error
    raise UserError("this archive holds neither ImageJ selections nor one GeoJSON file.")


def _members(archive: ZipFile, *suffixes: str) -> list[str]:
    """Without the hidden copies that macOS adds."""
    names = (name for name in archive.namelist() if name.lower().endswith(suffixes))
    return [name for name in names if not name.rpartition("/")[2].startswith("._")]
