import numpy as np
import PIL.Image
import pytest

from core.tracing.nodes import HANDLE_IN, HANDLE_OUT, POSITION
from core.tracing.shapes import trace
from tests.drawings import as_image, render, rgb_of, svg_of
from tests.tracings import flat_blends

FILLS = [rgb_of(color) for color in ("#ffffff", "#1e3c78", "#d03020")]
SIDE, CENTER = 300, 150.3 + 149.6j


def segments_of(shapes, stack=(1,), cut_out=False, **options):
    """For each layer, (N, 4): the control points of its segments."""
    picture = render(svg_of(f'<g fill="#1e3c78">{shapes}</g>', side=SIDE), SIDE, **options)
    return traced_segments(picture, stack, cut_out)


def traced_segments(picture, stack, cut_out=False):
    tracing = trace(flat_blends(as_image(picture), FILLS)[0], stack, cut_out)
    layers = [[] for _ in stack]
    for outline in np.unique(tracing.nodes.owners):
        nodes = tracing.nodes.points[tracing.nodes.owners == outline]
        following = np.roll(nodes, -1, axis=0)
        rows = np.hstack([nodes[:, [POSITION, HANDLE_OUT]], following[:, [HANDLE_IN, POSITION]]])
        layers[tracing.layer_of[outline]].append(rows[np.abs(rows[:, 0] - rows[:, 3]) > 1e-6])
    return list(map(np.vstack, layers))


def is_line(segments):
    return (segments[:, 0] == segments[:, 1]) & (segments[:, 2] == segments[:, 3])


def corners_of(segments):
    a, b, c, d = segments.T
    leaving, arriving = (np.where(is_line(segments), d - a, handle) for handle in (b - a, d - c))
    return a[np.abs(np.angle(leaving / np.roll(arriving, 1))) > 0.02]


def points_on(segments):
    t = np.linspace(0, 1, 20)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return (segments @ weights.T).ravel()


def polygon(corners):
    return f'<polygon points="{" ".join(f"{one.real},{one.imag}" for one in corners)}"/>'


def farthest(points, others):
    return np.abs(points[:, None] - others).min(axis=1).max()


@pytest.mark.parametrize("turn", [0, 0.05, 0.4, 0.8])
@pytest.mark.parametrize("radii", [[20] * 3, [130] * 4, [45] * 7, [120] * 16, [100, 42] * 5])
def test_a_polygon_gets_its_own_corners_and_straight_sides(radii, turn):
    angles = turn + 2 * np.pi * np.arange(len(radii)) / len(radii)
    corners = CENTER + radii * np.exp(1j * angles)
    (segments,) = segments_of(polygon(corners))
    assert is_line(segments).tolist() == [True] * len(corners)
    assert farthest(corners, segments[:, 0]) < 0.4


def test_no_corner_is_lost_wherever_it_falls_among_the_pixels():
    rng = np.random.default_rng(0)
    for _ in range(40):
        center = CENTER + complex(*rng.uniform(-1, 1, 2))
        corners = center + rng.uniform(20, 130) * np.exp(1j * np.pi / 3 * np.arange(6))
        (segments,) = segments_of(polygon(corners))
        assert farthest(corners, corners_of(segments)) < 0.4


@pytest.mark.parametrize("shift", [0, 0.25, 0.75])
def test_a_thin_stem_has_square_ends(shift):
    (segments,) = segments_of(f'<rect x="{20 + shift}" y="{30 + shift}" width="3" height="25"/>')
    corners = np.array([20 + 30j, 23 + 30j, 23 + 55j, 20 + 55j]) + shift * (1 + 1j)
    assert is_line(segments).tolist() == [True] * 4
    assert farthest(corners, segments[:, 0]) < 0.1


@pytest.mark.parametrize("radius", [2, 5.5, 30, 140])
def test_a_circle_is_four_round_arcs(radius):
    (segments,) = segments_of(f'<circle cx="{CENTER.real}" cy="{CENTER.imag}" r="{radius}"/>')
    assert len(segments) == 4
    assert np.abs(points_on(segments) - CENTER) == pytest.approx(radius, abs=0.15)
    assert np.ptp(np.abs(points_on(segments) - CENTER)) < 0.15


@pytest.mark.parametrize("turn", [0, 25])
def test_an_ellipse_is_a_few_curves_that_join_smoothly(turn):
    ellipse = f'<ellipse rx="120" ry="50" transform="translate(150 150) rotate({turn})"/>'
    (segments,) = segments_of(ellipse)
    angles = np.linspace(0, 2 * np.pi, 20_000)
    truth = (120 * np.cos(angles) + 50j * np.sin(angles)) * np.exp(1j * np.radians(turn))
    assert len(segments) <= 8
    assert not is_line(segments).any()
    assert len(corners_of(segments)) == 0
    assert farthest(points_on(segments), truth + 150 + 150j) < 0.3


def test_a_rounded_rectangle_has_upright_sides_and_no_corners():
    (segments,) = segments_of('<rect x="30.3" y="50.5" width="200" height="120" rx="14"/>')
    steps = (segments[:, 3] - segments[:, 0])[is_line(segments)]
    assert (steps.real * steps.imag).tolist() == [0] * 4
    assert len(corners_of(segments)) == 0


def test_two_curves_keep_the_corners_between_them():
    (segments,) = segments_of('<path d="M40 150.4q100-110 220 10q-120 90-220-10"/>')
    assert len(corners_of(segments)) == 2
    assert farthest(corners_of(segments), np.array([40 + 150.4j, 260 + 160.4j])) < 0.6


def test_the_steps_of_a_large_drawing_without_anti_aliasing_become_slopes():
    corners = np.array([20 + 30j, 280 + 70j, 120 + 270j])
    (segments,) = segments_of(polygon(corners), shape_rendering="crisp_edges")
    assert is_line(segments).tolist() == [True] * 3
    assert farthest(corners, segments[:, 0]) < 1


def test_a_shape_that_leaves_the_image_ends_on_its_border():
    (segments,) = segments_of(polygon(np.array([-50 - 50j, 150.5 - 50j, -50 + 50.25j])))
    assert len(segments) == 3
    assert farthest(np.array([0, 50.5, 25.25j]), segments[:, 0]) < 0.15


def test_an_upper_circle_stays_whole_across_the_shapes_below():
    shapes = '<rect width="150" height="300"/><circle cx="160" cy="140" r="60" fill="#d03020"/>'
    assert len(segments_of(shapes, (0, 1, 2))[2]) == 4


@pytest.mark.parametrize("shift", np.arange(0, 4, 0.5))
def test_an_upper_edge_stays_straight_across_the_shapes_below(shift):
    corners = np.array([20 + 130j, 280 + 180j, 120 + 20j])
    shapes = f'<circle cx="{150 + shift}" cy="140" r="60"/><g fill="#d03020">{polygon(corners)}</g>'
    assert is_line(segments_of(shapes, (0, 1, 2))[2]).tolist() == [True] * 3


def test_cut_out_neighbors_share_exactly_the_same_curves():
    shapes = '<circle cx="110" cy="120" r="80"/><circle cx="190" cy="170" r="90" fill="#d03020"/>'
    segments = np.vstack(segments_of(shapes, (0, 1, 2), cut_out=True))
    inner = segments[(segments[:, 0].real % SIDE != 0)]
    assert len(inner) >= 6
    assert {*map(tuple, inner)} == {*map(tuple, inner[:, ::-1])}


def test_pixels_that_touch_at_their_corners_stay_one_line():
    pixels = np.full((SIDE, SIDE, 3), 255, np.uint8)
    pixels[np.arange(20, 280), np.arange(20, 280)] = FILLS[1]
    (segments,) = traced_segments(PIL.Image.fromarray(pixels), (1,))
    assert len(segments) <= 8
    assert np.sort(np.abs(segments[:, 3] - segments[:, 0]))[-2] > 350
