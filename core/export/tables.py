"""Tables that spreadsheets open properly."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from core.base.arrays import UNCLASSIFIED
from core.images.srgb import hex_color
from core.pipeline.class_map import ClassMap, Measure
from core.project.scale import Scale
from core.render.views import UNCLASSIFIED_COLOR

Row = Sequence[object]

MEASURE_COLUMNS = ("class", "pixels", "share", "share_of_foreground", "area", "units")
SCALE_COLUMNS = ("pixel_size_um", "pixel_size_source")


class RowWriter(Protocol):
    def __call__(self, rows: Iterable[Row]) -> None: ...


def measure_cells(measure: Measure) -> Row:
    area = (measure.pixels, "px") if measure.area is None else (measure.area, "µm²")
    return measure.name, measure.pixels, measure.share, measure.share_of_foreground, *area


def class_table(class_map: ClassMap) -> list[Row]:
    *measures, unclassified = class_map.measures()
    rows = [*zip(range(len(measures)), class_map.colors, measures, strict=True)]
    rows += [(UNCLASSIFIED, np.array(UNCLASSIFIED_COLOR), unclassified)] * bool(unclassified.pixels)
    scale = scale_cells(class_map.scale)
    return [
        ("label", "color", *MEASURE_COLUMNS, *SCALE_COLUMNS),
        *((label, hex_color(rgb), *measure_cells(one), *scale) for label, rgb, one in rows),
    ]


def scale_cells(scale: Scale) -> Row:
    return scale.pixel_size_um, scale.source or None


@contextmanager
def csv_rows(path: Path) -> Iterator[RowWriter]:
    # Without the byte order mark, Excel reads µ and non-Latin names in a local code page.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        # Quoted, text is not split at a semicolon by a spreadsheet that takes those as separators.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        yield lambda rows: writer.writerows(map(_cells, rows))


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    with csv_rows(path) as write:
        write(rows)


def clipboard_text(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(map(_cells, rows))
    return text.getvalue()


def _cells(row: Row) -> list[Any]:
    return [_cell(value) for value in row]


def _cell(value: object) -> object:
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.10g}")
    # The apostrophe keeps a spreadsheet from running the text as a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
