"""Grouping clusters into the classes of the images' masks and strokes, by color alone."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Array
from core.base.parallel import progress
from core.clustering.kernels import nearest_labels
from core.errors import UserError
from core.images.tiles import Tile
from core.images.truth import read_truths
from core.images.truth.instances import BACKGROUND
from core.models.classes import MappedClass, one_each
from core.models.fitted import FittedModel
from core.models.tuning import cluster_owners, tuned_prototypes
from core.objects.rules import ObjectRules
from core.pipeline.analysis import Analysis
from core.pipeline.teaching import marked_pixels
from core.pipeline.teaching_edits import without_teaching
from core.project.project import Project


def taught_by_color(analysis: Analysis) -> Project:
    """The project with a class for each class that is marked, and prototypes tuned to them."""
    segmentation, class_map = analysis.result()
    space, run = segmentation.sampled.space, segmentation.run
    space.require_carrying_over("classes cannot be learned with them")
    features, truth, names, counted = _examples(analysis)
    prototypes = run.last.prototypes
    votes = np.zeros((run.k, len(names)))
    np.add.at(votes, (nearest_labels(features, prototypes), truth), 1)
    for cluster in np.flatnonzero(votes.sum(axis=1) == 0):  # Take the nearest example's class.
        votes[cluster, truth[((features.T - prototypes[cluster]) ** 2).sum(axis=1).argmin()]] = 1
    owners = cluster_owners(votes)
    prototypes = tuned_prototypes(features.T, truth, prototypes, owners, run.locked)
    # Classes that the user has named stay, and those that the masks name too keep their identity.
    classes = {one.name: replace(one, clusters=()) for one in class_map.classes if one.name}
    taken = {one.color for one in classes.values()}
    colors = (one.color for one in one_each(run.k + len(taken)) if one.color not in taken)
    for index in dict.fromkeys(owners.tolist()):
        clusters, name = tuple(np.flatnonzero(owners == index).tolist()), names[index]
        before = classes.get(name) or MappedClass((), next(colors), name)
        if name in counted:
            before = replace(before, objects=before.objects or ObjectRules())
        elif counted and name == BACKGROUND:
            before = replace(before, background=True)
        classes[name] = replace(before, clusters=clusters)
    return replace(
        without_teaching(analysis.project),
        model=replace(
            FittedModel.of(run), prototypes=tuple(map(tuple, prototypes.tolist())), is_tuned=True
        ),
        grouping=analysis.project.grouping.updated(list(classes.values()), space, prototypes),
    )


def _examples(analysis: Analysis) -> tuple[Array, Array, list[str], set[str]]:
    """Features of pixels that have truth, their classes, the names, and those that have objects."""
    images, space = analysis.project.images, analysis.sampled.space
    names: dict[str, int] = {}
    counted: set[str] = set()
    features, classes, learning = [], [], analysis.learning_images()
    for done, (image, summary) in enumerate(zip(images, analysis.summaries(), strict=True)):
        progress(done, len(images))
        sample = summary.pixel_sample
        for truth in read_truths(
            image.truth, *summary.size, analysis.project.mask_options, summary.origin
        ):
            counted.update(truth.names[label] for label in truth.classes_with_objects())
            at = np.divmod(sample.at, summary.size[1])
            labeled = slice(None) if truth.included is None else truth.included[at]
            numbers = np.array([names.setdefault(name, len(names)) for name in truth.names])
            classes.append(numbers[truth.labels[at][labeled]])
            features.append(space.features(Tile.of_values(sample.values[labeled])))
        if (teaching := analysis.project.teaching) and image.strokes:
            pixels = learning.shown if done == analysis.index else learning.read(done)
            y, x, labels = marked_pixels(pixels, image.strokes, teaching.labels_of(image.strokes))
            numbers = np.array([names.setdefault(one.name, len(names)) for one in teaching.classes])
            step = len(labels) // len(sample.at) + 1
            classes.append(numbers[labels[::step]])
            features.append(space.features(Tile.of_values(pixels.values[y[::step], x[::step]])))
    if not sum(map(len, classes)):
        raise UserError("None of these images has a mask to learn classes from.")
    return np.concatenate(features, axis=1), np.concatenate(classes), list(names), counted
