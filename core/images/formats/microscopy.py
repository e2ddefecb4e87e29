"""What OME, ImageJ and Aperio TIFFs say of their pixel size and channels."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from xml.etree import ElementTree

from tifffile import TiffFile

from core.images.formats.stored import Color

# Inches are left out: ImageJ writes them for any file that once had a dpi tag.
_MICROMETERS = {
    **dict.fromkeys(["µm", "μm", "um", r"\u00b5m", "micron", "microns", "micrometer"], 1.0),
    **{"pm": 1e-6, "å": 1e-4, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "meter": 1e6},
}
_PRINT_SIZES_UM = [25400 / dpi for dpi in (72, 96, 300)]


@dataclass(frozen=True)
class Acquisition:
    pixel_sides_um: tuple[float, float] | None = None
    channel_names: tuple[str, ...] = ()
    channel_colors: tuple[Color, ...] = ()


def acquisition(tiff: TiffFile, series: int) -> Acquisition:
    """Faulty metadata counts as none, since the picture itself may be sound."""
    with suppress(ValueError, LookupError, ElementTree.ParseError):
        if tiff.is_ome:
            return _ome(tiff.ome_metadata or "", series)
        if tiff.is_imagej:
            return _imagej(tiff)
        description = tiff.pages.first.description
        if description.startswith("Aperio") and (mpp := re.search(r"\|MPP = ([^|]+)", description)):
            return Acquisition(_sides(float(mpp[1]), float(mpp[1])))
    return Acquisition()


def _ome(xml: str, series: int) -> Acquisition:
    pixels = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")[series]
    width, height = (
        float(pixels.get(side, 0)) * _micrometers(pixels.get(side + "Unit", "µm"))
        for side in ("PhysicalSizeX", "PhysicalSizeY")
    )
    channels = pixels.findall("{*}Channel")
    rgba = [int(channel.get("Color", -1)) for channel in channels]
    return Acquisition(
        _sides(width, height or width),
        tuple(channel.get("Name", "") for channel in channels),
        tuple((color >> 24 & 255, color >> 16 & 255, color >> 8 & 255) for color in rgba),
    )


def _imagej(tiff: TiffFile) -> Acquisition:
    metadata = tiff.imagej_metadata or {}
    page = tiff.pages.first
    unit = _micrometers(str(metadata.get("unit"))) if "XResolution" in page.tags else 0
    width, height = (unit / (pixels or math.inf) for pixels in page.resolution)
    for_print = any(math.isclose(width, size, rel_tol=1e-3) for size in _PRINT_SIZES_UM)
    tables = metadata.get("LUTs", [])
    return Acquisition(
        None if for_print else _sides(width, height),
        channel_colors=tuple(tuple(table[:, -1].tolist()) for table in tables if table.ndim == 2),
    )


def _micrometers(unit: str) -> float:
    return _MICROMETERS.get(unit.lower(), 0.0)


def _sides(width: float, height: float) -> tuple[float, float] | None:
    return (width, height) if all(0 < side < math.inf for side in (width, height)) else None
