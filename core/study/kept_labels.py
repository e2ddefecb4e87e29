"""Class maps put by in a temporary folder, so that exporting them later needs no measuring."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from isal import isal_zlib

from core.base.arrays import read_only
from core.pipeline.class_map import ClassMap
from core.regions.exclusion import exclude
from core.study.figures import Figures, MeasuredFile
from core.study.method import Method

_REMADE = ("image", "labels", "classes", "verdicts", "kept_blends")
"""All that is as large as the picture stays out of memory."""


@dataclass(frozen=True)
class _Kept:
    figures: Figures
    file: Path
    other_fields: dict[str, Any]


class KeptLabels:
    """Of the latest result for each picture. Where the disk is full, nothing is kept."""

    def __init__(self) -> None:
        self._folder: TemporaryDirectory[str] | None = None
        self._kept: dict[object, _Kept] = {}
        self._numbers = count()
        with suppress(OSError):
            self._folder = TemporaryDirectory(prefix="chromaseg-", ignore_cleanup_errors=True)

    def add(self, path: Path, figures: Figures, class_map: ClassMap) -> None:
        if not self._folder:
            return
        names = (one.name for one in fields(class_map) if one.name not in _REMADE)
        others = {name: getattr(class_map, name) for name in names}
        file = Path(self._folder.name, str(next(self._numbers)))
        with suppress(OSError):
            if earlier := self._kept.pop((path, figures.plane), None):
                earlier.file.unlink()
            planes = (one for one in (class_map.labels, class_map.verdicts) if one is not None)
            file.write_bytes(isal_zlib.compress(b"".join(one.tobytes() for one in planes), 1))
            self._kept[path, figures.plane] = _Kept(figures, file, others)

    def has(self, path: Path, measured: MeasuredFile) -> bool:
        return all(
            (kept := self._kept.get((path, one.plane)))
            and kept.figures is one
            and kept.file.exists()
            for one in measured.planes
        )

    def class_maps(self, path: Path, method: Method) -> Iterator[tuple[Figures, ClassMap]]:
        regions, colors = method.entry_of(path).regions, method.project.excluded_colors
        for plane, decoded in method.pictures(path):
            kept, image = self._kept[path, plane], exclude(decoded, regions, colors)
            flat = np.frombuffer(isal_zlib.decompress(kept.file.read_bytes()), np.uint8)
            shape, pixels = (image.height, image.width), image.height * image.width
            labels = read_only(flat[:pixels].reshape(shape))
            verdicts = flat[pixels:].reshape(*shape, 2) if len(flat) > pixels else None
            others: dict[str, Any] = kept.other_fields | {"verdicts": verdicts}
            yield kept.figures, ClassMap(image, method.classes, labels=labels, **others)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()
