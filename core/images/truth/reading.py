"""Reading a file of any kind as ground truth."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from core.base.arrays import UNCLASSIFIED
from core.errors import UserError
from core.images.reading import RawImage, read_raw
from core.images.truth.mat import read_mat
from core.images.truth.pictures import picture_classes
from core.images.truth.seg import read_seg
from core.images.truth.truth import Classes, Truth, require_fit
from core.images.truth.values import exact_classes

LABELS_CHUNK = "Chromaseg"
"""The PNG text chunk that marks our own labels.png: a JSON list of the names of its indices."""


def read_truths(paths: Iterable[Path], height: int, width: int) -> list[Truth]:
    return [truth for path in paths for truth in read_truth(path, height, width)]


def read_truth(path: Path, height: int, width: int) -> list[Truth]:
    """The segmentations in a file, at the size of an image."""
    try:
        found = _read_classes(path, height, width)
        sources = [f"{path.name}, {index + 1} of {len(found)}" for index in range(len(found))]
        return [
            classes.as_truth(height, width, source if len(found) > 1 else path.name)
            for classes, source in zip(found, sources, strict=True)
        ]
    except OSError as error:
        raise UserError(f"{path.name}: {error.strerror or error}.") from error
    except UserError as error:
        if str(error).startswith(path.name):  # The decoder names the file itself.
            raise
        raise UserError(f"{path.name}: {error}") from error


def _read_classes(path: Path, height: int, width: int) -> list[Classes]:
    match path.suffix.lower():
        case ".mat":
            planes = read_mat(path, height, width)
        case ".seg":
            planes = [read_seg(path)]
        case _:
            raw = read_raw(path)
            require_fit(raw.values.shape, height, width)
            ours = LABELS_CHUNK in raw.text and raw.palette is not None
            return [_own_classes(raw) if ours else picture_classes(raw)]
    for plane in planes:
        require_fit(plane.shape, height, width)
    return [exact_classes(plane) for plane in planes]


def _own_classes(raw: RawImage) -> Classes:
    assert raw.palette is not None
    try:
        names = json.loads(raw.text[LABELS_CHUNK])
    except ValueError:
        names = None
    included = raw.values < UNCLASSIFIED
    labels = np.where(included, raw.values, 0)
    if not (isinstance(names, list) and labels.max() < len(names) <= len(raw.palette)):
        raise UserError("its list of class names is damaged, or does not cover its labels.")
    colors = raw.palette[: len(names)]
    return Classes(labels, tuple(map(str, names)), colors, None if included.all() else included)
