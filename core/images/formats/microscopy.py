"""What OME, ImageJ and Aperio TIFFs say of their pixel size and channels."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from tifffile import TiffFile

from core.images.channels import distinct_names
from core.images.formats.stored import StoredChannel
from core.images.srgb import Rgb, as_rgb

# Inches are left out: ImageJ writes them for any file that once had a dpi tag.
_MICROMETERS = {
    **dict.fromkeys(["µm", "μm", "um", r"\u00b5m", "micron", "microns", "micrometer"], 1.0),
    **{"pm": 1e-6, "å": 1e-4, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "meter": 1e6},
}
_NOT_A_NAME = re.compile(r"\bc:\d|\.[a-z][a-z0-9]{1,3}\b|^[\d\s]*$", re.IGNORECASE)
_PRINT_SIZES_UM = [25400 / dpi for dpi in (72, 96, 300)]


@dataclass(frozen=True)
class Acquisition:
    pixel_sides_um: tuple[float, float] | None = None
    channel_names: tuple[str, ...] = ()
    channel_colors: tuple[Rgb, ...] = ()
    channel_contrasts: tuple[tuple[float, float], ...] = ()
    significant_bits: int | None = None

    def channels(self, count: int) -> list[StoredChannel]:
        colors = self.channel_colors if len(self.channel_colors) == count else [None] * count
        contrasts = dict(enumerate(self.channel_contrasts))
        return [
            StoredChannel(name, colors[index], contrasts.get(index))
            for index, name in enumerate(distinct_names(self.channel_names, count))
        ]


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
        significant_bits=int(pixels.get("SignificantBits", 0)) or None,
    )


def _imagej(tiff: TiffFile) -> Acquisition:
    metadata = tiff.imagej_metadata or {}
    page = tiff.pages.first
    unit = _micrometers(str(metadata.get("unit"))) if "XResolution" in page.tags else 0
    width, height = (unit / (pixels or math.inf) for pixels in page.resolution)
    for_print = any(math.isclose(width, size, rel_tol=1e-3) for size in _PRINT_SIZES_UM)
    tables = metadata.get("LUTs", [])
    limits = [float(limit) for limit in metadata.get("Ranges", ())]
    return Acquisition(
        None if for_print else _sides(width, height),
        _imagej_channel_names(metadata),
        tuple(as_rgb(table[:, -1]) for table in tables if table.ndim == 2),
        tuple(zip(limits[::2], limits[1::2], strict=False)),
    )


def _imagej_channel_names(metadata: dict[str, Any]) -> tuple[str, ...]:
    """ImageJ labels slices, often with their file's name, which no other file would match."""
    count, labels = int(metadata.get("channels", 1)), metadata.get("Labels", ())
    names = [label.partition("\n")[0] for label in labels] if isinstance(labels, list) else []
    by_channel = count > 1 and names == names[:count] * (len(names) // count)
    if not by_channel or any(_NOT_A_NAME.search(name) for name in names[:count]):
        return ()
    return tuple(names[:count])


def _micrometers(unit: str) -> float:
    return _MICROMETERS.get(unit.lower(), 0.0)


def _sides(width: float, height: float) -> tuple[float, float] | None:
    return (width, height) if all(0 < side < math.inf for side in (width, height)) else None
