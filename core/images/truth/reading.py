"""Reading a file of any kind as ground truth."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.base.arrays import UNCLASSIFIED
from core.errors import UserError
from core.images.reading import RawImage, read_raw
from core.images.truth.instances import as_objects, holds_objects
from core.images.truth.mat import BSDS_NAME, read_mat
from core.images.truth.names import is_named_for_objects, is_shape_file
from core.images.truth.npy import read_npy
from core.images.truth.options import AUTOMATIC, MaskOptions
from core.images.truth.origin import FULL_RESOLUTION, Origin
from core.images.truth.own_results import LABELS_CHUNK
from core.images.truth.pages import last_axis_classes, page_classes
from core.images.truth.pictures import picture_classes
from core.images.truth.seg import read_seg
from core.images.truth.shapes.drawing import Sheet, as_classes, as_marks
from core.images.truth.shapes.files import read_drawing
from core.images.truth.truth import Classes, Truth, fits, require_fit
from core.images.truth.values import exact_classes
from core.images.truth.void import without_unscored


class _Segmentation(NamedTuple):
    classes: Classes
    is_literal: bool = False
    """Whether its format says what the values mean, so that none is taken for void or an object."""


def read_truths(
    paths: Iterable[Path],
    height: int,
    width: int,
    options: MaskOptions = AUTOMATIC,
    origin: Origin = FULL_RESOLUTION,
) -> list[Truth]:
    return [truth for path in paths for truth in read_truth(path, height, width, options, origin)]


def read_truth(
    path: Path,
    height: int,
    width: int,
    options: MaskOptions = AUTOMATIC,
    origin: Origin = FULL_RESOLUTION,
    are_marks: bool = False,
) -> list[Truth]:
    """The segmentations in a file, at the size of an image. With `are_marks`, it holds strokes."""
    try:
        if is_shape_file(path):
            drawing = read_drawing(Sheet(path, height, width, origin, options, are_marks))
            drawn = as_marks(drawing) if are_marks else as_classes(drawing, options)
            return [drawn.as_truth(height, width, path.name)]
        segmentations = _read_segmentations(path, height, width)
        truths, count = [], len(segmentations)
        for number, segmentation in enumerate(segmentations, 1):
            source = f"{path.name}, {number} of {count}" if count > 1 else path.name
            classes = (
                _numbered(segmentation.classes)
                if are_marks
                else _interpreted(segmentation, path, options)
            )
            truths.append(classes.as_truth(height, width, source))
        return truths
    except OSError as error:
        raise UserError(f"{path.name}: {error.strerror or error}.") from error
    except UserError as error:
        if str(error).startswith(path.name):  # The decoder names the file itself.
            raise
        raise UserError(f"{path.name}: {error}") from error


def _numbered(classes: Classes) -> Classes:
    """Named by their palette indices, if index 0 is the unmarked page that it should be."""
    indices = classes.indices
    if indices is None or indices[classes.sizes().argmax()] != 0 or "transparent" in classes.names:
        return classes
    return replace(classes, names=tuple(f"{index:.0f}" for index in indices))


def _interpreted(segmentation: _Segmentation, path: Path, options: MaskOptions) -> Classes:
    guessing = not segmentation.is_literal
    classes = without_unscored(segmentation.classes, options.ignore, find_void=guessing)
    if options.read_as == "objects" or (
        options.read_as == "auto"
        and guessing
        and holds_objects(classes, is_named_for_objects(path))
    ):
        return as_objects(classes)
    return classes


def _read_segmentations(path: Path, height: int, width: int) -> list[_Segmentation]:
    match path.suffix.lower():
        case ".mat":
            matrices = read_mat(path, height, width)
        case ".seg":
            matrices = [(BSDS_NAME, read_seg(path))]
        case ".npy":
            return [_Segmentation(read_npy(path, height, width))]
        case _:
            return [_read_picture(path, height, width)]
    for _, labels in matrices:
        require_fit(labels.shape, height, width)
    return [_Segmentation(exact_classes(labels), name == BSDS_NAME) for name, labels in matrices]


def _read_picture(path: Path, height: int, width: int) -> _Segmentation:
    raw = read_raw(path)
    if not fits(raw.values.shape, height, width) and (
        classes := last_axis_classes(path, raw, height, width)
    ):
        return _Segmentation(classes)
    require_fit(raw.values.shape, height, width)
    if LABELS_CHUNK in raw.text and raw.palette is not None:
        return _Segmentation(_own_classes(raw), is_literal=True)
    if classes := page_classes(path, raw):
        return _Segmentation(classes)
    classes = picture_classes(raw)
    if raw.lossy and len(classes.names) == 1:
        note = "It holds one value. Lossy compression can erase labels as close as 0 and 1."
        classes = replace(classes, notes=(*classes.notes, note))
    if len(raw.planes) > 1:
        note = f"Its pages are not one for each class, so only “{raw.planes[0]}” is read."
        classes = replace(classes, notes=(*classes.notes, note))
    return _Segmentation(classes)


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
    classes = Classes(labels, tuple(map(str, names)), colors, None if included.all() else included)
    return replace(classes, indices=np.arange(len(names), dtype=float))
