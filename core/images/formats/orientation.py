"""The EXIF orientation: finding it, and turning the samples upright."""

import struct
from contextlib import suppress
from dataclasses import replace

from core.base.arrays import Array
from core.images.formats.bands import packed
from core.images.formats.stored import StoredImage

EXIF_PREFIX = b"Exif\0\0"
ORIENTATION_TAG = 274


def exif_orientation(exif: bytes) -> int:
    """A damaged block counts as upright, since the picture itself may be sound."""
    block = exif.removeprefix(EXIF_PREFIX)
    order = "<" if block.startswith(b"II") else ">"
    with suppress(struct.error):
        (directory,) = struct.unpack_from(order + "I", block, 4)
        (entries,) = struct.unpack_from(order + "H", block, directory)
        for entry in range(entries):
            tag, value = struct.unpack_from(order + "H6xH", block, directory + 2 + 12 * entry)
            if tag == ORIENTATION_TAG:
                return int(value)
    return 1


def upright(stored: StoredImage) -> StoredImage:
    """Turned by its orientation. The arrays are contiguous, so the decoder's own can be freed."""

    def turned(samples: Array) -> Array:
        if stored.orientation in (5, 6, 7, 8):
            samples = samples.swapaxes(0, 1)
        if stored.orientation in (2, 3, 6, 7):
            samples = samples[:, ::-1]
        if stored.orientation in (3, 4, 7, 8):
            samples = samples[::-1]
        return packed(samples)

    alpha = None if stored.alpha is None else turned(stored.alpha)
    included = None if stored.included is None else turned(stored.included[..., None])[..., 0]
    downsample = (
        stored.downsample[::-1] if stored.orientation in (5, 6, 7, 8) else stored.downsample
    )
    return replace(
        stored,
        samples=turned(stored.samples),
        alpha=alpha,
        included=included,
        downsample=downsample,
        orientation=1,
    )
