"""Labels, soft layers and recoloring, against the coverage that a renderer drew."""

import numpy as np
import PIL.Image
import pytest
import scipy.ndimage
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st

from core.artwork.blends import Blends
from core.artwork.fills import find_fills
from core.artwork.flat_model import FlatModel
from core.artwork.recoloring import Recolor, recolored
from core.base.arrays import EXCLUDED, UNCLASSIFIED
from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.errors import UserError
from core.images.image import Image
from core.images.tiles import Tile
from core.images.viewport import Viewport, ViewportImage
from core.models.model import label_image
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
    stacked,
    svg_of,
    true_coverage,
    visible_fills,
)

WHITE, GRAY, TEAL, BLACK = COLORS = "#ffffff", "#808080", "#2a9d8f", "#000000"
FILLS = np.array([rgb_of(color) for color in COLORS])
LOGO = svg_of(
    circle(400, 99, 60, GRAY),
    circle(150, 150, 99.5, TEAL),
    circle(230, 230, 70, BLACK),
    lettering("Fresh bread daily", BLACK, 30, 400, 20),
)


def labels_of(image, fills=FILLS, tile_shape=None):
    return label_image(FlatModel(fills), image, tile_shape)[0]


def flat_blends(picture, fills=FILLS):
    image = as_image(picture)
    return Blends.of(image, labels_of(image, fills), fills)


def layers_of(source, order, height=512):
    order = list(order)
    return [source.layer(label, order[:i], 0, height) for i, label in enumerate(order)]


def mean_error(picture, truth):
    return delta_e(picture[..., :3].reshape(-1, 3), truth[..., :3].reshape(-1, 3)).mean()


def near(mask, pixels):
    return scipy.ndimage.maximum_filter(mask, 2 * pixels + 1)


@pytest.fixture(scope="module")
def coverages():
    return np.array([true_coverage(LOGO, color) for color in COLORS])


@pytest.fixture(scope="module")
def photo_blends():
    image = Image(skimage.data.astronaut())
    labels = segment_image(image, Settings(k=4)).labels.copy()
    labels[:40, :40], labels[-40:] = UNCLASSIFIED, EXCLUDED
    return Blends.of(image, labels)


@pytest.mark.parametrize(("save", "most_wrong"), [(lambda picture: picture, 0), (as_jpeg, 40)])
def test_a_blend_never_goes_to_a_fill_that_lies_between(coverages, save, most_wrong):
    labels = labels_of(as_image(save(render(LOGO))))
    assert np.count_nonzero(np.take_along_axis(coverages, labels[None], 0) == 0) <= most_wrong
    is_clear = coverages.max(axis=0) > 0.7
    assert np.mean(labels[is_clear] != coverages.argmax(axis=0)[is_clear]) < 3e-4


@pytest.mark.parametrize(
    "save", [lambda svg: render(svg, 200, None), lambda svg: as_jpeg(render(svg, 200))]
)
def test_labels_are_the_same_for_any_tiling(save):
    svg = drawing(1, text=True, hairlines=True)
    image, fills = as_image(save(svg)), visible_fills(svg)[0]
    assert np.array_equal(labels_of(image, fills, (7, 13)), labels_of(image, fills, (200, 200)))


@pytest.mark.parametrize("width", [0.4, 1])
def test_a_hairline_stays_unbroken(width):
    blends = flat_blends(render(svg_of(line(0, 100, 512, 170, BLACK, width))), FILLS[[0, 2, 3]])
    assert (blends.mixtures.labels == 2).any(axis=0)[2:-2].all()
    assert blends.coverage([2], 0, 512).sum() == pytest.approx(512 * width, rel=0.05)


def test_pixel_art_keeps_its_pixels_and_hard_edges():
    picture, fills = pixel_art(0)
    blends = flat_blends(picture, fills)
    labels = blends.mixtures.labels
    assert np.array_equal(fills[labels], picture)
    for label, layer in enumerate(layers_of(blends, range(len(fills)), 32)):
        assert np.array_equal(layer[..., 3], 255 * (labels == label))


def test_raw_channels_are_refused():
    with pytest.raises(UserError, match="raw channels"):
        FlatModel(FILLS).classify(Tile.of_values(np.zeros((5, 1), np.float32)))


def test_coverage_is_what_was_drawn(coverages):
    blends = flat_blends(render(LOGO))
    for label, truth in enumerate(coverages):
        assert np.abs(blends.coverage([label], 0, 512) - truth).max() < 0.05
    clear = render(LOGO, 512, None)
    assert flat_blends(clear).coverage(range(4), 0, 512) * 255 == pytest.approx(
        np.asarray(clear)[..., 3], abs=1e-3
    )


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 1, 0, 2)])
@pytest.mark.parametrize("background", [WHITE, None])
def test_stacked_layers_give_back_the_artwork_without_a_seam(background, order):
    picture = render(LOGO, 512, background)
    truth, stack = np.asarray(picture), stacked(layers_of(flat_blends(picture), order))
    assert np.abs(stack - truth)[..., 3].max() < 1
    assert (stack[..., 3] > 254.999)[truth[..., 3] == 255].all()
    is_blend = (truth[:, :, None, :3] != FILLS).any(axis=3).all(axis=2) & (truth[..., 3] == 255)
    assert mean_error(stack[is_blend], truth[is_blend]) < 0.5


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.integers(1, 70),
    st.integers(1, 70),
    st.sampled_from(["opaque", "jpeg", "clear"]),
)
def test_any_scrap_of_a_drawing_stacks_to_its_own_alpha(seed, width, height, kind):
    picture = render(drawing(seed, True, True), 150, None if kind == "clear" else WHITE)
    scrap = picture.crop((50, 50, 50 + width, 50 + height))
    scrap.putpixel((0, 0), (9, 9, 9, 255))
    image = as_image(as_jpeg(scrap) if kind == "jpeg" else scrap)
    fills = find_fills(image)
    labels = labels_of(image, fills)
    for blends in (Blends.of(image, labels, fills), Blends.of(image, labels)):
        alpha = stacked(layers_of(blends, range(len(fills)), height))[..., 3]
        assert np.abs(alpha - np.asarray(scrap)[..., 3]).max() < 1.5


def test_a_layer_has_no_fringe_no_ghost_and_a_smooth_edge(coverages):
    layers = layers_of(flat_blends(render(LOGO)), range(4))
    for layer, fill, truth in zip(layers, FILLS, coverages, strict=True):
        assert (layer[layer[..., 3] > 0][:, :3] == fill).all()
        assert not layer[~near(truth > 0, 1)].any()
    assert np.abs(layers[3][..., 3] / 255 - coverages[3]).max() < 0.05
    under_black = layers[2][..., 3][coverages[3] == 1]
    assert np.count_nonzero((under_black > 0) & (under_black < 255)) > 60


def test_bands_join_up_in_a_large_picture():
    picture = render(LOGO, 1100)
    blends = flat_blends(picture)
    bands = [blends.layer(2, [0, 1], top, top + 11) for top in range(0, 1100, 11)]
    assert np.array_equal(np.vstack(bands), blends.layer(2, [0, 1], 0, 1100))
    assert mean_error(stacked(layers_of(blends, range(4), 1100)), np.asarray(picture)) < 0.01


def test_merged_fills_keep_their_colors_in_one_layer():
    image, classes = as_image(render(LOGO)), np.array([0, 1, 2, 2], np.uint8)
    blends = Blends.of(image, classes[labels_of(image)], FILLS, classes)
    assert mean_error(stacked(layers_of(blends, range(3))), image.pixels) < 0.01


def test_a_cleared_speck_leaves_no_rim():
    image = as_image(render(svg_of(box(0, 0, 512, 512, TEAL), circle(50.3, 50.3, 3, BLACK))))
    blends = Blends.of(image, np.full((512, 512), 2, np.uint8), FILLS)
    assert (blends.layer(2, [], 0, 512) == [*FILLS[2], 255]).all()


def test_a_photographs_layers_stack_to_the_photograph(photo_blends):
    stack = stacked(layers_of(photo_blends, [2, EXCLUDED, 0, 1, UNCLASSIFIED, 3]))
    assert stack[..., 3].min() > 254.999
    assert np.abs(stack[..., :3] - photo_blends.image.pixels).max() < 1


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_a_cut_out_is_freed_of_its_background(depth):
    cover = scipy.ndimage.gaussian_filter(
        true_coverage(svg_of(circle(250, 250, 99, TEAL)), TEAL), 0.6
    )
    inside, outside, white = np.array([200, 30, 40]), np.array([20, 220, 60]), np.iinfo(depth).max
    grain = np.random.default_rng(0).normal(0, 2, (512, 512, 3))
    colors = outside + cover[..., None] * (inside - outside) + grain
    image = Image(np.rint(colors * white / 255).astype(depth))
    # A clustering would give the middle of the edge to a third class.
    labels = np.where(np.abs(cover - 0.5) < 0.15, 2, cover > 0.5).astype(np.uint8)
    _, third, layer = layers_of(Blends.of(image, labels), (0, 2, 1))
    assert layer.dtype == depth
    alpha = layer[..., 3] / white
    assert np.abs(alpha - cover).max() < 0.1
    assert (np.abs(layer[..., :3] * (255 / white) - inside).max(axis=2) * alpha).max() < 20
    assert not third.any()


def test_recoloring_is_as_if_it_had_been_drawn_so():
    change = recolored(flat_blends(render(LOGO)), {2: Recolor((230, 57, 70))})
    truth = np.asarray(render(LOGO.replace(TEAL, "#e63946")))
    assert np.abs(change.rows(0, 512).astype(int) - truth).max() <= 4
    assert np.abs(stacked(layers_of(change, range(4))) - truth).max() <= 4


@pytest.mark.parametrize(("color", "clipped"), [((40, 160, 90), 3), ((30, 90, 220), 8)])
def test_keeping_shading_moves_the_mean_and_keeps_light_and_dark(photo_blends, color, clipped):
    labels, old = photo_blends.mixtures.labels, photo_blends.image.pixels
    change = recolored(photo_blends, {2: Recolor(color, True)})
    new, on_top = change.rows(0, 512)[..., :3], change.layer(2, [0, 1, 3], 0, 512).reshape(-1, 4)
    inner = ~near(labels != 2, 2)
    assert np.abs(np.average(on_top[:, :3], 0, on_top[:, 3]) - color).max() < clipped
    before, after = (np.asarray(PIL.Image.fromarray(one).convert("L"))[inner] for one in (old, new))
    assert np.corrcoef(before, after)[0, 1] > 0.95
    assert after.std() > 0.7 * before.std()
    assert np.array_equal(new[~near(labels == 2, 3)], old[~near(labels == 2, 3)])


@pytest.mark.parametrize("step", [0.3, 3.7])
def test_the_screen_shows_the_full_size_picture(step):
    shallow = as_image(render(LOGO, 512, None))
    deep = Image(shallow.pixels * np.uint16(257), shallow.included, shallow.alpha * np.uint16(257))
    changes = {2: Recolor((9, 9, 200), True), 3: Recolor((250, 0, 0))}
    whole = recolored(Blends.of(shallow, labels_of(shallow), FILLS), changes).rows(0, 512)
    for image in (shallow, deep):
        visible = ViewportImage(image, Viewport(140, 140, step, 99, 99))
        shown = recolored(Blends.of(image, labels_of(image), FILLS), changes).on_screen(
            visible.tile
        )
        assert np.abs(shown.astype(int) - visible.crop(whole)).max() <= 1
