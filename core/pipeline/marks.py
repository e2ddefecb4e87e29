"""What one image teaches: its strokes and its mask, turned into examples a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from core.base.arrays import Array, Bytes
from core.base.label_maps import count_labels
from core.base.parallel import map_items
from core.images.tiles import Box, grid_boxes
from core.images.truth import MaskOptions, Origin, read_truths
from core.models.taught.examples import Examples
from core.models.taught.pyramid import Pyramid
from core.models.taught.surroundings import Surroundings
from core.models.teaching import UNMARKED
from core.regions.strokes import Stroke, full_lines, paint

FROM_MASK = -1
"""The stroke number of an example that no stroke marks."""

NumberedStrokes = tuple[tuple[int, Stroke, int], ...]
"""Each with its number before it, and its label after it."""


@dataclass(frozen=True)
class MaskToLearn:
    paths: tuple[Path, ...]
    options: MaskOptions
    labels: dict[str, int]
    """Of its values."""
    most_blocks: int
    origin: Origin

    def marks(self, height: int, width: int) -> Bytes:
        """Of several segmentations, the first."""
        truth = read_truths(self.paths[:1], height, width, self.options, self.origin)[0]
        table = np.array([self.labels.get(name, UNMARKED) for name in truth.names], np.uint8)
        marks = table.take(truth.labels)
        return marks if truth.included is None else np.where(truth.included, marks, UNMARKED)


@dataclass(frozen=True, eq=False)
class MarkedImage:
    """Keeps each block's examples, so that a new stroke costs only the blocks that it crosses."""

    size: tuple[int, int]
    downsample: tuple[float, float]
    block_side: int
    mask: MaskToLearn | None
    _mask_blocks: dict[Box, Bytes] = field(default_factory=dict)
    _examples: dict[Box, tuple[NumberedStrokes, Examples | None]] = field(default_factory=dict)

    def examples(
        self, strokes: NumberedStrokes, load: Callable[[], Surroundings]
    ) -> list[Examples]:
        """`load` is called only if a block has changed."""
        blocks = grid_boxes(*self.size, (self.block_side,) * 2)
        if self.mask and not self._mask_blocks:
            self._mask_blocks.update(
                _chosen_blocks(self.mask.marks(*self.size), blocks, self.mask.most_blocks)
            )
        crossing = {}
        for block in blocks:
            lines = self._lines(block)
            inside = tuple(one for one in strokes if one[1].reaches(*lines))
            if inside or block in self._mask_blocks:
                crossing[block] = inside
        done = dict(self._examples)
        changed = [one for one, inside in crossing.items() if done.get(one, (None,))[0] != inside]
        for tile in load().tiles() if changed else ():
            if within := [block for block in changed if tile.holds(block)]:
                made = map_items(
                    partial(self._made, crossing, load(), load().pyramid(tile)), within
                )
                done |= {
                    block: (crossing[block], one) for block, one in zip(within, made, strict=True)
                }
        self._examples.clear()
        self._examples.update({block: done[block] for block in crossing})
        return [examples for block in crossing if (examples := done[block][1])]

    def _lines(self, block: Box) -> tuple[Array, Array]:
        rows, columns = np.arange(block.top, block.bottom), np.arange(block.left, block.right)
        return full_lines(rows, columns, self.downsample)

    def _made(
        self,
        strokes_in: dict[Box, NumberedStrokes],
        surroundings: Surroundings,
        tile: Pyramid,
        block: Box,
    ) -> Examples | None:
        marks = np.full(block.shape, UNMARKED, np.uint8)
        numbers = np.full(block.shape, FROM_MASK, np.int32)
        if crossing := strokes_in[block]:
            own_numbers, strokes, labels = zip(*crossing, strict=True)
            paint(strokes, labels, *self._lines(block), marks)
            paint(strokes, own_numbers, *self._lines(block), numbers)
        if block in self._mask_blocks:
            numbers[is_free := marks == UNMARKED] = FROM_MASK
            np.copyto(marks, self._mask_blocks[block], where=is_free)
        if (included := surroundings.source.read(block).included) is not None:
            marks[~included] = UNMARKED
        if marks.min() == UNMARKED:
            return None
        return Examples.of(surroundings, tile, block, marks, numbers)


def _chosen_blocks(marks: Bytes, blocks: list[Box], most: int) -> dict[Box, Bytes]:
    """The block that has most of each class, and others from all over the image."""
    counts = np.array([count_labels(marks[block.slices])[:UNMARKED] for block in blocks])
    chosen = dict.fromkeys(counts.argmax(axis=0)[counts.any(axis=0)].tolist() or [0])
    spread = np.random.default_rng(0).permutation(np.flatnonzero(counts.any(axis=1))).tolist()
    indices = list(chosen | dict.fromkeys(spread))[: max(most, len(chosen))]
    return {blocks[index]: marks[blocks[index].slices].copy() for index in indices}
