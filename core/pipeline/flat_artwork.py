"""Flat artwork, whose clusters are its exact fills."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.artwork.fills import find_fills
from core.artwork.flat_model import FlatModel
from core.base.arrays import Bytes
from core.base.label_maps import relabel
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import Segmentation
from core.clustering.settings import Settings
from core.features.placement import Placement
from core.images.image import Image
from core.images.srgb import Rgb, as_rgb
from core.images.tiles import Tile
from core.models.classes import MappedClass, class_of_cluster
from core.models.known_values import KnownValues
from core.models.model import LookupModel, label_image
from core.pipeline.labeling import LabelsAndCounts
from core.project.project import Project


def with_fills(project: Project, image: Image, k: int | None = None) -> Project:
    """The project as flat artwork, with all of the image's fills or with the `k` main ones."""
    fills = tuple(map(as_rgb, find_fills(image, k)))
    plain = replace(
        project.settings, placed=(), start=Settings.start, position=0, texture="off", k=len(fills)
    )
    return project.edited(settings=plain, fills=fills, paused=False)


def flat_segmentation(
    sampled: SampledImage, settings: Settings, fills: Sequence[Rgb]
) -> Segmentation:
    """A run that starts and ends on the fills."""
    placed = tuple(Placement("rgb", fill) for fill in fills)
    still = replace(settings, max_iter=0)
    run = Run.of(sampled.fitted, sampled.space.prototypes(placed), still)
    return replace(Segmentation.of(sampled, settings, run), mean_values=np.array(fills))


def flat_labels(
    image: Image, fills: Sequence[Rgb], classes: Sequence[MappedClass], known: KnownValues | None
) -> LabelsAndCounts:
    model, table = FlatModel(np.array(fills)), class_of_cluster(classes)

    def classify(tile: Tile) -> Bytes:
        labels = relabel(model.classify(tile), table)
        return known.kept(labels, tile.flat_values) if known else labels

    return label_image(LookupModel(classify, model.halo), image)
