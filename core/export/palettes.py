"""A palette for GIMP, Inkscape and Krita (GPL), for Adobe and Affinity (ASE), and as CSS."""

import struct
from collections.abc import Sequence
from pathlib import Path

from core.export.names import identifiers, one_line
from core.images.srgb import Rgb, hex_color

PALETTE_FILES = ("palette.gpl", "palette.ase", "palette.css")

Swatches = Sequence[tuple[str, Rgb]]

_GPL_NAME_BYTES = 86  # Pillow refuses a line of over 100.
_ASE_NAME_BYTES = 65_000  # Its length is stored in 16 bits.
_ASE_GROUP, _ASE_COLOR, _ASE_GROUP_END = 0xC001, 0x0001, 0xC002
_ASE_PROCESS_COLOR = 2


def write_palettes(folder: Path, title: str, swatches: Swatches) -> None:
    """Writes PALETTE_FILES. A swatch without a name goes by its hex code."""
    title = one_line(title) or "Palette"
    named = [(one_line(name) or hex_color(color), color) for name, color in swatches]
    for file_name, encode in zip(PALETTE_FILES, (_gpl, _ase, _css), strict=True):
        (folder / file_name).write_bytes(encode(title, named))


def _gpl(title: str, swatches: Swatches) -> bytes:
    lines = ["GIMP Palette", f"Name: {_shortened(title, _GPL_NAME_BYTES)}", "Columns: 0", "#"]
    for name, color in swatches:
        levels = " ".join(f"{round(level):3}" for level in color)
        lines.append(f"{levels}\t{_shortened(name, _GPL_NAME_BYTES)}")
    return "\n".join([*lines, ""]).encode()


def _ase(title: str, swatches: Swatches) -> bytes:
    blocks = [(_ASE_GROUP, _ase_name(title))]
    for name, color in swatches:
        shares = (round(level) / 255 for level in color)
        values = struct.pack(">4s3fH", b"RGB ", *shares, _ASE_PROCESS_COLOR)
        blocks.append((_ASE_COLOR, _ase_name(name) + values))
    blocks.append((_ASE_GROUP_END, b""))
    header = struct.pack(">4sHHI", b"ASEF", 1, 0, len(blocks))
    return header + b"".join(struct.pack(">HI", kind, len(body)) + body for kind, body in blocks)


def _ase_name(name: str) -> bytes:
    units = f"{_shortened(name, _ASE_NAME_BYTES)}\0".encode("utf-16-be")
    return struct.pack(">H", len(units) // 2) + units


def _css(title: str, swatches: Swatches) -> bytes:
    properties = identifiers((name.lower() for name, _ in swatches), "color")
    lines = [_css_comment(title), ":root {"]
    for identifier, (name, color) in zip(properties, swatches, strict=True):
        lines.append(f"  --{identifier}: {hex_color(color)}; {_css_comment(name)}")
    return "\n".join([*lines, "}", ""]).encode()


def _css_comment(text: str) -> str:
    """The text can end neither the comment nor a <style> element that it is pasted into."""
    return "/* " + text.replace("*/", "*\\/").replace("</", "<\\/") + " */"


def _shortened(name: str, most_bytes: int) -> str:
    encoded = name.encode()
    if len(encoded) <= most_bytes:
        return name
    return encoded[: most_bytes - len("…".encode())].decode(errors="ignore") + "…"
