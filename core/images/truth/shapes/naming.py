"""The classes that the names of single shapes stand for, and whose image a file says it is."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from core.errors import UserError
from core.images.truth.names import same_stems, stem_of, stems_by_mask_word
from core.images.truth.shapes.drawing import Sheet

_SERIAL = re.compile(r"(?:[-_ #]*\d+)+$")
_MANY = 8
_COPY = re.compile(r"-\d+$")


def class_names(names: Sequence[str], sheet: Sheet) -> list[str]:
    """`cell 1` and `cell 2` are of the class `cell`. A name that is only a number gives none."""
    given = set(names)
    names = [
        "" if _SERIAL.fullmatch(name) else base if (base := _COPY.sub("", name)) in given else name
        for name in names
    ]
    stems = [_SERIAL.sub("", name) for name in names]
    if sheet.options.read_as == "classes" and len(set(stems)) == 1:
        return names
    endings = defaultdict(list)
    for name, stem in zip(names, stems, strict=True):
        if name != stem:
            endings[stem].append(name.removeprefix(stem))
    serial = {stem for stem, some in endings.items() if _are_serial_numbers(some)}
    return [stem if stem in serial else name for name, stem in zip(names, stems, strict=True)]


def _are_serial_numbers(endings: Sequence[str]) -> bool:
    """Those of CD3 and CD8, or of Ki-67, are part of the name."""
    from_one = any(ending.strip("-_ #").lstrip("0") == "1" for ending in endings)
    return len(set(endings)) == len(endings) and (from_one or len(endings) >= _MANY)


def path_parts(written: str) -> list[str]:
    """Of a path from any system, in lower case."""
    return [part.lower() for part in PureWindowsPath(written).parts] or [""]


def require_same_image(written: str, sheet: Sheet) -> list[str]:
    """Refuses a file that names another image, unless it is itself named after this one."""
    image, name = sheet.origin.path, PureWindowsPath(written).name
    if image is None or not name or stem_of(Path(name)) == stem_of(image):
        return []
    if stem_of(image) in same_stems(sheet.file) | stems_by_mask_word(sheet.file):
        return [f"It was drawn on an image named “{name}”."]
    raise UserError(
        f"it was drawn on another image, “{name}”. If that is this one, "
        f"rename the file to {image.stem}{sheet.file.suffix}."
    )
