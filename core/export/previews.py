"""Small pictures of the files that an export will write."""

import numpy as np

from core.base.arrays import Bytes, Floats
from core.export.exporter import Exporter
from core.export.layers import all_layers, stacked_layers
from core.export.palettes import PALETTE_FILES
from core.images.viewport import Viewport, ViewportImage
from core.render.views import DisplayOptions, View, compose, layer_palette, palette


def export_previews(exporter: Exporter) -> dict[str, Bytes]:
    """By file name."""
    class_map = exporter.class_map
    visible = ViewportImage(class_map.image, Viewport.whole(class_map.image, 200))
    photo, labels = visible.photo, visible.crop(class_map.labels)

    def seen_as(options: DisplayOptions) -> Bytes:
        return compose(photo, labels, palette(options, class_map.layer_colors, class_map.classes))

    segments = seen_as(DisplayOptions(false_colors=exporter.false_colors))
    shown = [label for label in class_map.stack if label not in exporter.hidden]
    if class_map.recolors or exporter.hidden:
        photo_now = class_map.recolored(exporter.hidden).on_screen(visible.tile)
    else:
        photo_now = photo
    previews = {
        **dict.fromkeys(("layers.ora", "layers.tif"), photo),
        **dict.fromkeys(("segmented.png", "run.gif"), segments),
        **dict.fromkeys(
            ("layers.svg", "plotter.svg"), seen_as(DisplayOptions(hidden=exporter.hidden))
        ),
        **dict.fromkeys(PALETTE_FILES, _swatches(class_map.layer_colors[shown])),
        "composite.png": photo_now,
        "labels.png": seen_as(DisplayOptions(false_colors=True)),
        "overlay.png": seen_as(DisplayOptions(View.OUTLINES)),
    }
    squares = (np.indices(labels.shape) // 8).sum(axis=0) % 2
    checkers = np.array([(255, 255, 255, 255), (226, 228, 232, 255)], np.uint8)[squares]
    black_and_white = np.array([(0, 0, 0, 255), (255, 255, 255, 255)], np.uint8)
    for layer in all_layers(class_map):
        cut = compose(photo, labels, layer_palette([layer.label]))
        previews[f"layers/{layer.file_name}"] = np.where(cut[..., 3:] > 0, cut, checkers)
        previews[f"masks/{layer.file_name}"] = black_and_white[(labels == layer.label) * 1]
    for layer in stacked_layers(class_map):
        cut = compose(photo_now, labels, layer_palette([layer.label]))
        previews[f"soft/{layer.file_name}"] = np.where(cut[..., 3:] > 0, cut, checkers)
    return previews


def _swatches(colors: Floats) -> Bytes:
    strip = np.c_[colors.round(), np.full(len(colors), 255)].astype(np.uint8)
    return (
        np.tile(strip[np.arange(192) * len(strip) // 192], (64, 1, 1))
        if len(strip)
        else np.zeros((1, 1, 4), np.uint8)
    )
