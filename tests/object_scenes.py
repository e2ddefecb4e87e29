"""Scenes of objects whose number and outlines are known."""

import numpy as np
from skimage.draw import ellipse

from core.base.label_maps import count_labels
from core.images.image import Image
from core.models.classes import MappedClass
from core.objects.rules import ObjectRules
from core.pipeline.class_map import ClassMap
from core.project.scale import Scale


def class_map_of(labels, rules=None, values=None, pixel_size_um=None, **image_facts):
    """Label 0 is the background, and every other has the `rules`."""
    labels = np.ascontiguousarray(labels, np.uint8)
    if values is None:
        values = np.where(labels[..., None] > 0, (70, 40, 130), (235, 220, 230)).astype(np.uint8)
    counted = [
        MappedClass((label,), (0, 0, 0), f"Kind {label}", objects=rules or ObjectRules())
        for label in range(1, max(int(labels[labels < 200].max(initial=0)), 1) + 1)
    ]
    classes = MappedClass((0,), (0, 0, 0), "Glass", True), *counted
    scale = Scale(pixel_size_um, "file") if pixel_size_um else Scale()
    image = Image(values, **image_facts)
    return ClassMap(
        image, classes, np.zeros((len(classes), 3)), labels, count_labels(labels), scale
    )


def discs(shape, *circles):
    """A mask of (x, y, radius) discs."""
    y, x = np.indices(shape)
    return np.any([np.hypot(x - cx, y - cy) <= radius for cx, cy, radius in circles], axis=0)


def scattered(shape, count, radii, seed=0, overlap=0.03, spread=0.1):
    """Numbered ellipses at any angle, each hidden by at most `overlap`, so that many touch."""
    rng, labels, placed = np.random.default_rng(seed), np.zeros(shape, np.int32), 0
    margin = max(radii) * (1 + spread) + 2
    for _ in range(200 * count):
        center = rng.uniform(margin, np.subtract(shape, margin))
        axes = np.multiply(radii, rng.uniform(1 - spread, 1 + spread))
        rows, columns = ellipse(*center, *axes, shape, rng.uniform(0, np.pi))
        is_free = labels[rows, columns] == 0
        if is_free.mean() >= 1 - overlap:
            placed += 1
            labels[rows[is_free], columns[is_free]] = placed
        if placed == count:
            break
    return labels


def photographed(labels, color=(150, 105, 50), ground=(225, 225, 215), seed=0):
    """Each object has its own shade, and the picture is blurred and noisy."""
    from scipy.ndimage import gaussian_filter

    rng = np.random.default_rng(seed)
    colors = np.multiply(color, rng.uniform(0.85, 1.15, (labels.max() + 1, 1)))
    colors[0] = ground
    blurred = gaussian_filter(colors[labels], (0.8, 0.8, 0))
    return (blurred + rng.normal(0, 4, blurred.shape)).clip(0, 255).astype(np.uint8)
