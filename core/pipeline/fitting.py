"""Freezing a project: fixing its prototypes, and noting what its images looked like."""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats, Mask
from core.clustering.kernels import nearest_labels
from core.errors import UserError
from core.features.color_spaces import convert
from core.features.pixel_values import tally
from core.features.space import FeatureSpace
from core.models.classes import Grouping, MappedClass, class_of_cluster, one_each
from core.models.known_colors import known_cells
from core.models.lighting import find_background
from core.pipeline.analysis import Analysis
from core.pipeline.class_map import class_colors
from core.pipeline.summary import ImageSummary
from core.project.project import Project


@dataclass(frozen=True, eq=False)
class Reference:
    """What the learning images looked like."""

    known: Mask
    """For each cell of `known_colors`, whether its colors get a class."""
    colors: Floats
    """(classes, 3): each class's mean color."""
    background: Floats | None
    background_is_lightest: bool
    pixel_size_um: float | None


@dataclass(frozen=True, eq=False)
class Frozen:
    """A project with its prototypes fixed. This is what is saved, and what a batch applies."""

    project: Project
    reference: Reference | None
    """None where the prototypes serve no other image: with position features, or none yet."""

    @property
    def classes(self) -> tuple[MappedClass, ...]:
        return self.project.grouping.classes or one_each(self.project.settings.k)

    def require_reference(self) -> Reference:
        if self.project.settings.position:
            raise UserError(
                "This project uses position features. Positions mean nothing on another image, "
                "so set the position weight to 0 and save it again."
            )
        if self.reference is None:
            raise UserError("This project has no prototypes yet.")
        return self.reference


def freeze(analysis: Analysis) -> Frozen:
    if analysis.segmentation is None:
        return Frozen(analysis.project, None)
    found, class_map = analysis.result()
    prototypes, space = found.run.last.prototypes, found.sampled.space
    project = replace(
        analysis.project,
        prototypes=tuple(map(tuple, prototypes.tolist())),
        grouping=Grouping.of(class_map.classes, found.prototype_rgb),
    )
    if space.position:
        return Frozen(project, None)
    summaries = analysis.all_summaries()
    pixels, colors = _clusters_in(summaries, space, prototypes)
    is_background = np.array([one.background for one in class_map.classes])
    behind = is_background[class_of_cluster(class_map.classes)]
    background, lightest = None, False
    if behind.any():
        lightest = bool(behind[np.argmax(colors.sum(axis=1) * (pixels > 0))])
        background = _usual_background(summaries, colors[np.argmax(pixels * behind)], lightest)
    sizes = {summary.pixel_size_um for summary in summaries}
    reference = Reference(
        known_cells(np.logical_or.reduce([summary.seen for summary in summaries])),
        class_colors(class_map.classes, colors, pixels),
        background,
        lightest,
        project.pixel_size_um or (sizes.pop() if len(sizes) == 1 else None),
    )
    return Frozen(project, reference)


def _clusters_in(
    summaries: list[ImageSummary], space: FeatureSpace, prototypes: Floats
) -> tuple[Floats, Floats]:
    """Roughly, each cluster's pixels and mean color over all the images."""
    pixels = np.zeros(len(prototypes))
    sums = space.rgb(prototypes) * 1e-9  # The color of a cluster that no probe hits.
    for summary in summaries:
        rgb = summary.probe.rgb
        labels = nearest_labels(convert(rgb, space.space), prototypes)
        hits, means = tally(rgb, np.ones(len(rgb), np.uint32), labels, len(prototypes))
        hits = hits * summary.samples.pixels / len(rgb)
        pixels += hits
        sums += hits[:, None] * means
    return pixels, sums / (pixels[:, None] + 1e-9)


def _usual_background(summaries: list[ImageSummary], rough: Floats, lightest: bool) -> Floats:
    found = [find_background(summary.lighting.rgb, rough, lightest) for summary in summaries]
    return np.asarray(np.median([one for one in found if one is not None] or [rough], axis=0))
