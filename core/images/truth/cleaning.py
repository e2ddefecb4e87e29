"""Telling a mask's classes from its soft edges, compression noise and stray pixels."""

from functools import reduce

import numpy as np

from core.base.arrays import Array, Floats, Mask
from core.errors import UserError
from core.images.truth.assigning import assign
from core.images.truth.lossy import BLOCK_PIXELS, ringing_grays, small_labels, without_drift
from core.images.truth.neighborhoods import Neighborhoods, count_neighborhoods
from core.images.truth.truth import Classes
from core.images.truth.values import index_values, sampled
from core.images.truth.void import HIGHEST_VALUES

_TOLERANCE = 1 / 16  # Of the mask's range: noise within a class stays below it.
_FEW_VALUES = 16
_FEWEST_IN_A_LINE = 24
_FEWEST_TURNS = 30


class PhotographError(UserError):
    def __init__(self) -> None:
        super().__init__("this looks like a photograph, not a mask with one value for each class.")


def clean_classes(pixels: Array, lossy: bool) -> Classes:
    """The classes of (height, width) or (height, width, 3) values."""
    try:
        return _cleaned(pixels, lossy)
    except PhotographError:
        if not lossy or (classes := ringing_grays(pixels)) is None:
            raise
        return classes


def _cleaned(pixels: Array, lossy: bool) -> Classes:
    if is_textured(sampled(pixels), flat_share=0.15):  # Spares most photographs the count.
        raise PhotographError
    codes, values = index_values(pixels)
    tolerance = float(np.ptp(values, axis=0).max()) * _TOLERANCE
    small_numbers = tolerance < 1 and _are_whole(values)
    if len(values) <= 2 or (small_numbers and not lossy):
        return Classes.named_by_value(codes, values)
    counts = count_neighborhoods(codes, values, tolerance)
    if small_numbers:
        centers = values[small_labels(counts)]
        return Classes.named_by_value(assign(codes, values, centers, 0.0), centers)
    if not lossy and _are_numbered_regions(values, counts):
        return Classes.named_by_value(codes, values)
    if lossy or _is_soft(counts):
        centers = _region_values(values, counts, tolerance)
        _refuse_photograph(codes, values, counts, centers, tolerance, lossy)
        centers = np.unique(without_drift(centers) if lossy else centers, axis=0)
    else:
        centers = values[~_strays(values, counts)]
    if len(centers) == len(values) and not lossy:
        return Classes.named_by_value(codes, values)
    return Classes.named_by_value(assign(codes, values, centers, tolerance * lossy), centers)


def is_textured(rows: Array, flat_share: float, where: Mask | None = None) -> bool:
    """Whether there are many values, and less than `flat_share` of them repeat along the row."""
    codes, _ = index_values(rows)
    counted = np.ones(codes.shape, bool) if where is None else where
    flat = ((codes[:, 1:-1] == codes[:, :-2]) & (codes[:, 1:-1] == codes[:, 2:]))[counted[:, 1:-1]]
    return bool(
        flat.sum() < flat_share * flat.size and len(np.unique(codes[counted])) > _FEW_VALUES
    )


def _are_whole(values: Floats) -> bool:
    return not (values % 1).any()


def _gaps(values: Floats, value: Floats) -> Floats:
    gaps: Floats = reduce(np.maximum, np.abs(values - value).T)  # Far faster than max(axis=1).
    return gaps


def _blends(counts: Neighborhoods) -> Mask:
    blends: Mask = (counts.passing > 0.5 * counts.pixels) & (counts.solid < 0.05 * counts.pixels)
    return blends


def _scattered(counts: Neighborhoods) -> Mask:
    scattered: Mask = counts.fragments > 0.6 * counts.pixels
    return scattered


def _are_numbered_regions(values: Floats, counts: Neighborhoods) -> bool:
    """Whether each value is one object, so that even a single pixel is meant."""
    if not _are_whole(values) or _blends(counts).mean() >= 0.25:
        return False
    numbers = values[(values[:, 0] >= 0) & ~np.isin(values[:, 0], HIGHEST_VALUES)]  # Less void.
    in_sequence = values.shape[1] == 1 and len(numbers) > 2 and len(numbers) > 0.9 * np.ptp(numbers)
    many_regions = len(values) > _FEW_VALUES and np.median(counts.pixels) >= 4
    return bool((in_sequence or many_regions) and np.median(counts.fragments) <= 1)


def _is_soft(counts: Neighborhoods) -> bool:
    noise = _blends(counts) | _scattered(counts)
    if noise.sum() > 2 and noise.mean() >= 0.5:
        return True
    # Along hard edges a value stays in one piece. Along soft ones it is in many small pieces.
    fragmented = counts.fragments.sum() > 0.15 * (counts.pixels - counts.solid).sum()
    return bool(len(noise) > _FEW_VALUES and fragmented)


def _strays(values: Floats, counts: Neighborhoods) -> Mask:
    """In a mask with hard edges: rare specks, and fringes that nearly have a class's value."""
    rare = counts.pixels < 0.01 * counts.pixels.sum()
    strays: Mask = rare & _scattered(counts)
    blends = _blends(counts)
    classes = values[~(strays | blends)]
    if len(classes) < 2:
        return np.zeros_like(strays)
    for code in np.flatnonzero(rare & blends):
        nearest, second = np.partition(_gaps(classes, values[code]), 1)[:2]
        strays[code] |= nearest < second / 8 and nearest > 1
    return strays


def _region_values(values: Floats, counts: Neighborhoods, tolerance: float) -> Floats:
    """In a soft or noisy mask: the values that are constant over a region."""
    order = np.lexsort(
        (-counts.calm, -counts.crisp, -counts.solid * (counts.solid >= BLOCK_PIXELS))
    )
    waiting = order[(counts.calm + counts.crisp)[order] > 0]
    centers = []
    to_class = np.full(len(values), np.inf)
    while len(waiting):
        code = waiting[0]
        gaps = _gaps(values, values[code])
        free = to_class > tolerance
        near, around = free & (gaps <= tolerance), free & (gaps <= 2 * tolerance)
        large = counts.solid[code] >= max(BLOCK_PIXELS, counts.solid[near].sum() / 3)
        apart = to_class[code] > 3 * tolerance  # Beyond the ringing of a JPEG.
        crisp = counts.crisp[code] >= max(3, (counts.pixels[code] - counts.passing[code]) / 2)
        calm = counts.calm[near].sum()
        level = calm >= max(4, 0.2 * counts.pixels[near].sum(), 0.75 * counts.calm[around].sum())
        if large or (apart and (crisp or level)):
            exact = large or crisp
            mean = values[code] if exact else np.average(values[near], 0, counts.calm[near])
            centers.append(values[code] if exact or tolerance < 1 else mean.round())
            to_class = np.minimum(to_class, gaps)
        waiting = waiting[(gaps[waiting] > tolerance) & (waiting != code)]
    return _with_thin_classes(
        centers or [values[counts.pixels.argmax()]], values, counts, tolerance
    )


def _with_thin_classes(
    centers: list[Floats], values: Floats, counts: Neighborhoods, tolerance: float
) -> Floats:
    """Add the classes of blurred lines, whose values no blend of the other classes explains."""
    joined = counts.pixels - counts.specks
    # Color JPEGs leave outliers too, but only at a few of their edge pixels.
    fewest = max(_FEWEST_IN_A_LINE, 0.01 * (counts.pixels - counts.solid).sum())
    while True:
        outside = _gaps(values, values.clip(np.min(centers, axis=0), np.max(centers, axis=0)))
        if joined[outside > 6 * tolerance].sum() < fewest:
            return np.array(centers)
        centers = [*centers, values[(outside * (joined > 0)).argmax()]]


def _refuse_photograph(
    codes: Array,
    values: Floats,
    counts: Neighborhoods,
    centers: Floats,
    tolerance: float,
    lossy: bool,
) -> None:
    from scipy.spatial import KDTree

    gaps = KDTree(centers).query(values, p=np.inf)[0]
    if counts.pixels[gaps <= tolerance / 8].sum() < 0.4 * codes.size:
        raise PhotographError
    # A photograph on a plain backdrop is mostly flat too. But where values are far from every
    # class, a mask only slopes from one class to another, whereas a photograph goes up and down.
    if min(codes.shape) <= 6:
        return
    loose = [(gaps > tolerance)[sampled(rows)] for rows in (codes[:-6], codes[3:-3], codes[6:])]
    deep = (loose[0] & loose[2])[:, 3:-3] & loose[1][:, :-6] & loose[1][:, 3:-3] & loose[1][:, 6:]
    slopes = np.sign(np.diff(values.sum(axis=1)[sampled(codes[3:-3])]))
    turns = (slopes[:, 2:-3] * slopes[:, 3:-2] < 0)[deep].sum()
    allowed = 0.006 * deep.size
    if not (lossy and values.shape[1] == 3):  # Small patches in a color JPEG go up and down too.
        on_subject = _gaps(values, values[counts.pixels.argmax()]) > tolerance
        allowed = min(allowed, max(0.02 * on_subject[sampled(codes)].sum(), _FEWEST_TURNS))
    if turns > max(0.06 * deep.sum(), allowed):
        raise PhotographError
