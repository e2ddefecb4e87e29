"""Reading a version 1 project file, so that it gives the counts that it always gave."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, convert

from core.clustering.settings import Settings
from core.errors import UserError
from core.features.placement import Placement
from core.features.space import FeatureSpace
from core.images.image import Image
from core.images.read_options import ReadOptions
from core.images.reading import read_image_as
from core.images.srgb import Rgb, as_rgb
from core.models.classes import Anchor, Grouping, PixelClass, Role
from core.models.false_colors import FALSE_COLORS
from core.models.fitted import FittedModel, LearnedValues
from core.models.known_values import KnownValues
from core.models.lighting import DARKEST_BACKGROUND, Lighting
from core.models.lighting_sample import LightingSample
from core.project import schema
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import TypedScale, declared_size, reduction
from core.regions.exclusion import ExcludedColor, Region


class _Image(Struct):
    path: str
    plane: schema.Index
    regions: tuple[Region, ...]
    truth: tuple[str, ...]


class _ExcludedColor(Struct):
    rgb: Rgb
    tolerance: float


class _Class(Struct):
    clusters: Annotated[tuple[int, ...], Meta(min_length=1)]
    name: str
    background: bool


class _Grouping(Struct):
    classes: tuple[_Class, ...]
    anchors: tuple[Rgb, ...]


class _Reference(Struct):
    colors: tuple[Rgb, ...]
    background: Rgb | None
    known: bytes


class Document(Struct):
    images: Annotated[tuple[_Image, ...], Meta(min_length=1)]
    settings: schema.Settings
    excluded_colors: tuple[_ExcludedColor, ...]
    paused: bool
    prototypes: schema.Matrix
    grouping: _Grouping
    min_speck: int
    pixel_size_um: float | None
    reference: _Reference | None


def migrated(document: Document, locate: Callable[[str], Path]) -> Project:
    """Version 1 left some things to its images, so those that can be found are read."""
    settings = convert(document.settings, Settings, from_attributes=True)
    reading = ReadOptions(document.images[0].plane, kind="composite")
    images, samples = [], []
    for index, entry in enumerate(document.images):
        path, image = locate(entry.path), None
        if index == 0 or entry.regions or document.pixel_size_um is not None:
            with suppress(UserError):
                image = read_image_as(path, reading)
        if index == 0 and image:
            reading = image.read_as  # Another file's display colors then change nothing.
        regions = tuple(one.scaled(*image.downsample) if image else one for one in entry.regions)
        if image and not image.channels:
            samples.append(LightingSample.of(image))
        scale = _typed_scale(document.pixel_size_um, image)
        images.append(ProjectImage(path, regions, tuple(map(locate, entry.truth)), scale))
    return Project(
        tuple(images),
        settings,
        tuple(
            ExcludedColor(Placement("rgb", e.rgb), e.tolerance) for e in document.excluded_colors
        ),
        reading,
        paused=document.paused,
        grouping=_grouping(document, FeatureSpace.named((), settings)),
        min_speck=document.min_speck,
        model=_model(document, samples),
    )


def _typed_scale(size: float | None, image: Image | None) -> TypedScale | None:
    """Version 1 typed the size of the pixels that were read, even at a reduced level."""
    if size is None:
        return None
    return TypedScale(size / reduction(image), declared_size(image)) if image else TypedScale(size)


def _grouping(document: Document, space: FeatureSpace) -> Grouping:
    old = document.grouping
    members = sorted(cluster for one in old.classes for cluster in one.clusters)
    if members != list(range(len(old.anchors))) or len(members) > len(FALSE_COLORS):
        raise UserError("The classes do not hold each cluster once.")
    places = [Placement("rgb", rgb) for rgb in old.anchors]
    if document.prototypes and places:
        if len(places) != len(document.prototypes):
            raise UserError("The classes do not hold each cluster once.")
        places = [Placement(space.name, row[: space.value_axes]) for row in document.prototypes]
    classes, owners = [], dict[int, int]()
    made = (one for one in old.classes if one.name or one.background or len(one.clusters) > 1)
    for class_id, one in enumerate(made, 1):
        color = as_rgb(FALSE_COLORS[one.clusters[0]]) if one.name else None
        role: Role = "background" if one.background else "foreground"
        classes.append(PixelClass(class_id, one.name, color, role))
        owners |= dict.fromkeys(one.clusters, class_id)
    anchors = tuple(Anchor(place, owners.get(k)) for k, place in enumerate(places))
    return Grouping(tuple(classes), anchors)


def _model(document: Document, samples: list[LightingSample]) -> FittedModel | None:
    if not document.prototypes:
        return None
    learned = None
    if old := document.reference:
        lighting = None
        if old.background and max(old.background) > DARKEST_BACKGROUND:
            if len(samples) == len(document.images):
                lighting = Lighting.of(samples)
            else:
                colors = np.reshape(document.grouping.anchors or old.colors, (-1, 3))
                lighting = Lighting.guessed(old.background, colors, samples)
        learned = LearnedValues(KnownValues(old.known), old.colors, lighting)
    return FittedModel(document.prototypes, tuple(range(len(document.prototypes))), learned)
