"""What microscopes and their programs say in a TIFF about its channels and its data bar."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from tifffile import TiffFile, TiffPage

from core.images.channels import distinct_names
from core.images.formats.stored import StoredChannel, table_color
from core.images.srgb import Rgb, as_rgb

FAULTY_METADATA = (ValueError, TypeError, LookupError, ArithmeticError, ElementTree.ParseError)
"""These count as no metadata, since the picture itself may be sound."""

# Bio-Formats' positions, file names, and numbers other than wavelengths.
_NOT_A_NAME = re.compile(r"\bc:\d|\.[a-z][a-z0-9]{1,3}\b|^(?![3-8]\d\d$)[\d\s]*$", re.IGNORECASE)
_TESCAN_TAG = 50431


@dataclass(frozen=True)
class Acquisition:
    """How a series was recorded. Each tuple has an entry for every channel, or is empty."""

    channel_names: tuple[str, ...] = ()
    channel_colors: tuple[Rgb, ...] = ()
    channel_contrasts: tuple[tuple[float, float], ...] = ()
    composite_colors: tuple[Rgb, ...] = ()
    """As in `StoredChannel`."""
    significant_bits: int | None = None

    def channels(self, count: int) -> list[StoredChannel]:
        colors, composite_colors = (
            dict(enumerate(listed if len(listed) == count else ()))
            for listed in (self.channel_colors, self.composite_colors)
        )
        contrasts = dict(enumerate(self.channel_contrasts))
        return [
            StoredChannel(name, colors.get(n), contrasts.get(n), composite_colors.get(n))
            for n, name in enumerate(distinct_names(self.channel_names, count))
        ]


def acquisition(tiff: TiffFile, series: int) -> Acquisition:
    with suppress(*FAULTY_METADATA):
        if tiff.is_ome:
            return _ome(ome_pixels(tiff, series))
        if tiff.is_imagej:
            return _imagej(tiff)
        if tiff.is_qpi:
            return _qptiff([page.aspage().description for page in tiff.series[series] if page])
    return Acquisition()


def ome_pixels(tiff: TiffFile, series: int) -> ElementTree.Element:
    return ElementTree.fromstring(tiff.ome_metadata or "").findall("{*}Image/{*}Pixels")[series]


def tescan_value(page: TiffPage, key: str) -> float | None:
    """Their tag holds a thumbnail, and then lines of `key=value`."""
    header = page.tags.valueof(_TESCAN_TAG)
    line = isinstance(header, bytes) and re.search(key.encode() + rb"=([-+.\deE]+)", header)
    return float(line[1]) if line else None


def data_bar_rows(tiff: TiffFile, page: TiffPage) -> int:
    """How many of the bottom rows an electron microscope says it has filled with text."""
    rows = 0
    with suppress(*FAULTY_METADATA):
        if not (fei := tiff.fei_metadata):
            rows = int(tescan_value(page, "ImageStripSize") or 0)
        elif (scanned := fei.get("Image")) is None:
            rows = int(fei["PrivateFei"]["DatabarHeight"])
        elif scanned["ResolutionX"] == page.imagewidth:
            # Unlike the bar's declared height, this stays right once the bar is cropped off.
            rows = page.imagelength - int(scanned["ResolutionY"])
    return rows if 0 < rows < page.imagelength else 0


def _ome(pixels: ElementTree.Element) -> Acquisition:
    channels = pixels.findall("{*}Channel")
    rgba = [int(channel.get("Color", -1)) for channel in channels]
    colors = tuple((color >> 24 & 255, color >> 16 & 255, color >> 8 & 255) for color in rgba)
    return Acquisition(
        tuple(channel.get("Name") or channel.get("Fluor", "") for channel in channels),
        colors,
        composite_colors=colors,
        significant_bits=int(pixels.get("SignificantBits", 0)) or None,
    )


def _imagej(tiff: TiffFile) -> Acquisition:
    metadata = tiff.imagej_metadata or {}
    tables = [table.T for table in metadata.get("LUTs", []) if table.ndim == 2]
    limits = [float(limit) for limit in metadata.get("Ranges", ())]
    # The table of a single channel is the TIFF's own color map, even at 16 or 32 bits.
    colormap = tiff.pages.first.colormap if metadata.get("channels", 1) == 1 else None
    shown_with = tables or ([] if colormap is None else [colormap.T >> 8])
    return Acquisition(
        _imagej_channel_names(metadata),
        tuple(map(table_color, shown_with)),
        tuple(zip(limits[::2], limits[1::2], strict=False)),
        tuple(as_rgb(table[-1]) for table in tables),
    )


def _imagej_channel_names(metadata: dict[str, Any]) -> tuple[str, ...]:
    """ImageJ labels slices, often with their file's name, which no other file would match."""
    count, labels = int(metadata.get("channels", 1)), metadata.get("Labels", ())
    names = [label.partition("\n")[0] for label in labels] if isinstance(labels, list) else []
    # Users label the first slice of each channel, and leave the others blank.
    by_channel = all(name in ("", names[index % count]) for index, name in enumerate(names))
    if count == 1 or not by_channel:
        return ()
    return tuple("" if _NOT_A_NAME.search(name) else name for name in names[:count])


def _qptiff(descriptions: list[str]) -> Acquisition:
    """A channel is named for its marker if it has one, since dyes repeat from cycle to cycle."""
    pages = list(map(ElementTree.fromstring, descriptions))
    markers = [(page.findtext("Biomarker") or "").strip() for page in pages]
    colors = (page.findtext("Color") or "0,0,0" for page in pages)
    return Acquisition(
        tuple(
            marker or page.findtext("Name", "") for marker, page in zip(markers, pages, strict=True)
        ),
        tuple(as_rgb(tuple(map(float, color.split(",")))) for color in colors),
    )
