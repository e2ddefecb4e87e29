"""Which pixels of a TIFF are picture, and which only fill its rectangle."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce

import numpy as np
from tifffile import TiffFile, TiffFrame, TiffPage

from core.base.arrays import Array, Mask
from core.base.parallel import map_bands
from core.images.formats.microscopy import data_bar_rows
from core.images.formats.stored import TRUNCATED, StoredImage, Unreadable
from core.images.formats.tiff_planes import Plane, page_size

_GDAL_NODATA_TAG = 42113


def coverage(
    tiff: TiffFile, plane: Plane, stored: StoredImage, described_by: TiffPage
) -> tuple[Mask | None, tuple[str, ...]]:
    """The pixels that are picture, or None if all are, and a note for each kind that is not."""
    kinds = {
        "Tiles that were never scanned are left out.": _unscanned(plane),
        "Pixels with the file’s no-data value are left out.": _no_data(stored, described_by),
        "Pixels outside the file’s mask are left out.": _masked(tiff, plane),
        "The microscope’s data bar is left out.": _data_bar(tiff, plane.level.keyframe),
    }
    left_out = {note: mask for note, mask in kinds.items() if mask is not None and mask.any()}
    return ~reduce(np.logical_or, left_out.values()) if left_out else None, tuple(left_out)


def _unscanned(plane: Plane) -> Mask | None:
    """A tile that only some channels lack is black in those, as sparse files store it."""
    key = plane.level.keyframe
    if plane.level.is_truncated or key.is_contiguous:
        return None
    tile_height, tile_width = key.tile or (key.rowsperstrip, key.imagewidth)
    grid = -(-key.imagelength // tile_height), -(-key.imagewidth // tile_width)
    scanned = np.zeros(grid[0] * grid[1], bool)
    for page in filter(None, (plane.level[source.page] for source in plane.all_sources)):
        stored_tiles = np.flatnonzero(np.logical_and(page.dataoffsets, page.databytecounts))
        scanned[stored_tiles % scanned.size] = True  # Separate planes repeat the grid.
    if scanned.all():
        return None
    columns = ~scanned.reshape(grid)[:, np.arange(key.imagewidth) // tile_width]
    return np.asarray(columns[np.arange(key.imagelength) // tile_height])


def _no_data(stored: StoredImage, page: TiffPage) -> Mask | None:
    samples, value = stored.samples, _no_data_value(page, stored.samples)
    if value is None:
        return None
    # A true color can have this value in one band, as pure red has 0 in two. But -9999 in one
    # band is no measurement, whatever the others hold.
    is_level = samples.dtype.kind == "u" and (samples.itemsize == 1 or stored.model == "rgb")
    combine = np.logical_and if value == 0 or is_level else np.logical_or

    def matching(rows: slice) -> Mask:
        return np.asarray(reduce(combine, (samples[rows] == value).transpose(2, 0, 1)))

    return np.concatenate(map_bands(matching, samples))


def _no_data_value(page: TiffPage, samples: Array) -> float | None:
    """tifffile gives 0 both for no value and for one that it cannot cast."""
    with suppress(ValueError), np.errstate(over="ignore"):
        value = float(str(page.tags.valueof(_GDAL_NODATA_TAG)).replace(",", "."))
        return float(samples.dtype.type(value)) if samples.dtype.kind == "f" else value
    return None


def _masked(tiff: TiffFile, plane: Plane) -> Mask | None:
    """A mask page serves the picture of its size that comes before it."""
    if not any(level.keyframe.is_mask for series in tiff.series for level in series.levels):
        return None
    own = [page.treeindex for source in plane.all_sources if (page := plane.level[source.page])]
    same_size = _pages_of_size(tiff, page_size(plane.level.keyframe))
    later = (page for page in same_size if page.treeindex > min(own) and page.treeindex not in own)
    mask = min(later, key=lambda page: page.treeindex, default=None)
    if mask is None or not (mask := mask.aspage()).is_mask:
        return None
    if max(np.add(mask.dataoffsets, mask.databytecounts)) > tiff.filehandle.size:
        raise Unreadable(TRUNCATED)
    return np.asarray(mask.asarray().reshape(mask.imagelength, mask.imagewidth, -1)[..., 0] == 0)


def _pages_of_size(tiff: TiffFile, size: tuple[int, int]) -> Iterator[TiffPage | TiffFrame]:
    for level in (level for series in tiff.series for level in series.levels):
        if page_size(level.keyframe) == size:
            yield from filter(None, level)


def _data_bar(tiff: TiffFile, page: TiffPage) -> Mask | None:
    if not (rows := data_bar_rows(tiff, page)):
        return None
    bar = np.zeros((page.imagelength, page.imagewidth), bool)
    bar[-rows:] = True
    return bar
