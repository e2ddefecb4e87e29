"""Telling a JPEG with lost data from one that only bends the standard.

libjpeg paints over both, and reports no more than its first warning. So whatever is harmless is
taken out of a copy, until only damage is left to warn about.
"""

import re
from dataclasses import replace
from itertools import product

import imagecodecs
import numpy as np
import simplejpeg

from core.images.formats.jpeg_segments import (
    END,
    FRAMES,
    HUFFMAN_TABLES,
    SCAN,
    START,
    Segment,
    joined,
    read_segments,
)
from core.images.formats.stored import TRUNCATED, Unreadable

DAMAGED = "the file is damaged: part of the picture's data is lost. Copy or download it again."
SURPLUS = "This JPEG holds more data than its picture needs. Check that no part looks shifted."

_SEQUENTIAL_FRAMES, _PROGRESSIVE_FRAME, _ARITHMETIC_FRAMES = {0xC0, 0xC1}, 0xC2, range(0xC9, 0xD0)
_FIRST_METADATA_MARKER = 0xE0
_ALL_COEFFICIENTS = bytes([0, 63, 0])
_AC_TABLE, _END_OF_BLOCK = 0x10, 0
_RESTART = re.compile(rb"\xff+[\xd0-\xd7]")
_LOSS_WARNING = re.compile(r"premature|instead of RST|bad \w+ code|progression", re.IGNORECASE)
_SURPLUS_WARNING = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
_ZERO_RUN = bytes(64)
_WIDE_BAND = 16
_FILLER = bytes(range(37, 250, 7))
_FEW_BYTES, _MOST_BYTES_AT_THE_END = 16, 1024


def with_end_marker(data: bytes) -> bytes:
    """For a file that has none. Raises Unreadable if more than the marker is missing."""
    mended = data.rstrip(b"\xff") + bytes([0xFF, END])
    segments = _without_oddities(list(read_segments(mended)))
    if not _has_every_scan(segments):
        raise Unreadable(TRUNCATED)
    if _LOSS_WARNING.search(_first_warning(segments)) or _runs_out_of_data(segments):
        raise Unreadable(TRUNCATED)
    return mended


def _has_every_scan(segments: list[Segment]) -> bool:
    """Whether each coefficient of each component is coded to its last bit."""
    frame = next((segment for segment in segments if segment.marker in FRAMES), None)
    if frame is None or frame.marker not in {*_SEQUENTIAL_FRAMES, _PROGRESSIVE_FRAME}:
        return False
    lacking = set(product(frame.body[6::3], range(64)))
    for scan in (segment.body for segment in segments if segment.marker == SCAN and segment.coded):
        first, last, approximation = scan[-3:]
        if approximation & 15 == 0:
            lacking -= set(product(scan[1:-3:2], range(first, last + 1)))
    return not lacking


def check_for_zeroed_data(data: bytes) -> None:
    """A failed disk or download leaves zeros, which now and then decode without a warning."""
    if _ZERO_RUN not in data:
        return
    segments = list(read_segments(data))
    if not all(_zeros_can_be_data(scan, segments) for scan in filter(_has_zero_run, segments)):
        raise Unreadable(DAMAGED)


def check_tiff_segment(data: bytes, shared_tables: bytes | None) -> None:
    """A tile or strip may be a JPEG whose tables are stored once for all."""
    if _ZERO_RUN in data and data.startswith(bytes([0xFF, START])):
        whole = shared_tables[:-2] + data[2:] if shared_tables else data
        check_for_zeroed_data(whole + bytes([0xFF, END]))


def check_after_warning(data: bytes) -> tuple[str, ...]:
    """For a file that the strict decoder rejects. Raises Unreadable, or gives any note."""
    segments = _without_oddities(list(read_segments(data)))
    warning = _first_warning(segments)
    if not warning:
        return ()
    if _LOSS_WARNING.search(warning) or _runs_out_of_data(segments):
        raise Unreadable(DAMAGED)
    surplus = _SURPLUS_WARNING.search(warning)
    return _check_surplus(segments, int(surplus[1]), int(surplus[2], 16)) if surplus else ()


def _frame_marker(segments: list[Segment]) -> int:
    return next(segment.marker for segment in segments if segment.marker in FRAMES)


def _without_oddities(segments: list[Segment]) -> list[Segment]:
    """Without metadata, and with the scan parameters that libjpeg assumes anyway."""
    is_sequential = _frame_marker(segments) in _SEQUENTIAL_FRAMES

    def plain(scan: Segment) -> Segment:
        body = scan.body[:-3] + _ALL_COEFFICIENTS if is_sequential else scan.body
        if scan.coded.endswith(_ZERO_RUN) and not _zeros_can_be_data(scan, segments):
            # They are padding or an end that was lost, which shows once they are gone.
            return Segment(SCAN, body, scan.coded.rstrip(b"\0") + bytes(_FEW_BYTES // 2))
        return Segment(SCAN, body, scan.coded)

    kept = (segment for segment in segments if segment.marker < _FIRST_METADATA_MARKER)
    return [plain(segment) if segment.marker == SCAN else segment for segment in kept]


def _first_warning(segments: list[Segment]) -> str:
    """Decodes at the smallest scale, which still reads all the data."""
    try:
        simplejpeg.decode_jpeg(joined(segments), _colorspace(segments), min_height=1, min_width=1)
    except ValueError as warning:
        return str(warning)
    return ""


def _colorspace(segments: list[Segment]) -> str:
    components = next(segment.body[5] for segment in segments if segment.marker in FRAMES)
    return "cmyk" if components == 4 else "gray"


def _runs_out_of_data(segments: list[Segment]) -> bool:
    """Adds filler wherever data ends. That changes the picture only if the data ends too soon."""
    if _frame_marker(segments) in _ARITHMETIC_FRAMES:  # Their data may rightly end early.
        return False

    def with_filler(scan: Segment) -> Segment:
        intervals = enumerate(_RESTART.split(scan.coded))
        coded = b"".join(data + _FILLER + bytes([0xFF, 0xD0 + n % 8]) for n, data in intervals)
        return replace(scan, coded=coded + _FILLER)

    filled = [with_filler(segment) if segment.marker == SCAN else segment for segment in segments]
    before, after = (imagecodecs.jpeg8_decode(joined(each)) for each in (segments, filled))
    return not np.array_equal(before, after)


def _check_surplus(segments: list[Segment], count: int, marker: int) -> tuple[str, ...]:
    """Data is left over when a camera pads it, but also when damage decodes as extra blocks."""
    before_marker = joined(segments).split(bytes([0xFF, marker]))[:-1]
    # The count can include a few bytes that libjpeg read ahead, so the margin is not looked at.
    length = count - _FEW_BYTES
    if length <= 0 or any(data.endswith(data[-1:] * length) for data in before_marker if data):
        return ()
    is_in_one_piece = _frame_marker(segments) in _SEQUENTIAL_FRAMES and marker == END
    if not is_in_one_piece or count > _MOST_BYTES_AT_THE_END or any(map(_has_zero_run, segments)):
        raise Unreadable(DAMAGED)
    return (SURPLUS,)


def _has_zero_run(segment: Segment) -> bool:
    """Zeros just before a marker are padding, and do not count."""
    return _ZERO_RUN in segment.coded and any(
        _ZERO_RUN in interval.rstrip(b"\0") for interval in _RESTART.split(segment.coded)
    )


def _zeros_can_be_data(scan: Segment, segments: list[Segment]) -> bool:
    """A flat area is a run of zeros if the code of all zeros ends a block, and not otherwise."""
    if _frame_marker(segments) not in _SEQUENTIAL_FRAMES:
        # The first pass over fine detail counts flat blocks. Other passes hold plain bits.
        first, last, approximation = scan.body[-3:]
        is_first_pass = first > 0 and last - first >= _WIDE_BAND and approximation >> 4 == 0
        return _frame_marker(segments) != _PROGRESSIVE_FRAME or not is_first_pass
    # Only the first component is looked at, since those of color are often flat.
    table_number = _AC_TABLE | scan.body[2] & 15
    for tables in (segment.body for segment in segments if segment.marker == HUFFMAN_TABLES):
        # A table is its number, 16 counts of codes, and the symbols from the shortest code on.
        while len(tables) > 17:
            if tables[0] == table_number and tables[17] == _END_OF_BLOCK:
                return True
            tables = tables[17 + sum(tables[1:17]) :]
    return False
