"""From marked pixels to a model."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array
from core.images.image import Image
from core.models.cut_out.grid import Grid
from core.models.cut_out.model import CutOutModel
from core.models.cut_out.superpixels import neighboring_cells, superpixels


@dataclass(frozen=True, eq=False)
class CutOutImage:
    """All that does not depend on strokes."""

    grid: Grid
    superpixels: Array

    @classmethod
    def of(cls, image: Image) -> "CutOutImage":
        grid = Grid.of(image)
        return cls(grid, superpixels(grid.features))

    def model(self, rows: Array, columns: Array, labels: Array, count: int) -> CutOutModel:
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        nodes, sizes = self.superpixels, np.bincount(self.superpixels)
        means = np.array([np.bincount(nodes, f) / sizes for f in self.grid.flat_features.T]).T
        first, second = (nodes[cells] for cells in neighboring_cells(self.grid.shape))
        first, second = np.divmod(np.unique(first * len(sizes) + second), len(sizes))
        costs = np.sum((means[first] - means[second]) ** 2, axis=1) + 0.01
        graph = csr_matrix((costs, (first, second)), (len(sizes),) * 2)
        marked = nodes[self.grid.cells_of(rows, columns)]
        seeds = {label: np.unique(marked[labels == label]) for label in np.unique(labels)}
        if len(seeds) < 2:
            cells = nodes.reshape(self.grid.shape)
            seeds[UNCLASSIFIED] = np.unique(np.r_[cells[0], cells[-1], cells[:, 0], cells[:, -1]])
        distances = np.array([dijkstra(graph, False, s, min_only=True) for s in seeds.values()])
        ordered = np.sort(distances, axis=0)[:2] + 1e-6
        doubts = (ordered[0] / ordered[-1])[nodes]
        winners = np.array(list(seeds))[distances.argmin(axis=0)][nodes]
        return CutOutModel.of(self.grid, winners, np.ones(len(nodes)), doubts)
