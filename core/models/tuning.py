"""Giving prototypes to known classes, and moving them to suit examples of those."""

import numpy as np

from core.base.arrays import Array, Floats
from core.base.parallel import checkpoint

_STEPS = 400
_BATCH = 1024


def cluster_owners(votes: Floats) -> Array:
    """Each cluster's majority class, except that a small class still gets its best cluster."""
    owners = votes.argmax(axis=1)
    for lacking in np.setdiff1d(np.arange(votes.shape[1]), owners):
        spare = np.bincount(owners)[owners] > 1
        if (votes[:, lacking] * spare).any():
            owners[np.argmax(votes[:, lacking] / votes.sum(axis=1) * spare)] = lacking
    return np.asarray(owners)


def tuned_prototypes(
    points: Array, truth: Array, prototypes: Floats, owners: Array, locked: Array
) -> Floats:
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
