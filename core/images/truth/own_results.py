"""Recognizing Chromaseg's own exports, which may lie among the masks."""

import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

LABELS_CHUNK = "Chromaseg"
"""The PNG text chunk that marks our own labels.png: a JSON list of the names of its indices."""
GEOJSON_KEY = "chromaseg"
"""The first key of our own annotations.geojson. It has the image's full height and width."""

_PICTURES = (
    "overlay.png",
    "segmented.png",
    "layers.tif",
    "objects.tif",
    "run.gif",
    "composite.png",
)
_LAYER_FOLDERS = ("masks", "layers", "soft")
_LAYER_FILE = re.compile(r"\d{2,3}-.+\.png")


def is_picture_of_result(file: Path, image_stems: Container[str]) -> bool:
    """Whether it is a layer or a picture in the results, `STEM/` or `STEM/kK/`, of an image."""
    if (folder := _export_folder(file)) is None:
        return False
    names = [folder.name, *[folder.parent.name] * bool(re.fullmatch(r"k\d+", folder.name))]
    return any(name.lower().removesuffix(".ome") in image_stems for name in names)


def is_own_geojson(file: Path) -> bool:
    """Whether it is our export, under the name that we gave it."""
    if file.name == "annotations.geojson":
        with suppress(OSError), file.open("rb") as opened:
            return f'"{GEOJSON_KEY}"'.encode() in opened.read(64)
    return False


def may_be_own_result(file: Path) -> bool:
    """Whether it is our label image, or is named like an export and lies with other exports."""
    if (folder := _export_folder(file)) is None:
        return _is_own_label_image(file)
    return (folder / "run.json").exists() or _is_own_label_image(folder / "labels.png")


def _export_folder(file: Path) -> Path | None:
    """Where the export was written, if the file has the name of one other than the labels."""
    if file.parent.name in _LAYER_FOLDERS and _LAYER_FILE.fullmatch(file.name):
        return file.parent.parent
    return file.parent if file.name in _PICTURES else None


def _is_own_label_image(file: Path) -> bool:
    """Reads only the header."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        with PngImageFile(file) as picture:
            return LABELS_CHUNK in picture.info
    except (OSError, SyntaxError, ValueError):  # Pillow's ways to say that it is no sound PNG.
        return False
