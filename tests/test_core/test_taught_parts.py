"""The pyramid, the network's kernel and strokes, each against a plain way of doing the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.feature import hessian_matrix_eigvals

from core.errors import UserError
from core.images.image import Image
from core.images.tiles import Box
from core.models.model import label_image
from core.models.taught import surroundings as surroundings_module
from core.models.taught.context import context_kinds, context_of
from core.models.taught.examples import chances
from core.models.taught.model import TaughtModel
from core.models.taught.network import Network, decided
from core.models.taught.pyramid import Planes, Pyramid, interpolated
from core.models.taught.pyramid_kernels import curvature, halved, halved_peaks, slope
from core.models.taught.relighting import Relighting
from core.models.taught.surroundings import Surroundings
from core.regions.strokes import Stroke, paint, runs_of

sides = st.integers(1, 70)
FEATURES = len(Planes().feature_kinds())


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(50, 20, shape).astype(np.float32)


def colors(height, width):
    coarse = ndimage.zoom(noise(height // 40 + 2, width // 40 + 2, 3), (40, 40, 1), order=1)
    return np.clip(2 * coarse[:height, :width] + noise(height, width, 3) / 2, 0, 255).astype(
        np.uint8
    )


def random_network(features, seed=0):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(0, 0.1, (9, features + 1))
    return Network.of(hidden - hidden.mean(axis=1, keepdims=True), rng.normal(0, 1, (3, 10)))


@given(sides, sides)
def test_halving_is_scipys_filter_at_every_second_pixel(height, width):
    plane = noise(height, width)
    padded, weights = np.pad(plane, (0, 1), "edge"), np.array([1, 4, 6, 4, 1]) / 16
    blurred = ndimage.convolve(padded, np.outer(weights, weights), mode="nearest")
    peaks = ndimage.maximum_filter(padded, 3, mode="nearest")
    assert np.allclose(halved(plane[None])[0], blurred[::2, ::2], atol=1e-3)
    assert np.array_equal(halved_peaks(plane[None])[0], peaks[::2, ::2])


def test_slope_and_curvature_of_a_quadric_are_its_derivatives():
    y, x = np.indices((9, 9), np.float32)
    plane, out = 3 * x * x - y * y + 2 * x * y, np.empty((3, 9, 9), np.float32)
    slope(plane, out[0])
    curvature(plane, out[1:])
    high, low = hessian_matrix_eigvals(
        [np.full((1, 1), value) for value in (-2.0, 2.0, 6.0)]
    ).ravel()
    assert out[0, 4, 4] ** 2 == pytest.approx(2 * np.hypot(6 * 4 + 2 * 4, 0))
    assert (out[1, 4, 4], out[2, 4, 4] ** 2) == pytest.approx((high + low, high - low))


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([1, 2, 4]), st.booleans())
def test_the_kernel_scores_as_the_network_does_on_single_pixels(height, width, step, has_context):
    pyramid = Pyramid.of(colors(height, width), Box(0, 0, height, width), Planes())
    context = context_of(random_network(FEATURES), pyramid) if has_context else ()
    network = random_network(FEATURES + len(context_kinds(3)) * has_context, 1)
    rows, columns = np.arange(0, height, 7), range(width // 129 * 128, width, step)
    scores = np.empty((3, len(rows), len(columns)), np.float32)
    network.score_rows(
        pyramid, context, rows, columns, lambda some, part: np.copyto(scores[:, some], part)
    )
    y, x = (one.ravel() for one in np.meshgrid(rows, columns, indexing="ij"))
    features = np.hstack([pyramid.features(y, x), interpolated(context, y, x)])
    assert np.allclose(scores.reshape(3, -1).T, network.scores_of(features), atol=2e-3)


def test_the_best_label_and_its_lead():
    scores = noise(5, 7, 9)
    best, lead = decided(scores, np.arange(5, dtype=np.uint8) * 2)
    assert np.array_equal(best, scores.argmax(axis=0) * 2)
    assert np.allclose(lead, np.diff(np.sort(scores, axis=0)[-2:], axis=0)[0])


def test_no_tiling_changes_a_score(monkeypatch):
    image, first = Image(colors(1100, 1300)), random_network(FEATURES)
    second = random_network(FEATURES + len(context_kinds(3)), 1)

    def doubts():
        model = TaughtModel(
            Surroundings(image, Planes()), np.arange(3, dtype=np.uint8), first, second
        )
        return model.doubt(image.whole()), label_image(model, image, (701, 333))[0]

    whole = doubts()
    monkeypatch.setattr(surroundings_module, "_BLOCK_SIDE", 64)
    assert np.ptp(whole[0]) > 100 and all(map(np.array_equal, doubts(), whole))


def test_relit_features_are_those_of_the_relit_image():
    """Of a raw channel, whose planes are linear in the root of the value."""
    planes, box, values = Planes((1e4,)), Box(0, 0, 90, 90), noise(90, 90, 1) / 3 + 80
    y, x = np.random.default_rng(0).integers(90, size=(2, 200))
    features = Pyramid.of(values**2, box, planes).features(y, x)
    scale, shift = Relighting.of(planes, features).whole_change(np.random.default_rng(3), 1)
    changed = features @ scale + shift
    contrast, offset = np.polyfit(features[:, 0], changed[:, 0], 1)
    remade = Pyramid.of((contrast * values + offset).astype(np.float32) ** 2, box, planes)
    assert abs(contrast - 1) > 0.05 and np.allclose(remade.features(y, x), changed, atol=0.01)


def test_a_rare_class_and_its_border_are_drawn_often():
    labels, nearby = np.array([[0, 0, 1], [0, 1, 1]], np.uint8)
    far, near, rare = chances(labels, nearby, np.array([4e6, 200, 100]))
    assert rare > 0.02 and near / 200 == pytest.approx(rare / 100) and far > 0.8


points = st.lists(st.tuples(st.floats(-10, 70), st.floats(-10, 70)), min_size=1, max_size=4)


@given(points, st.floats(1, 20))
def test_a_stroke_covers_the_pixels_within_its_radius(path, radius):
    lines, path = np.arange(60), np.array(path)
    painted = paint(
        [Stroke(1, tuple(map(tuple, path)), radius)],
        [1],
        lines,
        lines,
        np.zeros((60, 60), np.uint8),
    )
    along = np.concatenate([path, *map(np.linspace, path, path[1:], [1000] * len(path))])
    middles = np.dstack(np.meshgrid(lines, lines)).reshape(-1, 1, 2) + 0.5
    distances = np.linalg.norm(middles - along[::3], axis=2).min(axis=1).reshape(60, 60)
    assert painted[distances < radius - 0.3].all() and not painted[distances > radius + 0.3].any()


@given(st.integers(0, 100))
def test_runs_paint_their_picture_on_any_rows_and_columns(seed):
    rng = np.random.default_rng(seed)
    picture, lines = (
        rng.integers(3, size=(12, 15)),
        [np.sort(rng.integers(n, size=9)) for n in (12, 15)],
    )
    runs, values = runs_of(picture)
    strokes = [Stroke.of_runs(value, runs[values == value]) for value in (1, 2)]
    assert np.array_equal(
        paint(strokes, [1, 2], *lines, np.zeros((9, 9), np.uint8)), picture[np.ix_(*lines)]
    )


@pytest.mark.parametrize("fields", [{}, {"pixels": b"cut"}, {"points": ((1e12, 0),)}])
def test_a_stroke_without_a_place_is_refused(fields):
    with pytest.raises(UserError, match="stroke"):
        Stroke(1, **fields)
