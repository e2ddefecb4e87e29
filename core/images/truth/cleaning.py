"""Telling a mask's classes from its soft edges, compression noise and stray pixels."""

import numpy as np

from core.base.arrays import Array, Floats, Mask
from core.errors import UserError
from core.images.truth.assigning import assign
from core.images.truth.neighborhoods import Neighborhoods, count_neighborhoods
from core.images.truth.truth import Classes
from core.images.truth.values import index_values

_TOLERANCE = 1 / 16  # Of the mask's range: noise within a class stays below it.
_FEW_VALUES = 16
_JPEG_BLOCK = 64
_FEWEST_IN_A_LINE = 24
_SAMPLED_ROWS = 256


class PhotographError(UserError):
    def __init__(self) -> None:
        super().__init__("this looks like a photograph, not a mask with one value for each class.")


def clean_classes(pixels: Array, lossy: bool) -> Classes:
    """The classes of (height, width) or (height, width, 3) values."""
    if is_textured(sampled(pixels), flat_share=0.15):  # Spares most photographs the count.
        raise PhotographError
    codes, values = index_values(pixels)
    tolerance = float(np.ptp(values, axis=0).max()) * _TOLERANCE
    if len(values) <= 2 or (tolerance < 1 and _are_whole(values)):
        return Classes.named_by_value(codes, values)
    seen = count_neighborhoods(codes, values, tolerance)
    if not lossy and _are_numbered_regions(values, seen):
        return Classes.named_by_value(codes, values)
    if lossy or _is_soft(seen):
        centers = _plateaus(values, seen, tolerance)
        _refuse_photograph(codes, values, seen, centers, tolerance)
        centers = np.unique(_rounded(centers) if lossy else centers, axis=0)
    else:
        centers = values[~_strays(values, seen)]
    if len(centers) == len(values) and not lossy:
        return Classes.named_by_value(codes, values)
    return Classes.named_by_value(assign(codes, values, centers, tolerance * lossy), centers)


def sampled(pixels: Array) -> Array:
    """Some whole rows, evenly spread."""
    return pixels[:: len(pixels) // _SAMPLED_ROWS + 1]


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
    gaps: Floats = np.abs(values - value).max(axis=1)
    return gaps


def _blends(seen: Neighborhoods) -> Mask:
    blends: Mask = (seen.passing > 0.5 * seen.pixels) & (seen.solid < 0.05 * seen.pixels)
    return blends


def _scattered(seen: Neighborhoods) -> Mask:
    scattered: Mask = seen.fragments > 0.6 * seen.pixels
    return scattered


def _are_numbered_regions(values: Floats, seen: Neighborhoods) -> bool:
    """Instances numbered in sequence, where even a single pixel is meant."""
    in_sequence = _are_whole(values) and len(values) > 0.9 * np.ptp(values)
    compact = np.median(seen.fragments) <= 1 and _blends(seen).mean() < 0.25
    return bool(values.shape[1] == 1 and in_sequence and compact)


def _is_soft(seen: Neighborhoods) -> bool:
    noise = _blends(seen) | _scattered(seen)
    if noise.sum() > 2 and noise.mean() >= 0.5:
        return True
    # Regions have long outlines, whereas shading breaks up into crumbs.
    crumbly = seen.fragments.sum() > 0.15 * (seen.pixels - seen.solid).sum()
    return bool(len(noise) > _FEW_VALUES and crumbly)


def _strays(values: Floats, seen: Neighborhoods) -> Mask:
    """In a mask with hard edges: rare specks, and fringes that nearly have a class's value."""
    rare = seen.pixels < 0.01 * seen.pixels.sum()
    strays: Mask = rare & _scattered(seen)
    blends = _blends(seen)
    classes = values[~(strays | blends)]
    if len(classes) < 2:
        return np.zeros_like(strays)
    for code in np.flatnonzero(rare & blends):
        nearest, second = np.partition(_gaps(classes, values[code]), 1)[:2]
        strays[code] |= nearest < second / 8 and nearest > 1
    return strays


def _plateaus(values: Floats, seen: Neighborhoods, tolerance: float) -> Floats:
    """In a soft or noisy mask: the values that regions settle on."""
    order = np.lexsort((-seen.calm, -seen.crisp, -seen.solid * (seen.solid >= _JPEG_BLOCK)))
    waiting = order[(seen.calm + seen.crisp)[order] > 0]
    centers = []
    to_class = np.full(len(values), np.inf)
    while len(waiting):
        code = waiting[0]
        gaps = _gaps(values, values[code])
        free = to_class > tolerance
        near, around = free & (gaps <= tolerance), free & (gaps <= 2 * tolerance)
        large = seen.solid[code] >= max(_JPEG_BLOCK, seen.solid[near].sum() / 3)
        apart = to_class[code] > 3 * tolerance  # Beyond the ringing of a JPEG.
        crisp = seen.crisp[code] >= max(3, (seen.pixels[code] - seen.passing[code]) / 2)
        calm = seen.calm[near].sum()
        level = calm >= max(4, 0.2 * seen.pixels[near].sum(), 0.75 * seen.calm[around].sum())
        if large or (apart and (crisp or level)):
            exact = large or crisp
            mean = values[code] if exact else np.average(values[near], 0, seen.calm[near])
            centers.append(values[code] if exact or tolerance < 1 else mean.round())
            to_class = np.minimum(to_class, gaps)
        waiting = waiting[(gaps[waiting] > tolerance) & (waiting != code)]
    return _with_thin_classes(centers or [values[seen.pixels.argmax()]], values, seen, tolerance)


def _with_thin_classes(
    centers: list[Floats], values: Floats, seen: Neighborhoods, tolerance: float
) -> Floats:
    """Soft lines never settle, but their values lie far outside any blend of the other classes."""
    joined = seen.pixels - seen.specks
    # Color JPEGs leave outliers too, but only at a few of their edge pixels.
    fewest = max(_FEWEST_IN_A_LINE, 0.01 * (seen.pixels - seen.solid).sum())
    while True:
        outside = _gaps(values, values.clip(np.min(centers, axis=0), np.max(centers, axis=0)))
        if joined[outside > 6 * tolerance].sum() < fewest:
            return np.array(centers)
        centers = [*centers, values[(outside * (joined > 0)).argmax()]]


def _refuse_photograph(
    codes: Array, values: Floats, seen: Neighborhoods, centers: Floats, tolerance: float
) -> None:
    from scipy.spatial import KDTree

    gaps = KDTree(centers).query(values, p=np.inf)[0]
    if seen.pixels[gaps <= tolerance / 8].sum() < 0.4 * codes.size:
        raise PhotographError
    # A subject on a plain backdrop is mostly flat too. But where a mask is far from all its
    # classes it is a ramp between them, whereas a photograph goes up and down.
    if min(codes.shape) <= 6:
        return
    loose = [(gaps > tolerance)[sampled(rows)] for rows in (codes[:-6], codes[3:-3], codes[6:])]
    deep = (loose[0] & loose[2])[:, 3:-3] & loose[1][:, :-6] & loose[1][:, 3:-3] & loose[1][:, 6:]
    slopes = np.sign(np.diff(values.sum(axis=1)[sampled(codes[3:-3])]))
    turns = (slopes[:, 2:-3] * slopes[:, 3:-2] < 0)[deep].sum()
    if turns > max(0.06 * deep.sum(), 0.006 * deep.size):
        raise PhotographError


def _rounded(centers: Floats) -> Floats:
    """Undo the drift of lossy compression, so that a class has one name throughout a set."""
    usual = np.minimum(np.round(centers / 64) * 64, 255)
    return np.where(np.abs(centers - usual) <= 6, usual, np.round(centers / 5) * 5)
