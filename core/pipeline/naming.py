"""Naming classes by their colors, where there is no table to click."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.clustering.kernels import nearest_labels
from core.errors import UserError
from core.features.color_spaces import from_rgb
from core.images.srgb import Rgb, hex_color
from core.models.class_edits import renamed
from core.models.classes import MappedClass
from core.models.known_values import MARGIN
from core.pipeline.analysis import Analysis
from core.pipeline.editing import with_classes
from core.project.project import Project

_ABOUT_AS_NEAR = 4.0
_PLAINLY_UNLIKE = 45.0
"""In L*a*b*, from the nearest cluster. White for a gray glass is well within it."""


def with_typed_classes(
    analysis: Analysis, names: Sequence[tuple[Rgb, str]], backgrounds: Sequence[Rgb]
) -> Project:
    def edit(classes: Sequence[MappedClass]) -> list[MappedClass]:
        def index_of(rgb: Rgb) -> int:
            cluster = _member_of(analysis, rgb)
            return next(index for index, one in enumerate(edited) if cluster in one.clusters)

        edited = list(classes)
        for rgb, name in names:
            other = edited[index := index_of(rgb)].name
            if other != name and other in (typed for _, typed in names):
                raise UserError(
                    f"“{name}” and “{other}” fall in one class."
                    + " Raise -k." * (not analysis.is_taught)
                )
            edited = renamed(edited, index, name)
        for index in map(index_of, backgrounds):
            edited[index] = replace(edited[index], background=True)
        return edited

    return with_classes(analysis, edit)


def class_of_color(analysis: Analysis, rgb: Rgb) -> int:
    member, classes = _member_of(analysis, rgb), analysis.result()[1].classes
    return next(label for label, one in enumerate(classes) if member in one.clusters)


def _member_of(analysis: Analysis, rgb: Rgb) -> int:
    return (_taught_class_of if analysis.is_taught else _cluster_of)(analysis, rgb)


def _taught_class_of(analysis: Analysis, rgb: Rgb) -> int:
    """That of most of the examples nearest to the color."""
    assert analysis.taught
    lesson, image = analysis.taught.lesson(), analysis.sampled.image
    values = np.concatenate([one.values for one in lesson.blocks])
    colors = from_rgb(image.on_screen(image.colors_of(values)), "lab")
    gaps = np.linalg.norm(colors - from_rgb(np.array([rgb]), "lab"), axis=1)
    if gaps.min() > _PLAINLY_UNLIKE:
        raise UserError(f"{hex_color(rgb)} is unlike every class.")
    near = gaps <= gaps.min() + _ABOUT_AS_NEAR
    return int(np.bincount(lesson.example_labels[near], lesson.pixels[near]).argmax())


def _cluster_of(analysis: Analysis, rgb: Rgb) -> int:
    segmentation = analysis.result()[0]
    image, space, run = segmentation.sampled.image, segmentation.sampled.space, segmentation.run
    colors = image.on_screen(segmentation.colors)  # An empty cluster has its prototype's.
    gaps = np.linalg.norm(from_rgb(colors, "lab") - from_rgb(np.array([rgb]), "lab"), axis=1)
    if image.channels or image.display_gain > 1:
        cluster = int(gaps.argmin())
    else:
        features = from_rgb(np.array([rgb]), space.name).T.astype(np.float32)
        cluster = int(nearest_labels(features, run.last.prototypes, run.tie_order)[0])
    # A wide cluster may well hold a color that is far from its mean.
    if gaps.min() > _PLAINLY_UNLIKE and not _occurs(analysis, rgb):
        shown = ", ".join(dict.fromkeys(map(hex_color, colors[np.argsort(gaps)[:8]])))
        raise UserError(f"{hex_color(rgb)} is unlike every class. The nearest are {shown}.")
    return cluster


def _occurs(analysis: Analysis, rgb: Rgb) -> bool:
    image, target = analysis.sampled.image, from_rgb(np.array([rgb]), "lab")
    for summary in analysis.summaries():
        sample = summary.pixel_sample
        colors = image.on_screen(image.colors_of(sample.values / sample.levels_per_unit))
        if np.linalg.norm(from_rgb(colors, "lab") - target, axis=1).min() < MARGIN:
            return True
    return False
