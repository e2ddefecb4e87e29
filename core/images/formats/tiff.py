"""TIFF and its microscope and slide dialects, through tifffile."""

import math
import struct
from bisect import bisect_right
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage, TiffPageSeries

from core.base import parallel
from core.base.arrays import Array, Bytes
from core.base.parallel import checkpoint
from core.images.formats.calibration import Sides, pixel_sides
from core.images.formats.jpeg_damage import check_tiff_segment
from core.images.formats.orientation import ORIENTATION_TAG
from core.images.formats.stored import (
    TRUNCATED,
    Model,
    StoredImage,
    Unreadable,
    check_plane,
    check_size,
    wanted_channels,
)
from core.images.formats.tiff_coverage import coverage
from core.images.formats.tiff_planes import (
    ALL_CHANNELS,
    Plane,
    alpha_sample,
    channel_samples,
    holds_measured_channels,
    list_planes,
    page_size,
    pages_as_channels,
)
from core.images.read_options import ReadOptions

_MODELS: dict[int, tuple[Model, int]] = {
    PHOTOMETRIC.MINISWHITE: ("gray", 1),
    PHOTOMETRIC.MINISBLACK: ("gray", 1),
    PHOTOMETRIC.RGB: ("rgb", 3),
    PHOTOMETRIC.PALETTE: ("palette", 1),
    PHOTOMETRIC.SEPARATED: ("cmyk", 4),
    PHOTOMETRIC.YCBCR: ("ycbcr", 3),
    PHOTOMETRIC.CIELAB: ("lab", 3),
}
_JPEG = {COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY}
_LOSSY = TIFF.IMAGE_COMPRESSIONS - {COMPRESSION.PNG}
_JPEG2000_START, _JPEG2000_CHROMA_STEP = b"\xff\x4f\xff\x51", 42
_READ_BYTES = 1 << 23
_SEGMENT_WORTH_A_THREAD = 1 << 15


def read(file: BinaryIO, options: ReadOptions) -> StoredImage:
    with TiffFile(file) as tiff:
        _check_complete(tiff)
        planes = list_planes(tiff)
        pages = [index for index, plane in enumerate(planes) if not plane.is_single_channel]
        names = tuple(each.name or f"Page {number}" for number, each in enumerate(planes, 1))
        stack = pages_as_channels(planes)
        if stack and _wants_pages_as_channels(stack, options):
            chosen, index = stack, None
        else:
            if options.page is not None:
                check_plane(options.page, len(pages))
            index = (options.plane or 0) if options.page is None else pages[options.page]
            check_plane(index, len(planes))
            chosen = planes[index]
        page = chosen.tags_page()
        check_size(*page_size(page))
        _check_supported(page)
        is_gray = _MODELS[page.photometric][1] == 1
        stored = _read_plane(_with_channels(chosen, options) if is_gray else chosen, page)
        offered = (stack or chosen).all_sources if is_gray else ()
        original = page if page_size(page) == page_size(chosen.full_size) else chosen.full_size
        sides, calibration_notes = pixel_sides(tiff, chosen.series, original)
        pixel_size_um, scale_notes = _scale(chosen, sides)
        included, coverage_notes = coverage(tiff, chosen, stored, original)
        is_measurement = tiff.is_imagej or tiff.is_ome or tiff.is_qpi
        (width, height), (full_width, full_height) = page_size(page), page_size(original)
        return replace(
            stored,
            included=included,
            bits=page.bitspersample if isinstance(page.bitspersample, int) else None,
            declared_white=_declared_white(page, chosen),
            is_measurement=is_measurement or len(chosen.all_sources) > 1,
            channel_names=tuple(source.channel.name for source in offered),
            profile=original.iccprofile,
            orientation=original.tags.valueof(ORIENTATION_TAG, 1),
            pixel_size_um=pixel_size_um,
            downsample=(full_width / width, full_height / height),
            planes=names,
            plane=index,
            pages=tuple(names[one].removesuffix(f", {ALL_CHANNELS}") for one in pages),
            page=None if index is None else bisect_right(pages, index) - 1,
            notes=stored.notes + calibration_notes + scale_notes + coverage_notes,
            lossy=page.compression in _LOSSY,
        )


def _wants_pages_as_channels(stack: Plane, options: ReadOptions) -> bool:
    if options.page is not None:
        # Options from a file whose first page holds as many channels as this one has pages.
        return options.page == 0 and len(options.channels) == len(stack.sources)
    if options.plane is not None:
        return False
    is_open = options.kind in ("auto", "channels")
    return bool(options.channels) or (is_open and holds_measured_channels(stack))


def _with_channels(plane: Plane, options: ReadOptions) -> Plane:
    """Only the wanted channels' pages are read."""
    if not options.channels:
        return plane
    wanted = wanted_channels(
        options.channels, [source.channel.name for source in plane.all_sources]
    )
    return replace(plane, sources=tuple(plane.all_sources[index] for index in wanted))


def _declared_white(page: TiffPage, plane: Plane) -> int | None:
    if bits := plane.acquisition.significant_bits:
        return 2**bits - 1 if 8 <= bits < 16 else None
    white = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    # Some programs write the brightest pixel here, which says nothing of the depth.
    return white if 255 <= white < 65535 and (white + 1).bit_count() == 1 else None


def _check_complete(tiff: TiffFile) -> None:
    """tifffile would carry on with the pages that are left."""
    last_link = tiff.pages.next_page_offset
    if not tiff.pages or last_link is None:
        raise Unreadable(TRUNCATED)
    tiff.filehandle.seek(last_link)
    (beyond,) = struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    pages_missing = promised > len(tiff.pages) and tiff.series[0].kind != "imagej"
    if beyond + tiff.tiff.tagsize >= tiff.filehandle.size or pages_missing:
        raise Unreadable(TRUNCATED)


def _check_supported(page: TiffPage) -> None:
    if page.compression not in TIFF.DECOMPRESSORS:
        raise Unreadable("its compression is not supported. Save it as a plain TIFF or a PNG.")
    real = page.dtype is not None and page.dtype.kind in "buif"
    if page.photometric not in _MODELS or not real or page.imagedepth > 1:
        raise Unreadable("this kind of TIFF is not supported. Save it as an RGB or gray image.")


def _read_plane(plane: Plane, page: TiffPage) -> StoredImage:
    pages = {
        index: _read_page(plane.level, index) for index in {source.page for source in plane.sources}
    }
    samples, channels = (
        pages[plane.sources[0].page],
        tuple(source.channel for source in plane.sources),
    )
    if len(pages) > 1 and not channel_samples(page) and page.samplesperpixel > 1:
        stack = np.concatenate([pages[source.page] for source in plane.sources], axis=2)
        return StoredImage(stack, "channels")  # A color picture for each channel.
    alpha = alpha_sample(page)
    model, count = _MODELS[page.photometric]
    if model in ("rgb", "ycbcr"):
        model = "ycbcr" if _decodes_to_ycbcr(page) else "rgb"
    stored = StoredImage(
        samples[..., :count],
        model,
        None if alpha is None else samples[..., alpha : alpha + 1],
        premultiplied=EXTRASAMPLE.ASSOCALPHA in page.extrasamples,
        inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
        palette=_palette(page) if model == "palette" else None,
    )
    if len(plane.all_sources) > 1 and count == 1:
        stack = np.stack([pages[source.page][..., source.sample or 0] for source in plane.sources])
        stored = replace(stored, samples=stack.transpose(1, 2, 0), channels=channels)
        if len(stack) == 1:
            return stored
        # A palette, or white at zero, is only how the first channel was shown.
        return replace(stored, model="channels", palette=None, inverted=False)
    stored = replace(stored, channels=channels if count == 1 else ())
    if samples.shape[2] > count + (alpha is not None):
        return replace(stored, notes=("Channels that are neither color nor alpha are left out.",))
    return stored


def _decodes_to_ycbcr(page: TiffPage) -> bool:
    """Aperio's YCbCr slides are tagged as RGB, and some decoders convert by themselves."""
    is_aperio_ycbcr = page.compression == COMPRESSION.APERIO_JP2000_YCBC
    if page.photometric != PHOTOMETRIC.YCBCR and not is_aperio_ycbcr:
        return False
    if page.planarconfig != 1:
        return True
    return page.compression not in _JPEG and not _is_subsampled_jpeg2000(page)


def _is_subsampled_jpeg2000(page: TiffPage) -> bool:
    """OpenJPEG turns such tiles to RGB, and leaves the others as they were stored."""
    file, tiles = page.parent.filehandle, zip(page.dataoffsets, page.databytecounts, strict=False)
    file.seek(next((offset for offset, length in tiles if offset and length), 0))
    _, has_header, header = file.read(256).partition(_JPEG2000_START)
    return bool(has_header) and header[_JPEG2000_CHROMA_STEP] > 1


def _read_page(level: TiffPageSeries, index: int) -> Array:
    """One page, as (height, width, samples)."""
    checkpoint()
    key = level.keyframe
    if level.is_truncated:  # Large ImageJ stacks describe their first page only.
        file = key.parent.filehandle
        file.seek(key.dataoffsets[0] + index * key.nbytes)
        samples = file.read_array(level.dtype.newbyteorder(key.parent.byteorder), key.size)
    elif (page := level[index]) is None:
        raise Unreadable("some of its pages are missing. Keep all the files of a set together.")
    else:
        segments = zip(page.dataoffsets, page.databytecounts, strict=True)
        if max(map(sum, segments)) > page.parent.filehandle.size:
            raise Unreadable(TRUNCATED)
        if key.compression in _JPEG:
            for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
                page.parent.filehandle.seek(offset)
                check_tiff_segment(page.parent.filehandle.read(length), key.jpegtables)
        workers = parallel.THREADS if math.prod(key.chunks) >= _SEGMENT_WORTH_A_THREAD else 1
        samples = page.asarray(maxworkers=workers, buffersize=_READ_BYTES)
    if samples.dtype == bool:
        samples = samples.view(np.uint8)
    separate, _, height, width, _ = key.shaped
    return (
        samples.reshape(separate, height, width, -1)
        .transpose(1, 2, 0, 3)
        .reshape(height, width, -1)
    )


def _palette(page: TiffPage) -> Bytes:
    colors = np.asarray(page.colormap).T
    # The entries should have 16 bits, but some programs write 8.
    return np.ascontiguousarray(colors >> 8 if colors.max() > 255 else colors, np.uint8)


def _scale(plane: Plane, sides: Sides | None) -> tuple[float | None, tuple[str, ...]]:
    """The pixel size at the level that was read, with notes on a smaller level or oblong pixels."""
    width, height = page_size(plane.level.keyframe)
    full_width, full_height = page_size(plane.full_size)
    notes: tuple[str, ...] = ()
    if width != full_width:
        notes += (
            f"The full {full_width:,} × {full_height:,} pixels are over the limit, so this is the "
            f"largest level that fits, {width:,} × {height:,}.",
        )
    if not sides:
        return None, notes
    if not math.isclose(*sides, rel_tol=0.01):
        notes += (
            f"The pixels are {sides[0]:.4g} × {sides[1]:.4g} µm, so the pixel size is that of a "
            "square with the same area.",
        )
    return math.sqrt(math.prod(sides) * full_width / width * full_height / height), notes
