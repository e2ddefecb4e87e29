"""Texture against color alone: on mosaics, at other scales, on photographs, and at 24 MP."""

import time
import tracemalloc
from dataclasses import replace

import numpy as np

from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.evaluation.experiments import agreement
from core.evaluation.scores import score
from core.images.image import Image
from core.images.reading import read_image
from core.images.truth import find_truth, read_truths
from core.pipeline.warm_up import load_texture
from tests.benchmarks.common import bsds_paths, large_paths, print_header, print_row
from tests.mosaics import photographed_mosaic, scaled
from tests.shared_data import DATA

COLOR, TEXTURE = Settings(), Settings(texture="auto")
PUBLISHED_ON_OUTEX = 0.89  # PCA-MS, by Mevenkamp and Berkels (2016).
LAYOUTS = ((300, 400), 3, 3), ((512, 512), 3, 7), ((512, 512), 5, 5), ((400, 600), 4, 8)


def outex_mosaics():
    """Each one's pixels and truth."""
    (truth,) = read_truths([DATA / "outex" / "gt.png"], 512, 512)
    paths = sorted((DATA / "outex" / "images").glob("*.png"))
    return [(read_image(path).values, truth.labels) for path in paths]


def made_mosaics():
    """Of scikit-image's brick, grass and gravel."""
    return [photographed_mosaic(*layout, seed) for seed in (101, 102) for layout in LAYOUTS]


def mosaic_results(mosaics, settings):
    """(mosaics, 3): the accuracy with the true K, the seconds, and the size of the texture."""
    load_texture()
    rows = []
    for pixels, truth in mosaics:
        k, began = int(truth.max()) + 1, time.perf_counter()
        result = segment_image(Image(pixels), replace(settings, k=k))
        labels, seconds = result.labels, time.perf_counter() - began
        rows.append([agreement(labels, truth, k), seconds, result.sampled.space.texture_size or 0])
    return np.array(rows)


def bsds_variation(settings, step=1):
    """Each photograph's variation of information, as the mean over its truths."""
    means = []
    for path in bsds_paths(step):
        image = read_image(path)
        labels = segment_image(image, settings).labels
        truths = read_truths(find_truth(path, DATA / "bsds" / "truth"), image.height, image.width)
        scores = [score(labels, settings.k, truth) for truth in truths]
        means.append(np.mean([one.variation_of_information for one in scores]))
    return np.array(means)


def print_mosaics(factors=(1, 0.5, 2, 4), step=1):
    print_header("Mosaics", "Scale", "Color alone", "Texture", "Worst", "Sizes", "Most seconds")
    for name, mosaics in (("Outex", outex_mosaics()), ("Brick, grass, gravel", made_mosaics())):
        for factor in factors:
            resized = [scaled(*one, factor) for one in mosaics[::step]]
            plain = mosaic_results(resized, COLOR)[:, 0]
            accuracies, seconds, sizes = mosaic_results(resized, TEXTURE).T
            cells = plain.mean(), accuracies.mean(), accuracies.min()
            found = f"{sizes.min():.0f} to {sizes.max():.0f}"
            print_row(name, factor, *cells, found, seconds.max())
    print(f"\nThe published PCA-MS results on Outex score {PUBLISHED_ON_OUTEX}.")


def print_photographs(step=1):
    plain, textured = (bsds_variation(settings, step) for settings in (COLOR, TEXTURE))
    print_header("BSDS, K = 4", "Color alone", "Texture", "Photographs that gain")
    gains = f"{np.sum(textured < plain)} of {len(plain)}"
    print_row("Variation of information", plain.mean(), textured.mean(), gains)


def print_large():
    load_texture()
    print_header("Photograph", "MP", "Size", "Seconds", "MB of arrays")
    for path in large_paths():
        image, began = read_image(path), time.perf_counter()
        _ = segment_image(image, TEXTURE).labels
        seconds = time.perf_counter() - began
        tracemalloc.start()
        size = segment_image(image, TEXTURE).sampled.space.texture_size
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row(path.name, image.height * image.width / 1e6, size, seconds, round(peak / 1e6))


def main():
    print_mosaics()
    print_photographs()
    print_large()


if __name__ == "__main__":
    main()
