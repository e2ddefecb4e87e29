"""Classes: named groups of clusters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Array, Floats
from core.features.color_spaces import from_rgb


@dataclass(frozen=True)
class MappedClass:
    clusters: tuple[int, ...]
    name: str = ""
    """Empty until the user gives one."""
    background: bool = False

    @property
    def title(self) -> str:
        numbers = " + ".join(str(cluster + 1) for cluster in self.clusters)
        return self.name or f"Cluster{'s' * (len(self.clusters) > 1)} {numbers}"


@dataclass(frozen=True)
class Grouping:
    """The user's classes, tied to colors and not to numbers, so that they outlive a new run."""

    classes: tuple[MappedClass, ...] = ()
    """Every cluster is in exactly one. Empty until the user names or groups something."""
    anchors: tuple[tuple[float, ...], ...] = ()
    """The sRGB of each prototype that `classes` numbers."""

    @classmethod
    def of(cls, classes: Sequence[MappedClass], prototype_rgb: Floats) -> "Grouping":
        if all(one == MappedClass(one.clusters[:1]) for one in classes):
            return cls()
        return cls(_in_order(classes), tuple(map(tuple, prototype_rgb.tolist())))

    def follow(self, prototype_rgb: Floats) -> tuple[MappedClass, ...]:
        """The classes of these prototypes, each of which joins that of its nearest anchor."""
        anchors = np.array(self.anchors)
        if anchors.shape == prototype_rgb.shape and np.allclose(anchors, prototype_rgb):
            return self.classes
        gaps = from_rgb(prototype_rgb, "lab")[:, None] - from_rgb(anchors, "lab")
        joined = class_of_cluster(self.classes)[(gaps**2).sum(axis=2).argmin(axis=1)]
        followed: list[MappedClass] = []
        for index, old in enumerate(self.classes):
            members = tuple(np.flatnonzero(joined == index).tolist())
            if old == MappedClass(old.clusters[:1]):
                followed += [MappedClass((member,)) for member in members]
            elif members:
                followed.append(replace(old, clusters=members))
        return _in_order(followed)


def one_each(k: int) -> tuple[MappedClass, ...]:
    return tuple(MappedClass((cluster,)) for cluster in range(k))


def class_of_cluster(classes: Sequence[MappedClass]) -> Array:
    table = np.empty(sum(len(one.clusters) for one in classes), np.uint8)
    for index, one in enumerate(classes):
        table[list(one.clusters)] = index
    return table


def grouped(classes: Sequence[MappedClass], chosen: Collection[int]) -> list[MappedClass]:
    """The chosen classes as one, under the first name among them."""
    members = [classes[index] for index in sorted(chosen)]
    clusters = tuple(sorted(cluster for one in members for cluster in one.clusters))
    name = next((one.name for one in members if one.name), "")
    merged = MappedClass(clusters, name, any(one.background for one in members))
    return [merged, *(one for index, one in enumerate(classes) if index not in chosen)]


def ungrouped(classes: Sequence[MappedClass], chosen: Collection[int]) -> list[MappedClass]:
    singles = [MappedClass((cluster,)) for index in chosen for cluster in classes[index].clusters]
    return [*singles, *(one for index, one in enumerate(classes) if index not in chosen)]


def renamed(classes: Sequence[MappedClass], index: int, name: str) -> list[MappedClass]:
    """One name means one class, so taking another's name joins it."""
    changed = list(classes)
    changed[index] = replace(classes[index], name=name)
    namesakes = [i for i, one in enumerate(changed) if name and one.name == name]
    return grouped(changed, namesakes) if namesakes else changed


def with_background(classes: Sequence[MappedClass], chosen: Collection[int]) -> list[MappedClass]:
    return [replace(one, background=index in chosen) for index, one in enumerate(classes)]


def _in_order(classes: Sequence[MappedClass]) -> tuple[MappedClass, ...]:
    return tuple(sorted(classes, key=lambda one: one.clusters))
