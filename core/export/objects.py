"""The table of objects, and their label image."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from core.base.arrays import Array
from core.export.tables import Row, write_table
from core.pipeline.objects import Objects

OBJECT_FILES = ("objects.csv", "objects.tif")
_UM_PER_CM = 1e4


def object_table(columns: Mapping[str, Array]) -> list[Row]:
    return [tuple(columns), *zip(*(values.tolist() for values in columns.values()), strict=True)]


def write_objects(folder: Path, objects: Objects) -> None:
    import tifffile

    table, picture = (folder / name for name in OBJECT_FILES)
    write_table(table, object_table(objects.columns))
    size = objects.class_map.scale.pixel_size_um
    # Like any length in a TIFF, the scale must fit a ratio of 32-bit numbers.
    per_cm = _UM_PER_CM / size if size and 1e-5 < size < 1e12 else None
    tifffile.imwrite(
        picture,
        objects.labels.astype(np.uint16 if len(objects) < 1 << 16 else np.uint32),
        photometric="minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        resolution=(per_cm, per_cm) if per_cm else None,
        resolutionunit="centimeter" if per_cm else None,
        metadata=None,
    )
