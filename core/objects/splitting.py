"""From the pixels of one class to its objects."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Mask
from core.base.parallel import checkpoint
from core.objects.basins import Basins, renumbered
from core.objects.depth import depth_of
from core.objects.overlaps import part_overlaps
from core.objects.shapes import Moments

_CLEAR_NECK, _LEAST_DIP = 0.75, 0.7
_ROUND_HOLE = 0.88
"""The `ellipse_share` that a gap between objects, with its pointed corners, stays below."""
_FEWEST_AROUND_A_GAP, _LARGEST_HOLE = 2.2, 0.4
"""In usual areas."""
_COMPACT, _ROUND = 0.1, 1.35
"""Objects are round if this share of them is no larger than so many of their inscribed discs."""
_NOISE_SHARE, _NOISE_PIXELS = 0.05, 12
"""What is below both says nothing of the objects' size, however often it occurs."""
_CROWDED = 0.65
"""The share of the area in objects that touch, from which some are taken to overlap."""


@dataclass(frozen=True, eq=False)
class Separated:
    labels: Array
    """(height, width) int32, from 1 to `count`."""
    count: int
    usual_pixels: float
    """The area of one object, as it was given or found."""


def separate(mask: Mask, split: bool, fill_holes: bool, diameter: float | None) -> Separated:
    """`diameter` is in pixels."""
    usual = diameter and np.pi / 4 * diameter**2
    holes, count = _holes(mask) if fill_holes else (mask, 0)
    if not split:
        labels, count = connected(mask | (holes > 0) if count else mask)
        return Separated(labels, count, usual or usual_area(Moments.of(labels, count).pixels))
    if not count:
        return _split(mask, usual)
    shapes = Moments.of(holes, count)
    is_filled = shapes.ellipse_share > _ROUND_HOLE
    separated = _split(mask | renumbered(holes, np.r_[0, is_filled]).astype(bool), usual)
    is_doubtful = ~is_filled | (shapes.pixels > _LARGEST_HOLE * separated.usual_pixels)
    if not is_doubtful.any():
        return separated
    # These may be gaps between touching objects, unless too little lies around them.
    clumps, clump_count = connected(separated.labels > 0)
    around = Moments.of(clumps, clump_count).pixels[clumps.ravel()[shapes.first_pixel - 1] - 1]
    is_inner = ~is_doubtful | (around < _FEWEST_AROUND_A_GAP * separated.usual_pixels)
    is_inner |= ~is_filled & (_objects_around(separated.labels, holes, ~is_filled) < 3)
    if (is_inner != is_filled).any():
        is_filled = is_inner
        separated = _split(mask | renumbered(holes, np.r_[0, is_filled]).astype(bool), usual)
    return separated


def connected(mask: Mask, by_corners: bool = True) -> tuple[Array, int]:
    from scipy import ndimage

    checkpoint()
    labels, count = ndimage.label(mask, np.ones((3, 3)) if by_corners else None, np.int32)
    return labels, int(count)


def usual_area(pixels: Array) -> float:
    """The median by the objects' widths, which neither specks nor a few clumps move far."""
    if not len(pixels):
        return 0
    ordered = np.sort(pixels)
    by_area = ordered[np.cumsum(ordered).searchsorted(ordered.sum() / 2)]
    ordered = ordered[ordered >= min(by_area * _NOISE_SHARE, _NOISE_PIXELS)]
    ladder = np.cumsum(np.sqrt(ordered))
    return float(ordered[ladder.searchsorted(ladder[-1] / 2)])


def _split(mask: Mask, usual: float | None) -> Separated:
    basins = Basins.of(depth := depth_of(mask))
    found_area, is_crowd = _single_object(basins)
    usual = usual or found_area
    owners = basins.joined(_CLEAR_NECK, _LEAST_DIP, usual)
    labels, count = renumbered(basins.labels, owners), int(owners.max())
    return Separated(
        labels, part_overlaps(labels, count, depth, usual) if is_crowd else count, usual
    )


def _single_object(basins: Basins) -> tuple[float, bool]:
    """The area of one object, and whether the objects are round and crowded.

    In a crowd most parts are clumps, but a clump is only about as deep as one object.
    """
    owners = basins.joined(_CLEAR_NECK, _LEAST_DIP)
    pixels, depths = np.bincount(owners, basins.pixels), np.zeros(owners.max() + 1)
    np.maximum.at(depths, owners, basins.peaks)
    pixels, discs = pixels[1:], np.pi * depths[1:] ** 2
    if not (usual := usual_area(pixels)):
        return 0, False
    is_large = pixels >= usual / 4
    discs_in_one = float(np.quantile(pixels[is_large] / discs[is_large], _COMPACT))
    pairs = owners[basins.pairs]
    touching = np.unique(pairs[pairs[:, 0] != pairs[:, 1]]) - 1
    if discs_in_one > _ROUND or pixels[touching].sum() < _CROWDED * pixels.sum():
        return usual, False
    return min(usual, discs_in_one * float(np.median(discs[is_large]))), True


def _holes(mask: Mask) -> tuple[Array, int]:
    labels, count = connected(~mask, by_corners=False)
    is_hole = np.ones(count + 1, np.bool_)
    is_hole[np.r_[0, labels[0], labels[-1], labels[:, 0], labels[:, -1]]] = False
    if not is_hole.any():
        return labels, 0
    return renumbered(labels, np.cumsum(is_hole) * is_hole), int(is_hole.sum())


def _objects_around(labels: Array, holes: Array, is_open: Mask) -> Array:
    """How many border each open hole."""
    flat, width = labels.reshape(-1), labels.shape[1]
    places = np.flatnonzero(renumbered(holes, np.r_[0, is_open]))
    beside = flat[places + np.array([[-width], [-1], [1], [width]])]
    pairs = np.unique((holes.reshape(-1)[places].astype(np.int64) << 32 | beside)[beside > 0])
    return np.bincount(pairs >> 32, minlength=len(is_open) + 1)[1:]
