"""From marked pixels to a model: cells, then superpixels, and back."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Floats
from core.base.parallel import checkpoint
from core.images.image import Image
from core.models.cut_out.evidence import everything_else, log_odds, odds_by_color
from core.models.cut_out.graph import Graph
from core.models.cut_out.grid import Grid
from core.models.cut_out.labeling import cheapest_labels, without_islands
from core.models.cut_out.marks import Marks, marks_on
from core.models.cut_out.model import CutOutModel
from core.models.cut_out.seeds import Seeds
from core.models.cut_out.voting import Voters

_CELLS_PER_DEVIATION = 1.5
"""The distance that counts as much as a superpixel's usual deviation in color."""


@dataclass(frozen=True, eq=False)
class CutOutImage:
    """All that does not depend on strokes. Keep it between them."""

    image: Image
    grid: Grid
    graph: Graph

    @classmethod
    def of(cls, image: Image) -> "CutOutImage":
        grid = Grid.of(image)
        checkpoint()
        return cls(image, grid, Graph.of(grid))

    def model(self, rows: Array, columns: Array, labels: Array, count: int) -> CutOutModel:
        """From the marked pixels, whose labels are below `count`.

        While only one class has marks, what is not of it is UNCLASSIFIED.
        """
        graph, shape = self.graph, self.grid.shape
        marks = marks_on(self.grid, self.image, rows, columns, labels, count)
        marked = np.zeros((graph.size, len(marks.classes)))
        np.add.at(marked, (graph.node_of_cell[marks.cells], marks.indices), 1.0)
        indices, doubts = (part[graph.node_of_cell] for part in _solve(graph, marked))
        self._divide_shared_nodes(marks, marked, indices)
        cell_labels = np.append(marks.classes, UNCLASSIFIED).astype(np.uint8)[indices]
        is_marked = np.bincount(marks.cells, minlength=len(indices)) > 0
        voters = Voters.of(self.grid, cell_labels.reshape(shape), is_marked.reshape(shape))
        return CutOutModel(voters, np.where(is_marked, 0, doubts).astype(np.float32).reshape(shape))

    def _divide_shared_nodes(self, marks: Marks, marked: Floats, indices: Array) -> None:
        """In a superpixel with marks of several classes, each cell follows the nearest mark."""
        from scipy.spatial import KDTree

        grid, nodes = self.grid, self.graph.node_of_cell
        is_shared = (np.count_nonzero(marked, axis=1) > 1)[nodes]
        if not is_shared.any():
            return
        variation = np.bincount(nodes, grid.variation.ravel()) / np.bincount(nodes)
        color_scales = _CELLS_PER_DEVIATION / np.sqrt(variation + 1e-6)

        def points(cells: Array) -> Array:
            place = np.unravel_index(cells, grid.shape)
            far_apart = nodes[cells] * float(len(nodes))
            colors = grid.colors[place] * color_scales[nodes[cells], None]
            return np.column_stack([far_apart, *place, colors])

        # The class with the fewest marks goes first in a cell: it is the likeliest correction.
        sources = np.flatnonzero(is_shared[marks.cells])
        sources = sources[np.argsort(marked.sum(axis=0)[marks.indices[sources]], kind="stable")]
        cells, firsts = np.unique(marks.cells[sources], return_index=True)
        indices[cells] = marks.indices[sources[firsts]]
        is_shared[cells] = False
        unmarked = np.flatnonzero(is_shared)
        indices[unmarked] = indices[cells[KDTree(points(cells)).query(points(unmarked))[1]]]


def _solve(graph: Graph, marked: Floats) -> tuple[Array, Array]:
    """Each node's column of `marked`, or one past the last for none of them, and its doubt."""
    from scipy.special import softmax

    if not marked.any():
        return np.zeros(graph.size, int), np.ones(graph.size)
    seeds, has_rest = Seeds.of(graph, marked), marked.shape[1] == 1
    if has_rest:
        rest = everything_else(graph, marked[:, 0] > 0)
        if not rest.any():
            return np.zeros(graph.size, int), np.zeros(graph.size)
        seeds = seeds.with_class(rest)

    def labeled(odds: Floats, contrasts: Floats) -> Array:
        labels = cheapest_labels(graph, odds, contrasts, seeds.marked)
        return without_islands(graph, labels, seeds.marked, has_rest)

    odds = seeds.blended(partial(log_odds, graph))
    indices = labeled(*odds_by_color(graph, labeled(odds, graph.contrasts), seeds))
    shares = softmax(odds, axis=1)[np.arange(graph.size), indices]
    is_settled = np.count_nonzero(marked, axis=1) == 1
    return indices, np.where(is_settled, 0, np.minimum(2 * (1 - shares), 1))
