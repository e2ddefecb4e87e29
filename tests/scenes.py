"""Scenes whose classes are known, for teaching."""

import numpy as np
from scipy import ndimage

from tests.pictures import GLASS, PINK, PURPLE, save


def blobs(seed, shape=(160, 200), count=9, radius=13):
    """Discs that do not touch, as 1 on 0."""
    rng, (y, x), mask = np.random.default_rng(seed), np.indices(shape), np.zeros(shape, np.uint8)
    centers = []
    while len(centers) < count:
        center = rng.uniform(radius + 2, np.subtract(shape, radius + 2))
        if all(np.hypot(*(center - other)) > 2 * radius + 8 for other in centers):
            centers.append(center)
            mask[np.hypot(y - center[0], x - center[1]) < radius] = 1
    return mask


def cells(seed, **options):
    """Glass is 0, cytoplasm 1 and nucleus 2."""
    mask = blobs(seed, **options)
    return mask + (ndimage.distance_transform_edt(mask) > options.get("radius", 13) * 0.55)


def stained(labels, seed=0, light=1.0, colors=(GLASS, PINK, PURPLE), grain=3):
    """`light` may be a number, or a map of the image."""
    pixels = ndimage.gaussian_filter(np.array(colors, float)[labels], (0.6, 0.6, 0))
    pixels = pixels * np.atleast_3d(light) + np.random.default_rng(seed).normal(
        0, grain, pixels.shape
    )
    return np.clip(np.rint(pixels), 0, 255).astype(np.uint8)


def grainy_and_smooth(mask, seed=0):
    """Gray, with the same values inside the mask as outside. Only their arrangement differs."""
    noise = np.random.default_rng(seed).normal(size=(2, *mask.shape))
    smooth = ndimage.gaussian_filter(noise[0], 3)
    return np.clip(128 + 25 * np.where(mask, noise[1], smooth / smooth.std()), 0, 255).astype(
        np.uint8
    )


def middle_strokes(labels):
    """Marks from 1, only down the middle of each class's largest places."""
    marks = np.zeros(labels.shape, np.uint8)
    for label in np.unique(labels):
        depth = ndimage.distance_transform_edt(np.pad(labels == label, 1))[1:-1, 1:-1]
        marks[depth > 0.7 * depth.max()] = label + 1
    return marks


def save_pair(folder, name, pixels, labels):
    """An image, and its mask under `truth`."""
    save(folder / "truth" / f"{name}.png", (labels * 100).astype(np.uint8))
    return save(folder / "images" / f"{name}.png", pixels)


def iou(predicted, true):
    return (predicted & true).sum() / (predicted | true).sum()
