"""Fixing a project's model, which is what is saved, and what a study applies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.base.arrays import Floats
from core.clustering.kernels import nearest_labels
from core.features.pixel_values import ONCE_EACH, tally
from core.images.tiles import Tile
from core.models.classes import class_means, class_of_cluster
from core.models.fitted import FittedModel, LearnedValues
from core.models.known_values import KnownValues
from core.models.lighting import Lighting
from core.models.teaching import Teaching
from core.pipeline.analysis import Analysis, analyze
from core.pipeline.summary import ImageSummary
from core.project.project import Project
from core.project.scale import declared_size


def fitted_project(analysis: Analysis) -> Project:
    """The project, completed with how its files are read and shown, and with its model."""
    analysis = analysis.of_own_image
    project, summaries = analysis.project, analysis.summaries()
    images = tuple(
        replace(image, scale=image.scale and replace(image.scale, declared_um=declared_size(one)))
        for image, one in zip(project.images, summaries, strict=True)
    )
    unused = [one for one in project.channel_display if one.name not in analysis.reading.channels]
    display = *analysis.channels, *unused
    project = replace(project, images=images, reading=analysis.reading, channel_display=display)
    if project.teaching:
        return replace(project, teaching=fitted_teaching(analysis))
    if analysis.segmentation is None or (project.model and project.model.learned):
        return project
    model = FittedModel.of(analysis.segmentation.run)
    model = replace(model, is_tuned=bool(project.model and project.model.is_tuned))
    if analysis.sampled.space.carries_over:
        model = replace(model, learned=_learned_values(analysis, summaries))
    return replace(project, model=model)


def fitted_teaching(analysis: Analysis) -> Teaching:
    """The project's teaching, with what was learned."""
    analysis = analysis.of_own_image
    if not analysis.is_taught:
        analysis = analyze(analysis.project, analysis.index, analysis)
    teaching = analysis.project.teaching
    assert teaching
    if not (analysis.is_taught and analysis.taught and (weights := analysis.taught.weights)):
        return teaching
    roles = [teaching.classes[teaching.label_of[one]].role for one in weights.class_ids]
    lighting = Lighting.learned(
        [summary.lighting_sample for summary in analysis.summaries()],
        np.array(weights.example_means),
        np.array(weights.example_pixels),
        np.array(roles) == "background",
    )
    return replace(teaching, weights=replace(weights, lighting=lighting))


def _learned_values(analysis: Analysis, summaries: Sequence[ImageSummary]) -> LearnedValues:
    classes = analysis.result()[1].classes
    pixels, means = _clusters_over(analysis, summaries)
    is_background = np.array([one.background for one in classes])[class_of_cluster(classes)]
    seen = [summary.seen for summary in summaries]
    samples = [summary.lighting_sample for summary in summaries]
    return LearnedValues(
        KnownValues.of_channels(seen) if analysis.channels else KnownValues.of_colors(seen),
        tuple(map(tuple, class_means(classes, means, pixels).tolist())),
        Lighting.learned(samples, means, pixels, is_background),
    )


def _clusters_over(analysis: Analysis, summaries: Sequence[ImageSummary]) -> tuple[Floats, Floats]:
    """Each cluster's pixels and mean value over all the images, estimated if there are several."""
    segmentation = analysis.result()[0]
    if len(summaries) == 1:
        return segmentation.pixels.astype(float), segmentation.mean_values
    space, run = segmentation.sampled.space, segmentation.run
    pixels = np.zeros(run.k)
    sums = space.values(run.last.prototypes) * 1e-9  # For a cluster that no sampled pixel is in.
    for summary in summaries:
        values = summary.pixel_sample.values
        features = space.features(Tile.of_values(values))
        labels = nearest_labels(features, run.last.prototypes, run.tie_order)
        hits, means = tally(values, ONCE_EACH, labels, run.k)
        hits = hits * summary.samples.pixels / len(values)
        pixels += hits
        sums += hits[:, None] * means / summary.pixel_sample.levels_per_unit
    return pixels, sums / (pixels[:, None] + 1e-9)
