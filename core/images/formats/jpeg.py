"""JPEG. Only the first picture is read: those that phones append are previews and gain maps."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import imagecodecs

from core.images.formats.orientation import EXIF_PREFIX, exif_orientation
from core.images.formats.stored import (
    TRUNCATED,
    StoredImage,
    Unreadable,
    check_size,
    from_interleaved,
)

_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_LOSSLESS_FRAME, _SCAN, _APP1, _APP2 = 0xC3, 0xDA, 0xE1, 0xE2
_END = b"\xff\xd9"
_ICC_PREFIX = b"ICC_PROFILE\0"


def read(file: BinaryIO, plane: int) -> StoredImage:
    segments = list(_header_segments(file))
    frame, header = next(segment for segment in segments if segment[0] in _FRAMES)
    bits, height, width, components = struct.unpack_from(">BHHB", header)
    check_size(width, height)
    scan_start = file.tell()
    file.seek(0)
    data = file.read()
    # libjpeg would fill the missing part with gray, and not say so.
    if data.rfind(_END, scan_start) < 0:
        raise Unreadable(TRUNCATED)

    def payloads(marker: int, prefix: bytes) -> list[bytes]:
        bodies = (body for found, body in segments if found == marker and body.startswith(prefix))
        return [body.removeprefix(prefix) for body in bodies]

    if components == 4:
        inks = imagecodecs.jpeg8_decode(data, outcolorspace="CMYK")
        stored = StoredImage(inks, "cmyk", inverted=True)  # Everyone follows Photoshop in this.
    else:
        stored = from_interleaved(imagecodecs.jpeg8_decode(data))
    return replace(
        stored,
        bits=bits,
        # Each part of a profile starts with its number and the count of parts.
        profile=b"".join(part[2:] for part in sorted(payloads(_APP2, _ICC_PREFIX))) or None,
        orientation=exif_orientation(b"".join(payloads(_APP1, EXIF_PREFIX))),
        lossy=frame != _LOSSLESS_FRAME,
    )


def _header_segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each marker and its body up to the first scan, passing over padding between them."""
    file.seek(2)
    previous = b""
    while byte := file.read(1):
        if previous == b"\xff" and byte not in b"\x00\xff":
            if byte[0] == _SCAN:
                return
            yield byte[0], file.read(max(int.from_bytes(file.read(2)) - 2, 0))
        previous = byte
    raise Unreadable(TRUNCATED)
