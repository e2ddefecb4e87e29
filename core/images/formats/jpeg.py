"""JPEG. Only the first picture is read: those that phones append are previews and gain maps."""

import struct
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import simplejpeg

from core.base.arrays import Array
from core.images.formats.jpeg_damage import (
    check_after_warning,
    check_for_zeroed_data,
    with_end_marker,
)
from core.images.formats.jpeg_segments import FRAMES, read_segments
from core.images.formats.orientation import EXIF_PREFIX, exif_orientation
from core.images.formats.stored import StoredImage, Unreadable, check_size, from_interleaved

_LOSSLESS_FRAME, _APP1, _APP2 = 0xC3, 0xE1, 0xE2
_ICC_PREFIX = b"ICC_PROFILE\0"
_COLOR_SPACES = {1: "gray", 3: "rgb", 4: "cmyk"}


def read(file: BinaryIO, plane: int) -> StoredImage:
    data = file.read()
    try:
        header = list(read_segments(data, header_only=True))
    except Unreadable:
        data = with_end_marker(data)
        header = list(read_segments(data, header_only=True))
    frame = next(segment for segment in header if segment.marker in FRAMES)
    bits, height, width, components = struct.unpack_from(">BHHB", frame.body)
    check_size(width, height)

    def payloads(marker: int, prefix: bytes) -> list[bytes]:
        bodies = (segment.body for segment in header if segment.marker == marker)
        return [body.removeprefix(prefix) for body in bodies if body.startswith(prefix)]

    samples, notes = _decode(data, components)
    if components == 4:
        stored = StoredImage(samples, "cmyk", inverted=True)  # Everyone follows Photoshop in this.
    else:
        stored = from_interleaved(samples)
    return replace(
        stored,
        bits=bits,
        # Each part of a profile starts with its number and the count of parts.
        profile=b"".join(part[2:] for part in sorted(payloads(_APP2, _ICC_PREFIX))) or None,
        orientation=exif_orientation(b"".join(payloads(_APP1, EXIF_PREFIX))),
        notes=notes,
        lossy=frame.marker != _LOSSLESS_FRAME,
    )


def _decode(data: bytes, components: int) -> tuple[Array, tuple[str, ...]]:
    """simplejpeg reports libjpeg's warnings. imagecodecs hides them, but reads more kinds."""
    check_for_zeroed_data(data)
    try:
        return simplejpeg.decode_jpeg(data, _COLOR_SPACES[components], strict=True), ()
    except (ValueError, KeyError):
        notes = check_after_warning(data)
    return imagecodecs.jpeg8_decode(data, outcolorspace="CMYK" if components == 4 else None), notes
