"""Masks with a page or a channel for each class, which holds its pixels or its probability."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.base.arrays import Array, Floats
from core.base.parallel import checkpoint
from core.images.reading import RawImage, read_raw
from core.images.truth.truth import Classes, fits

_MOST_PAGES = 254
_MOST_OVERLAP = 0.2
_PRIMARIES = {"#ff0000": (255, 0, 0), "#00ff00": (0, 255, 0), "#0000ff": (0, 0, 255)}


def page_classes(path: Path, first: RawImage) -> Classes | None:
    """None unless the file's pages or channels are classes, as slices of a stack are not."""
    from core.images.formats.tiff_planes import ALL_CHANNELS

    mixtures = [name for name in first.planes if name.endswith(ALL_CHANNELS)]
    are_channels = len(mixtures) == 1
    if len(mixtures) > 1 or not 2 <= len(first.planes) - are_channels <= _MOST_PAGES:
        return None
    planes = range(are_channels, len(first.planes))
    pages = ((read_raw(path, plane) if plane else first).values for plane in planes)
    classes = _likeliest(pages, first.planes[are_channels:], may_overlap=are_channels)
    return classes and _noted(classes, "channels" if are_channels else "pages")


def last_axis_classes(path: Path, first: RawImage, height: int, width: int) -> Classes | None:
    """tifffile saves a (height, width, classes) array as a narrow page for each row."""
    if first.values.ndim != 2 or not 2 <= first.values.shape[1] <= _MOST_PAGES:
        return None
    if len(first.planes) < 2 or not fits((len(first.planes), len(first.values)), height, width):
        return None
    import tifffile

    try:
        stack = tifffile.imread(path).reshape(len(first.planes), *first.values.shape)
    except (ValueError, RuntimeError):  # Not a TIFF, or not one array.
        return None
    return stack_classes(np.moveaxis(stack, 2, 0))


def stack_classes(stack: Array) -> Classes | None:
    """Of a (classes, height, width) array."""
    if len(stack) > _MOST_PAGES:
        return None
    names = [f"Channel {number + 1}" for number in range(len(stack))]
    classes = _likeliest(stack, names, may_overlap=True)
    return classes and _noted(classes, "channels")


def color_channel_classes(raw: RawImage) -> Classes | None:
    """Three or four classes, saved as if they were red, green, blue and alpha."""
    if raw.values.ndim != 3:
        return None
    channels = [*np.moveaxis(raw.values, 2, 0), *([] if raw.alpha is None else [raw.alpha])]
    classes = _likeliest(channels, [*_PRIMARIES, "alpha"][: len(channels)], may_overlap=False)
    if classes is None:
        return None
    shown = {"background": (0, 0, 0), "alpha": (255, 255, 255), **_PRIMARIES}
    colors = np.array([shown[name] for name in classes.names])
    return _noted(replace(classes, colors=colors), "channels")


def _noted(classes: Classes, parts: str) -> Classes:
    rest = ", and the rest is background" * (classes.names[0] == "background")
    return replace(classes, notes=(f"Each of its {parts} is a class{rest}.",))


def _likeliest(pages: Iterable[Array], names: Sequence[str], may_overlap: bool) -> Classes | None:
    """Each pixel's likeliest page. What the pages leave of certainty goes to the background."""
    remaining = iter(pages)
    first = next(remaining)
    if first.ndim != 2 or (best := _probabilities(first)) is None:
        return None
    total, labels = best.copy(), np.ones(best.shape, np.uint8)
    areas = np.zeros(len(names) + 1, np.int64)
    areas[1] = np.count_nonzero(best > 0.5)
    some_page_is_faint = bool(best.any() and not areas[1])
    for number, page in enumerate(remaining, 2):
        checkpoint()
        if page.shape != first.shape or (chance := _probabilities(page)) is None:
            return None
        areas[number] = np.count_nonzero(chance > 0.5)
        some_page_is_faint |= bool(chance.any() and not areas[number])
        shared = (chance > 0.5) & (best > 0.5)
        if not may_overlap and shared.sum() > _MOST_OVERLAP * np.count_nonzero(
            total + chance > 0.5
        ):
            return None
        wins = chance > best
        wins[shared] = areas[number] < areas[labels[shared]]  # A nucleus lies on top of its cell.
        labels[wins] = number
        np.maximum(best, chance, out=best)
        total += chance
    add_up_to_one = np.mean(np.abs(total - 1) < 0.05) > 0.95
    mostly_certain = np.count_nonzero(best > 0.75) > 0.6 * np.count_nonzero(best > 0.15)
    # The channels of a photograph do neither, and a page of labels looks like faint probabilities.
    if not (add_up_to_one or (mostly_certain and not some_page_is_faint)):
        return None
    labels[1 - total > best] = 0
    all_names = ("background", *names)
    classes = Classes(labels, all_names, np.arange(len(all_names))[:, None])
    return classes.only(classes.sizes() > 0)


def _probabilities(page: Array) -> Floats | None:
    """The page from 0 to 1, or None if its values are on no such scale."""
    values: Floats = np.nan_to_num(page.astype(np.float32), copy=False)
    highest = values.max()
    if values.min() < 0:
        return None
    if highest >= 1 and ((values == 0) | (values == highest)).all() and values.min() == 0:
        certain = highest
    elif page.dtype.kind == "f" or highest <= 1:
        certain = 1 if highest < 1.01 else 255
    else:
        certain = 255 if highest <= 255 else 65535
    return values / np.float32(certain) if highest < 1.01 * certain else None
