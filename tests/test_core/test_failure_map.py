from dataclasses import replace

import numpy as np
import pytest

from core.base import parallel
from core.base.parallel import Canceled, Watcher, watched_by
from core.clustering.excess import STUCK
from core.clustering.forecast import Forecast
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.settings import Settings
from core.evaluation.failure_map import failure_map, starts_in_plane, starts_on_image
from core.images.image import Image
from core.images.reading import read_image
from resources import DEMONSTRATION
from tests.bad_starts import real_excesses
from tests.pictures import RED, photograph, stripes

FIVE = Settings(5)
SHAPE = 8, 12
BALLOONS = read_image(DEMONSTRATION.sample.path)


def maps_of(image, settings=FIVE):
    sampled = SampledImage.of(image, settings)
    return list(failure_map(sampled, settings, starts_on_image(sampled, settings.k), SHAPE))


def grainy_ramp():
    """A thin cloud with too many colors to be run without a summary."""
    rng = np.random.default_rng(0)
    levels = np.linspace(0, 1, 300)[:, None] ** 3 * 200 + 25
    return Image((levels + rng.normal(0, 2.5, (200, 300, 3))).astype(np.uint8))


def test_on_the_balloons_only_k_means_gets_stuck():
    last = maps_of(BALLOONS)[-1]
    assert list(last.excess) == ["kmeans", "weighted", "inverse"]
    assert last.stuck_share("kmeans") > 0.85
    assert last.stuck_share("weighted") < 0.1 and last.stuck_share("inverse") < 0.1


@pytest.mark.parametrize(
    ("image", "settings"),
    [
        (BALLOONS, FIVE),
        (grainy_ramp(), FIVE),
        (photograph(), replace(FIVE, position=1)),
        (photograph(), replace(FIVE, max_iter=4)),
    ],
)
def test_a_start_that_is_played_ends_as_the_map_says(image, settings):
    last = maps_of(image, settings)[-1]
    starts = [last.start(*cell) for cell in np.ndindex(SHAPE)]
    played = real_excesses(SampledImage.of(image, settings), settings, starts)
    mapped = np.column_stack([plane.ravel() for plane in last.excess.values()])
    assert np.mean((played >= STUCK) == (mapped >= STUCK), axis=0).min() >= 0.97
    assert np.isclose(1 + played, 1 + mapped, rtol=0.08).mean(axis=0).min() >= 0.95


def test_a_forecast_finishes_on_the_samples_what_the_summary_gets_wrong():
    rng, settings = np.random.default_rng(0), Settings(5, "kmeans")
    pixels = np.vstack([rng.normal(50, 25, (20, 300, 3)), rng.normal(160, 8, (180, 300, 3))])
    sampled = SampledImage.of(Image(pixels.clip(0, 255).astype(np.uint8)), settings)
    samples = sampled.samples
    starts = [samples.points(rng.integers(len(samples), size=5)) for _ in range(30)]
    errors = np.array([Run.of(samples, start, settings).last.error for start in starts])
    excesses = Forecast(samples, settings, errors.min() / 2, 0).excesses(starts)
    assert np.isclose(excesses, 2 * errors / errors.min() - 1, rtol=0.002).mean() >= 0.9


def test_a_coarse_map_shows_finished_cells_and_leaves_out_excluded_ones():
    included = np.broadcast_to(np.arange(BALLOONS.width) >= 240, BALLOONS.values.shape[:2])
    first, *_, last = maps_of(replace(BALLOONS, included=included.copy()))
    assert 0 < first.done < last.done == 1
    shown = first.excess["kmeans"]
    assert np.isnan(shown[:, :3]).all() and np.isfinite(shown[:, 3:]).all()
    assert first.start(*first.cell_at(0.1, 0.5)) is None
    sources = set()
    for row, column in np.argwhere(np.isfinite(shown)):
        source = first.cell_at((column + 0.5) / SHAPE[1], (row + 0.5) / SHAPE[0])
        assert shown[row, column] == last.excess["kmeans"][source]
        sources.add(source)
    assert len(sources) == round(first.done * 8 * 9)
    assert first.stuck_share("kmeans") == np.mean([shown[one] >= STUCK for one in sources])
    assert last.cell_at(1, 0) == (0, 11)


def test_a_bunch_is_close_together_and_on_included_pixels():
    included = np.zeros(BALLOONS.values.shape[:2], np.bool_)
    included[:, :482] = True
    start_at = starts_on_image(SampledImage.of(replace(BALLOONS, included=included), FIVE), 5)
    inside, at_edge, in_corner = (
        np.array([one.position for one in start_at(*place)])
        for place in ((0.25, 0.5), (0.5, 0.5), (0, 1))
    )
    assert len(np.unique(inside, axis=0)) == 5 and abs(inside - (240, 320)).max() <= 12
    assert at_edge[:, 0].max() < 482
    assert in_corner.min() == 0 and in_corner.max() == 639
    assert start_at(0.9, 0.5) is None


def test_in_the_plane_k_means_fails_off_the_cloud():
    sampled = SampledImage.of(photograph(), FIVE)
    start_at = starts_in_plane(
        sampled, 5, lambda u, v: np.array([50, 200 * u - 100, 100 - 200 * v])
    )
    np.testing.assert_allclose([one.color for one in start_at(0.75, 0.25)], [(50,) * 3] * 5, atol=3)
    *_, last = failure_map(sampled, FIVE, start_at, SHAPE)
    assert last.excess["kmeans"][-1, 0] > 1 > STUCK > last.excess["inverse"][-1, 0]
    assert last.excess["kmeans"].min() < STUCK


def test_a_flat_image_and_a_map_without_starts_have_no_failures():
    flat = Image(stripes(RED))
    assert not np.any(list(maps_of(flat)[-1].excess.values()))
    (empty,) = failure_map(SampledImage.of(flat, FIVE), FIVE, lambda u, v: None, SHAPE)
    assert (empty.done, empty.stuck_share("kmeans")) == (1, 0)


def test_the_map_does_not_depend_on_the_threads(monkeypatch):
    before = maps_of(grainy_ramp())[-1]
    monkeypatch.setattr(parallel, "THREADS", 1)
    np.testing.assert_equal(maps_of(grainy_ramp())[-1].excess, before.excess)


def test_it_reports_progress_and_can_be_canceled():
    class Impatient(Watcher):
        def progress(self, done, total):
            assert done < total == 96
            raise Canceled

    with watched_by(Impatient()), pytest.raises(Canceled):
        maps_of(BALLOONS)
