"""One layer per class: as PNGs, as masks and as a TIFF stack."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Array, Bytes, read_only
from core.base.file_names import safe_name
from core.base.jit import kernel
from core.base.parallel import checkpoint, map_items
from core.export.png import write_png
from core.pipeline.class_map import ClassMap

ALL_LABELS = -1
_LARGEST_PLAIN_TIFF = 2**32 - 2**25  # Past it, only the first page is described, as ImageJ does.


@dataclass(frozen=True)
class Layer:
    label: int
    name: str
    file_name: str


OTHER_LAYERS = (
    Layer(UNCLASSIFIED, "Unclassified", f"{UNCLASSIFIED}-unclassified.png"),
    Layer(EXCLUDED, "Excluded", f"{EXCLUDED}-excluded.png"),
)


def class_file_names(names: Sequence[str]) -> list[str]:
    """A class that has no name has an empty one."""
    digits = max(len(str(len(names))), 2)
    return [
        f"{number:0{digits}}-{safe_name(name or 'cluster')}.png"
        for number, name in enumerate(names, 1)
    ]


def class_layers(class_map: ClassMap) -> list[Layer]:
    files = class_file_names([one.name for one in class_map.classes])
    return [Layer(index, one.title, files[index]) for index, one in enumerate(class_map.classes)]


def all_layers(class_map: ClassMap) -> list[Layer]:
    """The classes' layers, and any others that it takes to give back the image."""
    image, layers = class_map.image, class_layers(class_map)
    unclassified, excluded = OTHER_LAYERS
    if class_map.counts[UNCLASSIFIED]:
        layers.append(unclassified)
    visible = image.height * image.width if image.alpha is None else np.count_nonzero(image.alpha)
    if visible > class_map.counts[:EXCLUDED].sum():
        layers.append(excluded)
    return layers


def stacked_layers(class_map: ClassMap) -> list[Layer]:
    """`all_layers` from the bottom, with their files numbered in that order."""
    stack, classes = class_map.stack, class_map.classes
    files = class_file_names([classes[label].name for label in stack])
    own = [
        Layer(label, classes[label].title, file) for label, file in zip(stack, files, strict=True)
    ]
    return own + all_layers(class_map)[len(own) :]


def write_layers(folder: Path, class_map: ClassMap) -> None:
    folder.mkdir()
    _ = class_map.image.layer_pixels  # Made once, and not by each thread.
    map_items(
        lambda layer: write_layer(folder / layer.file_name, class_map, layer.label),
        all_layers(class_map),
    )


def write_masks(folder: Path, class_map: ClassMap) -> None:
    labels = class_map.labels

    def write(layer: Layer) -> None:
        write_png(
            folder / layer.file_name,
            labels.shape,
            lambda top, bottom: (labels[top:bottom] == layer.label) * np.uint8(255),
        )

    folder.mkdir()
    map_items(write, class_layers(class_map))


def write_tiff(path: Path, class_map: ClassMap) -> None:
    """An ImageJ stack with a slice per layer. ImageJ knows 16-bit color only as three channels.

    It is not compressed, since ImageJ reads the slices' names only from a stack that is not.
    """
    import tifffile

    image, layers = class_map.image, all_layers(class_map)
    size, pixel_size = (image.height, image.width), class_map.scale.pixel_size_um
    as_channels = bool(image.channels) or image.values.dtype != np.uint8
    count = image.values.shape[2] if as_channels else 1

    def pages() -> Iterator[Array]:
        for layer in layers:
            checkpoint()
            if image.channels:
                inside = class_map.labels == layer.label
                yield from (image.values[..., index] * inside for index in range(count))
            else:
                rgb = _cut(class_map, layer.label, 0, image.height, 3)
                yield from np.moveaxis(rgb, 2, 0) if as_channels else [rgb]

    names = [layer.name.encode(errors="replace").decode() for layer in layers for _ in range(count)]
    metadata: dict[str, object] = {"axes": "ZCYX" if as_channels else "ZYXS", "Labels": names}
    metadata |= {"mode": "composite"} if as_channels and count > 1 else {}
    metadata |= {"unit": "um"} if pixel_size else {}
    shape = (len(layers), count, *size) if as_channels else (len(layers), *size, 3)
    tifffile.imwrite(
        path,
        pages(),
        shape=shape,
        truncate=math.prod(shape) * image.values.itemsize > _LARGEST_PLAIN_TIFF,
        dtype=image.values.dtype,
        imagej=True,
        byteorder=">",  # In the other order, ImageJ garbles names beyond Latin-1.
        resolution=(1 / pixel_size,) * 2 if pixel_size else None,
        metadata=metadata,
        iccprofile=None if as_channels else image.profile,
    )


def write_layer(path: Path, class_map: ClassMap, label: int) -> None:
    write_png(
        path,
        class_map.labels.shape,
        lambda top, bottom: _cut(class_map, label, top, bottom, 4),
        profile=class_map.image.profile,
    )


def _cut(class_map: ClassMap, label: int, top: int, bottom: int, channels: int) -> Array:
    image = class_map.image
    pixels = image.layer_pixels
    out = np.empty((bottom - top, image.width, channels), pixels.dtype)
    alpha = np.empty(0, pixels.dtype) if image.alpha is None else image.alpha[top:bottom]
    rgb, alpha = read_only(pixels[top:bottom]).ravel(), read_only(alpha).ravel()
    _copy(rgb, alpha, class_map.labels[top:bottom].ravel(), label, image.white, out.ravel())
    return out


@kernel
def _copy(pixels: Array, alpha: Array, labels: Bytes, label: int, white: int, out: Array) -> None:
    channels = len(out) // len(labels)
    for i in range(len(labels)):
        opacity = alpha[i] if len(alpha) else white
        shown = np.int64((labels[i] == label) | (label == ALL_LABELS)) & np.int64(opacity > 0)
        source, target = np.uint64(3 * i), np.uint64(channels * i)
        for c in (np.uint64(0), np.uint64(1), np.uint64(2)):
            out[target + c] = pixels[source + c] * shown
        if channels == 4:
            out[target + np.uint64(3)] = opacity * shown
