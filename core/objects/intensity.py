"""The mean color or raw channels under each label, and the density of each stain."""

from dataclasses import replace
from functools import reduce
from typing import Literal

import numpy as np

from core.base.arrays import Array, read_only
from core.base.jit import kernel
from core.base.parallel import checkpoint
from core.errors import UserError
from core.images.image import Image
from core.images.projection import brighter
from core.images.reading import read_image_as

Stains = Literal["none", "h&e", "h-dab"]
STAIN_TITLES: dict[str, str] = {"none": "None", "h&e": "H&E", "h-dab": "H-DAB"}

_STAIN_NAMES = {"none": (), "h&e": ("hematoxylin", "eosin"), "h-dab": ("hematoxylin", "dab")}
_DARKEST = 1e-6
"""scikit-image's densities are 0 for white, and 1 for this share of the light."""
_PIXELS_AT_ONCE = 1 << 21
_CHANNELS_AT_ONCE = 8


def intensity_columns(image: Image, stains: Stains) -> list[str]:
    """Raw channels are not transmitted light, so they have no stains."""
    if image.channels:
        return [f"mean_{name}" for name in (*image.used_channels, *image.unused_channels)]
    return ["mean_red", "mean_green", "mean_blue", *(f"od_{one}" for one in _STAIN_NAMES[stains])]


def mean_intensities(image: Image, labels: Array, count: int, stains: Stains) -> dict[str, Array]:
    """By column, the mean under each label below `count`: NaN where it has no pixels."""
    means, unused = _means(image, labels, count, stains), image.unused_channels
    for start in range(0, len(unused), _CHANNELS_AT_ONCE):
        other = _with_channels(image, unused[start : start + _CHANNELS_AT_ONCE])
        own = labels if other.included is None else np.where(other.included, labels, count)
        means += _means(other, own.astype(labels.dtype, copy=False), count, stains)
    return dict(zip(intensity_columns(image, stains), means, strict=True))


def _with_channels(image: Image, names: tuple[str, ...]) -> Image:
    """Read from its file only now, so that a file of many channels is never in memory whole."""
    assert image.path
    pages = image.projected_pages or (image.read_as.page,)
    slices = (
        read_image_as(image.path, replace(image.read_as, page=page, channels=names))
        for page in pages
    )
    other = reduce(brighter, slices)
    if other.values.shape[:2] != image.values.shape[:2]:
        raise UserError(f"{image.path.name} has changed since it was opened.")
    return other


def _means(image: Image, labels: Array, count: int, stains: Stains) -> list[Array]:
    channels = image.values.shape[2]
    columns = channels if image.channels else channels + len(_STAIN_NAMES[stains])
    densities, unmixing = np.empty(0), np.empty((3, 0))
    if columns > channels:
        from skimage.color import hdx_from_rgb, hed_from_rgb

        light = np.maximum(np.arange(image.white + 1) / image.white, _DARKEST)
        densities = np.log(light) / np.log(_DARKEST)
        unmixing = (hed_from_rgb if stains == "h&e" else hdx_from_rgb)[:, :2].copy()
    values, flat = image.values.reshape(-1, channels), read_only(labels).reshape(-1)
    sums = np.zeros((count, columns + 1))
    for start in range(0, len(flat), _PIXELS_AT_ONCE):
        checkpoint()
        part = slice(start, start + _PIXELS_AT_ONCE)
        _add_up(flat[part], values[part], densities, unmixing, sums)
    sums[:, :channels] = image.on_common_scale(sums[:, :channels])
    return list((sums[:, :-1] / np.where(sums[:, -1:] > 0, sums[:, -1:], np.nan)).T)


@kernel
def _add_up(labels: Array, values: Array, densities: Array, unmixing: Array, sums: Array) -> None:
    channels, start = values.shape[1], 0
    while start < len(labels):
        label, stop = labels[start], start + 1
        while stop < len(labels) and labels[stop] == label:
            stop += 1
        if label < len(sums):
            sums[label, -1] += stop - start
            for channel in range(channels):
                total = 0.0
                for i in range(start, stop):
                    total += values[i, channel]
                sums[label, channel] += total
            if len(densities):
                first = second = 0.0
                for i in range(start, stop):
                    red = densities[np.uint64(values[i, 0])]
                    green = densities[np.uint64(values[i, 1])]
                    blue = densities[np.uint64(values[i, 2])]
                    one = red * unmixing[0, 0] + green * unmixing[1, 0] + blue * unmixing[2, 0]
                    other = red * unmixing[0, 1] + green * unmixing[1, 1] + blue * unmixing[2, 1]
                    first, second = first + max(one, 0.0), second + max(other, 0.0)
                sums[label, 3] += first
                sums[label, 4] += second
        start = stop
