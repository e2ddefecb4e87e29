"""The pixel size that a TIFF declares, in the tags of whichever instrument or program wrote it."""

import math
import re
import unicodedata
from contextlib import suppress

from tifffile import RESUNIT, TiffFile, TiffPage

from core.images.formats.microscopy import FAULTY_METADATA, ome_pixels, tescan_value

Sides = tuple[float, float]
"""A pixel's width and height in µm."""

_INCH = 25400.0
_METRIC_PREFIXES = {
    **{"p": 1e-6, "pico": 1e-6, "n": 1e-3, "nano": 1e-3, "u": 1.0, "\u03bc": 1.0, "micro": 1.0},
    **{"m": 1e3, "milli": 1e3, "c": 1e4, "centi": 1e4, "d": 1e5, "": 1e6, "k": 1e9, "kilo": 1e9},
}
_MICROMETERS = {
    **{
        prefix + meter: size
        for prefix, size in _METRIC_PREFIXES.items()
        for meter in ("m", "meter", "meters", "metre", "metres")
    },
    **dict.fromkeys(["micron", "microns", "mikron", "mikrometer", "\u03bc", "â\u03bcm"], 1.0),
    **dict.fromkeys(["å", "a", "angstrom", "angstroms", "ångström"], 1e-4),
    **dict.fromkeys(["in", "inch", "inches"], _INCH),
}
_RESOLUTION_UNITS: dict[int, float] = {
    RESUNIT.INCH: _INCH,
    RESUNIT.CENTIMETER: 1e4,
    RESUNIT.MILLIMETER: 1e3,
    RESUNIT.MICROMETER: 1.0,
}
_PRINT_DPI = (
    *(1, 72, 75, 96, 100, 120, 144, 150, 180, 192, 200, 240, 300, 350, 360, 400, 600, 720),
    *(1200, 2400, 4800),
)
_FINEST_SCANNER_DPI = 12800
_EXACT = 5e-6
_MICROSCOPE_SIDES = (1e-5, 9.99)
_DIGITAL_MICROGRAPH_TAGS = ((65009, 65003), (65010, 65004))


def pixel_sides(
    tiff: TiffFile, series: int, page: TiffPage
) -> tuple[Sides | None, tuple[str, ...]]:
    """At full resolution, with a note if the file declares a size that cannot be trusted."""
    sides = None
    with suppress(*FAULTY_METADATA):
        sides = _instrument_sides(tiff, page) or _program_sides(tiff, series, page)
    if not sides or not all(0 < side < math.inf for side in sides):
        return None, ()
    if dpi := _print_dpi(sides[0]):
        return None, (f"The file’s pixel size is ignored: it is just {dpi} dpi, as for printing.",)
    return sides, ()


def _instrument_sides(tiff: TiffFile, page: TiffPage) -> Sides | None:
    description = tiff.pages.first.description
    if description.startswith("Aperio") and (mpp := re.search(r"\|\s*MPP\s*=([^|]+)", description)):
        return _number(mpp[1]), _number(mpp[1])
    if scan := (tiff.fei_metadata or {}).get("Scan"):
        return _number(scan["PixelWidth"]) * 1e6, _number(scan["PixelHeight"]) * 1e6
    if zeiss := tiff.sem_metadata:
        # Their plain “Pixel Size” is that of a picture 1024 wide, whatever was stored.
        if "ap_image_pixel_size" in zeiss:
            side = _length(*zeiss["ap_image_pixel_size"][1:])
        else:
            side = _length(*zeiss["ap_pixel_size"][1:]) * 1024 / page.imagewidth
        return side, side
    if meters := tescan_value(page, "PixelSizeX"):
        return meters * 1e6, (tescan_value(page, "PixelSizeY") or meters) * 1e6
    tags = [[page.tags.valueof(tag) for tag in axis] for axis in _DIGITAL_MICROGRAPH_TAGS]
    if all(isinstance(size, float) and isinstance(unit, str) for size, unit in tags):
        return _length(*tags[0]), _length(*tags[1])
    if tiff.is_ndpi or tiff.is_qpi:
        return _resolution_sides(page)
    return None


def _program_sides(tiff: TiffFile, series: int, page: TiffPage) -> Sides | None:
    if tiff.is_ome and "PhysicalSizeX" in (pixels := ome_pixels(tiff, series).attrib):
        if "PhysicalSizeXUnit" not in pixels and _number(pixels["PhysicalSizeX"]) == 1:
            return None  # What converters write when they know no size.
        width, height = (
            _length(pixels.get(side, 0), pixels.get(side + "Unit", "µm"))
            for side in ("PhysicalSizeX", "PhysicalSizeY")
        )
        return width, height or width
    imagej = tiff.imagej_metadata or {}
    if "unit" not in imagej:
        return _if_microscopic(_resolution_sides(page))
    if "XResolution" not in page.tags:
        return None
    across, down = page.resolution
    sides = (
        _length(1 / across, imagej["unit"]),
        _length(1 / down, imagej.get("yunit", imagej["unit"])),
    )
    # ImageJ writes inches for any file that once had a dpi tag, even after resizing it.
    return _if_microscopic(sides) if _length(1, imagej["unit"]) == _INCH else sides


def _resolution_sides(page: TiffPage) -> Sides | None:
    unit = _RESOLUTION_UNITS.get(page.resolutionunit)
    if not unit or "XResolution" not in page.tags:
        return None
    across, down = page.resolution
    return unit / across, unit / (down if "YResolution" in page.tags else across)


def _if_microscopic(sides: Sides | None) -> Sides | None:
    """Any program may write a resolution, so it counts only if no printer or scanner has it."""
    if not sides or not all(_MICROSCOPE_SIDES[0] < side < _MICROSCOPE_SIDES[1] for side in sides):
        return None
    dpi = round(_INCH / sides[0], -2)
    is_round_size = math.isclose(sides[0], round(sides[0]), rel_tol=1e-4)  # 2 µm is 12,700 dpi.
    is_scanner = dpi <= _FINEST_SCANNER_DPI and _amounts_to(sides[0], dpi) and not is_round_size
    return None if is_scanner else sides


def _print_dpi(side: float) -> int | None:
    """A usual resolution even if it was rounded, and any other whole ten only if it is exact."""
    tens = round(_INCH / side / 10) * 10
    is_round_size = math.isclose(side, float(f"{side:.3g}"), rel_tol=_EXACT)  # 20 µm is 1,270 dpi.
    is_exact = math.isclose(side * tens, _INCH, rel_tol=_EXACT) and not is_round_size
    unusual = tens if is_exact and side > _MICROSCOPE_SIDES[1] else None
    return next((dpi for dpi in _PRINT_DPI if _amounts_to(side, dpi)), unusual)


def _amounts_to(side: float, dpi: float) -> bool:
    """Also after a program has rounded it, as a size or as pixels per centimeter."""
    size, per_cm = _INCH / dpi, dpi / 2.54
    rounded = filter(None, (math.floor(per_cm), round(per_cm), round(per_cm, 1)))
    sizes = size, float(f"{size:.3g}"), *(1e4 / count for count in rounded)
    return any(math.isclose(side, one, rel_tol=3e-4) for one in sizes)


def _length(value: object, unit: object) -> float:
    """In µm, or 0 if the unit is not one of length."""
    unescaped = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), str(unit))
    name = unicodedata.normalize("NFKC", unescaped).strip().lower()
    return _number(value) * _MICROMETERS.get(name, 0.0)


def _number(value: object) -> float:
    """Scanners write the decimal mark of the computer that they run on."""
    return float(str(value).replace(",", "."))
