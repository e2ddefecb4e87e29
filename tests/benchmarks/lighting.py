"""Learn from one image at K = 4, with the lightest class as background, and measure variants."""

import time

import numpy as np

from core.clustering.settings import Settings
from core.images.image import Image
from core.images.reading import read_image
from core.models.class_edits import with_background
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.editing import with_classes
from core.pipeline.fitting import fitted_project
from core.project.images import ProjectImage
from core.project.project import Project
from resources import SAMPLES
from tests.shared_data import DATA

LIGHTS = 0.9, 0.8, 0.7, (0.9, 0.84, 0.76)
CROPS = 40


def learned_from(path):
    analysis = analyze(Project((ProjectImage(path),), Settings(4)))
    project = with_classes(analysis, lambda classes: with_background(classes, [3]))
    return fitted_project(analyze(project, 0, analysis))


def shares(classifier, pixels, light=1.0):
    class_map, _ = classifier.classify(Image(np.rint(pixels * np.float32(light)).astype(np.uint8)))
    return np.array([100 * one.share for one in class_map.measures()])


def crops(pixels):
    """From an eighth to three quarters of each side."""
    rng, size = np.random.default_rng(0), np.array(pixels.shape[:2])
    for part in np.linspace(1 / 8, 3 / 4, CROPS):
        height, width = sides = (size * part).astype(int)
        top, left = rng.integers(0, size - sides)
        yield pixels[top : top + height, left : left + width].copy()


def milliseconds(lighting, images):
    times = []
    for image in map(Image, images):
        began = time.perf_counter()
        lighting.gain(image)
        times.append(time.perf_counter() - began)
    return 1000 * np.median(times)


def main():
    print(
        "| Image | Dimmed | Not balanced | Crops harmed | Dimmed crops: median move | Not balanced "
        "| ms, no gain | ms, with gain |\n" + "|---" * 8 + "|"
    )
    for title, path in {
        "H&E slide": DATA / "photos" / "he_CMU-1-Small-Region.svs",
        "Blood smear": DATA / "photos" / "blood_smear.jpg",
        "Blood cell": DATA / "wbc" / "Dataset 2" / "093.bmp",
        "Coffee leaf": DATA / "coffee" / "images" / "146.jpg",
        **{sample.title: sample.path for sample in SAMPLES},
    }.items():
        project, pixels = learned_from(path), read_image(path).pixels
        balanced, plain = both = Classifier(project), Classifier(project, balance=False)
        right = shares(plain, pixels)
        whole = [max(abs(shares(c, pixels, light) - right).max() for light in LIGHTS) for c in both]
        harmed, moves, parts = 0, [], list(crops(pixels))
        for crop in parts:
            right = shares(plain, crop)
            harmed += abs(shares(balanced, crop) - right).max() > 1
            moves.append([abs(shares(one, crop, 0.8) - right).max() for one in both])
        lighting, dimmed = project.model.learned.lighting, [one - one // 5 for one in parts]
        times = [milliseconds(lighting, images) for images in (parts, dimmed)]
        points = [f"{move:.1f}" for move in (*whole, *np.median(moves, axis=0))]
        cells = (
            title,
            *points[:2],
            f"{harmed} of {CROPS}",
            *points[2:],
            *(f"{t:.2f}" for t in times),
        )
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
