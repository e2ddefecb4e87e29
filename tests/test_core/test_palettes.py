import re
import struct

import numpy as np
import pytest
from PIL.GimpPaletteFile import GimpPaletteFile

from core.export.palettes import PALETTE_FILES, write_palettes
from core.images.srgb import hex_color
from tests.tracings import AWKWARD_NAMES

COLORS = np.random.default_rng(0).uniform(0, 255, (len(AWKWARD_NAMES), 3))


@pytest.fixture
def folder(tmp_path):
    swatches = [(name, tuple(color)) for name, color in zip(AWKWARD_NAMES, COLORS, strict=True)]
    write_palettes(tmp_path, "Logo */\n1 2 3 </style>", swatches)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(PALETTE_FILES)
    return tmp_path


def test_pillow_reads_the_gimp_palette(folder):
    with (folder / "palette.gpl").open("rb") as file:
        levels = GimpPaletteFile(file).palette
    assert list(levels) == np.rint(COLORS).ravel().tolist()
    lines = (folder / "palette.gpl").read_text("utf-8").splitlines()
    names = [line.split("\t")[1] for line in lines[4:]]
    assert names[:4] == [*AWKWARD_NAMES[:3], "two lines or three"]
    assert names[5] == AWKWARD_NAMES[5]
    assert names[7] == hex_color(COLORS[7])


def test_the_swatch_exchange_file_has_a_group_of_named_colors(folder):
    data = (folder / "palette.ase").read_bytes()
    assert data[:12] == b"ASEF\0\1\0\0" + (len(COLORS) + 2).to_bytes(4)
    blocks, position = [], 12
    while position < len(data):
        kind, size = struct.unpack_from(">HI", data, position)
        blocks.append((kind, data[position + 6 : position + 6 + size]))
        position += 6 + size
    assert [kind for kind, _ in blocks] == [0xC001, *[1] * len(COLORS), 0xC002]
    names = []
    for (_, body), color in zip(blocks[1:-1], COLORS, strict=True):
        end = 2 + 2 * int.from_bytes(body[:2])
        names.append(body[2:end].decode("utf-16-be"))
        model, *shares, _ = struct.unpack(">4s3fH", body[end:])
        assert model == b"RGB "
        assert np.array(shares) * 255 == pytest.approx(np.rint(color), abs=1e-3)
    assert names[5] == AWKWARD_NAMES[5] + "\0"
    assert all(name.index("\0") == len(name) - 1 for name in names)


def test_names_cannot_break_out_of_the_style_sheet(folder):
    text = (folder / "palette.css").read_text("utf-8")
    assert "</" not in text
    assert "Künstler 藍" in text
    code = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    declaration = r"\s*--([^\W\d][\w-]*): (#[0-9a-f]{6});"
    assert re.fullmatch(rf"\s*:root \{{({declaration})*\s*\}}\s*", code)
    properties, colors = zip(*re.findall(declaration, code), strict=True)
    assert list(colors) == list(map(hex_color, COLORS))
    assert len(set(properties)) == len(COLORS)
    assert properties[9:12] == ("sky", "sky-2", "sky-3")
