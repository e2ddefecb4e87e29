import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.base.file_names import short_names, without_folders
from core.export import workbook
from core.export.tables import clipboard_html, clipboard_text, write_table
from tests.pictures import read_csv
from tests.test_core.folders import contents, study

AWKWARD = ["1-2", "=A1", "{=A1}", "007", "1e5", "TRUE", "https://example.org", "<r>核</r>", " a "]


def test_a_workbook_keeps_numbers_and_text_apart(tmp_path):
    rows = [("class", "area", "share"), *((name, 681.125, 0.25) for name in AWKWARD)]
    write_table(tmp_path / "t.xlsx", [*rows, ("\udcff" + "x" * 30, None, float("nan"))])
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert list(sheet.values) == [*rows, ("?" + "x" * 30, None, None)]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}
    assert (sheet.freeze_panes, sheet["C2"].number_format) == ("A2", "0.00%")
    assert sheet.column_dimensions["A"].width > 31


def test_rows_beyond_a_sheets_limit_go_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_ROWS_PER_SHEET", 2)
    write_table(tmp_path / "t.xlsx", [["n"], [1], [2], [3]])
    sheets = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert [[n for (n,) in sheet.values] for sheet in sheets] == [["n", 1, 2], ["n", 3]]


def test_each_workbook_holds_what_its_csv_does(cli):
    study(cli)
    cli("apply p.chromaseg slides --out o --truth-dir masks --pixel-size 0.37")
    cli("segment slides/s0.png --out one")
    for book, text in (("o/results", "o/areas"), ("o/scores",) * 2, ("one/s0/clusters",) * 2):
        headings, *rows = openpyxl.load_workbook(f"{book}.xlsx").active.values
        for row, expected in zip(rows, read_csv(f"{text}.csv"), strict=True):
            assert list(headings) == list(expected)
            typed = [float(one) if is_number(one) else one or None for one in expected.values()]
            assert list(row) == pytest.approx(typed)


def is_number(text):
    return text.replace(".", "").isdecimal()


def test_the_table_alone_needs_no_workbook_library(cli):
    study(cli)
    script = "import sys, main; print(main.main(), 'xlsxwriter' in sys.modules)"
    here = Path.cwd()
    words = ["apply", here / "p.chromaseg", here / "slides", "--out", here / "o", "--export=table"]
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script, *words], cwd=root, capture_output=True)
    assert done.stdout.splitlines()[-1] == b"0 False"


def test_the_clipboard_follows_the_decimal_mark_in_numbers_only():
    rows = [("a.b <µ>", 681.125, 1200, None)]
    assert clipboard_text(rows, ",") == "a.b <µ>\t681,125\t1200\t\n"
    text, number, *_ = clipboard_html(rows, ",").split("</td>")
    assert 'sdnum="1033;0;@"' in text and text.endswith(">a.b &lt;&#181;&gt;")
    assert 'sdval="681.125"' in number and number.endswith(">681,125")


@pytest.mark.parametrize("command", ["apply p.chromaseg", "segment"])
def test_no_export_holds_an_absolute_path(cli, tmp_path, command):
    study(cli)
    root = tmp_path / "Secret folder"
    for day in ("day1", "day2"):
        shutil.copytree("slides", root / day / "x")
    shutil.copytree("masks", root / "masks")
    (root / "day1/x/s1.png").write_text("damaged")
    (root / "masks/s2.png").unlink()
    paths = [root / "day1/x", root / "day2/x", "--truth-dir", root / "masks", "--out", root / "o"]
    cli([*command.split(), *paths], status=1)
    scored = [row["image"] for row in read_csv(root / "o/scores.csv")]
    assert scored == ["day1/x/s0.png", "day2/x/s0.png", "day2/x/s1.png"]
    for name, content in contents(root / "o").items():
        if name.endswith(".xlsx"):
            with zipfile.ZipFile(root / "o" / name) as book:
                content = b"".join(map(book.read, book.namelist()))
        assert b"Secret" not in (content or b""), name


def test_names_are_as_short_as_they_can_be():
    paths = ["a/x/i.png", "b/x/i.png", "y/i.png", "y/../j.png"]
    assert short_names(list(map(Path, paths))) == [*paths[:3], "j.png"]


@given(st.sets(st.lists(st.sampled_from("ab"), min_size=1, max_size=4).map(tuple)))
def test_short_names_are_distinct_and_relative(parts):
    short = short_names([Path("/", *one) for one in parts])
    assert len(set(short)) == len(parts) and not any(name.startswith("/") for name in short)


def test_messages_lose_their_folders_and_nothing_else(tmp_path):
    (folder := tmp_path / "my slides").mkdir()
    message = f"{folder / 'a b.png'} and/or “{folder}”: CD3 /CD8, 1/2."
    assert without_folders(message) == "a b.png and/or “my slides”: CD3 /CD8, 1/2."
