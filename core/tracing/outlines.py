"""Smooth outlines for loops of pixel sides, put together from runs of several kinds."""

import numpy as np

from core.base.arrays import Array, Mask
from core.tracing.circles import fit_circles
from core.tracing.cubics import fit_cubics
from core.tracing.edge_points import EdgePoints, edge_points
from core.tracing.groups import Groups
from core.tracing.junctions import junction_points
from core.tracing.knots import find_knots
from core.tracing.loops import Loops
from core.tracing.nodes import Nodes, corner_nodes, in_order
from core.tracing.ranks import EMPTY, OUTSIDE
from core.tracing.underlap import underlap_nodes

_TUCK = 0.8
"""In pixels, how far an edge goes on where it disappears under another shape."""
_LONG_LINE = 20
"""In points. Such a line says more about where it ends than the pixels there do."""
_FARTHEST_FROM_LINE = 0.6
"""A straight edge that misses its junction by more has to bend toward it."""


class Outliner:
    """A run is a part of a loop that lies in the open, is hidden, or follows the image's border.
    Of shapes that are cut out, it also ends wherever the neighbor changes."""

    def __init__(
        self, loops: Loops, offsets: Array, doubts: Array, must_show: Mask, cut_out: bool
    ) -> None:
        """`must_show[a, b]` if a shape of rank a may not lie under pixels of rank b."""
        self._must_show, is_hidden = must_show, loops.hidden_sides(must_show)
        self._loops, self._offsets, self._doubts, self._cut_out = loops, offsets, doubts, cut_out
        kinds = loops.neighbor if cut_out else (loops.neighbor != OUTSIDE) + 2 * is_hidden
        is_first = kinds != loops.groups.before(kinds)
        is_whole = loops.groups.sums(is_first) == 0
        self._order = _starting_with(is_first, loops.groups)
        is_first = is_first[self._order]
        is_first[loops.groups.firsts] = True
        self._runs = Groups.starting_at(is_first)
        firsts, lasts = self._order[self._runs.firsts], self._order[self._runs.lasts]
        self._loop_of = loops.groups.owners[firsts]
        self._runs_of_loops = Groups.starting_at(np.diff(self._loop_of, prepend=-1) != 0)
        self._is_closed, self._is_hidden = is_whole[self._loop_of], is_hidden[firsts]
        self._own, self._neighbor = loops.own[firsts], loops.neighbor[firsts]
        self._starts, self._ends = loops.starts(firsts), loops.ends(lasts)

    def nodes(self, is_wanted: Mask) -> Nodes:
        """Of the loops that are wanted, with those as the owners."""
        wanted = is_wanted[self._loop_of]
        is_border = self._neighbor == OUTSIDE
        is_copy = self._cut_out & (self._neighbor > self._own)
        is_fitted = wanted & ~(is_border | is_copy | self._is_hidden)
        fitted = self._fitted(np.flatnonzero(is_fitted))
        nodes = in_order(
            fitted,
            self._copied(np.flatnonzero(is_copy), fitted),
            self._hidden(np.flatnonzero(wanted & self._is_hidden)),
            self._along_border(np.flatnonzero(wanted & is_border)),
        )
        return Nodes(nodes.points, self._loop_of[nodes.owners])

    def _sides_of(self, chosen: Array) -> tuple[Array, Groups]:
        items, groups = self._runs.select(chosen)
        return self._order[items], groups

    def _fitted(self, chosen: Array) -> Nodes:
        measured = self._is_closed[chosen], self._offsets, self._doubts
        edges = edge_points(self._loops, *self._sides_of(chosen), *measured)
        is_circle, circles = fit_circles(edges)
        others = np.flatnonzero(~is_circle)
        curves = self._curves(edges.select(others), chosen[others])
        return in_order(
            Nodes(circles.points, chosen[circles.owners]),
            Nodes(curves.points, chosen[others][curves.owners]),
        )

    def _curves(self, edges: EdgePoints, chosen: Array) -> Nodes:
        knots, groups = find_knots(edges)
        is_open = ~edges.is_closed
        ends = np.stack([groups.firsts[is_open], groups.lasts[is_open]])
        positions = self._end_points(chosen[is_open], knots[ends])
        asides = ((positions - knots["position"][ends]) * knots["direction"][ends].conj()).imag
        knots["starts_line"][(ends - [[0], [1]])[np.abs(asides) > _FARTHEST_FROM_LINE]] = False
        knots["position"][ends] = positions
        return fit_cubics(edges, knots, groups)

    def _end_points(self, runs: Array, knots: Array) -> Array:
        """(2, runs), like `knots`: where these runs start and end."""

        def beside(values: Array) -> Array:
            rings = self._runs_of_loops
            return np.stack([rings.before(values)[runs], rings.after(values)[runs]])

        # Junctions that passed each other would turn the shape between them inside out.
        spans = np.abs(self._ends - self._starts)
        room = np.where(self._is_hidden, _TUCK, np.where(spans > 0, 0.4 * spans, np.inf))
        reaches = np.minimum(room[runs], beside(room))
        reaches[beside(self._is_hidden) & (knots["support"] >= _LONG_LINE)] = np.inf
        corners, ranks = np.stack([self._starts[runs], self._ends[runs]]), self._loops.ranks
        size = complex(ranks.shape[1] - 2, ranks.shape[0] - 2)
        points = junction_points(corners.ravel(), knots.ravel(), reaches.ravel(), size)
        points, onward = points.reshape(2, -1), knots["direction"] * [[-1], [1]]

        tucks = np.zeros(points.shape)
        for steps in (3, 2, 1):  # At a sharp angle, the upper shape is further off.
            ahead = points + (steps * _TUCK + 0.5) * onward + (1 + 1j)
            pixels = ahead.imag.astype(int) * ranks.shape[1] + ahead.real.astype(int)
            is_covered = ~self._must_show[self._own[runs], ranks.take(pixels, mode="clip")]
            tucks[is_covered & (knots["support"] > 3 * steps - 1)] = steps * _TUCK
        return np.asarray(points + tucks * onward * beside(self._is_hidden))

    def _copied(self, chosen: Array, fitted: Nodes) -> Nodes:
        """The upper neighbor's curve, backward."""
        if len(chosen) == 0:
            return Nodes(fitted.points[:0], chosen)
        loops = self._loops
        across = 2 * np.minimum(loops.pixels, loops.pixels + loops.steps) + (loops.sides & 1)
        keys = np.minimum.reduceat(across[self._order], self._runs.firsts)
        originals = np.flatnonzero((self._neighbor > EMPTY) & (self._neighbor < self._own))
        originals = originals[np.argsort(keys[originals])]
        twins = originals[np.searchsorted(keys[originals], keys[chosen])]
        all_nodes = Groups.of_sizes(np.bincount(fitted.owners, minlength=len(self._runs)))
        items, groups = all_nodes.select(twins)
        return Nodes(fitted.points[items[::-1], ::-1], groups.spread(chosen)[::-1])

    def _hidden(self, chosen: Array) -> Nodes:
        nodes = underlap_nodes(self._loops, *self._sides_of(chosen), self._offsets, self._must_show)
        return Nodes(nodes.points, chosen[nodes.owners])

    def _along_border(self, chosen: Array) -> Nodes:
        """The image's corners, and the ends that no visible edge supplies."""
        loops, (items, groups) = self._loops, self._sides_of(chosen)
        turns = loops.sides[items] != loops.groups.before(loops.sides)[items]
        turns[groups.firsts] &= self._is_closed[chosen]
        rings = self._runs_of_loops
        after_hidden = chosen[rings.before(self._is_hidden)[chosen]]
        before_hidden = chosen[rings.after(self._is_hidden)[chosen]]
        return in_order(
            corner_nodes(self._starts[after_hidden], after_hidden),
            corner_nodes(loops.starts(items[turns]), groups.spread(chosen)[turns]),
            corner_nodes(self._ends[before_hidden], before_hidden),
        )


def _starting_with(is_first: Mask, loops: Groups) -> Array:
    """The order of the sides in which each loop starts with a run."""
    places = np.arange(len(is_first))
    firsts = np.maximum.reduceat(np.where(is_first, places, 0), loops.firsts)
    order = places + loops.spread(np.maximum(firsts - loops.firsts, 0))
    return np.where(
        order < loops.spread(loops.bounds[1:]), order, order - loops.spread(loops.sizes)
    )
