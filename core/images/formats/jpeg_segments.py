"""The segments that a JPEG is made of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from core.images.formats.stored import TRUNCATED, Unreadable

HUFFMAN_TABLES, START, END, SCAN = 0xC4, 0xD8, 0xD9, 0xDA
FRAMES = set(range(0xC0, 0xD0)) - {HUFFMAN_TABLES, 0xC8, 0xCC}
"""The markers of a frame header: one for each way of coding the pixels."""

# Restart markers are part of a scan's data, and a zero after 0xFF makes it a plain byte.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")


@dataclass(frozen=True)
class Segment:
    marker: int
    body: bytes = b""
    coded: bytes = b""
    """The compressed pixels that follow a scan's header."""

    def __bytes__(self) -> bytes:
        return (
            bytes([0xFF, self.marker]) + (len(self.body) + 2).to_bytes(2) + self.body + self.coded
        )


def read_segments(data: bytes, header_only: bool = False) -> Iterator[Segment]:
    """Those of the first picture, without the stray bytes between them."""
    match = _MARKER.search(data)
    while match and (marker := match[0][1]) != END:
        body_start = match.end() + 2
        body_end = body_start + max(int.from_bytes(data[match.end() : body_start]) - 2, 0)
        if marker == SCAN and header_only:
            # libjpeg would fill a missing end with gray.
            if data.rfind(bytes([0xFF, END]), body_end) < 0:
                break
            return
        if match := _MARKER.search(data, body_end):
            coded = data[body_end : match.start()].rstrip(b"\xff") if marker == SCAN else b""
            yield Segment(marker, data[body_start:body_end], coded)
    if header_only or not match:
        raise Unreadable(TRUNCATED)


def joined(segments: list[Segment]) -> bytes:
    return b"".join([bytes([0xFF, START]), *map(bytes, segments), bytes([0xFF, END])])
