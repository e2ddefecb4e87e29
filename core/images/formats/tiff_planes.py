"""The pictures in a TIFF that a user can choose from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod

from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from core.images.formats.microscopy import Acquisition, acquisition
from core.images.formats.stored import StoredChannel, fits_limit
from core.images.read_options import MAX_CHANNELS

ALL_CHANNELS = "All channels"

_PLAIN_KINDS = ("generic", "uniform")
_SLIDE_EXTRAS = re.compile(r"(label|macro|overview|thumbnail)( image)?", re.IGNORECASE)
_AXIS_NAMES = {"T": "Time", "Z": "Slice", "C": "Channel"}


@dataclass(frozen=True)
class ChannelSource:
    """A page of a level, or one channel of a page that holds several."""

    page: int
    sample: int | None
    channel: StoredChannel


@dataclass(frozen=True)
class Plane:
    """One choice: a page, slice or time point, with all its channels or with one."""

    name: str
    """Empty for a plain page."""
    level: TiffPageSeries
    """The largest level of the pyramid that fits."""
    full_size: TiffPage
    """The first page of the largest level."""
    series: int
    """Its number among the file's series."""
    acquisition: Acquisition
    sources: tuple[ChannelSource, ...]
    all_sources: tuple[ChannelSource, ...]
    """Of every channel at the same slice and time point."""

    @property
    def is_single_channel(self) -> bool:
        """Whether it is one of several channels."""
        return len(self.sources) < len(self.all_sources)

    def tags_page(self) -> TiffPage:
        """The pages of a stack share the first one's tags. Those of a document have their own."""
        page = self.level[self.sources[0].page] if self.level.kind in _PLAIN_KINDS else None
        return self.level.keyframe if page is None else page.aspage()


def list_planes(tiff: TiffFile) -> list[Plane]:
    pyramids = list(_pyramids(tiff))
    planes = []
    for number, (series, levels) in enumerate(pyramids):
        fitting = (level for level in levels if fits_limit(*page_size(level.keyframe)))
        level = next(fitting, levels[0])
        acquired = acquisition(tiff, series)
        several = len(pyramids) > 1 and level.kind != "generic"
        title = (levels[0].name or f"Image {number + 1}") if several else ""
        for labels, sources, all_sources in _choices(level, acquired):
            name = ", ".join(filter(None, [title, *labels]))
            planes.append(
                Plane(name, level, levels[0].keyframe, series, acquired, sources, all_sources)
            )
    if planes[0].level.kind == "generic":  # tifffile groups these pages by shape.
        planes.sort(key=lambda plane: getattr(plane.level[plane.sources[0].page], "treeindex", ()))
    return planes


def pages_as_channels(planes: list[Plane]) -> Plane | None:
    """The pages as one picture's channels, if they are gray, alike, and not described."""
    first = planes[0]
    undescribed = all(plane.level is first.level and not plane.name for plane in planes)
    if not (undescribed and len(planes) > 1 and len(channel_samples(first.level.keyframe)) == 1):
        return None
    sources = tuple(
        ChannelSource(plane.sources[0].page, None, StoredChannel(f"Page {number}"))
        for number, plane in enumerate(planes, 1)
    )
    return replace(first, sources=sources, all_sources=sources)


def holds_measured_channels(plane: Plane) -> bool:
    """Cytometers write a float page per channel and nothing else. Stacks have whole numbers."""
    is_float = plane.level.dtype.kind == "f"
    is_plain = plane.level.kind in (*_PLAIN_KINDS, "shaped")
    return is_float and is_plain and len(plane.sources) <= MAX_CHANNELS


def page_size(page: TiffPage) -> tuple[int, int]:
    return page.imagewidth, page.imagelength


def alpha_sample(page: TiffPage) -> int | None:
    first_extra = page.samplesperpixel - len(page.extrasamples)
    kinds = enumerate(page.extrasamples, first_extra)
    return next((sample for sample, kind in kinds if kind != EXTRASAMPLE.UNSPECIFIED), None)


def channel_samples(page: TiffPage) -> list[int]:
    """The samples of a gray page, other than alpha. There are several in some microscope files."""
    if page.photometric != PHOTOMETRIC.MINISBLACK:
        return []
    return [sample for sample in range(page.samplesperpixel) if sample != alpha_sample(page)]


def _pyramids(tiff: TiffFile) -> Iterator[tuple[int, list[TiffPageSeries]]]:
    """The number and levels of each series that is a picture in its own right."""
    pictures = [(n, series) for n, series in enumerate(tiff.series) if not _is_extra(series)]
    for number, series in pictures or enumerate(tiff.series[:1]):
        # tifffile takes any page of half the size for a level, even in a plain document.
        pages = [level.keyframe for level in series.levels[1:]]
        marked = all(page.is_reduced or page.is_tiled or page.is_subifd for page in pages)
        if marked or series.kind != "generic":
            yield number, series.levels
        else:
            yield from ((number, [level]) for level in series.levels)


def _is_extra(series: TiffPageSeries) -> bool:
    page = series.keyframe
    is_scan_map = series.kind == "ndpi" and series.name == "Map"
    is_slide_extra = is_scan_map or _SLIDE_EXTRAS.fullmatch(series.name)
    return bool(page.is_reduced or page.is_mask or is_slide_extra)


def _choices(
    level: TiffPageSeries, acquired: Acquisition
) -> Iterator[tuple[list[str], tuple[ChannelSource, ...], tuple[ChannelSource, ...]]]:
    """Labels, sources and all sources of each plane: at every position, all channels come first."""
    axes = list(_page_axes(level))
    channel_steps = next((steps for axis, steps in axes if axis == "C"), range(1))
    others = [(axis, steps) for axis, steps in axes if axis != "C"]
    samples = channel_samples(level.keyframe)
    places = list(product(channel_steps, samples if samples[1:] else [None]))
    channels = acquired.channels(len(places))
    for position in product(*(steps for _, steps in others)):
        labels = [
            f"{_AXIS_NAMES.get(axis, 'Page')} {steps.index(step) + 1}"
            for (axis, steps), step in zip(others, position, strict=True)
            if axis in _AXIS_NAMES or len(others) > 1
        ]
        sources = tuple(
            ChannelSource(sum(position) + step, sample, channel)
            for (step, sample), channel in zip(places, channels, strict=True)
        )
        if len(sources) == 1:
            yield labels, sources, sources
            continue
        yield [*labels, ALL_CHANNELS], sources, sources
        for source in sources:
            yield [*labels, source.channel.name], (source,), sources


def _page_axes(level: TiffPageSeries) -> Iterator[tuple[str, range]]:
    """Each axis that runs across pages, with the number of pages that its steps move by."""
    pages = prod(level.shape) // level.keyframe.size
    for axis, length in zip(level.axes, level.shape, strict=True):
        if 1 < length <= pages:
            yield axis, range(0, pages, pages // length)
            pages //= length
