"""GIF, BMP, WebP and AVIF. Pillow reads the headers, and the pixels where nothing does better."""

import re
import struct
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
import PIL.Image

from core.base.arrays import Array
from core.base.parallel import BAND_PIXELS, checkpoint
from core.images.formats.bands import looked_up
from core.images.formats.cicp import with_code_points
from core.images.formats.orientation import exif_orientation
from core.images.formats.stored import (
    TRUNCATED,
    StoredImage,
    Unreadable,
    check_plane,
    check_size,
    from_interleaved,
    numbered,
)

PIL.Image.MAX_IMAGE_PIXELS = None  # `check_size` takes its place.

_FORMATS = ("PNG", "GIF", "BMP", "WEBP", "AVIF")
_HEADER_BYTES = 1 << 20
_LOSSLESS_WEBP = re.compile(rb"VP8L....\x2f", re.DOTALL)


def read(file: BinaryIO, plane: int) -> StoredImage:
    with PIL.Image.open(file, formats=_FORMATS) as picture:
        check_size(*picture.size)
        frames = getattr(picture, "n_frames", 1)
        check_plane(plane, frames)
        if picture.format == "AVIF":
            stored = _avif(_contents(file), picture, plane, frames)
        elif picture.format == "WEBP":
            stored = _webp(_contents(file), picture, plane, frames)
        else:
            stored = _frame(picture, plane)
        return replace(
            stored,
            profile=picture.info.get("icc_profile") or stored.profile,
            orientation=exif_orientation(picture.info.get("exif", b"")),
            planes=numbered("Frame", frames),
        )


def read_bmp(file: BinaryIO, plane: int) -> StoredImage:
    try:
        return read(file, plane)
    except OSError as error:
        if "bitfields" not in str(error):
            raise
    # Pillow knows only the usual orders of bits.
    data = _contents(file)
    length, width, height = struct.unpack_from("<2xI12xii", data)
    check_size(width, abs(height))
    if len(data) < length:
        raise Unreadable(TRUNCATED)
    return from_interleaved(imagecodecs.bmp_decode(data))


def _contents(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _avif(data: bytes, picture: PIL.Image.Image, plane: int, frames: int) -> StoredImage:
    """Pillow reduces to 8 bits, but imagecodecs crashes when asked for one frame of several."""
    stored = (
        _frame(picture, plane) if frames > 1 else from_interleaved(imagecodecs.avif_decode(data))
    )
    twelve_bits = data[data.index(b"av1C") + 6] & 0x20
    bits = 8 if stored.samples.dtype == np.uint8 else 12 if twelve_bits else 10
    if (named := data.find(b"colrnclx", 0, _HEADER_BYTES)) >= 0:
        stored = with_code_points(stored, *struct.unpack_from(">8xHH", data, named))
    return replace(stored, bits=bits, lossy=True)


def _webp(data: bytes, picture: PIL.Image.Image, plane: int, frames: int) -> StoredImage:
    """Pillow holds the GIL while it decodes, so it is left only the joining of frames."""
    animated = frames > 1 or b"ANIM" in data[:64]
    stored = _frame(picture, plane) if animated else from_interleaved(imagecodecs.webp_decode(data))
    return replace(stored, lossy=not _LOSSLESS_WEBP.search(data, 0, _HEADER_BYTES))


def _frame(picture: PIL.Image.Image, plane: int) -> StoredImage:
    picture.seek(plane)
    transparent = picture.info.get("transparency")
    if picture.mode == "P":
        indices = _array(picture)[..., None]
        palette = np.array(picture.getpalette(), np.uint8).reshape(-1, 3)
        alpha = None if transparent is None else looked_up(indices, _opacities(transparent))
        return StoredImage(indices, "palette", alpha, palette=palette)
    if transparent is not None:
        return from_interleaved(_array(picture.convert("RGBA" if picture.mode == "RGB" else "LA")))
    return replace(from_interleaved(_array(picture)), bits=1 if picture.mode == "1" else None)


def _opacities(transparent: int | bytes) -> Array:
    """Pillow gives either the one clear index or the alpha of the first few."""
    opacities = np.full((256, 1), 255, np.uint8)
    if isinstance(transparent, int):
        opacities[transparent] = 0
    else:
        opacities[: len(transparent), 0] = list(transparent)
    return opacities


def _array(picture: PIL.Image.Image) -> Array:
    """`np.asarray` of the whole would make two copies, and hold the GIL meanwhile."""
    width, height = picture.size
    corner = np.asarray(picture.crop((0, 0, 1, 1)))
    dtype = np.uint8 if corner.dtype == bool else corner.dtype
    result = np.empty((height, width, *corner.shape[2:]), dtype)
    rows = BAND_PIXELS // width or 1
    for top in range(0, height, rows):
        checkpoint()
        result[top : top + rows] = picture.crop((0, top, width, min(top + rows, height)))
    return result
