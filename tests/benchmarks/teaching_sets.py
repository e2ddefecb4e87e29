"""Labeled sets split for teaching, simulated strokes, and the forest that is the peer."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from core.images.reading import read_image
from core.images.truth import find_truth, read_truth
from tests.shared_data import DATA

UNMARKED = 255
_FOREST_PIXELS = 5000


@dataclass(frozen=True)
class LabeledSet:
    folder: str
    pattern: str
    truth_folder: str
    learning: int
    """How many images are learned from."""

    @property
    def paths(self):
        return sorted((DATA / self.folder).glob(self.pattern))

    def split(self, number):
        """The learning images and the unseen ones: the first few, or else a random few."""
        paths = self.paths
        paths = np.random.default_rng(number).permutation(paths).tolist() if number else paths
        return paths[: self.learning], paths[self.learning :]

    def mask_of(self, path):
        return find_truth(path, DATA / self.truth_folder)[0]

    @cache  # noqa: B019
    def truth(self, path):
        image = read_image(path)
        return read_truth(self.mask_of(path), image.height, image.width)[0]

    @property
    def names(self):
        return sorted({name for path in self.paths for name in self.truth(path).names})

    def labels(self, path):
        truth, names = self.truth(path), self.names
        labels = np.array([names.index(name) for name in truth.names], np.uint8)[truth.labels]
        return labels if truth.included is None else np.where(truth.included, labels, UNMARKED)


SETS = {
    "Alloy": LabeledSet("superalloy/images", "*.tif", "superalloy/truth", 2),
    "Coffee leaves": LabeledSet("coffee/images", "*.jpg", "coffee/truth", 8),
    "Cells 1": LabeledSet("wbc/Dataset 1", "*.bmp", "wbc/Dataset 1", 8),
    "Cells 2": LabeledSet("wbc/Dataset 2", "*.bmp", "wbc/Dataset 2", 8),
    "Nuclei": LabeledSet("nuclei/images", "*.png", "nuclei/truth", 4),
    "Horses": LabeledSet("horses/images", "*.jpg", "horses/truth", 8),
}


def simulated_strokes(labels, seed, careful=True):
    """Wavy lines, 3 pixels wide. A careful user paints four in each class, up to a pixel from
    its borders. A hasty one paints two, down the middle of things."""
    rng, strokes = np.random.default_rng(seed), np.full(labels.shape, UNMARKED, np.uint8)
    for label in set(np.unique(labels)) - {UNMARKED}:
        depth = ndimage.distance_transform_cdt(labels == label, "taxicab")
        inside = depth > min(1 if careful else np.quantile(depth[depth > 0], 0.7), depth.max() - 1)
        lines, places = np.zeros(labels.shape, bool), np.argwhere(inside)
        for start in places[rng.integers(len(places), size=4 if careful else 2)]:
            angles = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.05, max(labels.shape) // 5))
            path = start + np.cumsum(np.c_[np.sin(angles), np.cos(angles)], axis=0)
            y, x = np.clip(np.r_[[start], path].round().astype(int), 0, np.add(labels.shape, -1)).T
            drawn = np.logical_and.accumulate(inside[y, x])
            lines[y[drawn], x[drawn]] = True
        strokes[ndimage.binary_dilation(lines, np.ones((3, 3))) & inside] = label
    return strokes


def forest_features(image):
    """ilastik's recipe, as scikit-image offers it."""
    return multiscale_basic_features(image.pixels, sigma_min=1, sigma_max=16, channel_axis=-1)


def forest_examples(features, marks):
    at = np.flatnonzero(marks != UNMARKED)
    at = np.random.default_rng(0).permutation(at)[:_FOREST_PIXELS]
    return features.reshape(marks.size, -1)[at], marks.ravel()[at]


def fitted_forest(examples):
    features, labels = map(np.concatenate, zip(*examples, strict=True))
    return RandomForestClassifier(50, n_jobs=-1, random_state=0).fit(features, labels)


def mean_iou(predicted, true):
    """Over the classes that an image has. Unclassified pixels count as wrong."""
    scored = true != UNMARKED
    predicted, true = predicted[scored], true[scored]
    pairs = ((predicted == label, true == label) for label in np.unique(true))
    return float(np.mean([(one & other).sum() / (one | other).sum() for one, other in pairs]))
