"""A study's groups: n, mean and SD over the units one level down, so that n is not inflated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats
from core.base.lazy import lazy
from core.export.tables import Row
from core.study.results import Quantity, StudyResults

_Key = tuple[str, ...]


@dataclass(frozen=True)
class Summary:
    values: Floats
    """One for each unit that has the quantity."""

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float | None:
        return float(self.values.mean()) if self.n else None

    @property
    def sd(self) -> float | None:
        """Of a sample, so with n − 1."""
        return float(self.values.std(ddof=1)) if self.n > 1 else None


@dataclass(frozen=True, eq=False)
class Group:
    levels: tuple[str, ...]
    time: int | None
    title: str
    units: list[str]
    images: int
    values: Floats
    """(units, quantities), with NaN where a unit has none."""

    def summary(self, column: int) -> Summary:
        values = self.values[:, column]
        return Summary(values[~np.isnan(values)])


@dataclass(frozen=True, eq=False)
class Groups:
    results: StudyResults
    quantities: Sequence[Quantity]

    @property
    def level(self) -> int:
        return min(self.results.study.group_level, self.results.depth)

    @property
    def units_are_images(self) -> bool:
        return self.level == self.results.depth

    @property
    def unit_title(self) -> str:
        return "images" if self.units_are_images else f"level {self.level + 1} folders"

    @lazy
    def all(self) -> list[Group]:
        """In the order of their first images. Time points are never averaged."""
        level = self.level
        members: dict[tuple[_Key, int | None], list[tuple[_Key, list[float | None]]]] = {}
        for row in self.results.rows:
            if figures := row.counted:
                levels, name = row.image.levels, row.image.name.rpartition("/")[2]
                # The last part tells apart namesakes, and a file from a folder.
                below = *levels[level:], f"{name}\0{row.image.name}"
                values = [one.of(figures) for one in self.quantities]
                members.setdefault((levels[:level], figures.plane.time), []).append((below, values))
        groups = []
        for (levels, time), rows in members.items():
            keys, values_of = [key for key, _ in rows], np.array([one for _, one in rows], float)
            images = len(set(keys))
            for length in range(max(map(len, keys)), 0, -1):
                keys, values_of = _means_by([key[:length] for key in keys], values_of)
            title = "/".join(levels) or ("Top folder" if level else "All images")
            title += f", time {time}" if time else ""
            units = [key[0].partition("\0")[0] for key in keys]
            groups.append(Group(levels, time, title, units, images, values_of))
        return groups

    def table(self) -> list[Row]:
        times = ["time"] * any(group.time for group in self.all)
        unit = "image" if self.units_are_images else f"level_{self.level + 1}"
        level_columns = self.results.level_columns[: self.level]
        table: list[Row] = [
            ("group", *level_columns, *times, "measure", "n", "mean", "sd", "unit", "images")
        ]
        for group in self.all:
            blank = [None] * (self.level - len(group.levels))
            place = group.title, *group.levels, *blank, *[group.time] * len(times)
            for column, quantity in enumerate(self.quantities):
                one = group.summary(column)
                table.append((*place, quantity.name, one.n, one.mean, one.sd, unit, group.images))
        return table


def _means_by(keys: Sequence[_Key], values: Floats) -> tuple[list[_Key], Floats]:
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    owners, is_known = [numbers[key] for key in keys], ~np.isnan(values)
    sums, counts = np.zeros((2, len(numbers), values.shape[1]))
    np.add.at(sums, owners, np.where(is_known, values, 0))
    np.add.at(counts, owners, is_known)
    return list(numbers), np.divide(sums, counts, np.full_like(sums, np.nan), where=counts > 0)
