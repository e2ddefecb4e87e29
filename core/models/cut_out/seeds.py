"""The graph's marked nodes, with dabs told apart from strokes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats
from core.base.parallel import map_items
from core.models.cut_out.graph import Graph

_LONGEST_DAB = 0.1
_DAB_REACH = 3.0
"""The path cost over which a dab's say falls to a third."""


@dataclass(frozen=True, eq=False)
class Seeds:
    """A dab is a correction, so what it teaches holds only in its own region.

    Otherwise a dab on a hoof would claim all the ground of that color.
    """

    marked: Floats
    """(nodes, classes): the number of marked cells."""
    strokes: Floats
    """The same without the dabs. Every class keeps some."""
    dab_weights: Floats
    """(nodes, 1), from 1 at a dab to 0 far from any."""

    @classmethod
    def of(cls, graph: Graph, marked: Floats) -> "Seeds":
        lengths = _stroke_lengths(graph, marked)[:, None] * (marked > 0)
        is_dab = (marked > 0) & (lengths < np.minimum(lengths.max(axis=0) / 2, _LONGEST_DAB))
        distances = graph.distances(graph.contrasts, is_dab.sum(axis=1, keepdims=True) > 0)
        return cls(marked, marked * ~is_dab, np.exp(-distances / _DAB_REACH))

    def with_class(self, nodes: Array) -> "Seeds":
        marked, strokes = (np.column_stack([part, nodes]) for part in (self.marked, self.strokes))
        return Seeds(marked, strokes, self.dab_weights)

    def blended(self, odds_from: Callable[[Floats], Floats]) -> Floats:
        """The odds from all marks near the dabs, and from the strokes alone elsewhere."""
        if not self.dab_weights.any():
            return odds_from(self.marked)
        near, far = map_items(odds_from, [self.marked, self.strokes])
        return far + self.dab_weights * (near - far)


def _stroke_lengths(graph: Graph, marked: Floats) -> Floats:
    """For each node, the length of a line as spread out as the connected marks that it is among."""
    strokes = graph.patches(np.where(marked.any(axis=1), marked.argmax(axis=1), -1))
    sizes = np.bincount(strokes)
    variances = sum(
        np.bincount(strokes, axis**2) / sizes - (np.bincount(strokes, axis) / sizes) ** 2
        for axis in graph.centers.T
    )
    return np.asarray(np.sqrt(12 * np.abs(variances) + 1 / graph.size)[strokes])
