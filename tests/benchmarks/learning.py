"""Learn classes from 10 blood-cell images at K = 32, and score them on their set's others."""

import numpy as np

from core.clustering.settings import Settings
from core.evaluation.scores import score
from core.images.reading import read_image
from core.images.truth import read_truth
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.color_teaching import taught_by_color
from core.pipeline.fitting import fitted_project
from core.project.images import ProjectImage
from core.project.project import Project
from tests.benchmarks.common import print_header, print_row
from tests.shared_data import DATA


def accuracy(learning, others):
    images = tuple(ProjectImage(path, truth=(path.with_suffix(".png"),)) for path in learning)
    analysis = analyze(Project(images, Settings(32)))
    classifier = Classifier(fitted_project(analyze(taught_by_color(analysis), 0, analysis)))
    accuracies = []
    for path in others:
        class_map, _ = classifier.classify(image := read_image(path))
        (truth,) = read_truth(path.with_suffix(".png"), image.height, image.width)
        accuracies.append(score(class_map.labels, len(class_map.classes), truth).accuracy)
    return float(np.mean(accuracies))


def main():
    print_header(
        "Set", "Images", "Ten spread evenly", "The first ten", "Ten random choices: median", "Least"
    )
    for folder in sorted((DATA / "wbc").glob("Dataset*")):
        paths, rng = sorted(folder.glob("*.bmp")), np.random.default_rng(0)
        even = [paths[i] for i in np.linspace(0, len(paths) - 1, 10).astype(int)]
        choices = [even, paths[:10], *(rng.permutation(paths).tolist()[:10] for _ in range(10))]
        spread, first, *rest = (accuracy(ten, sorted(set(paths) - set(ten))) for ten in choices)
        print_row(folder.name, len(paths), spread, first, float(np.median(rest)), min(rest))


if __name__ == "__main__":
    main()
