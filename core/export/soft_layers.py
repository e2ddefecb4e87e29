"""Layers with anti-aliased alpha and no fringe, and the picture that they make together."""

from collections.abc import Collection
from pathlib import Path

from core.artwork.recoloring import Recolored
from core.base.parallel import map_items
from core.export.layers import all_layers, stacked_layers
from core.export.png import write_png
from core.pipeline.class_map import ClassMap


def write_soft_layers(folder: Path, class_map: ClassMap) -> None:
    folder.mkdir()
    layers, picture = stacked_layers(class_map), class_map.recolored()

    def write(depth: int) -> None:
        below = [one.label for one in layers[:depth]]
        _write(folder / layers[depth].file_name, class_map, picture, layers[depth].label, below)

    map_items(write, range(len(layers)))


def write_soft_layer(path: Path, class_map: ClassMap, label: int) -> None:
    """One to stand alone, which need not reach under any other."""
    others = [one.label for one in all_layers(class_map) if one.label != label]
    _write(path, class_map, class_map.recolored(), label, others)


def write_composite(path: Path, class_map: ClassMap, hidden: Collection[int]) -> None:
    write_png(path, class_map.labels.shape, class_map.recolored(hidden).rows)


def _write(
    path: Path, class_map: ClassMap, picture: Recolored, label: int, below: list[int]
) -> None:
    write_png(
        path, class_map.labels.shape, lambda top, bottom: picture.layer(label, below, top, bottom)
    )
