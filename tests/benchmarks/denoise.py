"""How much of the clean image's segmentation each filter brings back."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import skimage.data

from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.evaluation.experiments import agreement
from core.features.noise import Noise
from core.images.reading import read_image
from core.pipeline.preparation import PreparedImage
from core.project.project import Project
from tests.benchmarks.common import bsds_images, print_header, print_row

BASE = Settings(3)
FILTERS = ("off", "median", "gaussian", "auto")
SAMPLES = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png"),
    *("hubble_deep_field.jpg", "ihc.png", "moon.png", "motorcycle_left.png", "retina.jpg"),
    "rocket.jpg",
)
NOISES = (
    Noise("speckle", 0.06),
    Noise("speckle", 0.3),
    Noise("gaussian", 0.01),
    Noise("salt-pepper", 0.05),
    Noise("salt-pepper", 0.3),
)


def prepared(image, noise, method):
    return PreparedImage.of(
        image, Project(settings=replace(BASE, noise=noise, denoise=method))
    ).filtered


def print_agreements(title, images):
    clean = [segment_image(image, BASE).labels for image in images]
    print_header(title, *(f"`{method}`" for method in FILTERS), "`auto`, worst photograph")
    for noise in (None, *NOISES):
        agreements = {}
        for method in FILTERS:
            results = (segment_image(prepared(image, noise, method), BASE) for image in images)
            agreements[method] = [
                agreement(one.labels, labels, BASE.k)
                for one, labels in zip(results, clean, strict=True)
            ]
        cells = *map(np.mean, agreements.values()), min(agreements["auto"])
        name = f"`{noise.kind}` {noise.amount}" if noise else "None"
        print_row(name, *(f"{cell:.3f}" for cell in cells))
    altered = sum(
        not np.array_equal(prepared(image, None, "auto").pixels, image.pixels) for image in images
    )
    print(f"\n`auto` alters {altered} of {len(images)} clean photographs.")


def main():
    print_agreements("Noise, on BSDS", list(bsds_images()))
    folder = Path(skimage.data.__file__).parent
    print_agreements("Noise, on scikit-image's samples", [read_image(folder / n) for n in SAMPLES])


if __name__ == "__main__":
    main()
