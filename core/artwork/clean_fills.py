"""The fills of artwork that is stored without loss.

A color that is solid anywhere is a fill. Thinner fills are found among the crests, as colors that
the solid fills around them, their grounds, cannot be mixed to.
"""

import numpy as np

from core.artwork.luma_chroma import luma_chroma
from core.artwork.mixing import along, dot, from_grounds, length, ranked_grounds
from core.artwork.survey import ABSENT, BLEND, SLOPE, Survey, decode, encode, spread_sample
from core.base.arrays import Array, Floats, Mask

_REACH = 3
_SAMPLE = 3000
_ROUNDING = 1.6
_PALETTE_COLORS = 256
_FULL_PALETTES = 31, 32, 63, 64, 127, 128, 255, 256
_FULL_PALETTE_ERROR = 4
"""A picture that has used up its palette has been rounded to it, however true most edges are."""
_SURELY_CHOSEN = 12
"""So few colors in a detailed picture were each chosen: anti-aliasing would make more."""
_MOST_THIN_FILLS = 64


def thin_fills(seen: Survey, solid: Floats) -> tuple[Floats, Floats]:
    """The fills that are nowhere solid, and roughly how many pixels each has."""
    is_new = ~np.isin(seen.codes_at(seen.places), seen.codes_at(seen.solid_places))
    places, kinds = seen.places[is_new], seen.kinds[is_new]
    opacity = seen.opacity_at(places)
    _, first, which, counts = np.unique(seen.codes_at(places), True, True, True)
    blended = np.bincount(which, kinds == BLEND) / counts
    sloped = np.bincount(which, (kinds == BLEND) | (kinds == SLOPE)) / counts
    has_palette = len(counts) + len(solid) <= _PALETTE_COLORS
    # A palette turns blends into mere slopes. Pixel art has those too, but not just along edges.
    is_all_detail = len(seen.places) > seen.solid_counts.sum() / 2
    is_between = (blended if is_all_detail else sloped) > 0.3
    is_hard = has_palette and is_between.sum() <= len(counts) / 3 and (opacity == 1).all()
    if is_all_detail and (is_hard or len(counts) + len(solid) <= _SURELY_CHOSEN):
        return seen.colors_at(places[first]), counts.astype(float)
    usable = np.flatnonzero((kinds != BLEND) & (opacity >= 0.25))
    if not len(usable):
        return np.empty((0, 3)), np.empty(0)
    chosen, weights = spread_sample(which[usable], _SAMPLE)
    chosen = usable[chosen]
    crests = _Crests(seen, places[chosen], which[chosen], weights, solid)
    if is_hard:
        crests.accept_all(blended[crests.groups] < 0.9)
    else:
        error = _edge_error(seen, places, solid) if has_palette else 0
        is_full = len(counts) + len(solid) in _FULL_PALETTES
        crests.accept_strokes(max(error, _FULL_PALETTE_ERROR * is_full))
        crests.accept_crisp_lines()
    groups = crests.groups[crests.accepted]
    return seen.colors_at(crests.places[crests.accepted]), counts[groups].astype(float)


def _grounds(patches: Array, solid: Floats) -> Floats:
    """The three nearest solid fills in each patch."""
    codes = encode(np.rint(solid).astype(np.uint8))
    steps = np.arange(-_REACH, _REACH + 1) ** 2
    nearness = (1 / (1 + steps[:, None] + steps) ** 2).reshape(-1).astype(np.float32)
    flat = patches.reshape(len(patches), nearness.size)
    scores = np.array([(flat == code) @ nearness for code in codes]).reshape(len(codes), len(flat))
    return ranked_grounds(scores.T, luma_chroma(solid))


def _edge_error(seen: Survey, places: Array, solid: Floats) -> float:
    """How far edges commonly are from true blends. A palette of few colors moves them far."""
    places = places[:: len(places) // 500 + 1]
    grounds = _grounds(seen.patches(places, _REACH), solid)
    errors = from_grounds(luma_chroma(seen.colors_at(places)), grounds)
    errors = errors[(length(grounds[0] - grounds[1]) > 0) & (errors < 30)]
    is_coarse = len(errors) > 20 and np.quantile(errors, 0.7) > 0.7
    return float(np.quantile(errors, 0.85)) if is_coarse else 0


def _profiles(patches: Array, points: Floats, grounds: Floats) -> tuple[Floats, Mask, Mask]:
    """Each pixel's share of its patch's point over its ground, whether it is a mixture of just
    those two, and whether none of those is stronger than the point."""
    ground = np.nan_to_num(grounds)
    contrast = length(points - ground)[:, None, None] + 1e-9
    offsets = luma_chroma(decode(patches)) - ground[:, None, None]
    onto = np.einsum("nvuc,nc->nvu", offsets, points - ground) / contrast
    is_in_line = (dot(offsets, offsets) - onto**2 < (2 + 0.04 * onto) ** 2) & (patches != ABSENT)
    is_top = ~(is_in_line & (onto > contrast + 0.7)).any(axis=(1, 2)) | np.isnan(grounds[:, 0])
    return np.where(patches == ABSENT, 0, onto / contrast), is_in_line, is_top


class _Crests:
    def __init__(
        self, seen: Survey, places: Array, groups: Array, weights: Floats, solid: Floats
    ) -> None:
        self.places, self.groups, self.accepted = places, groups, list[int]()
        self._seen = seen
        self._weights, self._solid = weights, luma_chroma(solid)
        self._points = luma_chroma(seen.colors_at(places))
        self._opacity = seen.opacity_at(places)
        self._tolerance = _ROUNDING / self._opacity
        patches = seen.patches(places, _REACH)
        self._grounds = grounds = _grounds(patches, solid)
        self._excess = from_grounds(self._points, grounds)
        around = patches[:, _REACH - 1 : _REACH + 2, _REACH - 1 : _REACH + 2]
        at_rim = (around == ABSENT).any(axis=(1, 2)) & ~np.isnan(grounds[0, :, 0])
        self._on_border = (length(grounds[0] - grounds[1]) > 0) | at_rim
        self._same = patches == patches[:, _REACH, _REACH, None, None]
        self._is_plain = (self._same | np.isin(patches, seen.codes_at(seen.solid_places))).all(
            (1, 2)
        )

        self._shares, is_in_line, self._is_top = _profiles(patches, self._points, grounds[0])
        self._is_dot = (is_in_line | (patches == ABSENT))[:, 1:-1, 1:-1].all(axis=(1, 2))
        # Resampling and sharpening overshoot a fill by a part of the step to its neighbor.
        step = length(grounds[0] - grounds[1])
        beyond = np.minimum(length(self._points - grounds[0]), length(self._points - grounds[1]))
        self._is_overshoot = beyond < 0.15 * step

    def accept_all(self, usable: Mask) -> None:
        is_line = self._is_straight() & self._is_known_line()
        elsewhere = np.flatnonzero(usable & ~is_line)
        is_mostly_line = self._per_color(is_line) > 4 * self._per_color(~is_line)
        elsewhere = elsewhere[~is_mostly_line[elsewhere]]
        self.accepted += list(elsewhere[np.unique(self.groups[elsewhere], True)[1]])

    def accept_strokes(self, edge_error: float) -> None:
        self._tolerance = self._tolerance + 3 * edge_error
        self._accept_saturated(20 if edge_error else 4)
        self._accept_unexplained(40 if edge_error else 6)

    def _accept_saturated(self, least: int) -> None:
        """A stroke has reached its color where that stays the same while its flanks change."""
        c, proofs = _REACH, np.zeros(len(self.places), bool)
        for same, shares in self._both_ways():
            here, there = shares[:, c, c - 1 : c + 2 : 2], shares[:, c + 1, c - 1 : c + 2 : 2]
            is_wide = np.minimum(here.sum(axis=1), there.sum(axis=1)) > 0.25
            is_wide &= same[:, c + 1, c]
            proofs |= is_wide & (np.abs(here - there).max(axis=1) > 0.1)
            proofs |= same[:, c : c + 2, c : c + 2].all(axis=(1, 2)) & (
                np.minimum(shares[:, c, c - 1], shares[:, c, c + 2]) > 0.05
            )
        is_new = (self._excess > self._tolerance) & self._is_top & ~self._is_overshoot
        is_alone = is_new & ~self._on_border & (self._opacity == 1)
        is_square = self._same[:, c : c + 2, c : c + 2].all(axis=(1, 2))
        count = self._per_color(proofs & is_alone | is_square & is_new & self._on_border)
        tops, all_crests = self._per_color(is_new), self._per_color(self._excess > -1)
        likely = (
            is_new
            & (count >= least)
            & (count > 0.1 * all_crests)
            & (self._opacity == 1)
            & (tops > 0.6 * all_crests)
        )
        for fill in self._solid:
            likely &= length(self._points - fill) > _ROUNDING
        while likely.any():
            best = int(np.argmax(np.where(likely, count, -1)))
            if self._stays_strongest(np.flatnonzero(self.groups == self.groups[best])[:50]):
                self.accepted.append(best)
            likely &= length(self._points - self._points[best]) > 2 * _ROUNDING

    def _accept_unexplained(self, least: int) -> None:
        """The strongest color of each stroke that no fill accounts for."""
        errors, tolerance = self._excess.copy(), self._tolerance
        for ink in self._inks():
            left = np.flatnonzero(errors > tolerance)
            errors[left] = np.minimum(errors[left], self._with_ink(left, ink))
        # Along a border, a hidden shape can show through by up to a quarter.
        repeats = self._per_color(errors > tolerance)
        is_clear = np.where(self._on_border, self._excess > 70, self._excess > 12)
        is_clear |= (repeats >= 3) & ~self._on_border
        untried = self._is_top & is_clear & ~self._is_overshoot
        for _ in range(_MOST_THIN_FILLS):
            left = np.flatnonzero(errors > tolerance)
            if not untried[left].any():
                break
            strength = np.where(self._excess < 255, self._excess, 0) + 1000 * self._opacity
            best = left[np.argmax((strength + np.log1p(repeats) / 2)[left] * untried[left])]
            untried &= self.groups != self.groups[best]
            after = self._with_ink(left, self._points[best])
            explained = left[after <= tolerance[left]]
            support = self._weights[explained].sum()
            if support >= least or (self._is_dot[best] and errors[best] > 8):
                self.accepted.append(int(best))
                errors[left] = np.minimum(errors[left], after)

    def accept_crisp_lines(self) -> None:
        """Lines that lie on the pixel grid, such as a chart's, show their own color."""
        is_line = self._is_straight() & self._is_plain & (self._excess > self._tolerance)
        is_line &= ~self._on_border & ~self._is_known_line()
        lines = np.flatnonzero(is_line & (self._per_color(is_line) >= 40))
        for line in lines[np.unique(self.groups[lines], True)[1]]:
            if length(self._inks() - self._points[line]).min(initial=255) > _ROUNDING:
                self.accepted.append(int(line))

    def _stays_strongest(self, crests: Array) -> bool:
        """Whether most of these are the strongest of their stroke for a good way around."""
        patches = self._seen.patches(self.places[crests], 3 * _REACH)
        patches[np.isin(patches, self._seen.codes_at(self._seen.solid_places))] = ABSENT
        _, _, is_top = _profiles(patches, self._points[crests], self._grounds[0, crests])
        return bool(is_top.mean() > 0.7)

    def _is_straight(self) -> Mask:
        return np.asarray(self._same[:, _REACH].all(axis=1) | self._same[:, :, _REACH].all(axis=1))

    def _is_known_line(self) -> Mask:
        """Whether it is a known fill that straddles the grid, or a seam that lets one through."""
        is_known = np.zeros(len(self.places), bool)
        if len(self._solid):
            on_shape = length(self._grounds[0] - self._solid[0]) > 0
            for ink in self._inks():
                error, share = along(self._points, self._grounds[0], ink)
                is_quarters = np.abs(share * 4 - np.rint(share * 4)) < 0.03
                is_known |= (error < _ROUNDING) & (is_quarters | on_shape & (share < 0.26))
        return is_known

    def _both_ways(self) -> list[tuple[Array, Array]]:
        return [(self._same, self._shares), (self._same.mT, self._shares.mT)]

    def _inks(self) -> Floats:
        return np.vstack([self._solid, self._points[self.accepted]])

    def _with_ink(self, crests: Array, ink: Floats) -> Floats:
        return from_grounds(self._points[crests], self._grounds[:, crests], ink)

    def _per_color(self, counted: Mask) -> Floats:
        """For each crest, how many of its color are counted."""
        return np.asarray(np.bincount(self.groups, counted * self._weights)[self.groups], float)
