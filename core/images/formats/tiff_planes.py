"""The pictures in a TIFF that a user can choose from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod

from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from core.images.formats.microscopy import Acquisition, acquisition
from core.images.formats.stored import fits

_SLIDE_EXTRAS = re.compile(r"(label|macro|overview|thumbnail)( image)?", re.IGNORECASE)
_AXIS_NAMES = {"T": "Time", "Z": "Slice", "C": "Channel"}


@dataclass(frozen=True)
class Plane:
    name: str
    """Empty for a plain page."""
    level: TiffPageSeries
    """The largest level of the pyramid that fits."""
    full_size: TiffPage
    acquisition: Acquisition
    pages: tuple[int, ...]
    """Within `level`. Several make a composite."""
    sample: int | None = None
    """One channel, of a page that holds several."""

    def tags_page(self) -> TiffPage:
        """The pages of a stack share the first one's tags. Those of a document have their own."""
        page = self.level[self.pages[0]] if self.level.kind in ("generic", "uniform") else None
        return self.level.keyframe if page is None else page.aspage()


def list_planes(tiff: TiffFile) -> list[Plane]:
    pyramids = list(_pyramids(tiff))
    planes = []
    for number, (series, levels) in enumerate(pyramids):
        fitting = (level for level in levels if fits(*page_size(level.keyframe)))
        level = next(fitting, levels[0])
        acquired = acquisition(tiff, series)
        several = len(pyramids) > 1 and level.kind != "generic"
        title = (levels[0].name or f"Image {number + 1}") if several else ""
        for labels, pages, sample in _choices(level, acquired):
            name = ", ".join(filter(None, [title, *labels]))
            planes.append(Plane(name, level, levels[0].keyframe, acquired, pages, sample))
    if planes[0].level.kind == "generic":  # tifffile groups these pages by shape.
        planes.sort(key=lambda plane: getattr(plane.level[plane.pages[0]], "treeindex", ()))
    return planes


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
    return bool(page.is_reduced or page.is_mask or _SLIDE_EXTRAS.fullmatch(series.name))


def _choices(
    level: TiffPageSeries, acquired: Acquisition
) -> Iterator[tuple[list[str], tuple[int, ...], int | None]]:
    """Labels, pages and sample of each plane: at every position, the composite comes first."""
    axes = list(_page_axes(level))
    channels = next((steps for axis, steps in axes if axis == "C"), range(1))
    others = [(axis, steps) for axis, steps in axes if axis != "C"]
    samples = channel_samples(level.keyframe)
    names = dict(enumerate(acquired.channel_names))
    for position in product(*(steps for _, steps in others)):
        labels = [
            f"{_AXIS_NAMES.get(axis, 'Page')} {steps.index(step) + 1}"
            for (axis, steps), step in zip(others, position, strict=True)
            if axis in _AXIS_NAMES or len(others) > 1
        ]
        pages = tuple(sum(position) + step for step in channels)
        alone: list[tuple[int, int | None]] = [
            (page, sample) for page in pages for sample in (samples if samples[1:] else [None])
        ]
        if len(alone) == 1:
            yield labels, pages, None
            continue
        yield [*labels, "All channels"], pages, None
        for number, (page, sample) in enumerate(alone):
            yield [*labels, names.get(number) or f"Channel {number + 1}"], (page,), sample


def _page_axes(level: TiffPageSeries) -> Iterator[tuple[str, range]]:
    """Each axis that runs across pages, with the number of pages that its steps move by."""
    pages = prod(level.shape) // level.keyframe.size
    for axis, length in zip(level.axes, level.shape, strict=True):
        if 1 < length <= pages:
            yield axis, range(0, pages, pages // length)
            pages //= length
