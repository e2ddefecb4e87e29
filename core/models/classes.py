"""Classes, and which clusters belong to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.artwork.recoloring import Recolor
from core.base.arrays import UNCLASSIFIED, Array, Floats
from core.errors import UserError
from core.features.placement import Placement
from core.features.space import FeatureSpace
from core.images.srgb import Rgb, as_rgb
from core.models.false_colors import FALSE_COLORS
from core.objects.rules import ObjectRules

Role = Literal["foreground", "background"]


@dataclass(frozen=True)
class PixelClass:
    """Something that the user has made. It lasts, with or without pixels, until they delete it."""

    id: int
    name: str = ""
    color: Rgb | None = None
    """None until it is named or colored; it then has its first cluster's false color."""
    role: Role = "foreground"
    recolor: Recolor | None = None
    depth: int | None = None
    """Its place in the stack of layers, from the bottom, once the user has ordered that."""
    objects: ObjectRules | None = None
    """None unless its objects are counted."""


@dataclass(frozen=True)
class Anchor:
    """Where a prototype lay when the classes were last edited, and the class that it had."""

    place: Placement
    class_id: int | None


@dataclass(frozen=True)
class MappedClass:
    """One label of a class map: a class with its clusters of the moment, or a cluster in none."""

    clusters: tuple[int, ...]
    color: Rgb
    """For outlines, overlays and false colors."""
    name: str = ""
    background: bool = False
    id: int | None = None
    keeps_color: bool = False
    recolor: Recolor | None = None
    depth: int | None = None
    objects: ObjectRules | None = None
    noun: str = "Cluster"
    """What its clusters are called."""

    @classmethod
    def of(cls, one: PixelClass, clusters: tuple[int, ...], usual_color: Rgb) -> "MappedClass":
        facts = one.name, one.role == "background", one.id, one.color is not None
        return cls(clusters, one.color or usual_color, *facts, one.recolor, one.depth, one.objects)

    def stored(self, class_id: int) -> PixelClass:
        color = self.color if self.name or self.keeps_color else None
        role: Role = "background" if self.background else "foreground"
        return PixelClass(class_id, self.name, color, role, self.recolor, self.depth, self.objects)

    @property
    def title(self) -> str:
        if self.name or not self.clusters:
            return self.name or ("Background" if self.background else f"Class {self.id}")
        numbers = " + ".join(str(cluster + 1) for cluster in self.clusters)
        return f"{self.noun}{'s' * (len(self.clusters) > 1)} {numbers}"

    @property
    def is_class(self) -> bool:
        """Whether it holds anything that the user chose."""
        is_layer = self.recolor or self.depth is not None
        is_marked = self.name or self.background or self.keeps_color or self.objects
        return bool(is_marked or is_layer or len(self.clusters) != 1)


@dataclass(frozen=True)
class Grouping:
    """The classes, tied to places and not to cluster numbers, so that they outlive a new run."""

    classes: tuple[PixelClass, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    """One for each prototype of that time, then those of the classes that had no cluster."""

    def __post_init__(self) -> None:
        ids = {one.id for one in self.classes}
        if len(ids) < len(self.classes) or {one.class_id for one in self.anchors} - ids - {None}:
            raise UserError("The classes and their anchors do not match.")

    def mapped(self, space: FeatureSpace, prototypes: Floats) -> tuple[MappedClass, ...]:
        """One entry per label, in the order of their first clusters, and last those with none."""
        owners = self._owners(space, prototypes)
        palette = _cluster_colors(len(owners), {one.color for one in self.classes})
        mapped = [MappedClass((k,), palette[k]) for k, owner in enumerate(owners) if owner is None]
        for one in self.classes:
            clusters = tuple(k for k, owner in enumerate(owners) if owner == one.id)
            color = palette[clusters[0]] if clusters else as_rgb(FALSE_COLORS[-1])
            if self._is_only_ordered(one):
                for k in clusters:
                    own_id = one.id if k == clusters[0] else None
                    mapped.append(MappedClass((k,), palette[k], id=own_id, depth=one.depth))
            else:
                mapped.append(MappedClass.of(one, clusters, color))
        if len(mapped) > UNCLASSIFIED:
            raise UserError(f"There can be at most {UNCLASSIFIED} classes and free clusters.")
        return tuple(sorted(mapped, key=lambda one: one.clusters[:1] or (len(owners),)))

    def updated(
        self, mapped: Sequence[MappedClass], space: FeatureSpace, prototypes: Floats
    ) -> "Grouping":
        """With the classes of `mapped`, which is an edit of what `self.mapped` gave."""
        last_id = max((one.id for one in self.classes), default=0)
        classes, owners = [], dict[int, int]()
        for one in filter(lambda one: one.is_class, mapped):
            if (class_id := one.id) is None:
                class_id = last_id = last_id + 1
            classes.append(one.stored(class_id))
            owners |= dict.fromkeys(one.clusters, class_id)
        if not classes:
            return Grouping()
        places = map(space.plotted_placement, prototypes)
        anchors = [Anchor(place, owners.get(k)) for k, place in enumerate(places)]
        without_clusters = {one.id for one in classes} - set(owners.values())
        anchors += [one for one in self.anchors if one.class_id in without_clusters]
        return Grouping(tuple(sorted(classes, key=lambda one: one.id)), tuple(anchors))

    def _is_only_ordered(self, one: PixelClass) -> bool:
        """A place in the stack neither joins the clusters of another K nor outlasts its own."""
        is_plain = one.depth is not None and one == PixelClass(one.id, depth=one.depth)
        return is_plain and sum(anchor.class_id == one.id for anchor in self.anchors) == 1

    def _owners(self, space: FeatureSpace, prototypes: Floats) -> list[int | None]:
        """Each prototype's class, which is that of its nearest anchor."""
        feature, k = space.value_feature, len(prototypes)
        anchors = [one for one in self.anchors if feature.understands(one.place)]
        if not anchors:
            return [None] * k
        has_texture = any(one.place.texture for one in anchors)
        axes = space.plotted_axes if has_texture else space.value_axes
        places = space.prototypes(tuple(one.place for one in anchors))[:, :axes]
        points = prototypes[:, :axes]
        # Unmoved prototypes keep their own anchors, even where several coincide.
        if len(places) < k or not np.allclose(places[:k], points, rtol=1e-12, atol=1e-12):
            nearest = ((points[:, None] - places) ** 2).sum(axis=2).argmin(axis=1)
            anchors = [anchors[index] for index in nearest]
        return [one.class_id for one in anchors[:k]]


def one_each(k: int) -> tuple[MappedClass, ...]:
    return tuple(MappedClass((index,), rgb) for index, rgb in enumerate(_cluster_colors(k, set())))


def class_of_cluster(classes: Sequence[MappedClass]) -> Array:
    table = np.empty(sum(len(one.clusters) for one in classes), np.uint8)
    for index, one in enumerate(classes):
        table[list(one.clusters)] = index
    return table


def class_sums(classes: Sequence[MappedClass], per_cluster: Array) -> Array:
    return np.bincount(class_of_cluster(classes), per_cluster, len(classes))


def class_means(classes: Sequence[MappedClass], means: Floats, pixels: Array) -> Floats:
    """The mean of each class's clusters' `means`, by their pixels; 0 without clusters."""
    weights = pixels + 1e-9  # Clusters without pixels still give their class a mean.
    shares = weights / class_sums(classes, weights)[class_of_cluster(classes)]
    return np.stack([class_sums(classes, shares * axis) for axis in means.T], axis=1)


def _cluster_colors(k: int, taken: set[Rgb | None]) -> list[Rgb]:
    """Each cluster's usual false color, or a spare one where a class keeps that."""
    usual = [as_rgb(rgb) for rgb in FALSE_COLORS[: k + len(taken)]]
    spare = (rgb for rgb in usual[k:] if rgb not in taken)
    return [next(spare, rgb) if rgb in taken else rgb for rgb in usual[:k]]
