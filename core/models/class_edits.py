"""The user's edits to a list of classes. Indices are positions in that list."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from core.artwork.recoloring import Recolor
from core.images.srgb import Rgb
from core.models.classes import MappedClass

Classes = Sequence[MappedClass]


def grouped(classes: Classes, chosen: Collection[int]) -> list[MappedClass]:
    """The chosen ones join the first among them that has a name, or else that is a class."""
    members = [classes[index] for index in sorted(chosen)]
    first = min(members, key=lambda one: (not one.name, not one.is_class))
    clusters = tuple(sorted(cluster for one in members for cluster in one.clusters))
    merged = replace(first, clusters=clusters, background=any(one.background for one in members))
    return [merged, *_without(classes, chosen)]


def ungrouped(classes: Classes, chosen: Collection[int]) -> list[MappedClass]:
    """Each class stays, with its first cluster, and its others become free."""
    split = [classes[index] for index in chosen]
    kept = [replace(one, clusters=one.clusters[:1]) for one in split]
    freed = [MappedClass((cluster,), one.color) for one in split for cluster in one.clusters[1:]]
    return [*kept, *freed, *_without(classes, chosen)]


def deleted(classes: Classes, chosen: Collection[int]) -> list[MappedClass]:
    gone = [classes[index] for index in chosen]
    freed = [MappedClass((cluster,), one.color) for one in gone for cluster in one.clusters]
    return [*freed, *_without(classes, chosen)]


def renamed(classes: Classes, index: int, name: str) -> list[MappedClass]:
    """One name means one class, so taking another's name joins it."""
    changed = list(classes)
    if namesakes := [i for i, one in enumerate(classes) if name and one.name == name]:
        changed[index] = (
            replace(classes[index], name="") if index not in namesakes else classes[index]
        )
        return grouped(changed, {index, *namesakes})
    changed[index] = replace(classes[index], name=name)
    return changed


def recolored(classes: Classes, index: int, color: Rgb) -> list[MappedClass]:
    changed = list(classes)
    changed[index] = replace(classes[index], color=color, keeps_color=True)
    return changed


def with_background(classes: Classes, chosen: Collection[int]) -> list[MappedClass]:
    return [replace(one, background=index in chosen) for index, one in enumerate(classes)]


def _without(classes: Classes, chosen: Collection[int]) -> list[MappedClass]:
    return [one for index, one in enumerate(classes) if index not in chosen]


def with_new_color(
    classes: Classes, chosen: Collection[int], recolor: Recolor | None
) -> list[MappedClass]:
    """What the chosen layers' pixels become, as against the color that marks them."""
    return [
        replace(one, recolor=recolor) if index in chosen else one
        for index, one in enumerate(classes)
    ]


def stacked(classes: Classes, order: Sequence[int]) -> list[MappedClass]:
    """`order` has every index, from the bottom layer to the top."""
    return [replace(one, depth=order.index(index)) for index, one in enumerate(classes)]
