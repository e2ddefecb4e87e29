"""Classes: named groups of clusters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array, Floats
from core.clustering.spaces import from_rgb


@dataclass(frozen=True)
class ColorClass:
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

    classes: tuple[ColorClass, ...] = ()
    """Every cluster is in exactly one. Empty until the user names or groups something."""
    anchors: tuple[tuple[float, ...], ...] = ()
    """The sRGB of each prototype that `classes` numbers."""

    @classmethod
    def of(cls, classes: Sequence[ColorClass], prototype_rgb: Floats) -> "Grouping":
        if all(one == ColorClass(one.clusters[:1]) for one in classes):
            return cls()
        return cls(_in_order(classes), tuple(map(tuple, prototype_rgb.tolist())))

    def follow(self, prototype_rgb: Floats) -> tuple[ColorClass, ...]:
        """The classes of these prototypes, each of which joins that of its nearest anchor."""
        anchors = np.array(self.anchors)
        if anchors.shape == prototype_rgb.shape and np.allclose(anchors, prototype_rgb):
            return self.classes
        gaps = from_rgb(prototype_rgb, "lab")[:, None] - from_rgb(anchors, "lab")
        joined = class_of_cluster(self.classes)[(gaps**2).sum(axis=2).argmin(axis=1)]
        followed: list[ColorClass] = []
        for index, old in enumerate(self.classes):
            members = tuple(np.flatnonzero(joined == index).tolist())
            if old == ColorClass(old.clusters[:1]):
                followed += [ColorClass((member,)) for member in members]
            elif members:
                followed.append(replace(old, clusters=members))
        return _in_order(followed)


def one_each(k: int) -> tuple[ColorClass, ...]:
    return tuple(ColorClass((cluster,)) for cluster in range(k))


def class_of_cluster(classes: Sequence[ColorClass]) -> Array:
    table = np.empty(sum(len(one.clusters) for one in classes), np.uint8)
    for index, one in enumerate(classes):
        table[list(one.clusters)] = index
    return table


def grouped(classes: Sequence[ColorClass], chosen: Collection[int]) -> list[ColorClass]:
    """The chosen classes as one, under the first name among them."""
    members = [classes[index] for index in sorted(chosen)]
    clusters = tuple(sorted(cluster for one in members for cluster in one.clusters))
    name = next((one.name for one in members if one.name), "")
    merged = ColorClass(clusters, name, any(one.background for one in members))
    return [merged, *(one for index, one in enumerate(classes) if index not in chosen)]


def ungrouped(classes: Sequence[ColorClass], chosen: Collection[int]) -> list[ColorClass]:
    singles = [ColorClass((cluster,)) for index in chosen for cluster in classes[index].clusters]
    return [*singles, *(one for index, one in enumerate(classes) if index not in chosen)]


def renamed(classes: Sequence[ColorClass], index: int, name: str) -> list[ColorClass]:
    """One name means one class, so taking another's name joins it."""
    changed = list(classes)
    changed[index] = replace(classes[index], name=name)
    namesakes = [i for i, one in enumerate(changed) if name and one.name == name]
    return grouped(changed, namesakes) if namesakes else changed


def with_background(classes: Sequence[ColorClass], chosen: Collection[int]) -> list[ColorClass]:
    return [replace(one, background=index in chosen) for index, one in enumerate(classes)]


def _in_order(classes: Sequence[ColorClass]) -> tuple[ColorClass, ...]:
    return tuple(sorted(classes, key=lambda one: one.clusters))
