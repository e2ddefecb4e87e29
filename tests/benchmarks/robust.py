"""Robust from every start, against scikit-learn's ten restarts."""

import argparse
from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans

from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import segment, segment_image
from core.clustering.settings import STARTS, TRAP, Settings
from core.images.image import Image
from core.images.reading import read_image
from tests.benchmarks.common import best_time, bsds_images, large_paths, print_header, print_row
from tests.benchmarks.kmeans import peer_features

KS = (3, 5, 8)


def gray(image):
    levels = np.rint(image.pixels @ [0.299, 0.587, 0.114]).astype(np.uint8)
    return Image(np.repeat(levels[..., None], 3, axis=2))


def quality(name, images, base):
    ratios, empty = [], 0
    for image in images:
        sampled = SampledImage.of(image, base)
        points, counts = sampled.samples.features.T.astype(np.float64), sampled.samples.weights
        for k in KS:
            starts = (replace(base, k=k, start=start) for start in STARTS if start != TRAP)
            ends = [segment(sampled, settings).run.last for settings in starts]
            peer = KMeans(k, n_init=10, random_state=0).fit(points, sample_weight=counts)
            best = min(peer.inertia_ / counts.sum(), *(end.error for end in ends))
            ratios += [end.error / best for end in ends]
            empty += sum(end.empty > 0 for end in ends)
    within = f"{np.mean(np.array(ratios) <= 1.005):.1%}"
    print_row(name, len(ratios), within, f"{max(ratios) - 1:.2%}", empty)


def speed(name, images, ks):
    for k in ks:
        ours, peers = [], []
        for image in images:
            ours.append(best_time(lambda: segment_image(image, Settings(k)).labels))  # noqa: B023
            model = KMeans(k, n_init=10, random_state=0)
            peers.append(best_time(lambda: model.fit(peer_features(image, 0)), 1))  # noqa: B023
        leads = np.divide(peers, ours)
        times = (f"{1e3 * np.median(one):,.0f}" for one in (ours, peers))
        print_row(name, k, *times, f"{np.median(leads):.0f}×", f"{leads.min():.0f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["quality", "speed"])
    if parser.parse_args().part == "quality":
        print_header(
            "BSDS", "Runs", "Within 0.5% of the best known", "Worst", "With an empty cluster"
        )
        quality("`lab`", bsds_images(), Settings())
        quality("Gray", map(gray, bsds_images()), Settings())
        quality("`ab`", bsds_images(), Settings(space="ab"))
        quality("Position 1", bsds_images(), Settings(position=1))
    else:
        print_header("Image", "K", "Robust, ms", "Ten restarts, ms", "Median lead", "Least lead")
        speed("481×321", list(bsds_images(4)), KS)
        for path in large_paths():
            speed(path.stem, [read_image(path)], (3, 8))


if __name__ == "__main__":
    main()
