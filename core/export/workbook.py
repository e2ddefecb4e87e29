"""Tables as `.xlsx`, where a number is a number and text is text in every language."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

_ROWS_PER_SHEET = 1_048_575  # The format's limit, less the headings.
_MOST_ROWS_IN_MEMORY = 2000  # Millions of cells as objects would stall the garbage collector.
_NUMBER_WIDTH, _WIDEST = 12, 60


def write_workbook(
    path: Path,
    tables: Mapping[str, Sequence[Sequence[object]]],
    number_format: Callable[[str], str],
) -> None:
    """By the titles of their sheets. A first row holds the headings, which give the formats."""
    is_long = sum(map(len, tables.values())) > _MOST_ROWS_IN_MEMORY
    mode = {"constant_memory" if is_long else "in_memory": True}
    with Workbook(content := io.BytesIO(), mode) as book:
        bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
        for title, table in tables.items():
            headings, rows = list(map(str, table[0])), table[1:]
            numbers = [book.add_format({"num_format": number_format(one)}) for one in headings]
            for number, start in enumerate(range(0, len(rows) or 1, _ROWS_PER_SHEET), 1):
                name = f"{title} {number}" if title and start else title
                sheet, part = book.add_worksheet(name), rows[start : start + _ROWS_PER_SHEET]
                sheet.freeze_panes(1, 0)
                for column, heading in enumerate(headings):
                    sheet.set_column(
                        column, column, _width([heading, *(row[column] for row in part)])
                    )
                    sheet.write_string(0, column, heading, bold)
                for row, values in enumerate(part, 1):
                    for column, value in enumerate(values):
                        _write_cell(sheet, row, column, value, text, numbers[column])
    path.write_bytes(content.getvalue())


def _write_cell(sheet: Any, row: int, column: int, value: Any, text: Any, number: Any) -> None:
    if isinstance(value, str):
        if value:  # A file's name may hold bytes that are no characters.
            sheet.write_string(row, column, value.encode(errors="replace").decode(), text)
    elif value is not None and math.isfinite(value):
        sheet.write_number(row, column, value, number)


def _width(values: Sequence[object]) -> int:
    longest = max(len(value) if isinstance(value, str) else _NUMBER_WIDTH for value in values)
    return min(longest + 3, _WIDEST)
