"""Decoded pixels to full-size labels: `lab`, K = 8, 20 iterations, one start for everyone."""

from dataclasses import replace

import cv2
import faiss
import numpy as np
from sklearn.cluster import KMeans

from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.features.placement import pixel_placement
from core.features.space import FeatureSpace
from core.images.image import Image
from core.images.reading import read_image
from tests.benchmarks.common import (
    best_time,
    bsds_images,
    geometric_mean,
    large_paths,
    print_header,
    print_row,
)

K, ITERATIONS = 8, 20


def peer_features(image, position):
    """Through OpenCV's 8-bit conversion, which is its fastest."""
    lab = cv2.cvtColor(image.pixels, cv2.COLOR_RGB2Lab).astype(np.float32)
    lab = cv2.transform(lab, np.array([[100 / 255, 0, 0, 0], [0, 1, 0, -128], [0, 0, 1, -128]]))
    if position:
        scale = np.float32(100 * position / max(image.width, image.height))
        x, y = (np.arange(size, dtype=np.float32) * scale for size in (image.width, image.height))
        lab = cv2.merge([lab, *np.meshgrid(x, y)])
    return lab.reshape(image.width * image.height, -1)


def measure(image, position=0.0, repeats=2):
    rng = np.random.default_rng(0)
    points = zip(rng.integers(image.width, size=K), rng.integers(image.height, size=K), strict=True)
    settings = Settings(algorithm="kmeans", position=position, max_iter=ITERATIONS, tol=0)
    settings = settings.by_hand(tuple(pixel_placement(image, x, y) for x, y in points))
    start = FeatureSpace.of(image, settings).prototypes(settings.placed).astype(np.float32)
    # OpenCV starts from labels and not from centers; it gets them for free.
    first = segment_image(image, replace(settings, max_iter=0)).labels.reshape(-1, 1)

    def scikit_learn():
        model = KMeans(K, init=start, n_init=1, max_iter=ITERATIONS, tol=0, copy_x=False)
        return model.fit(peer_features(image, position)).labels_

    def opencv():
        stop, flags = (cv2.TERM_CRITERIA_MAX_ITER, ITERATIONS, 0), cv2.KMEANS_USE_INITIAL_LABELS
        return cv2.kmeans(peer_features(image, position), K, first.astype(np.int32), stop, 1, flags)

    def faiss_default():
        features = peer_features(image, position)
        model = faiss.Kmeans(features.shape[1], K, niter=ITERATIONS)
        model.train(features, init_centroids=start)
        return model.index.search(features, 1)

    def ours(algorithm):
        variant = replace(settings, algorithm=algorithm)
        return best_time(lambda: segment_image(image, variant).labels, 3 * repeats)

    return [
        *map(ours, ("kmeans", "weighted", "inverse")),
        *(best_time(peer, repeats) for peer in (scikit_learn, opencv, faiss_default)),
    ]


def report(name, seconds):
    kmeans, weighted, inverse, scikit_learn, opencv, faiss_default = seconds
    lead = min(scikit_learn, opencv) / kmeans
    milliseconds = (f"{1e3 * one:,.1f}" for one in (kmeans, scikit_learn, opencv, faiss_default))
    print_row(
        name, *milliseconds, f"{lead:.1f}×", f"{weighted / kmeans:.2f}", f"{inverse / kmeans:.2f}"
    )
    return lead


def main():
    peers = "scikit-learn", "OpenCV", "faiss"
    print_header("Image", "K-Means, ms", *peers, "Lead", "Weighted ÷ K-Means", "Inverse ÷ K-Means")
    small = np.array([measure(image, repeats=4) for image in bsds_images(4)])
    report(f"481×321, median of {len(small)}", np.median(small, axis=0))
    leads = {0.0: [], 1.0: []}
    for position in leads:
        for path in large_paths():
            image = read_image(path)
            name = f"{path.stem}, {image.width * image.height / 1e6:.1f} MP" + ", position" * bool(
                position
            )
            leads[position].append(report(name, measure(image, position, 1 if position else 2)))
    noise = np.random.default_rng(0).integers(0, 256, (4000, 6000, 3), np.uint8)
    report("Random colors, 24 MP", measure(Image(noise), repeats=1))
    print(f"\nGeometric mean lead: {geometric_mean(leads[0]):.1f}×", end="")
    print(f", with position {geometric_mean(leads[1]):.1f}×")
    print(f"Least lead at 481×321: {(small[:, 3:5].min(axis=1) / small[:, 0]).min():.1f}×")


if __name__ == "__main__":
    main()
