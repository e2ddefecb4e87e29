"""How many patches smoothing removes, how many labels it keeps, and what it costs."""

from functools import partial

import numpy as np
from scipy import ndimage
from skimage.measure import label

from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.images.image import Image
from core.images.reading import read_image
from core.regions.smoothing import smoothed
from tests.benchmarks.common import best_time, bsds_images, large_paths, print_header, print_row

RADII = (1, 2, 6, 12, 25, 50)


def patch_counts(labels):
    """With 4 neighbors, and with 8."""
    return [label(labels, -1, True, connectivity)[1] for connectivity in (1, 2)]


def blurred_vote(labels, image, radius):
    """The peer: each label's indicator under SciPy's Gaussian, which knows nothing of edges."""
    present = np.unique(labels)
    votes = [ndimage.gaussian_filter(np.float32(labels == one), radius / 2) for one in present]
    return present[np.argmax(votes, axis=0)]


def segmented_photographs(step=1):
    return [(image, segment_image(image, Settings(4)).labels) for image in bsds_images(step)]


def effect(photographs, radius, smooth=smoothed):
    """Times fewer patches, in total and in the median, each as `patch_counts`; the share kept."""
    before, after, kept = [], [], []
    for image, labels in photographs:
        result = smooth(labels, image, radius)
        before.append(patch_counts(labels))
        after.append(patch_counts(result))
        kept.append(np.mean(result == labels))
    in_total = np.sum(before, axis=0) / np.sum(after, axis=0)
    return in_total, np.median(np.divide(before, after), axis=0), np.mean(kept)


def line_kept(photographs, radius, smooth=smoothed):
    """The share that keeps its own label, of a red line 1 px wide across each photograph."""
    kept = []
    for index, (image, labels) in enumerate(photographs):
        y, x = np.indices(labels.shape) - np.reshape(labels.shape, (2, 1, 1)) / 2
        on_line = abs(x * np.sin(index) - y * np.cos(index) + 0.1) < 0.5
        drawn = Image(np.where(on_line[..., None], np.uint8([255, 0, 0]), image.values))
        kept.append(np.mean(smooth(np.where(on_line, 4, labels), drawn, radius)[on_line] == 4))
    return np.mean(kept)


def print_patches(step=1):
    photographs = segmented_photographs(step)
    ratios = (f"Times fewer, {kind}, {n}-connected" for kind in ("total", "median") for n in (4, 8))
    print_header("BSDS, K = 4", *ratios, "Labels kept", "Thin line kept")
    methods = [(f"`--smooth {radius}`", radius, smoothed) for radius in RADII]
    for name, radius, smooth in (*methods, ("SciPy's Gaussian vote, σ 3", 6, blurred_vote)):
        in_total, median, kept = effect(photographs, radius, smooth)
        print_row(name, *in_total, *median, kept, line_kept(photographs, radius, smooth))


def print_times():
    print_header("Milliseconds", "MP", "K", "`--smooth 6`", "`--smooth 50`", "Gaussian vote, σ 3")
    for path in large_paths()[-2:]:
        image = read_image(path)
        for k in (4, 128):
            labels = segment_image(image, Settings(k)).labels
            times = [best_time(partial(smoothed, labels, image, radius)) for radius in (6, 50)]
            if k == 4:  # The peer's time and memory grow with K.
                times.append(best_time(partial(blurred_vote, labels, image, 6), 1))
            cells = [round(1000 * time) for time in times] + [""] * (3 - len(times))
            print_row(path.name, labels.size / 1e6, k, *cells)


def main():
    print_patches()
    print_times()


if __name__ == "__main__":
    main()
