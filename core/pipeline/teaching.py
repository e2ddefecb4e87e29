"""Grouping clusters into the classes of the images' masks."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Array, Floats
from core.base.parallel import checkpoint, progress
from core.clustering.kernels import nearest_labels
from core.errors import UserError
from core.features.color_spaces import convert
from core.images.truth import read_truths
from core.models.classes import Grouping, MappedClass
from core.pipeline.analysis import Analysis
from core.project.project import Project

_STEPS = 400
_BATCH = 1024


def taught(analysis: Analysis) -> Project:
    """The project with a class for each class in its truth, and prototypes tuned to them."""
    found, _ = analysis.result()
    if found.sampled.space.position:
        raise UserError("Classes are learned by color alone: set the position weight to 0.")
    features, truth, names = _examples(analysis)
    prototypes = found.run.last.prototypes
    votes = np.zeros((len(prototypes), len(names)))
    np.add.at(votes, (nearest_labels(features, prototypes), truth), 1)
    for cluster in np.flatnonzero(votes.sum(axis=1) == 0):  # Take the nearest example's class.
        votes[cluster, truth[((features.T - prototypes[cluster]) ** 2).sum(axis=1).argmin()]] = 1
    owners = _owners(votes)
    prototypes = _tuned(features.T, truth, prototypes, owners, found.run.locked)
    classes = [
        MappedClass(tuple(np.flatnonzero(owners == index).tolist()), name)
        for index, name in enumerate(names)
        if index in owners
    ]
    return replace(
        analysis.project,
        prototypes=tuple(map(tuple, prototypes.tolist())),
        grouping=Grouping.of(classes, found.sampled.space.rgb(prototypes)),
    )


def _examples(analysis: Analysis) -> tuple[Array, Array, list[str]]:
    """Features of pixels that have truth, their classes, and the classes' names."""
    project = analysis.project
    names: dict[str, int] = {}
    features, classes = [], []
    for done, (source, summary) in enumerate(
        zip(project.sources, analysis.all_summaries(), strict=True)
    ):
        progress(done, len(project.sources))
        probe = summary.probe
        for truth in read_truths(source.truth, *summary.size):
            at = np.divmod(probe.at, summary.size[1])
            labeled = slice(None) if truth.included is None else truth.included[at]
            numbers = np.array([names.setdefault(name, len(names)) for name in truth.names])
            classes.append(numbers[truth.labels[at][labeled]])
            features.append(convert(probe.rgb[labeled], project.settings.space))
    if not sum(map(len, classes)):
        raise UserError("None of these images has a mask to learn classes from.")
    return np.concatenate(features, axis=1), np.concatenate(classes), list(names)


def _owners(votes: Floats) -> Array:
    """Each cluster's majority class, except that a small class still gets its best cluster."""
    owners = votes.argmax(axis=1)
    for lacking in np.setdiff1d(np.arange(votes.shape[1]), owners):
        spare = np.bincount(owners)[owners] > 1
        if (votes[:, lacking] * spare).any():
            owners[np.argmax(votes[:, lacking] / votes.sum(axis=1) * spare)] = lacking
    return np.asarray(owners)


def _tuned(points: Array, truth: Array, prototypes: Floats, owners: Array, locked: Array) -> Floats:
    """Move the borders between classes to where the masks have them.

    K-Means knows nothing of classes. This is robust soft learning vector quantization: a gradient
    ascent on the likelihood of each example's class, with a Gaussian on each prototype.
    """
    rng = np.random.default_rng(0)
    batch = points[rng.integers(len(points), size=4 * _BATCH)]
    spread = np.mean(((batch[:, None] - prototypes) ** 2).sum(axis=2).min(axis=1))
    if not spread:
        return prototypes
    moved, push, energy = prototypes.copy(), np.zeros_like(prototypes), np.zeros((len(owners), 1))
    for step in range(_STEPS):
        checkpoint()
        chosen = rng.integers(len(points), size=_BATCH)
        batch, right = points[chosen].astype(np.float64), truth[chosen, None] == owners
        affinity = (2 * batch @ moved.T - (moved**2).sum(axis=1)) / (2 * spread)
        share = np.exp(affinity - affinity.max(axis=1, keepdims=True))
        share /= share.sum(axis=1, keepdims=True)
        chance = (share * right).sum(axis=1, keepdims=True)
        # The added term keeps examples that color cannot explain from pulling at anything.
        pull = share * (right - chance) / (chance + 0.1)
        gradient = pull.T @ batch - pull.sum(axis=0)[:, None] * moved
        push += 0.1 * (gradient - push)
        energy += max(0.02, 1 / (step + 1)) * ((gradient**2).mean(axis=1)[:, None] - energy)
        rate = 0.03 * np.sqrt(spread) * (1 - step / _STEPS)
        moved += rate * push / np.sqrt(energy + 0.1 * energy.mean() + 1e-12) * ~locked[:, None]
    return moved
