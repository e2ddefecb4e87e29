"""Small pictures of the files that an export will write."""

import numpy as np

from core.base.arrays import Bytes
from core.export.exporter import Exporter
from core.export.layers import all_layers
from core.images.viewport import Viewport, ViewportImage
from core.render.views import DisplayOptions, View, compose, layer_palette, palette


def export_previews(exporter: Exporter) -> dict[str, Bytes]:
    """By file name."""
    class_map = exporter.class_map
    visible = ViewportImage(class_map.image, Viewport.whole(class_map.image, 200))
    photo, labels = visible.photo, visible.crop(class_map.labels)

    def seen_as(options: DisplayOptions) -> Bytes:
        return compose(photo, labels, palette(options, class_map.colors, class_map.classes))

    segments = seen_as(DisplayOptions(false_colors=exporter.false_colors))
    previews = {
        **dict.fromkeys(("layers.ora", "layers.tif"), photo),
        **dict.fromkeys(("segmented.png", "run.gif"), segments),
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
    return previews
