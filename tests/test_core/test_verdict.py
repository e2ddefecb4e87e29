from dataclasses import replace

import numpy as np
import pytest

from core.clustering.excess import above_the_best
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import segment
from core.clustering.settings import Settings
from core.evaluation.experiments import agreement, compare
from core.evaluation.verdict import verdict
from core.features.placement import Placement, pixel_placement
from core.images.image import Image
from core.images.reading import read_image
from resources import DEMONSTRATION
from tests.pictures import BLUE, RED, photograph, stripes

BALLOONS = SampledImage.of(read_image(DEMONSTRATION.sample.path), Settings())
CLICKED = Settings().by_hand(
    tuple(pixel_placement(BALLOONS.image, *at) for at in DEMONSTRATION.clicks)
)
INVERSE = "Inverse Weighted K-Means"


def outcomes(judged):
    assert len(judged.sentence) < 170
    return [one.outcome for one in judged.standings.values()]


def at_colors(*colors, **options):
    return Settings(space="rgb", **options).by_hand(tuple(Placement("rgb", one) for one in colors))


def test_in_the_demonstration_only_k_means_is_stuck():
    runs = compare(BALLOONS, CLICKED)
    judged = verdict(runs)
    assert outcomes(judged) == ["stuck", "best", "best", "best"]
    assert judged.sentence.startswith("K-Means got stuck")
    assert judged.sentence.endswith("and Robust found the best picture.")
    stuck, kmeans, robust = judged.standings["K-Means"], runs["K-Means"], runs["Robust"]
    assert 1 + stuck.excess == pytest.approx(kmeans.run.last.error / robust.run.last.error)
    assert stuck.agreement == pytest.approx(agreement(kmeans.labels, robust.labels, 5))
    assert stuck.label == f"Stuck: {above_the_best(stuck.excess)}"


def test_a_good_start_is_not_bad_enough():
    judged = verdict(compare(BALLOONS, Settings(5)))
    assert outcomes(judged) == ["best"] * 4
    assert "not bad enough" in judged.sentence


def test_the_same_picture_with_more_error_is_not_stuck():
    ramp = np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(1, 256, 3)
    settings = at_colors((60,) * 3, (190,) * 3, power=1)
    sampled = SampledImage.of(Image(ramp), settings)
    runs = compare(sampled, settings)
    apart = replace(at_colors((45,) * 3, (210,) * 3), algorithm="inverse", max_iter=0)
    held = segment(sampled, apart)
    at_rest = replace(held.run, frames=(replace(held.run.last, converged=True),))
    standing = verdict(runs | {INVERSE: replace(held, run=at_rest)}).standings[INVERSE]
    assert (standing.outcome, standing.agreement) == ("as good", 1) and standing.excess > 0.2


def test_another_picture_with_the_same_error_is_not_stuck():
    square = Image(stripes((0, 0, 0), (101, 0, 0), (0, 100, 0), (101, 100, 0)))
    settings = at_colors((50, 0, 0), (50, 100, 0))
    judged = verdict(compare(SampledImage.of(square, settings), settings))
    standing = judged.standings["K-Means"]
    assert (standing.outcome, standing.agreement) == ("as good", 0.5)
    assert "not bad enough" in judged.sentence and "best picture" not in judged.sentence


def test_missing_a_small_object_is_stuck_though_most_pixels_agree():
    image = Image(stripes(RED, BLUE, (90, 60, 180), widths=[100, 100, 2]))
    settings = at_colors(RED, BLUE, (0, 255, 0))
    judged = verdict(compare(SampledImage.of(image, settings), settings))
    standing = judged.standings["K-Means"]
    assert standing.outcome == "stuck" and standing.agreement > 0.98
    assert "with 1 empty cluster, far above the best" in judged.sentence


def test_without_robust_everyone_can_be_stuck():
    pairs = (0, 0, 0), (30, 0, 0), (200, 200, 200), (200, 230, 200)
    image = Image(stripes(*pairs, widths=[100, 100, 1, 1]))
    settings = at_colors((15, 0, 0), *pairs[2:])
    runs = compare(SampledImage.of(image, settings), settings)
    two = {title: runs[title] for title in ("K-Means", INVERSE)}
    judged = verdict(two)
    assert outcomes(judged) == ["stuck", "stuck"]
    assert judged.sentence.startswith("Both got stuck")
    assert verdict(two, runs["Robust"]) == judged


def test_a_run_that_hit_the_limit_is_unfinished_unless_it_had_come_to_rest():
    sampled = SampledImage.of(photograph(), Settings())
    judged = verdict(compare(sampled, Settings(5, start="far", max_iter=3)))
    assert outcomes(judged)[:3] == ["stuck", "unfinished", "unfinished"]
    assert "hit the iteration limit" in judged.sentence
    endless = verdict(compare(BALLOONS, replace(CLICKED, tol=0, max_iter=100)))
    assert outcomes(endless) == ["stuck", "best", "best", "best"]


def test_a_long_sentence_is_shortened():
    runs = compare(BALLOONS, CLICKED)
    runs["Weighted K-Means"] = compare(BALLOONS, replace(CLICKED, max_iter=1))["Weighted K-Means"]
    judged = verdict({f"The first run of {title}": one for title, one in runs.items()})
    assert outcomes(judged) == ["stuck", "unfinished", "best", "best"]


def test_excesses_in_words():
    assert list(map(above_the_best, (0.001, 0.46, 2.5, 19.2, 1e6))) == [
        "level with the best",
        "46% above the best",
        "at 3.5 times the best",
        "at 20 times the best",
        "far above the best",
    ]
