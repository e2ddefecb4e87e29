"""The second paper's experiments: K-Means in every color space against truth, and silhouettes."""

from dataclasses import replace

import numpy as np

from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import segment
from core.clustering.settings import Settings
from core.evaluation.experiments import peaks
from core.evaluation.scores import score
from core.evaluation.silhouette import DISTANCES, Silhouette
from core.features.color_spaces import SPACES
from core.images.reading import read_image
from core.images.truth import find_truth, read_truths
from core.regions.smoothing import smoothed
from tests.benchmarks.common import print_header, print_row
from tests.shared_data import DATA

SETS = {
    "BSDS": ("bsds/images/*.jpg", "bsds/truth"),
    "Horses": ("horses/images/*.jpg", "horses/truth"),
    "Alpert": ("alpert/*/*/src_color/*.png", "alpert"),
    "WBC 1": ("wbc/Dataset 1/*.bmp", "wbc/Dataset 1"),
    "WBC 2": ("wbc/Dataset 2/*.bmp", "wbc/Dataset 2"),
}
KMEANS = Settings(algorithm="kmeans")
RGB, LAB = "`rgb`", "`lab`"
PLACED_RGB, PLACED_LAB = "`rgb`, position", "`lab`, position"
SMOOTHED, TEXTURED = "`lab`, smooth 6", "`lab`, texture"
FEATURES = {
    **{f"`{space}`": replace(KMEANS, space=space) for space in SPACES},
    PLACED_LAB: replace(KMEANS, position=1),
    PLACED_RGB: replace(KMEANS, space="rgb", position=1),
    SMOOTHED: KMEANS,
    TEXTURED: replace(KMEANS, texture="auto"),
}
SCORES = ("accuracy", "precision", "sensitivity", "specificity")
KS = range(2, 8)


def read_set(pattern, folder):
    """Each image, with its truths."""
    pairs = []
    for path in sorted(DATA.glob(pattern)):
        image = read_image(path)
        masks = find_truth(path, DATA / folder)
        pairs.append((image, read_truths(masks, image.height, image.width)))
    return pairs


def image_scores(image, truths, settings, radius):
    """SCORES, as means over the truths, each with K equal to its number of classes."""
    sampled, rows = SampledImage.of(image, settings), []
    for truth in truths:
        k = len(truth.names)
        summary = score(
            smoothed(segment(sampled, replace(settings, k=k)).labels, image, radius), k, truth
        ).summary()
        rows.append([summary[name] for name in SCORES])
    return np.mean(rows, axis=0)


def print_accuracy(sets, scores):
    print_header("Set", "Images", "Truths", *FEATURES, "One cluster")
    for name, pairs in sets.items():
        means = [scores[name][features][:, 0].mean() for features in FEATURES]
        largest = [np.mean([t.pixels.max() / t.pixels.sum() for t in each]) for _, each in pairs]
        cells = (f"{mean:.2f}" for mean in (*means, np.mean(largest)))
        print_row(name, len(pairs), sum(len(truths) for _, truths in pairs), *cells)


def print_leads(scores):
    print_header("Set", "Lead of `lab`", "Images won", "Lead with position", "Images won")
    for name, of_set in scores.items():
        cells = []
        for lab, rgb in ((LAB, RGB), (PLACED_LAB, PLACED_RGB)):
            leads = of_set[lab][:, 0] - of_set[rgb][:, 0]
            error = leads.std(ddof=1) / np.sqrt(len(leads))
            cells += [f"{leads.mean():+.3f} ± {error:.3f}", f"{np.sum(leads > 0)} of {len(leads)}"]
        print_row(name, *cells)


def print_scores(scores):
    shown = (PLACED_LAB, PLACED_RGB, LAB, RGB, SMOOTHED, TEXTURED)
    print_header("Set", *shown)
    for name, of_set in scores.items():
        means = (of_set[features].mean(axis=0) for features in shown)
        print_row(name, *(" / ".join(f"{value:.2f}" for value in mean) for mean in means))


def silhouettes(name, pairs, features, distance):
    settings, means = FEATURES[features], []
    for image, _ in pairs:
        sampled = SampledImage.of(image, settings)
        results = (segment(sampled, replace(settings, k=k)) for k in KS)
        means.append([Silhouette.of(one).values(distance).mean for one in results])
    peak_ks = [{KS[index] for index in peaks(row)} for row in means]
    true_ks = [{len(truth.names) for truth in truths} for _, truths in pairs]
    at_truth = np.mean([bool(ours & true) for ours, true in zip(peak_ks, true_ks, strict=True)])
    print_row(
        name,
        features,
        DISTANCES[distance],
        *(f"{mean:.2f}" for mean in np.mean(means, axis=0)),
        f"{np.mean([2 in ks for ks in peak_ks]):.0%}",
        f"{at_truth:.0%}" if all(ks <= set(KS) for ks in true_ks) else "",
    )


def print_silhouettes(sets):
    print_header("Set", "Features", "Distance", *(f"K = {k}" for k in KS), "Peak at 2", "At true K")
    silhouettes("BSDS", sets["BSDS"], LAB, "euclidean")
    for name, pairs in sets.items():
        for features in (LAB, PLACED_LAB):
            silhouettes(name, pairs, features, "squared")


def main():
    sets = {name: read_set(*where) for name, where in SETS.items()}
    scores = {
        name: {
            features: np.array(
                [image_scores(*pair, settings, 6 * (features == SMOOTHED)) for pair in pairs]
            )
            for features, settings in FEATURES.items()
        }
        for name, pairs in sets.items()
    }
    print_accuracy(sets, scores)
    print_leads(scores)
    print("\n" + " / ".join(SCORES))
    print_scores(scores)
    print_silhouettes(sets)


if __name__ == "__main__":
    main()
