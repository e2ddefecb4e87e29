"""Cutting out what strokes mark."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import binary_erosion, gaussian_filter

from core.base.arrays import UNCLASSIFIED
from core.images.channels import WHITE, Channel
from core.images.image import Image
from core.images.tiles import Tile
from core.models.cut_out import CutOutImage
from core.models.cut_out.labeling import _minimum_cut, cheapest_labels
from core.models.model import label_image
from tests.benchmarks.cut_out import chromaseg, grabcut_cases, mean_iou
from tests.pictures import photograph
from tests.shared_data import needs_data

RED, BLUE, GRAY = (200, 60, 50), (60, 90, 190), (130, 130, 130)
SHAPE = 120, 160
ON_DISK, OFF_DISK = np.s_[58:62, 40:60], np.s_[8:12, 20:140]


def disk(row=60, column=50, radius=28, shape=SHAPE):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return (rows - row) ** 2 + (columns - column) ** 2 < radius**2


def painted(regions, colors=(BLUE, RED), noise=3):
    colors = np.array(colors, np.float32)[regions.astype(np.uint8)]
    grain = noise * np.random.default_rng(0).standard_normal(colors.shape, np.float32)
    return np.clip(colors + grain, 0, 255).astype(np.uint8)


def with_channels(values, **fields):
    channels = tuple(Channel(f"C{index}", WHITE, 0, 1) for index in range(values.shape[2]))
    return Image(values, channels=channels, **fields)


def model_of(prepared, *strokes, count=20):
    """Each stroke is a label and the pixels that it covers."""
    marks = np.full((prepared.image.height, prepared.image.width), -1, np.int8)
    for label, place in strokes:
        marks[place] = label
    rows, columns = np.nonzero(marks >= 0)
    return prepared.model(rows, columns, marks[rows, columns], count)


def cut_out(image, *strokes):
    image = image if isinstance(image, Image) else Image(image)
    return model_of(CutOutImage.of(image), *strokes).classify(image.whole())


def iou(chosen, wanted):
    return (chosen & wanted).sum() / (chosen | wanted).sum()


@pytest.fixture(scope="module")
def large():
    """A disk in an image of 6 MP, whose cells are five pixels wide."""
    inside = disk(1000, 1200, 700, (2000, 3000))
    return CutOutImage.of(Image(painted(inside))), inside


LARGE_STROKES = (1, np.s_[990:1010, 900:1500]), (0, np.s_[100:120, 300:2700])


def _one_telling_channel_in_64(inside):
    values = np.random.default_rng(0).normal(0, 1000, (*SHAPE, 64))
    values[..., 17] = 1e-3 * (inside + values[..., 17] / 20000) - 5
    values[..., 3] = 7
    return with_channels(values.astype(np.float32))


@pytest.mark.parametrize(
    "image_of",
    [
        lambda inside: Image(painted(inside)),
        lambda inside: Image(painted(inside, noise=0)),
        lambda inside: Image(painted(inside, noise=25)),
        lambda inside: Image(painted(inside).astype(np.uint16) * 257),
        lambda inside: Image(painted(inside).astype(np.uint16) * 4),
        lambda inside: Image(painted(inside, [(100,), (140,)]).repeat(3, axis=2)),
        lambda inside: with_channels(painted(inside, [(100,), (140,)]).astype(np.uint16) + 30000),
        _one_telling_channel_in_64,
    ],
    ids=["color", "flat", "noisy", "16-bit", "dim", "gray", "one channel", "64 channels"],
)
def test_two_strokes_cut_out_an_object_in_any_kind_of_image(image_of):
    labels = cut_out(image_of(disk()), (1, ON_DISK), (0, OFF_DISK))
    assert iou(labels == 1, disk()) > 0.98


def test_an_object_that_only_looks_like_the_marked_one_is_left():
    twin = disk(column=120, radius=20)
    along_the_disk = np.s_[58:62, 30:70]
    labels = cut_out(painted(disk() | twin), (1, along_the_disk), (0, np.s_[20:100, 4:8]))
    assert iou(labels == 1, disk()) > 0.98


def test_look_alikes_can_be_given_different_classes():
    twin = disk(column=120, radius=20)
    strokes = (7, ON_DISK), (3, np.s_[58:62, 112:128]), (19, OFF_DISK)
    labels = cut_out(painted(disk() | twin), *strokes)
    assert np.mean(labels == np.select([disk(), twin], [7, 3], 19)) > 0.995


def test_the_background_shows_through_a_hole():
    ring = disk(column=80, radius=45) & ~disk(column=80, radius=20)
    labels = cut_out(painted(ring), (1, np.s_[50:70, 45:49]), (0, OFF_DISK))
    assert iou(labels == 1, ring) > 0.98


def test_narrow_gaps_and_thin_parts_are_followed():
    comb = np.zeros((300, 400), bool)
    comb[200:260, 60:340] = True
    comb[60:200, 60:200] = np.arange(140) % 35 < 30
    comb[60:200, 220:340] = np.arange(120) % 40 < 4
    pixels = gaussian_filter(painted(comb, noise=0), (0.8, 0.8, 0))
    labels = cut_out(pixels, (1, np.s_[228:232, 100:300]), (0, np.s_[18:22, 50:350]))
    assert np.mean(labels[60:200, 60:340] == comb[60:200, 60:340]) > 0.985


def test_texture_alone_tells_an_object_from_its_background():
    inside = disk(column=70, radius=40)
    fine = np.random.default_rng(0).normal(0, 1, SHAPE)
    coarse = gaussian_filter(fine, 2)
    grain = 20 * np.where(inside, fine, coarse / coarse.std())
    pixels = np.clip(128 + grain, 0, 255).astype(np.uint8)[..., None].repeat(3, axis=2)
    assert iou(cut_out(pixels, (1, ON_DISK), (0, OFF_DISK)) == 1, inside) > 0.85


def test_twenty_classes_each_get_their_own_field():
    fields = np.arange(20).reshape(4, 5).repeat(40, axis=0).repeat(40, axis=1)
    colors = np.random.default_rng(1).permutation(list(itertools.product((40, 128, 215), repeat=3)))
    dabs = np.zeros((40, 40), bool)
    dabs[18:22, 14:26] = True
    strokes = [(label, np.tile(dabs, (4, 5)) & (fields == label)) for label in range(20)]
    assert np.mean(cut_out(painted(fields, colors), *strokes) == fields) > 0.995


@pytest.mark.parametrize("stroke, wanted", [(ON_DISK, disk()), (OFF_DISK, ~disk())])
def test_a_first_stroke_leaves_everything_else_unclassified(stroke, wanted):
    labels = cut_out(painted(disk()), (4, stroke))
    assert np.mean(labels == np.where(wanted, 4, UNCLASSIFIED)) > 0.995


def test_a_first_stroke_on_an_object_at_the_border_takes_all_of_it():
    inside = disk(100, 50, 55)
    assert iou(cut_out(painted(inside), (0, ON_DISK)) == 0, inside) > 0.98


def test_a_first_stroke_on_a_plain_image_takes_all_of_it():
    assert (cut_out(painted(np.zeros(SHAPE), noise=0), (2, ON_DISK)) == 2).all()


def test_without_marks_all_is_unclassified_and_in_doubt():
    image = Image(painted(disk()))
    model = CutOutImage.of(image).model(np.array([]), np.array([]), np.array([]), 2)
    assert (model.classify(image.whole()) == UNCLASSIFIED).all()
    assert (model.doubt(image.whole()) == 255).all()


def test_doubt_is_highest_on_what_resembles_no_stroke():
    unknown = disk(column=95, radius=22) & ~disk()
    image = Image(painted(disk() + 2 * unknown, (BLUE, RED, (130, 75, 120))))
    doubt = model_of(CutOutImage.of(image), (1, ON_DISK), (0, OFF_DISK)).doubt(image.whole())
    assert doubt[unknown].mean() > 40 > 10 > doubt[~unknown].mean()
    assert doubt[ON_DISK].max() < 5


def test_excluded_pixels_teach_nothing():
    included = ~disk(90, 120, 25)
    included[:, :6] = False
    results = []
    for filling, more_strokes in (0.0, []), (np.nan, [(1, np.s_[85:95, 110:130])]):
        values = np.where(included[..., None], painted(disk()), filling).astype(np.float32)
        image = with_channels(values, included=included)
        model = model_of(CutOutImage.of(image), (1, ON_DISK), (0, OFF_DISK), *more_strokes)
        results.append([read(image.whole())[included] for read in (model.classify, model.doubt)])
    assert np.array_equal(*results)
    assert iou(results[0][0] == 1, disk()[included]) > 0.98


def test_borders_in_a_large_image_lie_on_its_own_pixels(large):
    prepared, inside = large
    labels = label_image(model_of(prepared, *LARGE_STROKES), prepared.image)[0]
    outline = np.count_nonzero(inside & ~binary_erosion(inside))
    assert np.count_nonzero(labels != inside) < 0.1 * outline


def test_a_stroke_one_pixel_wide_counts_in_a_large_image(large):
    prepared, inside = large
    model = model_of(prepared, (1, np.s_[1001, 1100:1200]), (0, np.s_[100:900, 2803]))
    assert iou(label_image(model, prepared.image)[0] == 1, inside) > 0.995


def test_a_stroke_along_an_edge_teaches_only_its_own_side(large):
    prepared, inside = large
    rim = inside & ~binary_erosion(inside)
    model = model_of(prepared, (1, rim), LARGE_STROKES[1])
    assert np.count_nonzero(label_image(model, prepared.image)[0] != inside) < rim.sum()


@pytest.mark.parametrize("row, column", [(700, 1200), (1016, 1203), (1400, 1001)])
@pytest.mark.parametrize("radius", [2, 5, 30])
def test_a_small_correction_has_a_local_effect(large, row, column, radius):
    prepared, inside = large
    dab = disk(row, column, radius, inside.shape)
    labels = label_image(model_of(prepared, *LARGE_STROKES, (0, dab)), prepared.image)[0]
    changed = inside & (labels == 0)
    assert np.mean(changed[dab]) > 0.6
    assert np.count_nonzero(changed & disk(row, column, 3 * radius + 5, inside.shape)) >= dab.sum()
    assert np.count_nonzero(changed) < 0.05 * inside.sum()


def test_a_dab_claims_its_own_region_and_not_all_of_that_color():
    cap, ground = disk(28, 50, 12) & ~disk(), np.zeros(SHAPE, bool)
    ground[84:] = ~disk()[84:]
    pixels = painted(disk() + 2 * (cap | ground), (BLUE, RED, GRAY))
    strokes = (1, ON_DISK), (0, np.s_[76:80, 90:155]), (0, np.s_[10:80, 4:8])
    assert iou(cut_out(pixels, *strokes) == 1, disk()) > 0.85
    assert iou(cut_out(pixels, *strokes, (1, disk(24, 50, 2))) == 1, disk() | cap) > 0.98


def test_a_dab_adds_a_whole_second_object():
    twin = disk(column=120, radius=20)
    strokes = (1, ON_DISK), (0, OFF_DISK), (1, disk(60, 120, 2))
    assert iou(cut_out(painted(disk() | twin), *strokes) == 1, disk() | twin) > 0.98


def test_strokes_side_by_side_both_hold():
    left, right = np.s_[200:300, 298:300], np.s_[200:300, 300:302]
    labels = cut_out(painted(np.zeros((500, 500))), (0, left), (1, right))
    assert (labels[205:295, 296:300] == 0).all() and (labels[205:295, 300:304] == 1).all()


def test_a_pixel_gets_the_same_answer_in_every_tile_and_every_run():
    image = Image(photograph(1).pixels.repeat(2, axis=0).repeat(2, axis=1))
    strokes = (0, np.s_[100:110, 50:300]), (1, np.s_[300:500, 400:410]), (2, np.s_[560:570, 50:300])
    model, again = (model_of(CutOutImage.of(image), *strokes) for _ in range(2))
    labels, doubt = model.classify(image.whole()), model.doubt(image.whole())
    assert np.array_equal(label_image(again, image, (97, 131))[0], labels)
    random = np.random.default_rng(0)
    rows, columns = (np.sort(random.integers(size, size=400)) for size in labels.shape)
    crossing = np.ix_(rows, columns)
    tile = Tile(image.values[crossing], rows, columns)
    assert np.array_equal(again.classify(tile), labels[crossing])
    assert np.array_equal(again.doubt(tile), doubt[crossing])


@pytest.mark.filterwarnings("error")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.tuples(st.sampled_from([1, 2, 7, 90]), st.sampled_from([1, 3, 70])),
    st.sampled_from([1, 2, 256]),
    st.sampled_from([0.0, 0.3, 1.0]),
    st.integers(0, 30),
    st.booleans(),
)
def test_any_image_and_marks_give_only_the_marked_classes(shape, levels, kept, marks, is_color):
    random = np.random.default_rng(marks)
    values = random.integers(levels, size=(*shape, 3)).astype(np.uint8)
    included = random.random(shape) < kept
    image = (Image if is_color else with_channels)(values, included=included)
    rows, columns, labels = (random.integers(limit, size=marks) for limit in (*shape, 6))
    model = CutOutImage.of(image).model(rows, columns, labels, 6)
    classes = set(labels[included[rows, columns]])
    allowed = classes if len(classes) > 1 else classes | {UNCLASSIFIED}
    assert set(model.classify(image.whole()).ravel()) <= allowed
    assert np.isfinite(model.doubts).all()


@pytest.mark.parametrize("mark", [(-1, 0, 0), (120, 0, 0), (0, 160, 0), (0, 0, 2), (0, 0, -1)])
def test_an_impossible_mark_is_refused(mark):
    with pytest.raises(ValueError, match="outside the image, or has an unknown label"):
        CutOutImage.of(Image(painted(disk()))).model(*np.array(mark)[:, None], 2)


def test_the_outline_follows_the_edge_where_the_odds_are_weak_and_noisy():
    graph = CutOutImage.of(Image(painted(disk()))).graph
    inside = np.bincount(graph.node_of_cell, disk().ravel()) > 0
    odds = np.eye(2)[inside * 1] + np.random.default_rng(0).normal(0, 1, (graph.size, 2))
    assert np.mean(odds.argmax(axis=1) == inside) < 0.8
    labels = cheapest_labels(graph, odds, graph.contrasts, np.zeros_like(odds))
    assert np.mean(labels == inside) > 0.98


@pytest.mark.parametrize("seed", range(5))
def test_the_minimum_cut_is_the_best_of_all_choices(seed):
    random = np.random.default_rng(seed)
    first, second = np.triu_indices(8, 1)
    losses, parting = random.normal(0, 1, 8), random.random(len(first)) ** 4 / 2

    def cost(chosen):
        return losses @ chosen + parting @ (chosen[first] != chosen[second])

    least = min(cost(np.array(chosen)) for chosen in itertools.product((0, 1), repeat=8))
    chosen = np.isin(np.arange(8), _minimum_cut(losses, first, second, parting))
    assert cost(chosen) == pytest.approx(least, abs=1e-4)


@needs_data
def test_sparse_scribbles_cut_out_the_objects_in_photographs():
    assert mean_iou(chromaseg, grabcut_cases()) > 0.87
