"""Tables that spreadsheets open properly."""

import csv
import html
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core.base.arrays import UNCLASSIFIED
from core.evaluation.scores import CLASS_SCORES
from core.images.srgb import hex_color
from core.pipeline.class_map import ClassMap, Measure
from core.project.scale import Scale
from core.render.views import UNCLASSIFIED_COLOR

Row = Sequence[object]

MEASURE_COLUMNS = ("class", "pixels", "share", "share_of_foreground", "area", "units")
SCALE_COLUMNS = ("pixel_size_um", "pixel_size_source")
SCORE_COLUMNS = ("accuracy", *CLASS_SCORES, "adjusted_rand", "variation_of_information")

_CLASS_ENDINGS = ("pixels", "share", "labelling_index")
_NUMBER_FORMATS = {
    "pixels": "#,##0",
    **dict.fromkeys(("share", "share_of_foreground", "share_of_denominator"), "0.00%"),
    "labelling_index": "0.00%",
    **dict.fromkeys(
        (*SCORE_COLUMNS, "silhouette", "image_silhouette", "silhouette_squared"), "0.000"
    ),
}


def measure_cells(measure: Measure) -> Row:
    area = (measure.pixels, "px") if measure.area is None else (measure.area, "µm²")
    return measure.name, measure.pixels, measure.share, measure.share_of_foreground, *area


def class_table(class_map: ClassMap, report: Mapping[str, Any]) -> list[Row]:
    """With the silhouette and the scores that `report` has. Those of the whole image repeat."""
    *measures, unclassified = class_map.measures()
    rows = [*zip(range(len(measures)), class_map.colors, measures, strict=True)]
    rows += [(UNCLASSIFIED, np.array(UNCLASSIFIED_COLOR), unclassified)] * bool(unclassified.pixels)
    scale, silhouette = scale_cells(class_map.scale), report.get("silhouette") or {}
    own = dict(enumerate(silhouette.get("clusters", ())))
    whole = {"image_silhouette": silhouette.get("euclidean")}
    whole |= {name: report["truth"][name] for name in SCORE_COLUMNS if "truth" in report}
    return [
        ("label", "color", *MEASURE_COLUMNS, *SCALE_COLUMNS, "silhouette", *whole),
        *(
            (label, hex_color(rgb), *measure_cells(one), *scale, own.get(label), *whole.values())
            for label, rgb, one in rows
        ),
    ]


def scale_cells(scale: Scale) -> Row:
    return scale.pixel_size_um, scale.source or None


def write_table(path: Path, rows: Sequence[Row]) -> None:
    """As a workbook or as CSV, by the suffix. The first row holds the headings."""
    if path.suffix == ".xlsx":
        write_sheets(path, {"": rows})
    else:
        write_csv(path, rows)


def write_sheets(path: Path, tables: Mapping[str, Sequence[Row]]) -> None:
    """A workbook with a sheet for each title."""
    from core.export.workbook import write_workbook

    write_workbook(path, tables, _number_format)


def _number_format(heading: str) -> str:
    """A column about one class ends as its like does in a table of all."""
    ending = next((one for one in _CLASS_ENDINGS if heading.endswith(f"_{one}")), heading)
    return _NUMBER_FORMATS.get(heading) or _NUMBER_FORMATS.get(ending, "General")


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    # Without the byte order mark, Excel reads µ and non-Latin names in a local code page.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        # Quoted, text is not split at a semicolon by a spreadsheet that takes those as separators.
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cells, rows))


def clipboard_text(rows: Iterable[Row], decimal_mark: str = ".") -> str:
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(
        [_localized(cell, decimal_mark) for cell in _cells(row)] for row in rows
    )
    return text.getvalue()


def clipboard_html(rows: Iterable[Row], decimal_mark: str = ".") -> str:
    """Says which cells are text, as plain text cannot. Spreadsheets prefer this form."""

    def cell(value: object) -> str:
        if value is None:
            return "<td></td>"
        if isinstance(value, str):  # The first attribute is LibreOffice's, the second Excel's.
            text = html.escape(value).encode("ascii", "xmlcharrefreplace").decode()
            return f"""<td sdnum="1033;0;@" style='mso-number-format:"\\@"'>{text}</td>"""
        number = _cell(value)
        return f'<td sdval="{number}" x:num="{number}">{_localized(number, decimal_mark)}</td>'

    lines = (f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    return f"<html><body><table>{''.join(lines)}</table></body></html>"


def _localized(cell: object, decimal_mark: str) -> object:
    return str(cell).replace(".", decimal_mark) if isinstance(cell, float) else cell


def _cells(row: Row) -> list[Any]:
    return [_cell(value) for value in row]


def _cell(value: object) -> object:
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.10g}")
    # The apostrophe keeps a spreadsheet from running the text as a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
