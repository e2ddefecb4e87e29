"""The fills of artwork that compression or resampling has left rippled.

Calm areas give most of them. Smaller shapes are read where they are level, and strokes where they
are strongest. Each must differ from the known fills by more than its ripples could.
"""

import numpy as np

from core.artwork.calm_fills import calm_fills
from core.artwork.luma_chroma import from_luma_chroma, luma_chroma
from core.artwork.mixing import along, dot, from_grounds, length, ranked_grounds
from core.artwork.spots import REACH, read_spots
from core.artwork.stroke_chroma import with_true_chroma
from core.artwork.survey import Survey
from core.base.arrays import Array, Floats, Mask

_MOST_TRIES = 60
_LEAST_LEVEL, _LEAST_WIDE, _LEAST_THIN = 12, 18, 10
"""How many pixels it takes to make a fill of a level shape, a wide stroke and a thin one."""
_SMALL, _LARGE = 80, 200
"""In level pixels: shapes whose chroma has run, and shapes that cannot be blurred text."""
_NOISE = 4
_WIDE = 2.15
"""In pixels. A stroke this wide shows its full color."""
_LUMA_CONTRAST = 10
"""The least at which luma shows a shape."""


def noisy_fills(seen: Survey) -> tuple[Floats, Floats]:
    """The fills, and roughly how many pixels each has."""
    calm, sizes = calm_fills(seen)
    search = _Search(seen, luma_chroma(calm))
    search.accept_level_shapes()
    search.accept_strokes()
    small = np.rint(from_luma_chroma(search.fills[len(calm) :]))
    return np.vstack([calm, small]), np.r_[sizes, search.sizes]


class _Search:
    """A spot's grounds are the known fills around it."""

    def __init__(self, seen: Survey, fills: Floats) -> None:
        self._seen, self._spots = seen, read_spots(seen)
        self._points, self._weights = self._spots.points, self._spots.weights
        self._trust = self._weights / (1 + self._spots.doubt / 2) ** 2
        self._sparse = np.ascontiguousarray(self._spots.patches[..., ::2, ::2])
        self._presence = [self._presence_of(fill) for fill in fills]
        self.fills, self.sizes = fills, list[float]()
        self._find_grounds()

    def accept_level_shapes(self) -> None:
        points, left = self._points, self._unknown(self._spots.is_level)
        for _ in range(_MOST_TRIES):
            if self._weights[left].sum() < _LEAST_LEVEL:
                break
            center = _mode(points[left], self._trust[left], 4)
            near = left & (length(points - center) < 7)
            left &= ~near
            size = self._weights[near].sum()
            margin = _NOISE + 14 / np.sqrt(max(size, 1))
            if size < _LEAST_LEVEL or self._apart(center) < margin:
                continue
            if size < 2 * _LEAST_LEVEL and np.median(self._errors(near)) < _NOISE:
                continue
            if size < _LARGE and self._is_faint_ink(center, near):
                continue
            if size < _SMALL:
                if self._is_stained_ground(center, near):
                    continue
                center = self._with_true_chroma(center, near)
            if self._apart(center) > margin:
                self._accept(center, size)
                self._find_grounds()
                left &= ~self._is_known(center)

    def accept_strokes(self) -> None:
        spots, points = self._spots, self._points
        contrast = np.maximum(length(points - self._ground), 2 * spots.spread)
        self._tolerance = 9 + 0.08 * contrast + spots.doubt
        errors = self._errors(np.ones(len(points), bool))
        self._is_stroke = errors > self._tolerance
        self._widths, is_top = self._cross_sections()
        self._is_wide = self._is_stroke & is_top & (self._widths > _WIDE)
        self._accept_wide_strokes()
        self._accept_thin_strokes(errors)

    def _accept_wide_strokes(self) -> None:
        points, left = self._points, self._unknown(self._is_wide)
        for _ in range(_MOST_TRIES):
            if self._weights[left].sum() < _LEAST_WIDE:
                break
            center = _mode(points[left], self._trust[left], 8)
            near = left & (length(points - center) < 12)
            left &= length(points - center) > 16
            if self._weights[near].sum() >= _LEAST_WIDE and self._try_stroke(center, near):
                left &= ~self._is_known(self.fills[-1])

    def _accept_thin_strokes(self, errors: Floats) -> None:
        """Those that are not a known fill at less than its full strength."""
        points, left = self._points, self._is_stroke.copy()
        is_alone = (self._grounds[0] == self._grounds[1]).all(axis=1)
        tolerance = self._tolerance * np.where(is_alone, 0.6, 1)
        for ink in self.fills:
            left[left] = self._errors(left, ink) > tolerance[left]
        for _ in range(_MOST_TRIES // 4):
            if self._weights[left].sum() < _LEAST_THIN:
                break
            center = _mode(points[left], (self._weights * errors)[left], 10)
            near = left & (length(points - center) < 15)
            explained = left.copy()
            explained[left] = self._errors(left, center) < tolerance[left]
            left &= ~near
            if self._weights[explained].sum() >= _LEAST_THIN and self._try_stroke(center, near):
                left[left] = self._errors(left, self.fills[-1]) > tolerance[left]

    def _try_stroke(self, center: Floats, near: Mask) -> bool:
        """Accept the color of the stroke that these spots are on, if it is new."""
        points, weights = self._points, self._weights
        ground = self._commonest_ground(near)
        aside, shares = along(points, ground, ground + 3 * (center - ground))
        own = self._is_stroke & (aside < self._tolerance) & (np.abs(3 * shares - 1.05) < 0.45)
        own &= (self._ground == ground).all(axis=1)
        if not own.any():
            return False
        wide = own & self._is_wide
        is_wide = weights[wide].sum() > 0.3 * weights[own].sum()
        thin_rank = np.interp(np.median(self._widths[own]), (1.3, 1.8), (0.9, 0.55))
        # A wide stroke ripples about its color, and a thin one at best reaches it.
        own, rank = (wide, 0.4) if is_wide else (own, thin_rank)
        line = np.average(points[own], 0, self._trust[own]) - ground
        # Luma is the sharper, so it gives the strength wherever it has contrast.
        axis = np.array([line[0], 0, 0]) if abs(line[0]) > _LUMA_CONTRAST else line
        strengths = (points[own] - ground) @ axis / (line @ axis)
        strength = np.quantile(strengths, rank, weights=weights[own], method="inverted_cdf")
        ink = self._with_true_chroma(ground + strength * line, own)
        reach = 5 + 0.1 * length(ink - ground)
        if self._apart(ink) < reach:
            return False
        aside, shares = along(ink, ground, self.fills)  # It may be a known fill, diluted.
        is_broad = np.median(self._widths[own]) > 1.5 * _WIDE and weights[own].sum() > _SMALL
        if not is_broad and ((aside < reach) & (shares > 0.8 * is_wide)).any():
            return False
        self._accept(ink, weights[own].sum())
        return True

    def _is_faint_ink(self, center: Floats, near: Mask) -> bool:
        """Whether it is a known fill's small text, blurred into its ground."""
        ground = self._commonest_ground(near)
        aside, shares = along(center, ground, self.fills)
        return bool(abs(center[0] - ground[0]) < 8 and ((aside < 5) & (shares < 0.6)).any())

    def _is_stained_ground(self, center: Floats, near: Mask) -> bool:
        """Whether it differs from its ground by just a little chroma, as between letters."""
        offset = center - self._commonest_ground(near)
        is_faint = abs(offset[0]) < _LUMA_CONTRAST and length(offset) < 4 * _NOISE
        return bool(is_faint and length(offset[1:]) > _NOISE)

    def _cross_sections(self) -> tuple[Floats, Mask]:
        """How many pixels wide each spot's stroke is in luma, and whether the spot tops it."""
        c, ground = REACH, self._ground[:, 0]
        lift = self._points[:, 0] - ground
        lumas = self._spots.patches[0, :, c - 2 : c + 3, c - 2 : c + 3] - ground[:, None, None]
        shares = lumas * (lift / (lift**2 + 1))[:, None, None]
        across, down = (line.clip(0, 1).sum(axis=1) for line in (shares[:, 2], shares[:, :, 2]))
        is_top = shares.max(axis=(1, 2)) < 1.15
        return np.minimum(across, down), is_top & (np.abs(lift) > _LUMA_CONTRAST)

    def _with_true_chroma(self, ink: Floats, own: Mask) -> Floats:
        ground = self._commonest_ground(own)
        alone = own & (self._grounds[:2] == ground).all(axis=(0, 2))
        if abs(ink[0] - ground[0]) < _LUMA_CONTRAST or alone.sum() < 0.3 * own.sum():
            return ink
        return with_true_chroma(self._seen, self._spots.places[alone], ground, ink)

    def _commonest_ground(self, spots: Mask) -> Floats:
        grounds, counts = np.unique(self._ground[spots], axis=0, return_counts=True)
        return np.asarray(grounds[counts.argmax()])

    def _errors(self, spots: Mask, ink: Floats | None = None) -> Floats:
        """How far spots are from what their grounds mix to. Ripples vanish in the blurred color."""
        grounds = self._grounds[:, spots]
        blurred = from_grounds(self._spots.blurred[spots], grounds, ink)
        return np.minimum(from_grounds(self._points[spots], grounds, ink), 2.5 * blurred)

    def _unknown(self, spots: Mask) -> Mask:
        left = spots.copy()
        for fill in self.fills:
            left &= ~self._is_known(fill)
        return left

    def _is_known(self, fill: Floats) -> Mask:
        """Whether each spot is this fill, with ripples or with chroma that has run."""
        points = self._points
        reach = _NOISE + 0.12 * self._spots.spread + self._spots.doubt
        is_known = length(points - fill) < reach
        alike = np.flatnonzero(np.abs(points[:, 0] - fill[0]) < reach)
        for ground in self._grounds[:2, alike]:
            aside = along(points[alike, 1:], fill[1:], (fill[1:] + ground[:, 1:]) / 2)[0]
            is_known[alike] |= np.hypot(aside, points[alike, 0] - fill[0]) < 0.65 * reach[alike]
        return is_known

    def _apart(self, color: Floats) -> float:
        return float(length(self.fills - color).min(initial=255))

    def _accept(self, fill: Floats, size: float) -> None:
        self.fills = np.vstack([self.fills, fill])
        self.sizes.append(size)
        self._presence.append(self._presence_of(fill))

    def _presence_of(self, fill: Floats) -> Array:
        offsets = self._sparse - fill.astype(np.float32)[:, None, None, None]
        is_near = np.einsum("cnvu,cnvu->nvu", offsets, offsets) < 10**2
        return np.asarray(np.maximum(is_near.sum(axis=(1, 2)) - 2, 0))

    def _find_grounds(self) -> None:
        scores = np.array(self._presence).reshape(len(self.fills), len(self._points)).T
        self._grounds = ranked_grounds(scores, self.fills)
        self._ground = np.nan_to_num(self._grounds[0])


def _mode(points: Floats, weights: Floats, radius: float) -> Floats:
    """Where the points are densest."""
    starts = points[:: len(points) // 100 + 1]
    squares = dot(starts, starts)[:, None] + dot(points, points) - 2 * starts @ points.T
    center = starts[((squares < radius**2) @ weights).argmax()]
    for _ in range(3):
        near = weights * (length(points - center) < 1.5 * radius)
        center = near @ points / near.sum()
    return np.asarray(center)
