"""Whole-image exports: the label map, the segments and the outlines."""

import json
from pathlib import Path

import numpy as np

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Array, Bytes
from core.export.png import write_png
from core.images.truth import LABELS_CHUNK
from core.images.viewport import Viewport, ViewportImage
from core.pipeline.class_map import ClassMap
from core.render.views import (
    UNCLASSIFIED_COLOR,
    DisplayOptions,
    View,
    compose,
    false_colors,
    palette,
)


def write_labels(path: Path, class_map: ClassMap) -> None:
    """Excluded pixels are opaque too, or ImageJ would lose the labels."""
    names = {LABELS_CHUNK: json.dumps(class_map.names)}
    _write_paletted(path, class_map, false_colors(class_map.classes), 255, names)


def write_segmented(path: Path, class_map: ClassMap, contrasting: bool) -> None:
    colors = false_colors(class_map.classes) if contrasting else class_map.layer_colors
    is_whole = class_map.counts[:EXCLUDED].sum() == class_map.labels.size
    _write_paletted(path, class_map, colors, 255 if is_whole else 0, {})


def write_overlay(path: Path, class_map: ClassMap) -> None:
    image, labels = class_map.image, class_map.labels
    rows = palette(DisplayOptions(View.OUTLINES), class_map.colors, class_map.classes)

    def band(top: int, bottom: int) -> Bytes:
        end = min(bottom + 1, image.height)  # An outline depends on the row below.
        photo = ViewportImage(image, Viewport(0, top, 1, image.width, end - top)).photo
        return compose(photo, labels[top:end], rows)[: bottom - top]

    write_png(path, labels.shape, band)


def _write_paletted(
    path: Path, class_map: ClassMap, colors: Array, excluded_alpha: int, text: dict[str, str]
) -> None:
    table, k = np.full((256, 4), (0, 0, 0, 255), np.uint8), len(class_map.classes)
    table[:k, :3] = np.rint(colors[:k])
    table[UNCLASSIFIED, :3], table[EXCLUDED] = UNCLASSIFIED_COLOR, (0, 0, 0, excluded_alpha)
    labels = class_map.labels
    write_png(path, labels.shape, lambda top, bottom: labels[top:bottom], table, text=text)
