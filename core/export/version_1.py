"""Recognizing an export of version 1.0, which kept no record.

Its `labels.png` names the classes, and so the files. A picture of such a name counts as ours only
if encoding its pixels again gives the file's own bytes, which no other program's saving does.
"""

import json
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np

from core.errors import UserError
from core.export.layers import OTHER_LAYERS, class_file_names
from core.export.png import compressed_rows
from core.export.records import lies_in
from core.images.reading import read_raw
from core.images.truth import LABELS_CHUNK


def version_1_files(folder: Path, needed: Collection[str] = ()) -> list[Path]:
    """Those that can be shown to be ours, but for the ones `needed` again."""
    if not (titles := _class_titles(folder / "labels.png")):
        return []
    names = ["" if re.fullmatch(r"Clusters? \d[\d, +]*", title) else title for title in titles]
    per_class = sorted({*class_file_names(names), *class_file_names(titles)})
    candidates = [
        *("labels.png", "segmented.png", "overlay.png", "layers.ora"),
        *(f"{kind}/{name}" for kind in ("layers", "masks") for name in per_class),
        *(f"layers/{layer.file_name}" for layer in OTHER_LAYERS),
    ]
    files = [folder / name for name in candidates if name not in needed and lies_in(folder, name)]
    return [
        file
        for file in files
        if (_is_our_ora(file, len(titles)) if file.suffix == ".ora" else _is_our_png(file))
    ]


def _class_titles(labels: Path) -> list[str]:
    try:
        titles = json.loads(read_raw(labels).text[LABELS_CHUNK]) if labels.is_file() else []
    except (UserError, KeyError, ValueError):
        return []
    return list(map(str, titles)) if isinstance(titles, list) else []


def _is_our_png(path: Path) -> bool:
    try:
        raw, content = read_raw(path), path.read_bytes()
    except (UserError, OSError):
        return False
    rows = raw.values
    if raw.alpha is not None and raw.palette is None:
        rows = np.dstack([rows, raw.alpha])
    position = content.find(b"IDAT")
    for data in compressed_rows(rows.shape, lambda top, bottom: rows[top:bottom]):
        if not content.startswith(b"IDAT" + data, position):
            return False
        position += len(data) + 12  # A chunk's kind, its checksum, and the next one's length.
    return content.startswith(b"IEND", position)


def _is_our_ora(path: Path, classes: int) -> bool:
    """GIMP and Krita name the members differently, and compress them."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (OSError, zipfile.BadZipFile):
        return False
    optional = [f"data/{layer.label}.png" for layer in OTHER_LAYERS]
    layers = [f"data/{label}.png" for label in range(classes)]
    expected = ["mimetype", *layers, "stack.xml", "mergedimage.png", "Thumbnails/thumbnail.png"]
    names = [one.filename for one in members if one.filename not in optional]
    return names == expected and all(one.compress_type == zipfile.ZIP_STORED for one in members)
