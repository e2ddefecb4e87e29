"""What the benchmarks share. Run each alone, as `python -m tests.benchmarks.NAME`."""

import time
from pathlib import Path

import numpy as np
import PIL.Image
import skimage.data

from core.features.noise import Noise, add_noise
from core.images.reading import read_image
from core.models.class_edits import with_background
from core.pipeline.analysis import analyze
from core.pipeline.editing import with_classes
from core.pipeline.fitting import fitted_project
from core.project.images import ProjectImage
from core.project.project import Project
from tests.shared_data import DATA

LARGE = ("he_CMU-1-Small-Region.svs", "peppers.jpg", "pier_sunset.jpg", "petals_24mp.jpg")


def best_time(work, repeats=3):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    time.sleep(0.05)  # Lets a peer's spinning threads go to sleep before the next is timed.
    return min(times)


def large_paths():
    return [DATA / "photos" / name for name in LARGE]


def bsds_paths(step=1):
    return sorted((DATA / "bsds" / "images").glob("*.jpg"))[::step]


def bsds_images(step=1):
    return map(read_image, bsds_paths(step))


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def print_row(*cells):
    print("| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |")


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|", flush=True)


def unseen_jpeg(folder, width, height):
    """A photograph that nothing was tuned on, enlarged, with a camera's grain."""
    path = folder / f"motorcycle-{width}.jpg"
    if not path.exists():
        source = PIL.Image.open(Path(skimage.data.__file__).with_name("motorcycle_left.png"))
        pixels = np.asarray(source.convert("RGB").resize((width, height), PIL.Image.BICUBIC))
        PIL.Image.fromarray(add_noise(pixels, Noise("gaussian", 0.0002), 0)).save(path, quality=90)
    return path


def with_lightest_as_background(path):
    analysis = analyze(Project((ProjectImage(path),)))
    project = with_classes(analysis, lambda classes: with_background(classes, [len(classes) - 1]))
    return fitted_project(analyze(project, 0, analysis))
