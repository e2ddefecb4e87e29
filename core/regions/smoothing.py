"""Edge-aware smoothing of a label map.

Pixels that look alike vote on each other's labels, in a fixed number of rounds whose strides grow
with the radius. A pixel carries only its leading label, so the number of labels costs nothing.
Thin lines and dots then get their labels back. What looks alike, and what stands out, is judged
against the grain around each pixel: the mean height of its ridges, be they noise or texture.
"""

from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from core.base.arrays import EXCLUDED, Array, Bytes, aligned_rows, read_only
from core.base.parallel import map_items
from core.images.image import Image
from core.images.tiles import Box, tile_boxes
from core.regions import smoothing_kernels as kernels

MAX_SMOOTH = 50

_TILE_SIDE, _TILE_SIDE_FOR_MANY_CHANNELS, _MANY_CHANNELS = 512, 384, 8
_SAMPLE_SIDE = 128
_GRAIN_STRIDES = 1, 3, 9  # Means of three at these strides make a box of 27 pixels.
# A floor, in levels of 255, and a multiple of the grain.
_TOLERANCE = 16.0, 4.2
_RIDGE_LIMIT = 10.0, 1.8
_NOISE_PER_CONTRAST = 1 / 25
_SETTLED_LEAD = 0.08
_USUAL_RADIUS = 6


class _Round(NamedTuple):
    """One vote across the image and one down it."""

    stride: int
    strength: float
    """The weight of a neighbor of the same color, where the pixel's own is 1."""
    loyalty: float = 0.0
    """With 0, unlike neighbors have no say. Otherwise a pixel follows the more alike of the two,
    so that a soft edge is shared out between its sides, unless both are less alike than this."""
    longest_lead: float = 1.0


class _Grouping(NamedTuple):
    """Which neighboring ridge pixels add up their evidence of being a line or a dot."""

    least: int
    """The evidence that a pixel needs to join."""
    most: int
    """What one pixel can add."""
    enough: int
    of_one_label: bool


def smoothed(labels: Bytes, image: Image, radius: float) -> Bytes:
    """(height, width) labels, each outvoted by those within about `radius` that look like it.

    Excluded pixels stay, and no vote comes from them or crosses them.
    """
    if radius <= 0:
        return labels
    gains, halo = guide_gains(labels, image), smoothing_halo(radius)
    result = np.empty(labels.shape, np.uint8)

    def smooth(box: Box) -> None:
        outer = box.grown(halo, *labels.shape)
        tile = smoothed_tile(labels[outer.slices], image.values[outer.slices], gains, radius)
        result[box.slices] = tile[box.within(outer).slices]

    side = _TILE_SIDE if len(gains) < _MANY_CHANNELS else _TILE_SIDE_FOR_MANY_CHANNELS
    height, width = (ceil(length / ceil(length / side)) for length in labels.shape)
    map_items(smooth, tile_boxes(image, (height, width)))
    return result


def smoothing_halo(radius: float) -> int:
    """How far away a pixel can be, across or down, and still affect another's label."""
    if radius <= 0:
        return 0
    first, *others = (one.stride for one in _rounds(radius))
    grain = kernels.RIDGE_REACH + sum(_GRAIN_STRIDES)
    longest_group = max(ceil(rule.enough / rule.least) for rule in _groupings(radius))
    # The second half of the first round reads tolerances a stride away, up and down.
    return max(first + sum(others), longest_group - 1) + grain


def guide_gains(labels: Bytes, image: Image) -> Array:
    """For each channel, the factor that gives it a contrast of about 255.

    Raw channels are judged on a sample. So compute this once, and use it for every tile.
    """
    count = image.values.shape[2]
    gains = (
        255 / _contrasts(labels, image)
        if image.channels
        else image.display_gain / image.levels_per_unit
    )
    return np.full(count, gains / sqrt(min(count, 3)), np.float32)


def _contrasts(labels: Bytes, image: Image) -> Array:
    """Each channel's range or, so that noise cannot drown the others, a multiple of its noise."""
    down, across = (side // _SAMPLE_SIDE or 1 for side in labels.shape)
    left, right = np.s_[::down, :-1:across], np.s_[::down, 1::across]
    counted = (labels[left] != EXCLUDED) & (labels[right] != EXCLUDED)
    if not counted.any():
        return np.full(image.values.shape[2], 255.0)
    sample, beside = (image.values[grid][counted].astype(float) for grid in (left, right))
    low, high = np.quantile(sample, (0.001, 0.999), axis=0)
    noise = np.abs(sample - beside).clip(0, high - low).mean(axis=0)
    rounding = 1e-6 * np.abs(high) + 1e-30  # In a flat channel, any change at all stands out.
    return np.asarray(np.max([high - low, noise / _NOISE_PER_CONTRAST, rounding], axis=0))


def _rounds(radius: float) -> list[_Round]:
    """Four from the radius down to 1, which make the regions, then three that tidy the borders."""
    rounds, gentleness = [], min(radius / _USUAL_RADIUS, 1.0)
    longest = min(radius, 0.6 * radius + 0.4 * _USUAL_RADIUS)
    for power in (1, 2 / 3, 1 / 3, 0):
        reach = longest**power * gentleness ** (1 - power)
        # A whole stride is weakened to the variance of three equal weights at the exact reach.
        share = 2 / 3 * (reach / ceil(reach)) ** 2
        rounds.append(
            _Round(ceil(reach), share / (2 - 2 * share), 0.0, 1.0 if power else _SETTLED_LEAD)
        )
    strength = gentleness
    tidying = (2, 0.2), (1, 0.01), (1, 0.01)
    return rounds + [
        _Round(stride, strength, loyalty, _SETTLED_LEAD) for stride, loyalty in tidying
    ]


def _groupings(radius: float) -> list[_Grouping]:
    """Past the usual radius, a line must be longer to stay."""
    length = round(21 * max(radius / _USUAL_RADIUS, 1) ** 0.43)
    return [
        _Grouping(5, 255, 5 * length, True),  # Long and faint, or short and strong.
        _Grouping(20, 20, 20 * (length + 5), False),  # Anti-aliasing varies a line's label.
    ]


def smoothed_tile(labels: Bytes, values: Array, gains: Array, radius: float) -> Bytes:
    """As `smoothed`, for a part of an image. It is exact beyond the halo from any cut side."""
    if radius <= 0 or labels.min() == labels.max():
        return labels
    rounds = _rounds(radius)
    tile = _PaddedTile(labels, values, gains, max(*_GRAIN_STRIDES, rounds[0].stride))
    grain, evidence = tile.ridges()
    result = tile.voted(rounds, grain, min(radius / _USUAL_RADIUS, 1) ** 0.4)
    tile.restore(_groupings(radius), evidence, result)
    return result.reshape(-1, tile.width)[tile.inside]


class _PaddedTile:
    """Flat arrays with excluded pixels above, below and between the rows, as the kernels need."""

    def __init__(self, labels: Bytes, values: Array, gains: Array, margin: int) -> None:
        height, columns = labels.shape
        self.width = ceil((columns + margin) / 16) * 16
        self.inside = np.s_[margin : margin + height, :columns]
        self.span = margin * self.width, (margin + height) * self.width
        padding = (margin, margin), (0, self.width - columns)
        self.labels = np.pad(labels, padding, constant_values=EXCLUDED).ravel()
        self.has_exclusions = labels.max() == EXCLUDED
        self.rows = aligned_rows(kernels.SCRATCH_ROWS, kernels.RUN)
        planes = aligned_rows(len(gains) + 4, len(self.labels))
        self.guide, self.planes = planes[4:], planes[:4]
        interleaved = read_only(values).reshape(height, -1)
        kernels.fill_guide(interleaved, gains, self.labels, self.width, self.span[0], self.guide)

    def ridges(self) -> tuple[Array, Bytes]:
        """The grain, and each pixel's evidence of lying on a line or a dot."""
        self.planes[:, : self.span[0]] = self.planes[:, self.span[1] :] = np.nan
        grain, spare, all_heights = self.planes[0], self.planes[1], self.planes[3:]
        if len(self.guide) == 3:  # Texture is mostly in brightness, so judge hue by itself too.
            kernels.separate_brightness(self.guide)
            all_heights = self.planes[2:]
        kernels.ridge_heights(self.guide, self.width, self.span, self.rows, all_heights)
        evidence = np.zeros_like(self.labels)
        for heights in all_heights:
            for stride in _GRAIN_STRIDES:
                kernels.average(heights if stride == 1 else grain, stride, self.span, spare)
                kernels.average(spare, stride * self.width, self.span, grain)
            kernels.weigh_evidence(heights, grain, _RIDGE_LIMIT, evidence)
        return grain, evidence

    def voted(self, rounds: list[_Round], grain: Array, leniency: float) -> Bytes:
        """The labels after these rounds. It uses up `grain`."""
        tolerances = grain
        tolerances *= leniency * _TOLERANCE[1]
        tolerances += leniency * _TOLERANCE[0]
        self.planes[1:3] = 1
        old, new = ((self.labels.copy(), leads) for leads in self.planes[1:3])
        walls = [np.zeros_like(self.labels)] * 2
        if self.has_exclusions:
            excluded = self.labels.reshape(-1, self.width) == EXCLUDED
            walls = [np.cumsum(excluded, axis, np.uint8).ravel() for axis in (1, 0)]
        for one in rounds:
            for step, wall in zip((1, self.width), walls, strict=True):
                offset, rule = one.stride * step, one[1:]
                kernels.vote(
                    self.guide, tolerances, wall, offset, rule, self.span, self.rows, old, new
                )
                old, new = new, old
        return old[0]

    def restore(self, groupings: list[_Grouping], evidence: Bytes, result: Bytes) -> None:
        queue = self.planes[1].view(np.int32)
        for rule in groupings:
            seen = np.zeros(len(result), bool)
            kernels.restore(self.labels, evidence, self.width, rule[:], seen, queue, result)
