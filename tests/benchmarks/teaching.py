"""Taught classes beside the forest: accuracy on unseen images, and speed."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from core.images.image import Image
from core.images.reading import read_image
from core.pipeline.analysis import analyze, load
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.pipeline.teaching_edits import with_mask_classes, with_named_classes, with_strokes
from core.project.images import ProjectImage
from core.project.project import Project
from core.regions.strokes import Stroke, runs_of
from tests.benchmarks import teaching_sets as sets
from tests.benchmarks.common import best_time, print_header, print_row
from tests.shared_data import DATA

MARKS = {"Masks": None, "Careful strokes": True, "Hasty strokes": False}
_MOST_UNSEEN, _SCORED_PIXELS = 26, 40_000


def taught_by_masks(labeled, paths):
    images = tuple(ProjectImage(path, truth=(labeled.mask_of(path),)) for path in paths)
    return Classifier(fitted_project(analyze(with_mask_classes(load(Project(images))))))


def taught_by_strokes(names, marks):
    """`marks` are by path."""
    project, ids = with_named_classes(Project(tuple(map(ProjectImage, marks))), "teach", names)
    for index, one in enumerate(marks.values()):
        runs, values = runs_of(one + np.uint8(1))
        strokes = [
            Stroke.of_runs(ids[value - 1], runs[values == value]) for value in np.unique(values)
        ]
        project = with_strokes(project, index, strokes)
    return Classifier(fitted_project(analyze(project)))


def labels_of(classifier, names, image):
    table = np.full(256, sets.UNMARKED - 1, np.uint8)
    table[: len(classifier.classes)] = [names.index(one.name) for one in classifier.classes]
    return table[classifier.classify(image)[0].labels]


def dimmed(image):
    """By 15% at one side and 40% at the other."""
    light = np.linspace(0.85, 0.6, image.width)[:, None]
    return Image((image.values * light).astype(image.values.dtype), channels=image.channels)


def accuracies(labeled, split):
    """Our mean IoU and the forest's: for each kind of marks, then for masks on dimmed images."""
    learning, unseen = labeled.split(split)
    names, ours, examples = labeled.names, [], [[] for _ in MARKS]
    marks = [
        {
            path: labeled.labels(path)
            if careful is None
            else sets.simulated_strokes(labeled.labels(path), seed, careful)
            for seed, path in enumerate(learning)
        }
        for careful in MARKS.values()
    ]
    for path in learning:
        features = sets.forest_features(read_image(path))
        for some, of_kind in zip(examples, marks, strict=True):
            some.append(sets.forest_examples(features, of_kind[path]))
    forests = list(map(sets.fitted_forest, examples))
    ours = [
        taught_by_masks(labeled, learning),
        *(taught_by_strokes(names, one) for one in marks[1:]),
    ]
    scores = []
    for path in unseen[:: len(unseen) // _MOST_UNSEEN + 1]:
        image, truth, row = read_image(path), labeled.labels(path), []
        grid = (slice(None, None, int((truth.size / _SCORED_PIXELS) ** 0.5) + 1),) * 2
        for shown, count in ((image, len(MARKS)), (dimmed(image), 1)):
            features = sets.forest_features(shown)[grid]
            for classifier, forest in zip(ours[:count], forests, strict=False):
                theirs = forest.predict(features.reshape(-1, features.shape[2])).reshape(
                    features.shape[:2]
                )
                row.append(
                    [
                        sets.mean_iou(one, truth[grid])
                        for one in (labels_of(classifier, names, shown)[grid], theirs)
                    ]
                )
        scores.append(row)
    return np.mean(scores, axis=0)


def print_accuracy(splits=(0, 3)):
    print_header("Mean IoU, ours / the forest's", *MARKS, "Masks, on dimmed images")
    ratios = []
    for name, labeled in sets.SETS.items():
        scores = np.mean([accuracies(labeled, split) for split in splits], axis=0)
        ratios.append((1 - scores[:, 0]) / (1 - scores[:, 1]))
        print_row(name, *(f"{ours:.2f} / {theirs:.2f}" for ours, theirs in scores))
    for title, of_sets in (("mean", np.mean), ("worst set", np.max)):
        print_row(
            f"Our error over the forest's: {title}",
            *(f"{one:.2f}" for one in of_sets(ratios, axis=0)),
        )


def print_speed():
    leaves = sets.SETS["Coffee leaves"]
    learning, unseen = leaves.split(0)
    classifier, image = taught_by_masks(leaves, learning), read_image(unseen[0])
    forest = sets.fitted_forest(
        [
            sets.forest_examples(sets.forest_features(read_image(one)), leaves.labels(one))
            for one in learning
        ]
    )

    def by_forest():
        features = sets.forest_features(image)
        forest.predict(features.reshape(-1, features.shape[2]))

    print_header("Taught classes", "Ours", "The forest")
    print_row(
        "Labeling 2 MP, s", best_time(lambda: classifier.classify(image)), best_time(by_forest, 1)
    )
    for across in (6, 12):
        large = Image(np.tile(image.values, (across // 2 + 1, across // 2, 1)))
        began = time.perf_counter()
        classifier.classify(large)
        seconds, pixels = time.perf_counter() - began, large.height * large.width
        tracemalloc.start()
        classifier.classify(large)
        working = (tracemalloc.get_traced_memory()[1] - pixels) / 1e6
        tracemalloc.stop()
        print_row(
            f"Labeling {pixels / 1e6:.0f} MP: s, and MB beside the labels",
            f"{seconds:.2f}, {working:.0f}",
            "",
        )
    with tempfile.TemporaryDirectory() as folder:
        line = [
            sys.executable,
            "main.py",
            "learn",
            *learning,
            "--truth-dir",
            DATA / leaves.truth_folder,
        ]
        line += ["--save", Path(folder, "p.chromaseg"), "--overwrite"]
        seconds = best_time(lambda: subprocess.run(line, check=True, capture_output=True), 2)
    print_row("`learn` from eight masks of 2 MP, the whole command, s", seconds, "")


def main():
    print_accuracy()
    print_speed()


if __name__ == "__main__":
    main()
