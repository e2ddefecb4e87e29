"""Recognizing flat artwork and finding its palette."""

import numpy as np
import PIL.Image
import pytest
import scipy.ndimage
import skimage.data

from core.artwork.fills import find_fills, looks_flat
from core.images.image import Image
from core.images.srgb import hex_color
from tests.drawings import (
    as_image,
    as_jpeg,
    box,
    circle,
    delta_e,
    drawing,
    lettering,
    line,
    pixel_art,
    render,
    rgb_of,
    svg_of,
    visible_fills,
)
from tests.shared_data import DATA, needs_data

WHITE, BLACK, TEAL = "#ffffff", "#000000", "#2a9d8f"
DISCS = circle(150, 150, 100, BLACK) + circle(350, 150, 60, TEAL)
GRADIENT = (
    '<linearGradient id="g"><stop stop-color="#f00"/><stop offset="1" stop-color="#fc0"/>'
    "</linearGradient>"
)


def palette(picture, k=None):
    return sorted(map(hex_color, find_fills(as_image(picture), k)))


def assert_close(picture, fills, limit=2):
    colors = find_fills(as_image(picture))
    assert len(colors) == len(fills)
    assert max(delta_e(colors, fill[None]).min() for fill in fills) < limit


@pytest.mark.parametrize("background", [WHITE, None])
@pytest.mark.parametrize("seed", range(6))
def test_a_drawing_with_small_text_has_its_exact_palette(seed, background):
    svg = drawing(seed, text=True, hairlines=True)
    fills = visible_fills(svg, background)[0]
    assert palette(render(svg, 400, background)) == sorted(map(hex_color, fills))


@needs_data
@pytest.mark.parametrize("background", [WHITE, None])
def test_the_public_drawings_have_their_palettes(background):
    for path in sorted((DATA / "svg").rglob("*.svg")):
        svg = path.read_text("latin-1").split("?>")[-1]
        fills, shares = visible_fills(svg, background)
        colors = set(palette(render(svg, 512, background)))
        assert set(map(hex_color, fills[shares > 1e-4])) <= colors <= set(map(hex_color, fills))


@pytest.mark.parametrize(
    ("shapes", "added"),
    [
        pytest.param(
            box(20.3, 300, 99, 99, TEAL) + box(119.3, 300, 99, 99, "#2b9d90"),
            ["#2b9d90"],
            id="nearly alike",
        ),
        pytest.param(circle(300, 400, 30, "#808080"), ["#808080"], id="midpoint"),
        pytest.param(circle(300.3, 400.2, 1.3, "#e63946"), ["#e63946"], id="dot"),
        pytest.param(
            lettering("Small gray words", "#666666", 30, 400, 16), ["#666666"], id="gray text"
        ),
        pytest.param(lettering("Tiny black words", BLACK, 30, 400, 7), [], id="faint text"),
        pytest.param(line(0, 420, 512, 490, "#cc0000", 1), ["#cc0000"], id="red hairline"),
        pytest.param(line(0, 320, 512, 400, BLACK, 0.3), [], id="faint hairline"),
        pytest.param(line(0, 300, 512, 300, BLACK, 1), [], id="line between rows"),
        pytest.param(line(0, 300.5, 512, 300.5, "#b0b0b0", 1), ["#b0b0b0"], id="grid line"),
        pytest.param(box(10, 450, 100.5, 50, TEAL) + box(110.5, 450, 99, 50, TEAL), [], id="seam"),
        pytest.param(
            circle(99, 400, 50, "#ff00ff") + circle(99, 400, 50, TEAL), [], id="hidden shape"
        ),
        pytest.param(box(400.25, 300, 111.5, 99, TEAL), [], id="at the border"),
    ],
)
def test_thin_fills_are_found_and_blends_are_not(shapes, added):
    assert palette(render(svg_of(DISCS, shapes))) == sorted([WHITE, BLACK, TEAL, *added])


def test_an_overlap_of_translucent_shapes_is_a_fill():
    svg = svg_of(circle(200, 200, 99, "#ff000080"), circle(300, 200, 99, "#0000ff80"))
    assert palette(render(svg)) == sorted(map(hex_color, visible_fills(svg)[0]))


@pytest.mark.parametrize("subsampling", ["4:2:0", "4:4:4"])
@pytest.mark.parametrize("seed", range(4))
def test_a_jpeg_keeps_its_count_and_colors(seed, subsampling):
    svg = drawing(seed)
    assert_close(as_jpeg(render(svg), 80, subsampling), visible_fills(svg)[0])


@pytest.mark.parametrize("quality", [80, 95])
@pytest.mark.parametrize("ink", ["#d81b29", "#533cfc", "#e76f51"])
def test_lettering_gets_back_the_chroma_that_jpeg_smeared(ink, quality):
    svg = svg_of(DISCS, lettering("Harbor Coffee Roasters", ink, 30, 400, 34))
    assert_close(as_jpeg(render(svg), quality), visible_fills(svg)[0], 2.5)


def test_a_jpeg_keeps_a_small_shape_and_a_hairline():
    svg = svg_of(DISCS, circle(99, 330, 6, "#e9c46a"), line(0, 420, 512, 490, "#cc0000", 1))
    assert_close(as_jpeg(render(svg)), visible_fills(svg)[0], 12)


@pytest.mark.parametrize("seed", range(3))
def test_ringing_and_a_short_palette_add_no_fills(seed):
    svg = drawing(seed)
    fills = visible_fills(svg)[0]
    assert_close(render(svg, 870).resize((512, 512), PIL.Image.LANCZOS), fills)
    assert_close(render(svg).convert("RGB").quantize(32), fills)


@pytest.mark.parametrize("seed", [11, 14, 21])
def test_small_text_in_a_full_palette_adds_no_fills(seed):
    svg = drawing(seed, text=True, hairlines=seed % 2)
    assert_close(render(svg).convert("RGB").quantize(64), visible_fills(svg)[0])


def test_resampling_a_transparent_picture_adds_no_rim():
    svg = svg_of(circle(256, 256, 240, "#eeeeee"), circle(256, 256, 99, TEAL))
    assert palette(render(svg, 680, None).resize((400, 400), PIL.Image.LANCZOS)) == [
        TEAL,
        "#eeeeee",
    ]


@pytest.mark.parametrize("zoom", [1, 2, 8])
@pytest.mark.parametrize("seed", range(5))
def test_pixel_art_keeps_every_color(seed, zoom):
    picture, colors = pixel_art(seed, 16, zoom)
    assert looks_flat(as_image(picture))
    assert palette(picture) == sorted(map(hex_color, colors))


def test_sixteen_bits_keep_their_depth():
    deep = as_image(render(svg_of(DISCS))).pixels.astype(np.uint16) * 256 + 77
    expected = np.array([rgb_of(color) for color in (WHITE, BLACK, TEAL)]) * 256 + 77
    assert find_fills(Image(deep)) * 257 == pytest.approx(expected)


def test_k_keeps_the_fills_that_matter_most():
    picture = render(svg_of(DISCS, box(0, 300, 512, 200, "#fdfdfd")))
    assert palette(picture, 3) == sorted([WHITE, BLACK, TEAL])
    assert len(set(palette(picture, 6))) == 6
    assert set(palette(picture)) < set(palette(picture, 6))
    assert palette(PIL.Image.new("RGB", (9, 1), TEAL), 3) == [TEAL]


def test_a_gradient_becomes_a_few_steps_beside_the_exact_fills():
    colors = palette(render(svg_of(DISCS, GRADIENT, box(20, 300, 400, 99, "url(#g)"))))
    assert {WHITE, BLACK, TEAL} < set(colors)
    assert len(colors) < 20


@pytest.mark.parametrize("photo", [skimage.data.astronaut, skimage.data.camera])
def test_a_photograph_gets_a_poster_palette(photo):
    picture = PIL.Image.fromarray(photo())
    assert (len(palette(picture)), len(palette(picture, 5))) == (8, 5)


@pytest.mark.parametrize("seed", range(3))
def test_drawings_look_flat(seed):
    svg = drawing(seed, text=True)
    for picture in (render(svg, 64), render(svg, 999, None), as_jpeg(render(svg))):
        assert looks_flat(as_image(picture))


def test_photographs_micrographs_scans_and_gradients_do_not():
    glass = np.full((900, 900, 3), 244, np.uint8)
    glass[300:500, 300:500] = skimage.data.immunohistochemistry()[:200, :200]
    stars = scipy.ndimage.gaussian_filter(
        1.0 * (np.random.default_rng(0).random((500, 500)) < 2e-4), 5
    )
    arrays = [skimage.data.astronaut(), skimage.data.page(), skimage.data.brick(), glass]
    arrays.append(np.uint8(stars * 255 / stars.max()))
    pictures = [
        *map(PIL.Image.fromarray, arrays),
        render(svg_of(GRADIENT, box(0, 0, 512, 512, "url(#g)"))),
    ]
    assert [looks_flat(as_image(picture)) for picture in pictures] == [False] * 6
