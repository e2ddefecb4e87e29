import re
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from core.artwork.blends import Blends
from core.export.svg import SvgLayer, write_svg
from core.images.image import Image
from core.tracing import limits
from tests.drawings import (
    as_image,
    as_jpeg,
    drawing,
    lettering,
    pixel_art,
    render,
    rgb_of,
    svg_of,
)
from tests.shared_data import DATA, needs_data
from tests.tracings import AWKWARD_NAMES, flat_blends, mean_delta_e, traced, traced_by_vtracer

INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
WHITE, NAVY, RED, GOLD = "#ffffff", "#1e3c78", "#d03020", "#e9c46a"
FILLS = [rgb_of(color) for color in (WHITE, NAVY, RED, GOLD)]
COLORS = np.array([*FILLS, rgb_of("#2a9d8f")], np.uint8)
OVERLAPPING = svg_of(
    f'<rect x="8.3" y="9.6" width="60" height="50" fill="{NAVY}"/>',
    f'<circle cx="62" cy="58" r="27.3" fill="{RED}"/>',
    f'<polygon points="20,88 45,25 110,70" fill="{GOLD}"/>',
    side=100,
)


def written(folder, blends, layers, **options):
    note = write_svg(folder / "layers.svg", blends, layers, **options)
    return (folder / "layers.svg").read_text("utf-8"), note


def of_labels(folder, labels, stack, cut_out=False, grain=10):
    """Labels as a photograph's would be, with each class in its own color."""
    pixels = COLORS[labels] + np.random.default_rng(0).normal(0, grain, (*labels.shape, 3))
    blends = Blends.of(Image(pixels.clip(0, 255).astype(np.uint8)), labels.astype(np.uint8))
    layers = [SvgLayer(label, "", tuple(COLORS[label])) for label in stack]
    return written(folder, blends, layers, cut_out=cut_out)


def blotches(seed, shape, blur):
    fields = np.random.default_rng(seed).normal(size=(len(COLORS), *shape))
    return ndimage.gaussian_filter(fields, (0, blur, blur)).argmax(axis=0)


def alpha_of(svg, width):
    return np.asarray(render(svg, width, None))[..., 3] / 255


def each_layer(svg):
    head, *groups = svg.removesuffix("</svg>\n").split("<g ")
    return [f"{head}<g {group}</svg>" for group in groups]


def ink(picture):
    return 1 - np.asarray(picture)[..., 0] / 255


def test_each_class_is_a_named_layer_in_the_order_given(tmp_path):
    blends, _ = flat_blends(as_image(render(OVERLAPPING, 100).crop((0, 0, 100, 90))), FILLS)
    layers = [SvgLayer(2, "Sun", (1, 2, 3)), SvgLayer(1, "Deep sea", (4, 5, 6))]
    svg, note = written(tmp_path, blends, layers, pixel_size_um=0.25)
    root = ElementTree.fromstring(svg)
    assert [root.get(name) for name in ("width", "height", "viewBox")] == [
        "100",
        "90",
        "0 0 100 90",
    ]
    assert [
        (*map(group.get, ("id", f"{INKSCAPE}label", f"{INKSCAPE}groupmode", "fill")), len(group))
        for group in root.findall("{*}g")
    ] == [("Sun", "Sun", "layer", "#010203", 2), ("Deep-sea", "Deep sea", "layer", "#040506", 1)]
    assert "0.25 µm" in root.findtext("{*}desc")
    assert note == ""


def test_names_stay_text(tmp_path):
    blends, _ = flat_blends(as_image(render(OVERLAPPING, 100)), FILLS)
    layers = [SvgLayer(i, name, (9, 9, 9)) for i, name in enumerate(AWKWARD_NAMES)]
    svg, _ = written(tmp_path, blends, layers)
    groups = list(ElementTree.fromstring(svg))
    labels = [group.get(f"{INKSCAPE}label") for group in groups]
    assert labels[:4] == [*AWKWARD_NAMES[:3], "two lines or three"]
    assert labels[5] == AWKWARD_NAMES[5]
    assert all(labels)
    ids = {group.get("id") for group in groups}
    assert len(ids) == len(AWKWARD_NAMES)
    for identifier in ids:
        assert ElementTree.fromstring(f"<{identifier}/>").tag == identifier
    assert alpha_of(svg, 100).min() == 1


@pytest.mark.parametrize("seed", range(4))
def test_drawings_with_small_text_come_back_closely(tmp_path, seed):
    picture = render(drawing(seed, text=True, hairlines=True))
    svg = traced(tmp_path, picture)
    assert mean_delta_e(svg, picture) < 0.35
    assert len(svg) < 40_000


@needs_data
def test_it_has_half_the_error_of_vtracer_and_is_smaller(tmp_path):
    pytest.importorskip("vtracer")
    paths = sorted((DATA / "svg").glob("*/*.svg"))
    assert paths
    for path in paths:
        picture = render(path.read_text("utf-8"))
        ours, theirs = traced(tmp_path, picture), traced_by_vtracer(picture)
        assert mean_delta_e(ours, picture) < mean_delta_e(theirs, picture) / 2
        assert len(ours) < len(theirs)


@pytest.mark.parametrize("cut_out", [False, True])
@pytest.mark.parametrize("background", [WHITE, None])
def test_edges_are_true_at_800_percent(tmp_path, cut_out, background):
    svg = traced(tmp_path, render(OVERLAPPING, 100, background), FILLS, cut_out)
    result, truth = (np.asarray(render(one, 800), int) for one in (svg, OVERLAPPING))
    is_wrong = np.abs(result - truth).max(axis=2) > 60
    assert is_wrong.mean() < 0.004
    assert not ndimage.binary_erosion(is_wrong, np.ones((4, 4))).any()


@pytest.mark.parametrize("width", [100, 137, 800])
@pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1), (2, 3, 1)])
def test_stacked_shapes_leave_no_seam_and_do_not_spill(tmp_path, width, order):
    blends, layers = flat_blends(as_image(render(OVERLAPPING, 100)), FILLS)
    alpha = alpha_of(written(tmp_path, blends, [layers[i] for i in order])[0], width)
    truth = alpha_of(OVERLAPPING, width)
    reach = 2 * width // 100 + 1
    assert alpha[ndimage.binary_erosion(truth > 0.7, iterations=reach)].min() > 0.99
    assert alpha[ndimage.binary_erosion(truth == 0, iterations=1 + width // 200)].max() == 0


def test_a_shape_has_no_holes_for_what_lies_on_it(tmp_path):
    panel = f'<circle cx="100" cy="100" r="90" fill="{GOLD}"/>'
    picture = render(svg_of(panel, lettering("Bob", NAVY, 40, 70, 60), side=200), 200)
    svg = traced(tmp_path, picture, [rgb_of(color) for color in (WHITE, GOLD, NAVY)])
    paper, panel, text = each_layer(svg)
    assert re.findall(r' d="(.*?)"', paper) == ["M0 0h200v200h-200z"]
    assert (panel.count("M"), text.count("<path"), text.count("M")) == (1, 3, 7)


def test_a_hidden_class_stays_empty_inside_an_upper_one(tmp_path):
    rings = [
        f'<circle cx="50" cy="50" r="{radius}" fill="{color}"/>'
        for radius, color in ((45, NAVY), (30, GOLD), (15, RED), (7, NAVY))
    ]
    blends, layers = flat_blends(as_image(render(svg_of(*rings, side=100), 100)), FILLS)
    alpha = alpha_of(written(tmp_path, blends, [layers[0], layers[1], layers[3]])[0], 100)
    radii = np.hypot(*(np.mgrid[:100, :100] - 49.5))
    assert alpha[(radii > 8) & (radii < 14)].max() == 0
    assert alpha[(radii < 6) | (radii > 16)].min() == 1


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.tuples(st.integers(1, 50), st.integers(1, 50)),
    st.sampled_from([0, 1, 3]),
    st.permutations(range(5)),
    st.integers(0, 5),
    st.booleans(),
    st.sampled_from([0, 10, 10]),
)
def test_any_labels_are_drawn_in_their_places(
    tmp_path_factory, seed, shape, blur, order, count, cut_out, grain
):
    labels, stack = blotches(seed, shape, blur), order[:count]
    svg, _ = of_labels(tmp_path_factory.mktemp("svg"), labels, stack, cut_out, grain)
    assert "nan" not in svg
    centers = np.asarray(render(svg, 5 * shape[1], None))[2::5, 2::5]
    for label in range(5):
        inside = centers[ndimage.binary_erosion(labels == label, np.ones((3, 3)), border_value=1)]
        assert (inside == ([*COLORS[label], 255] if label in stack else 0)).all()


@pytest.mark.parametrize("seed", range(3))
def test_cut_out_shapes_neither_overlap_nor_leave_gaps(tmp_path, seed):
    svg, _ = of_labels(tmp_path, blotches(seed, (60, 80), 3), range(5), cut_out=True)
    total = sum(alpha_of(layer, 640) for layer in each_layer(svg))
    assert np.mean(np.abs(total - 1) > 0.3) < 1e-4


@pytest.mark.parametrize("cut_out", [False, True])
@pytest.mark.parametrize(("side", "zoom"), [(32, 1), (32, 3), (48, 10)])
def test_pixel_art_keeps_its_squares(tmp_path, side, zoom, cut_out):
    picture, colors = pixel_art(1, side, zoom)
    svg = traced(tmp_path, picture, colors, cut_out)
    expected = np.asarray(picture.convert("RGBA")).repeat(4, 0).repeat(4, 1)
    assert (np.asarray(render(svg, 4 * picture.width, None)) == expected).all()


def test_stacked_pixel_art_has_no_seam_and_does_not_spill(tmp_path):
    picture, colors = pixel_art(2)
    blends, layers = flat_blends(as_image(picture), colors)
    svg, _ = written(tmp_path, blends, layers[1:])
    is_listed = (np.asarray(picture) != colors[0]).any(axis=2)
    assert (alpha_of(svg, 128) == is_listed.repeat(4, 0).repeat(4, 1)).all()
    uneven = np.asarray(PIL.Image.fromarray(is_listed).resize((301, 301)))
    assert alpha_of(svg, 301)[ndimage.binary_erosion(uneven, iterations=3)].min() > 0.7
    assert alpha_of(svg, 301)[ndimage.binary_erosion(uneven, iterations=3)].mean() > 0.998


@pytest.mark.parametrize("background", [WHITE, None])
@pytest.mark.parametrize("end", ["90 10.2", "90 24", "88 91", "30 90"])
@pytest.mark.parametrize("width", [0.5, 1, 1.5])
def test_a_hairline_stays_whole_and_keeps_its_weight(tmp_path, background, end, width):
    line = svg_of(f'<path d="M10 10.2L{end}" stroke="#000" stroke-width="{width}"/>', side=100)
    picture = render(line, 100, background)
    svg = traced(tmp_path, picture, [(255, 255, 255), (0, 0, 0)])
    result = ink(render(svg, 800))
    assert ndimage.label(result > 0.5)[1] == 1
    assert result.sum() / 64 == pytest.approx(ink(render(line, 100)).sum(), rel=0.12)


def test_small_text_keeps_its_thin_bars(tmp_path):
    """The bar straddles two rows, so it has less than half of any pixel."""
    stems = '<path d="M10 5h2v14h-2zM22 5h2v14h-2z"/><path d="M12 11.75h10v.5H12z"/>'
    others = '<path d="M12 9h10v1H12zM12 14h10v1H12z"/>'
    picture = render(svg_of(stems, others, side=32), 32)
    result = ink(render(traced(tmp_path, picture, [(255, 255, 255), (0, 0, 0)]), 256))
    assert ndimage.label(result[:, 136] > 0.5)[1] == 3


def test_pixel_art_needs_no_fills(tmp_path):
    picture, colors = pixel_art(1)
    labels = (np.asarray(picture)[:, :, None] == colors).all(axis=3).argmax(axis=2)
    layers = [SvgLayer(label, "", tuple(color)) for label, color in enumerate(colors)]
    svg, _ = written(tmp_path, Blends.of(as_image(picture), labels.astype(np.uint8)), layers)
    assert mean_delta_e(svg, picture) == 0


def test_the_bottom_layer_is_one_rectangle_if_nothing_is_empty(tmp_path):
    svg, _ = of_labels(tmp_path, blotches(0, (60, 80), 3), range(5))
    assert re.findall(r' d="(.*?)"', each_layer(svg)[0]) == ["M0 0h80v60h-80z"]


def test_the_grain_of_a_photograph_is_not_traced(tmp_path):
    labels = blotches(2, (200, 200), 12)
    svg, _ = of_labels(tmp_path, labels, range(5), grain=25)
    assert len(svg) < 14_000


def test_a_poster_gains_no_specks(tmp_path):
    labels = blotches(1, (150, 150), 3)
    svg, _ = of_labels(tmp_path, labels, range(5), cut_out=True, grain=40)
    assert svg.count("<path") <= sum(ndimage.label(labels == label)[1] for label in range(5))


def test_a_translucent_fill_keeps_its_opacity_and_has_nothing_under_it(tmp_path):
    source = svg_of(
        f'<rect x="10" y="10" width="40" height="80" fill="{NAVY}"/>',
        f'<path d="M50 20a30 30 0 0 1 0 60z" fill="{RED}" opacity=".3"/>',
        side=100,
    )
    alpha = alpha_of(traced(tmp_path, render(source, 100, None), FILLS), 100)
    assert np.abs(alpha - alpha_of(source, 100)).mean() < 0.002
    assert alpha[50, 51:75] == pytest.approx(0.3, abs=0.01)


def test_jpeg_noise_is_not_traced(tmp_path):
    picture = render(OVERLAPPING, 400)
    clean, noisy = (traced(tmp_path, one, FILLS) for one in (picture, as_jpeg(picture)))
    assert mean_delta_e(noisy, picture) < 0.15
    assert len(noisy) < 3 * len(clean)


def test_sixteen_bits_give_the_same_file(tmp_path):
    image = as_image(render(OVERLAPPING, 100, None))
    deep = Image(image.pixels * np.uint16(257), image.included, image.alpha * np.uint16(257))
    files = [written(tmp_path, *flat_blends(one, FILLS)) for one in (image, deep)]
    assert files[0] == files[1]


@pytest.mark.parametrize("cut_out", [False, True])
@pytest.mark.parametrize(("limit", "value"), [("MAX_SHAPES", 50), ("MAX_EDGES", 3000)])
def test_too_much_detail_is_simplified(tmp_path, monkeypatch, limit, value, cut_out):
    regions, rng = blotches(0, (201, 302), 25), np.random.default_rng(0)
    labels = np.where(rng.random(regions.shape) < 0.1, rng.integers(0, 5, regions.shape), regions)
    assert of_labels(tmp_path, labels, range(5), cut_out)[1] == ""
    monkeypatch.setattr(limits, limit, value)
    svg, note = of_labels(tmp_path, labels, range(5), cut_out)
    assert "simplified" in note
    assert svg.count("<path") <= (50 if limit == "MAX_SHAPES" else 500)
    result = np.asarray(render(svg, 302, None), int)
    assert np.mean(np.abs(result[..., :3] - COLORS[regions]).max(axis=2) < 40) > 0.93
    assert result[-1, :, 3].mean() > 240
