"""Writing PNG a band at a time.

Pillow cannot write 16-bit color, wants the whole picture in memory, and cannot be canceled.
"""

import struct
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from isal import isal_zlib

from core.base.arrays import Array, Bytes
from core.base.parallel import checkpoint

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}
_PALETTED = 3
_UP_FILTER = 2
_BAND_PIXELS = 1 << 18


def bands(height: int, width: int) -> list[tuple[int, int]]:
    step = max(_BAND_PIXELS // width, 1)
    return [(top, min(top + step, height)) for top in range(0, height, step)]


def write_png(
    path: Path,
    shape: tuple[int, ...],
    band: Callable[[int, int], Array],
    palette: Bytes | None = None,
    profile: bytes | None = None,
    text: Mapping[str, str] | None = None,
) -> None:
    """`band(top, bottom)` gives those rows: gray or indices, RGB or RGBA; uint8 or uint16."""
    height, width = shape[:2]
    first = np.atleast_3d(band(0, 1))
    color_type = _COLOR_TYPES[first.shape[2]] if palette is None else _PALETTED
    with path.open("wb") as file:

        def chunk(kind: bytes, data: bytes) -> None:
            checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
            file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])

        file.write(b"\x89PNG\r\n\x1a\n")
        chunk(b"IHDR", struct.pack(">IIBB3x", width, height, 8 * first.itemsize, color_type))
        if profile:
            chunk(b"iCCP", b"ICC profile\0\0" + isal_zlib.compress(profile))
        if palette is not None:
            chunk(b"PLTE", palette[:, :3].tobytes())
            if (palette[:, 3] < 255).any():  # With this chunk, ImageJ turns indices into colors.
                chunk(b"tRNS", palette[:, 3].tobytes())
        for key, value in (text or {}).items():
            chunk(b"tEXt", f"{key}\0{value}".encode("latin-1"))
        for data in compressed_rows(shape, band):
            chunk(b"IDAT", data)
        chunk(b"IEND", b"")


def compressed_rows(shape: tuple[int, ...], band: Callable[[int, int], Array]) -> Iterator[bytes]:
    first = band(0, 1)
    compressor, above = isal_zlib.compressobj(1), np.zeros(first.nbytes, np.uint8)
    for top, bottom in bands(*shape[:2]):
        checkpoint()
        big_endian = np.ascontiguousarray(band(top, bottom), first.dtype.newbyteorder(">"))
        rows = big_endian.reshape(bottom - top, -1).view(np.uint8)
        filtered = np.empty((len(rows), 1 + len(above)), np.uint8)
        filtered[:, 0] = _UP_FILTER
        np.subtract(rows[0], above, out=filtered[0, 1:])
        np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
        above = rows[-1]
        if data := compressor.compress(filtered.data):
            yield data
    yield compressor.flush()
