"""PNG, through libpng, which keeps 16 bits. Pillow keeps palette indices and joins frames."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import imagecodecs

from core.images.formats.cicp import with_code_points
from core.images.formats.orientation import exif_orientation
from core.images.formats.stored import (
    TRUNCATED,
    StoredImage,
    Unreadable,
    check_size,
    from_interleaved,
)

_PALETTED = 3
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_MAX_INFLATED = 1 << 24


def read(file: BinaryIO, plane: int) -> StoredImage:
    width, height, bits, color_type = struct.unpack(">16xIIBB", file.read(26))
    check_size(width, height)
    file.seek(0)
    data = file.read()
    chunks = list(_metadata_chunks(data))
    named = dict(chunks)
    if color_type == _PALETTED or b"acTL" in named:
        from core.images.formats import pillow

        stored = pillow.read(BytesIO(data), plane)
    else:
        stored = from_interleaved(imagecodecs.png_decode(data))
        if bits < 8:
            stored = _narrowed(stored, bits)
    stored = replace(
        stored,
        profile=_inflated(named.get(b"iCCP", b"").partition(b"\0")[2][1:]) or None,
        orientation=exif_orientation(named.get(b"eXIf", b"")),
        text=dict(_text(kind, body) for kind, body in chunks if kind in _TEXT_CHUNKS),
    )
    return with_code_points(stored, *named[b"cICP"][:2]) if b"cICP" in named else stored


def _narrowed(stored: StoredImage, bits: int) -> StoredImage:
    """The file's own gray levels, which libpng stretches to 8 bits."""
    alpha = None if stored.alpha is None else stored.alpha >> (8 - bits)
    return replace(stored, samples=stored.samples >> (8 - bits), alpha=alpha, bits=bits)


def _metadata_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = 8
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if kind == b"IEND":
            return
        if kind not in (b"IDAT", b"fdAT"):
            yield kind, data[position + 8 : position + 8 + length]
        position += length + 12
    raise Unreadable(TRUNCATED)


def _text(kind: bytes, body: bytes) -> tuple[str, str]:
    keyword, _, value = body.partition(b"\0")
    if kind == b"zTXt":
        value = _inflated(value[1:])
    elif kind == b"iTXt":
        after_language = value[2:].split(b"\0", 2)[-1]
        value = _inflated(after_language) if value.startswith(b"\1") else after_language
    encoding = "utf-8" if kind == b"iTXt" else "latin-1"
    return keyword.decode("latin-1"), value.decode(encoding, "replace")


def _inflated(data: bytes) -> bytes:
    """Empty if damaged, which is no reason to refuse the picture."""
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(data, _MAX_INFLATED)
    return b""
