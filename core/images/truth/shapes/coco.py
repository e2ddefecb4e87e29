"""COCO's JSON, which holds the annotations of many images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import msgspec
import numpy as np

from core.errors import UserError
from core.images.truth.names import stem_of
from core.images.truth.shapes.coco_masks import length_runs, polygon_runs
from core.images.truth.shapes.drawing import UNNAMED, Drawing, Role, Shape, Sheet, stray_notes
from core.images.truth.shapes.filling import Rings, Runs, paint, small_on_top
from core.images.truth.shapes.json_files import decoded
from core.images.truth.shapes.naming import path_parts, require_same_image
from core.images.truth.truth import require_fit

_TITLE, _ONLY_BOXED = "COCO JSON", "boxes without an outline"
_Id = int | str


class _Image(msgspec.Struct, gc=False):
    id: _Id
    file_name: str
    height: int | None = None
    width: int | None = None


class _Category(msgspec.Struct):
    id: _Id
    name: str | int


class _Lengths(msgspec.Struct):
    counts: list[int] | str
    size: tuple[int, int]


class _Owned(msgspec.Struct, gc=False):
    image_id: _Id


class _Annotation(msgspec.Struct, gc=False):
    category_id: _Id | None = None
    segmentation: list[list[float] | float] | _Lengths | None = None
    bbox: list[float] | None = None
    iscrowd: bool | float | None = False
    attributes: msgspec.Raw = msgspec.Raw()
    segments_info: msgspec.Raw = msgspec.Raw()


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[msgspec.Raw]
    categories: list[_Category] = []


@dataclass(frozen=True, eq=False)
class Coco:
    """An image's annotations are decoded only when it asks for them."""

    images: dict[str, list[_Image]]
    """By stem."""
    annotations: dict[str, list[msgspec.Raw]]
    categories: dict[str, str]

    @classmethod
    def of(cls, data: bytes) -> "Coco":
        file = decoded(data, _File, _TITLE)
        names = {str(one.id): str(one.name) for one in file.categories}
        coco = cls(defaultdict(list), defaultdict(list), names)
        for image in file.images:
            coco.images[stem_of(Path(path_parts(image.file_name)[-1]))].append(image)
        for annotation in file.annotations:
            coco.annotations[str(decoded(annotation, _Owned, _TITLE).image_id)].append(annotation)
        return coco

    def drawing(self, sheet: Sheet) -> Drawing:
        image, notes = self._image(sheet)
        size = sheet.full_size
        if image.height and image.width:
            require_fit((image.height, image.width), sheet.height, sheet.width)
            size = np.array([image.width, image.height], float)
        annotations = [
            decoded(one, _Annotation, _TITLE) for one in self.annotations.get(str(image.id), ())
        ]
        _require_outlines(annotations)
        rings, owners = _rings(annotations)
        notes += stray_notes(*rings.boxes(), size)
        scaled = rings._replace(points=rings.points * ((sheet.width, sheet.height) / size))
        filled = polygon_runs(scaled, sheet.height, sheet.width)
        parts = [filled._replace(owners=np.array(owners, int)[filled.owners])]
        for index, one in enumerate(annotations):
            if isinstance(mask := one.segmentation, _Lengths):
                require_fit((max(mask.size[0], 1), max(mask.size[1], 1)), sheet.height, sheet.width)
                own = length_runs(mask.counts, mask.size, sheet.height, sheet.width)
                parts.append(own._replace(owners=own.owners + index))
        runs = Runs(*map(np.concatenate, zip(*parts, strict=True)))
        shapes = [self._shape(one, sheet.are_marks) for one in annotations]
        layers = np.array([(one.role == "object") + (one.role != "void") for one in shapes])
        layers[[one.role == "region" for one in shapes]] = 0
        places = small_on_top(runs.areas(len(shapes)), layers)
        columns = paint(runs, places, np.zeros((sheet.width, sheet.height), np.int32))
        return Drawing(shapes, np.ascontiguousarray(columns.T), tuple(notes))

    def _shape(self, annotation: _Annotation, is_mark: bool) -> Shape:
        if not annotation.segmentation:
            return Shape(_ONLY_BOXED, "region" if is_mark else "void")
        category = UNNAMED if annotation.category_id is None else str(annotation.category_id)
        # CVAT, which adds attributes, calls every painted object a crowd.
        role: Role = "crowd" if annotation.iscrowd and not annotation.attributes else "object"
        name = self.categories.get(category) or category
        return Shape(name, "void" if name == "__ignore__" else role)

    def _image(self, sheet: Sheet) -> tuple[_Image, list[str]]:
        path, count = sheet.origin.path, sum(map(len, self.images.values()))
        if path is None or stem_of(path) not in self.images:
            if count != 1:
                name = f"“{path.name}”" if path else "this one, which has no file"
                raise UserError(f"none of its {count:,} images is {name}.")
            ((only,),) = self.images.values()
            return only, require_same_image(only.file_name, sheet)
        named, own = self.images[stem_of(path)], path_parts(str(path.absolute()))
        likeness = [_likeness(path_parts(one.file_name), own) for one in named]
        if likeness.count(max(likeness)) > 1:
            raise UserError(
                f"several of its images are named “{path.name}”, such as “{named[0].file_name}”. "
                "Keep the images in folders with the names that it gives."
            )
        return named[likeness.index(max(likeness))], []


def _likeness(parts: Sequence[str], own: Sequence[str]) -> tuple[int, bool]:
    """How many folders two paths share at their ends, and whether their files have one name."""
    folders = zip(parts[-2::-1], own[-2::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], folders))), parts[-1] == own[-1]


def _require_outlines(annotations: Sequence[_Annotation]) -> None:
    if any(one.segments_info for one in annotations):
        raise UserError("it is panoptic COCO, whose pixels are in PNG files. Use those as masks.")
    if annotations and not any(one.segmentation for one in annotations):
        raise UserError("it has only bounding boxes for this image, and no outlines.")


def _rings(annotations: Sequence[_Annotation]) -> tuple[Rings, list[int]]:
    """Each ring is a polygon of its own, and has an annotation as its owner."""
    values: list[float] = []
    sizes, owners = [], []
    for index, one in enumerate(annotations):
        for ring in _own_rings(one):
            if len(ring) % 2:
                raise UserError("a polygon is damaged: it has an x without a y.")
            values += ring
            sizes.append(len(ring) // 2)
            owners.append(index)
    points = np.array(values).reshape(-1, 2)
    return Rings(points, np.array(sizes, int), np.arange(len(sizes))), owners


def _own_rings(annotation: _Annotation) -> list[list[float]]:
    if isinstance(parts := annotation.segmentation, _Lengths):
        return []
    if not parts and annotation.bbox and len(annotation.bbox) == 4:
        x, y, width, height = annotation.bbox
        return [[x, y, x + width, y, x + width, y + height, x, y + height]]
    rings = [one for one in parts or () if isinstance(one, list)]
    unnested = [one for one in parts or () if isinstance(one, float)]
    return list(filter(None, [*rings, unnested]))
