"""Whole-image exports: the label map, the segments and the outlines."""

import json
from pathlib import Path

import numpy as np

from core.arrays import EXCLUDED, UNCLASSIFIED, Array, Bytes
from core.display.viewport import Glimpse, Viewport
from core.display.views import UNCLASSIFIED_COLOR, Look, compose, false_colors, palette
from core.export.png import write_png
from core.images.truth import LABELS_CHUNK
from core.labeling import Labeling


def write_labels(path: Path, labeling: Labeling) -> None:
    names = {LABELS_CHUNK: json.dumps(labeling.names)}
    _write_paletted(path, labeling, false_colors(labeling.classes), names)


def write_segmented(path: Path, labeling: Labeling, contrasting: bool) -> None:
    colors = false_colors(labeling.classes) if contrasting else labeling.colors
    _write_paletted(path, labeling, colors, {})


def write_overlay(path: Path, labeling: Labeling) -> None:
    image, labels = labeling.image, labeling.labels
    rows = palette(Look("outlines"), labeling.colors, labeling.classes)

    def band(top: int, bottom: int) -> Bytes:
        end = min(bottom + 1, image.height)  # An outline depends on the row below.
        photo = Glimpse(image, Viewport(0, top, 1, image.width, end - top)).photo
        return compose(photo, labels[top:end], rows)[: bottom - top]

    write_png(path, labels.shape, band)


def _write_paletted(path: Path, labeling: Labeling, colors: Array, text: dict[str, str]) -> None:
    table, k = np.full((256, 4), (0, 0, 0, 255), np.uint8), len(labeling.classes)
    table[:k, :3] = np.rint(colors[:k])
    table[UNCLASSIFIED, :3], table[EXCLUDED] = UNCLASSIFIED_COLOR, 0
    labels = labeling.labels
    write_png(path, labels.shape, lambda top, bottom: labels[top:bottom], table, text=text)
