"""Many short lists, kept one after another in a single array."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Mask
from core.base.lazy import lazy


@dataclass(frozen=True, eq=False)
class Groups:
    bounds: Array
    """Group i has the items from `bounds[i]` up to `bounds[i + 1]`. None is empty."""

    @classmethod
    def of_sizes(cls, sizes: Array) -> "Groups":
        return cls(np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64))

    @classmethod
    def starting_at(cls, is_first: Mask) -> "Groups":
        return cls(np.append(np.flatnonzero(is_first), len(is_first)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def firsts(self) -> Array:
        return self.bounds[:-1]

    @property
    def lasts(self) -> Array:
        return self.bounds[1:] - 1

    @property
    def sizes(self) -> Array:
        return np.diff(self.bounds)

    @lazy
    def owners(self) -> Array:
        """Each item's group."""
        return self.spread(np.arange(len(self), dtype=np.int32))

    def spread(self, values: Array) -> Array:
        """A value for each group, as one for each item."""
        return np.repeat(values, self.sizes, axis=0)

    def sums(self, values: Array) -> Array:
        return np.add.reduceat(values, self.firsts)

    def means(self, values: Array) -> Array:
        return np.asarray(self.sums(values) / self.sizes)

    def before(self, values: Array) -> Array:
        """Each item's predecessor's value, with each group as a ring."""
        shifted = np.roll(values, 1, axis=0)
        shifted[self.firsts] = values[self.lasts]
        return shifted

    def after(self, values: Array) -> Array:
        shifted = np.roll(values, -1, axis=0)
        shifted[self.lasts] = values[self.firsts]
        return shifted

    def moved(self, items: Array, steps: int) -> Array:
        """The indices of the items that many steps further around their rings."""
        owners = self.owners[items]
        firsts = self.firsts[owners]
        return np.asarray(firsts + (items + steps - firsts) % self.sizes[owners])

    def select(self, chosen: Array) -> tuple[Array, "Groups"]:
        """The items of the groups with these indices, and how those are grouped."""
        groups = Groups.of_sizes(self.sizes[chosen])
        return groups.items_from(self.firsts[chosen]), groups

    def items_from(self, firsts: Array) -> Array:
        """The indices that the items have where the groups start at `firsts` instead."""
        return np.asarray(self.spread(firsts - self.firsts) + np.arange(self.bounds[-1]))
