import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.cluster.vq import kmeans, vq
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist
from skimage.color import rgb2lab

import resources
from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.features.denoise import denoise
from core.images.reading import read_image
from resources import DEMONSTRATION, ICON, SAMPLES
from tests.bad_starts import SPREADS, clicks_on, judged_clicks
from tests.pictures import load


def each(samples):
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: sample.title)


def test_the_icon_is_square_with_clear_corners():
    with Image.open(ICON) as icon:
        assert icon.size == (512, 512)
        assert (icon.getpixel((0, 0))[3], icon.getpixel((256, 256))[3]) == (0, 255)


@each(SAMPLES)
def test_a_sample_is_clean_and_looks_like_its_thumbnail(sample):
    with Image.open(sample.path) as image, Image.open(sample.thumbnail) as thumbnail:
        assert thumbnail.size == (240, 180)
        pixels, expected = np.asarray(image), np.asarray(ImageOps.fit(image, thumbnail.size), float)
        assert np.abs(np.asarray(thumbnail) - expected).mean() < 6
    assert denoise(pixels, "auto")[0] is pixels
    assert sample.title.endswith("(synthetic)") == (sample.truth is not None)


@each([sample for sample in SAMPLES if sample.truth])
def test_k_means_finds_the_named_classes_well_but_not_perfectly(sample):
    with Image.open(sample.path) as image, Image.open(sample.truth) as truth:
        assert (truth.mode, truth.size) == ("P", image.size)
        assert len(json.loads(truth.text["Chromaseg"])) == sample.k
        pixels, classes = np.asarray(image), np.asarray(truth)
    assert list(np.unique(classes)) == list(range(sample.k))

    colors = rgb2lab(pixels.reshape(-1, 3)[::61])
    clusters = vq(colors, kmeans(colors, sample.k, iter=40, rng=0)[0])[0]
    overlap = np.zeros((sample.k, sample.k))
    np.add.at(overlap, (clusters, classes.ravel()[::61]), 1)
    accuracy = overlap[linear_sum_assignment(overlap, maximize=True)].sum() / len(colors)
    assert 0.85 < accuracy < (1 if sample is DEMONSTRATION.sample else 0.995)


@pytest.fixture(scope="module")
def best_balloons():
    return segment_image(read_image(DEMONSTRATION.sample.path), Settings(5))


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("label", range(5))
def test_clicks_on_any_one_object_trap_only_k_means(best_balloons, label, spread):
    mask, rng = load(DEMONSTRATION.sample.truth) == label, np.random.default_rng(label)
    trials = [clicks_on(mask, SPREADS[spread], rng) for _ in range(40)]
    trapped, *recovered = np.mean([judged_clicks(best_balloons, one) for one in trials], axis=0)
    assert trapped >= 0.75 and min(recovered) >= 0.9


def test_the_demonstration_clicks_lie_well_apart_on_one_object(best_balloons):
    columns, rows = np.transpose(DEMONSTRATION.clicks)
    assert len(set(load(DEMONSTRATION.sample.truth)[rows, columns])) == 1
    assert pdist(DEMONSTRATION.clicks).min() > 90
    assert judged_clicks(best_balloons, DEMONSTRATION.clicks) == (True, True, True)


def test_listing_the_samples_imports_nothing_heavy():
    code = "import resources, sys; sys.exit('skimage' in sys.modules or 'numpy' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", code], cwd=Path(resources.__file__).parents[1], check=True
    )
