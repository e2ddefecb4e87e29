from dataclasses import replace

import numpy as np
import pytest

from core.base import parallel
from core.clustering import traps
from core.clustering.run import Run, quick_runs
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import Samples, pool
from core.clustering.segmentation import segment
from core.clustering.settings import Settings
from core.clustering.starts import make_start
from core.clustering.traps import find_trap
from core.evaluation.experiments import compare, stress_test
from core.features.color_spaces import from_rgb, to_rgb
from core.features.pixel_values import ONCE_EACH
from core.features.placement import Placement, pixel_placement
from core.images.image import Image
from core.images.reading import read_image
from resources import DEMONSTRATION
from tests.benchmarks.common import bsds_images
from tests.pictures import BLUE, RED, fluorescence, photograph, save_channels, stripes
from tests.shared_data import needs_data

TRAP = Settings(5, start="trap")
PHOTO = photograph()
BALLOONS = Image(read_image(DEMONSTRATION.sample.path).values[::4, ::4])
LOCKED = Placement("lab", (50, 0, -30), locked=True)


def proven_trap(sampled, settings=TRAP):
    """The trap, once the runs of a comparison have borne it out."""
    runs = compare(sampled, settings)
    kmeans, _, inverse, robust = (one.run.last.error for one in runs.values())
    trap = runs["K-Means"].trap
    assert trap.exists and "searched for" in trap.sentence
    assert kmeans >= 1.15 * robust and inverse <= 1.1 * robust
    assert 1 + trap.kmeans_excess == pytest.approx(kmeans / robust, rel=0.02)
    assert 1 + trap.inverse_excess == pytest.approx(inverse / robust, rel=0.02)
    for one in runs.values():
        assert one.trap is trap
        assert np.array_equal(one.run.frames[0].prototypes, sampled.space.prototypes(trap.placed))
    return trap


@pytest.mark.parametrize("algorithm", ["kmeans", "weighted", "inverse"])
@pytest.mark.parametrize(
    "options",
    [
        {"start": "far"},
        {"start": "corner", "position": 1},
        {"start": "center", "placed": (LOCKED,), "power": 7},
        {"start": "far", "max_iter": 3},
        {"max_iter": 0},
        {"k": 1, "start": "far"},
    ],
)
def test_a_quick_run_ends_exactly_where_its_frames_do(algorithm, options):
    settings = replace(Settings(5, algorithm), **options)
    sampled = SampledImage.of(PHOTO, settings)
    summary, start = sampled.samples.summary, make_start(sampled, settings)
    run, ending = Run.of(summary, start, settings), quick_runs(summary, settings).ending(start)
    assert (ending.error, ending.iterations) == (run.last.error, run.iterations)
    assert np.array_equal(ending.prototypes, run.last.prototypes)


@pytest.mark.parametrize("size", [300_000, 2_200_000])
def test_thinned_samples_keep_the_mean_and_a_rare_color(size):
    features = np.random.default_rng(0).normal(0, 1, (3, size)).astype(np.float32)
    features[0, 1000:1040] = 60
    samples = Samples(features, ONCE_EACH)
    assert len(samples.thinned) < size / 2
    assert samples.thinned.features.max() == 60
    np.testing.assert_allclose(samples.thinned.mean, samples.mean, atol=0.02)


def test_separate_colors_have_a_trap_on_their_own_pixels():
    trap = proven_trap(SampledImage.of(BALLOONS, TRAP))
    assert trap.on_image and "own pixels" in trap.sentence
    assert trap.placed == tuple(
        pixel_placement(BALLOONS, *map(int, one.position)) for one in trap.placed
    )


def test_one_cloud_takes_one_prototype_off_it_and_inside_the_gamut():
    ramp = np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(1, 256, 3)
    trap = proven_trap(SampledImage.of(Image(ramp), TRAP))
    (off,) = [np.array([one.color]) for one in trap.placed if one.position is None]
    assert not trap.on_image and "1 of its 5 prototypes off the cloud" in trap.sentence
    np.testing.assert_allclose(from_rgb(to_rgb(off, "lab"), "lab"), off, atol=0.1)


def test_an_image_that_fills_the_gamut_has_a_trap_beyond_it():
    noise = Image(np.random.default_rng(0).integers(0, 256, (60, 60, 3), np.uint8))
    settings = replace(TRAP, space="rgb")
    assert not proven_trap(SampledImage.of(noise, settings), settings).on_image


@pytest.mark.parametrize(
    "options",
    [{"k": 2}, {"k": 9}, {"position": 0.7}, {"space": "ab"}, {"power": 9}, {"tol": 0.02}],
    ids=str,
)
def test_the_claim_holds_under_other_settings(options):
    settings = replace(TRAP, **options)
    proven_trap(SampledImage.of(PHOTO, settings), settings)


def test_locked_prototypes_come_first_and_stay():
    settings = replace(TRAP, placed=(LOCKED,))
    sampled = SampledImage.of(PHOTO, settings)
    assert proven_trap(sampled, settings).placed[0] == LOCKED
    assert segment(sampled, settings).run.last.prototypes[0].tolist() == [50, 0, -30]
    all_locked = find_trap(sampled, replace(settings, k=1))
    assert (all_locked.placed, all_locked.exists) == ((LOCKED,), False)


@pytest.mark.parametrize("position", [0, 0.2])
def test_excluded_pixels_are_not_used(position):
    included = np.indices(BALLOONS.values.shape[:2]).sum(axis=0) % 5 == 0
    settings = replace(TRAP, position=position)
    trap = proven_trap(SampledImage.of(replace(BALLOONS, included=included), settings), settings)
    assert all(included[int(one.position[1]), int(one.position[0])] for one in trap.placed)


def test_raw_channels_have_a_trap(tmp_path):
    image = read_image(save_channels(tmp_path / "a.ome.tif", fluorescence()))
    settings = replace(TRAP, k=3)
    trap = proven_trap(SampledImage.of(image, settings), settings)
    assert {one.channels for one in trap.placed} == {("DAPI", "GFP")}


def test_pooled_images_are_trapped_as_one():
    alone, other = (SampledImage.of(image, TRAP) for image in (PHOTO, BALLOONS))
    pooled = replace(alone, pooled=pool([alone.samples, other.samples]))
    assert proven_trap(alone) != proven_trap(pooled)


@pytest.mark.parametrize(("pixels", "k"), [(stripes(RED), 3), (stripes(RED, BLUE), 1)])
def test_it_says_when_there_is_none(pixels, k):
    trap = find_trap(SampledImage.of(Image(pixels), TRAP), replace(TRAP, k=k))
    assert not trap.exists and "no trap" in trap.sentence
    assert len(trap.placed) == k


def test_it_follows_the_seed_and_not_the_threads(monkeypatch):
    def search(seed):
        return find_trap(SampledImage.of(PHOTO, TRAP), replace(TRAP, seed=seed))

    first = search(0)
    monkeypatch.setattr(parallel, "THREADS", 1)
    assert search(0) == first != search(1)


def test_one_search_serves_every_algorithm_and_a_run_that_waits_at_its_start(monkeypatch):
    sampled = SampledImage.of(BALLOONS, TRAP)
    trap = find_trap(sampled, TRAP)
    monkeypatch.delattr(traps, "TrapSearch")
    assert segment(sampled, replace(TRAP, algorithm="weighted", max_iter=0)).trap is trap


def test_the_stress_test_has_no_searched_start():
    starts = [one[0].settings.start for one in stress_test(SampledImage.of(BALLOONS, TRAP), TRAP)]
    assert len(starts) == 55 and "trap" not in starts


@needs_data
def test_photographs_have_traps():
    proven = [proven_trap(SampledImage.of(image, TRAP)) for image in bsds_images(8)]
    assert {trap.on_image for trap in proven} == {True, False}
