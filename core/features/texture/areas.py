"""Joining cells into areas of one texture, and averaging within them.

A map of areas is (rows, columns), with numbers from 0, and NO_AREA for cells without pixels.
"""

import numpy as np

from core.base.arrays import Array, Mask
from core.base.parallel import checkpoint
from core.features.texture.measures import block_means

NO_AREA = -1

_JOINED_AXES, _BORDER_AXES = 12, 8
_BORDER_PRICE = 125  # The squared error that one step of border must save, in whitened units.
_FEWEST_AREAS = 12  # Too many do little harm, since clustering joins them. Too few do much.
_SMALLEST_AREA, _THINNEST = 12, 1.2  # In blocks of 2×2 cells, and those for each step of border.
_FAR_LARGER = 8
_BORDER_MOVES, _BORDER_REACH = 3, 6
_STRAIGHTNESS = 10
_TAILS = 3


def find_areas(measures: Array, counted: Mask) -> Array:
    """Joins blocks of 2×2 cells, then moves the borders cell by cell."""
    blocks, kept = block_means(measures, 2), block_means(counted, 2) > 0
    near = blurred(blocks, 1)
    axes = telling_axes(
        blurred(blocks, 2)[kept], _tamed((near - blurred(near, 3))[kept]), _JOINED_AXES
    )
    areas = repeated(_joined(blocks @ axes, kept), 2)
    areas = _renumbered(np.where(counted, areas[: len(counted), : counted.shape[1]], NO_AREA))
    for _ in range(_BORDER_MOVES):
        areas = _renumbered(_with_moved_borders(measures, areas))
    return areas


def area_means(measures: Array, areas: Array) -> Array:
    """(areas, measures)."""
    counted = areas != NO_AREA
    numbers = areas[counted]
    sums = np.stack([np.bincount(numbers, one) for one in measures[counted].T], axis=1)
    return np.asarray(sums / np.bincount(numbers)[:, None], np.float32)


def telling_axes(signal: Array, noise: Array, count: int, ridge: float = 1e-3) -> Array:
    """(measures, at most `count`): the mixtures along which the rows of `signal` vary most for
    how much those of `noise` do, scaled so that the noise has variance 1 along each.

    This weighs measures by how steady they are within a texture.
    """
    variances, vectors = np.linalg.eigh((noise.T @ noise).astype(float) / len(noise))
    whitening = vectors / np.sqrt(variances.clip(0) + ridge * variances.mean() + 1e-7)
    signal = signal - signal.mean(axis=0)
    spread = whitening.T @ (signal.T @ signal) @ whitening
    axes = whitening @ np.linalg.eigh(spread)[1][:, ::-1][:, :count]
    # The signs that the solver gives may differ between machines, and saved prototypes must not.
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.asarray(axes * signs, np.float32)


def blurred(array: Array, sigma: float) -> Array:
    from scipy.ndimage import gaussian_filter

    return np.asarray(gaussian_filter(array, sigma, truncate=2.5, axes=(0, 1)))


def repeated(array: Array, times: int) -> Array:
    return array.repeat(times, axis=0).repeat(times, axis=1)


def pooled(array: Array, areas: Array, reach: int) -> Array:
    """(rows, columns, n), blurred over about `reach` cells, but never across an area's border."""
    array = array.astype(np.float64)
    windows = []
    for grid in areas, areas.T:
        begins = np.ones(grid.shape, np.bool_)
        begins[:, 1:] = grid[:, 1:] != grid[:, :-1]
        edges, run = np.r_[np.flatnonzero(begins), grid.size], np.cumsum(begins) - 1
        at = np.arange(grid.size)
        windows.append(
            (np.maximum(at - reach, edges[run]), np.minimum(at + reach + 1, edges[run + 1]))
        )
    for first, last in windows * 3:  # Three box filters each way come close to a Gaussian.
        checkpoint()
        totals = np.zeros((areas.size + 1, array.shape[2]))
        np.cumsum(array.reshape(areas.size, -1), axis=0, out=totals[1:])
        means = (totals.take(last, axis=0) - totals.take(first, axis=0)) / (last - first)[:, None]
        array = means.reshape(array.shape).swapaxes(0, 1)
    return array


def _tamed(noise: Array) -> Array:
    """With its largest rows shrunk. They come from borders, whose steps are no noise."""
    tamed = noise
    for _ in range(2):
        squared = ((noise @ telling_axes(tamed, tamed, noise.shape[1])) ** 2).sum(axis=1) + 1e-9
        weights = np.minimum(squared.mean() / squared, 1)
        tamed = noise * (weights / np.sqrt(np.mean(weights**2)))[:, None]
    return tamed


def _joined(points: Array, kept: Mask) -> Array:
    """Region merging by the Mumford-Shah energy: neighbors join unless their border saves more
    squared error than it costs. Small and thin areas always join, since the filters see an edge
    between two textures as a thin strip of a third."""
    areas = np.where(kept, np.cumsum(kept).reshape(kept.shape) - 1, NO_AREA)
    pairs = np.c_[
        [areas[:, :-1].ravel(), areas[:, 1:].ravel()], [areas[:-1].ravel(), areas[1:].ravel()]
    ]
    first, second = pairs[:, (pairs != NO_AREA).all(axis=0)]
    sums = points[kept]
    lengths: Array = np.ones(len(first))
    sizes, owners = np.ones(len(sums), np.float32), np.arange(len(sums))
    rng = np.random.default_rng(0)
    while True:
        checkpoint()
        count, means = len(sizes), sums / sizes[:, None]
        gaps = means.take(first, axis=0) - means.take(second, axis=0)
        # In a flat area all costs would tie, and only one pair would join in each round.
        squared = np.einsum("ij,ij->i", gaps, gaps) + 1e-3 * (1 + rng.random(len(gaps)))
        costs = squared / (1 / sizes[first] + 1 / sizes[second]) / lengths
        outlines = np.bincount(first, lengths, count) + np.bincount(second, lengths, count)
        slight = sizes < np.maximum(_THINNEST * outlines, _SMALLEST_AREA)
        price = _BORDER_PRICE if count > _FEWEST_AREAS else 0
        allowed = np.flatnonzero((costs <= price) | slight[first] | slight[second])
        if not len(allowed):
            areas[kept] = owners
            return areas
        cheapest = allowed[np.argsort(costs[allowed])[: len(allowed) // 4 + 1]]
        stays, goes = _joining_now(first[cheapest], second[cheapest], sizes)
        np.add.at(sums, stays, sums[goes])
        np.add.at(sizes, stays, sizes[goes])
        remains = np.ones(count, np.bool_)
        remains[goes] = False
        numbers = np.cumsum(remains) - 1
        numbers[goes] = numbers[stays]
        sums, sizes, owners = sums[remains], sizes[remains], numbers[owners]
        first, second = numbers[first], numbers[second]
        apart = first != second
        keys = (np.minimum(first, second) * count + np.maximum(first, second))[apart]
        keys, which = np.unique(keys, return_inverse=True)
        lengths, (first, second) = np.bincount(which, lengths[apart]), np.divmod(keys, count)


def _joining_now(first: Array, second: Array, sizes: Array) -> tuple[Array, Array]:
    """Of pairs in order of cost, the larger and smaller members of those that are the first choice
    of both. A far larger area takes all that choose it, or a starry sky would need a round a star.
    """
    order, choice = np.arange(len(first)), np.full(len(sizes), len(first))
    for members in first, second:
        np.minimum.at(choice, members, order)
    larger, smaller = np.where(sizes[first] >= sizes[second], [first, second], [second, first])
    accepts = (choice[larger] == order) | (sizes[larger] >= _FAR_LARGER * sizes[smaller])
    joins = accepts & (choice[smaller] == order)
    joins &= ~np.isin(larger, smaller[joins], kind="table")
    return larger[joins], smaller[joins]


def _with_moved_borders(measures: Array, areas: Array) -> Array:
    """Each cell goes to the nearby area that best explains the cells around it."""
    from scipy.ndimage import find_objects

    means, counted = area_means(measures, areas), areas != NO_AREA
    expected = means[areas[counted]]
    axes = telling_axes(expected, measures[counted] - expected, _BORDER_AXES, ridge=0.02)
    points, freedom = measures @ axes, _TAILS * axes.shape[1]
    moved, lowest = areas.copy(), np.where(counted, np.inf, -np.inf)
    for area, (mean, spans) in enumerate(zip(means @ axes, find_objects(areas + 1), strict=True)):
        checkpoint()
        box = tuple(slice(max(s.start - _BORDER_REACH, 0), s.stop + _BORDER_REACH) for s in spans)
        gaps = points[box] - mean
        # Student's t, so that a few odd cells cannot push a border far.
        misfit = np.log1p(np.einsum("ijk,ijk->ij", gaps, gaps) / freedom) * counted[box]
        nearness = blurred((areas[box] == area).astype(np.float32), 2.5)
        costs = (freedom + axes.shape[1]) * blurred(misfit, 1.5) - _STRAIGHTNESS * nearness
        wins = (costs < lowest[box]) & (nearness > 0.01)
        lowest[box][wins], moved[box][wins] = costs[wins], area
    return moved


def _renumbered(areas: Array) -> Array:
    """Without gaps in the numbers."""
    numbers = np.cumsum(np.bincount(areas[areas != NO_AREA]) > 0) - 1
    return np.asarray(np.r_[numbers, NO_AREA][areas])
