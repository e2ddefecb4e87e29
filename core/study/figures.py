"""What is kept of a measured file. It names no class, so that it outlives their names."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from isal import isal_zlib
from msgspec import Struct

from core.pipeline.objects import ObjectCount
from core.pipeline.planes import Plane
from core.study.image_list import ListedImage
from core.study.thumbnails import Thumbnail

_LARGEST_CHECKED = 16 << 20  # Reading a larger file once more would slow a study noticeably.


class Stamp(Struct, frozen=True, array_like=True):
    """Tells whether a file has changed."""

    size: int
    modified_ns: int
    changed_ns: int
    checksum: int | None

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, _checksum(path, status))

    def describes(self, path: Path) -> bool:
        """A small file that was only copied or touched is still the same."""
        try:
            status = path.stat()
            if status.st_size != self.size:
                return False
            if self.checksum is None:
                return status.st_mtime_ns == self.modified_ns
            times = status.st_mtime_ns, status.st_ctime_ns
            is_untouched = times == (self.modified_ns, self.changed_ns)
            return is_untouched or _checksum(path, status) == self.checksum
        except OSError:
            return False


def _checksum(path: Path, status: os.stat_result) -> int | None:
    return isal_zlib.crc32(path.read_bytes()) if 0 < status.st_size <= _LARGEST_CHECKED else None


class Figures(Struct, frozen=True, omit_defaults=True):
    """Of one picture. Classes go by their labels."""

    plane: Plane
    width: int
    height: int
    pixels: tuple[int, ...]
    """Of each class, and last the unclassified ones."""
    excluded: int
    pixel_size_um: float | None
    pixel_size_source: str | None
    gain: tuple[float, ...] = ()
    flags: tuple[str, ...] = ()
    counts: dict[int, ObjectCount] = {}
    intensities: dict[str, tuple[float | None, ...]] = {}
    """By column, each class's mean."""
    truth: dict[str, Any] | None = None
    thumbnail: Thumbnail | None = None


class MeasuredFile(Struct, frozen=True):
    method: str
    """A digest of all else that the figures depend on, with this image's corrections."""
    stamps: tuple[Stamp, ...]
    """Of the image, and then of its masks."""
    planes: tuple[Figures, ...]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One file's figures, or why it has none."""

    image: ListedImage
    measured: MeasuredFile | None = None
    error: str = ""
    """Beside figures, it says why the image's own files could not be written."""
    is_reused: bool = False
    """Whether it was measured earlier."""
    seconds: dict[str, float] = field(default_factory=lambda: {"load": 0.0, "segment": 0.0})

    @property
    def planes(self) -> tuple[Figures, ...]:
        return self.measured.planes if self.measured else ()
