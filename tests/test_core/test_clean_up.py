"""Smoothing reaches every number and file."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from skimage.color import rgb2lab
from skimage.measure import label as connected
from sklearn.metrics import silhouette_score

from tests.pictures import load, photograph, read_csv, save


@pytest.fixture
def photo(cli):
    return save(Path("a.png"), photograph(6).pixels)


def test_every_figure_is_of_the_smoothed_labels(cli, photo):
    cli("segment a.png --out plain")
    [report] = cli("segment a.png --smooth 4 --silhouette --out out --json")
    plain, labels = load("plain/a/labels.png"), load("out/a/labels.png")
    assert connected(labels + 1).max() < connected(plain + 1).max() / 2
    counts = np.bincount(labels.ravel()).tolist()
    assert [one["pixels"] for one in report["clusters"]] == counts
    assert [int(row["pixels"]) for row in read_csv("out/a/clusters.csv")] == counts
    expected = silhouette_score(rgb2lab(load(photo)).reshape(-1, 3), labels.ravel())
    assert report["silhouette"]["euclidean"] == pytest.approx(expected, abs=1e-4)


def test_a_project_smooths_as_segment_does(cli, photo):
    cli("segment a.png --smooth 4 --min-speck 9 --out one")
    cli("learn a.png --smooth 4 --min-speck 9 --save p.chromaseg")
    cli("apply p.chromaseg a.png --out other")
    assert np.array_equal(load("one/a/labels.png"), load("other/a/labels.png"))


def test_an_animation_ends_on_the_smoothed_labels(cli, photo):
    def last_frame(options):
        cli(f"segment a.png --export animation --false-colors --out out --overwrite {options}")
        with PIL.Image.open("out/a/run.gif") as animation:
            animation.seek(animation.n_frames - 1)
            return np.array(animation.convert("L"))[:, : animation.width // 2]

    edges = [np.count_nonzero(np.diff(last_frame(options))) for options in ("", "--smooth 6")]
    assert edges[1] < 0.9 * edges[0]
