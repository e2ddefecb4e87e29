"""Telling objects apart, measuring them, and editing them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from skimage.color import hdx_from_rgb, hed_from_rgb, separate_stains
from skimage.measure import regionprops

from core.base.arrays import EXCLUDED
from core.errors import UserError
from core.evaluation.object_scores import match_objects, score_objects
from core.images.channels import Channel
from core.images.truth.truth import Classes
from core.objects.depth import depth_of
from core.objects.edits import ObjectEdit
from core.objects.rules import Limits, ObjectRules, Threshold
from core.objects.shapes import Moments, outlines
from core.pipeline.objects import class_intensities, find_objects
from core.project.images import ProjectImage
from core.project.project import Project
from tests.object_scenes import class_map_of, discs, scattered

SHAPES = st.tuples(st.integers(1, 24), st.integers(1, 24))
PAIR = discs((60, 120), (30, 30, 14), (55, 30, 14), (95, 30, 14))


def objects_of(labels, rules=None, edits=(), stains="none", **facts):
    entry = ProjectImage(Path("a.png"), object_edits=tuple(edits))
    return find_objects(class_map_of(labels, rules, **facts), Project(stains=stains), entry)


@given(arrays(np.bool_, SHAPES, fill=st.just(True)).filter(lambda mask: not mask.all()))
def test_depth_is_the_euclidean_distance(mask):
    assert np.allclose(depth_of(mask), ndimage.distance_transform_edt(mask))


@given(arrays(np.int32, SHAPES, elements=st.integers(0, 3)), st.integers(1, 3))
def test_any_labels_measure_as_in_scikit_image(labels, enlarged):
    labels = labels.repeat(enlarged, 0).repeat(enlarged, 1)
    ours, perimeters = Moments.of(labels, 3), outlines(labels, 3, np.zeros(labels.shape, "u1"))[0]
    for one in regionprops(labels):
        measured = ours.pixels, ours.y, ours.x, ours.major_axis, ours.minor_axis, perimeters
        expected = one.area, *one.centroid, one.axis_major_length, one.axis_minor_length
        row = [values[one.label - 1] for values in measured]
        assert row == pytest.approx([*expected, one.perimeter], abs=1e-5)


@given(
    st.integers(0, 99),
    st.sampled_from([None, 0.25]),
    st.sampled_from([np.uint8, np.uint16]),
    st.sampled_from(["h&e", "h-dab"]),
)
def test_the_table_is_that_of_the_label_image(seed, size, dtype, stains):
    rng, white = np.random.default_rng(seed), np.iinfo(dtype).max
    kinds = np.digitize(ndimage.gaussian_filter(rng.normal(size=(40, 50)), 2), (0, 0.15))
    values = rng.integers(white + 1, size=(40, 50, 3)).astype(dtype)
    objects, unit = objects_of(kinds, stains=stains, values=values, pixel_size_um=size), size or 1
    matrix, second = (hed_from_rgb, "eosin") if stains == "h&e" else (hdx_from_rgb, "dab")
    densities = separate_stains(values, matrix)
    regions = regionprops(objects.labels, np.dstack([values / white * 255, densities]))
    assert [one.label for one in regions] == objects.columns["object"].tolist() != []
    for row, one in enumerate(regions):
        expected = {
            "x": one.centroid[1],
            "area": one.area * unit**2,
            "perimeter": one.perimeter * unit,
            "diameter": one.equivalent_diameter_area * unit,
            "major_axis": one.axis_major_length * unit,
            "circularity": min(4 * np.pi * one.area / max(one.perimeter, 1e-9) ** 2, 1),
            "mean_green": one.intensity_mean[1],
            "od_hematoxylin": one.intensity_mean[3],
            f"od_{second}": one.intensity_mean[4],
            "touches_border": len({0} & {*one.bbox[:2], one.bbox[2] - 40, one.bbox[3] - 50}),
        }
        assert {name: objects.columns[name][row] for name in expected} == pytest.approx(expected)
    of_classes = class_intensities(objects.class_map, Project(stains=stains))
    assert of_classes[f"od_{second}"][1] == pytest.approx(densities[kinds == 1, 1].mean())


def test_raw_channels_are_measured_and_decide_what_is_positive():
    values = np.dstack([PAIR * 900.5, PAIR * (np.arange(120) > 75) * 4000.0]).astype(np.float32)
    channels = tuple(Channel(name, (0, 0, 255), 0, 5000) for name in ("DAPI", "GFP"))
    rules = ObjectRules(positive=Threshold("mean_GFP", 100))
    objects = objects_of(PAIR, rules, stains="h&e", values=values, channels=channels)
    assert objects.columns["mean_DAPI"].tolist() == [900.5] * 3
    assert objects.columns["positive"].tolist() == [0, 0, 1] and "od_eosin" not in objects.columns
    assert vars(objects.per_class()[1]) == {"count": 3, "positive": 1, "labelling_index": 1 / 3}
    with pytest.raises(UserError, match="positive by mean_GFP, but there is only mean_red"):
        objects_of(PAIR, rules)


@pytest.mark.parametrize(("radii", "count"), [((5, 5), 500), ((14, 14), 90), ((20, 8), 100)])
def test_touching_objects_are_split_and_long_ones_stay_whole(radii, count):
    true = scattered((400, 400), count, radii)
    assert match_objects(objects_of(true > 0).labels, true).f1 > 0.96
    assert (
        len(objects_of(true > 0, ObjectRules(split=False)))
        == ndimage.label(true, np.ones((3, 3)))[1]
        < 0.85 * count
    )


def test_round_objects_that_overlap_without_a_neck_are_parted():
    true = scattered((500, 500), 330, (13, 13), overlap=0.4)
    assert match_objects(objects_of(true > 0).labels, true).matched > 280


def test_a_size_that_is_set_decides_what_is_one_object():
    assert len(objects_of(PAIR, ObjectRules(size=28))) == 3
    assert len(objects_of(PAIR, ObjectRules(size=70))) == 2
    assert len(objects_of(PAIR, ObjectRules(size=7, pixel_size_um=0.1), pixel_size_um=0.1)) == 2


def test_holes_are_filled_and_gaps_between_objects_are_not():
    packed = [(20 + 23 * x + 11.5 * (y % 2), 20 + 20 * y, 12) for x in range(5) for y in range(4)]
    mask = discs((100, 200), *packed, (175, 50, 12)) & ~discs((100, 200), (175, 50, 6), (43, 20, 5))
    mask[78:80, 72:76] = mask[80:83, 72] = False  # A hole with corners, within one of the clump.
    objects = objects_of(mask)
    assert len(objects) == 21 and objects.labels[50, 175] and objects.labels[20, 43]
    assert np.array_equal(objects.labels > 0, discs((100, 200), *packed, (175, 50, 12)))
    assert not objects_of(mask, ObjectRules(fill_holes=False)).labels[50, 175]


def test_a_hole_keeps_what_is_counted_or_excluded():
    labels = PAIR.astype(np.uint8)
    labels[discs(PAIR.shape, (30, 30, 5))], labels[discs(PAIR.shape, (95, 30, 4))] = 2, EXCLUDED
    objects = objects_of(labels)
    assert objects.classes.tolist() == [1, 1, 1, 2] and objects.labels[30, [30, 95]].tolist() == [
        4,
        0,
    ]
    assert objects.columns["touches_border"].tolist() == [0, 0, 1, 0]


def test_specks_are_left_out_but_small_objects_are_not():
    mask = discs((90, 200), (35, 40, 28), (100, 40, 25), (150, 20, 4), (170, 50, 6))
    mask[80, 5], mask[80:82, 20:23] = True, True
    assert len(objects_of(mask)) == 4
    assert len(objects_of(mask, ObjectRules(limits=(Limits("area", 0),)))) == 6


def test_thousands_of_specks_do_not_pass_for_the_objects():
    mask = discs((300, 300), (60, 60, 30), (200, 80, 30), (150, 220, 30))
    assert len(objects_of(mask | (np.random.default_rng(0).random(mask.shape) < 0.03))) == 3


def test_limits_keep_their_meaning_at_any_scale():
    mask = discs((60, 160), (30, 30, 10), (70, 30, 14), (120, 30, 20))
    rules = ObjectRules(limits=(Limits("area", 100, 250),), pixel_size_um=0.5)

    def kept(rules, **facts):
        return objects_of(mask, rules, **facts).columns["x"].tolist()

    assert kept(rules, pixel_size_um=0.5) == kept(rules) == [70]
    assert kept(rules, pixel_size_um=0.3) == [120]
    in_pixels = ObjectRules(limits=(Limits("diameter", None, 45),))
    assert kept(in_pixels, pixel_size_um=9.0) == [120, 70, 30]
    assert kept(in_pixels, downsample=(2.0, 2.0)) == [30]


def test_only_new_filters_reuse_the_earlier_work():
    first = objects_of(PAIR)
    for rules, count in ((ObjectRules(limits=(Limits("area", 9999),)), 0), (ObjectRules(False), 2)):
        class_map = class_map_of(PAIR, rules)
        again = find_objects(
            replace(class_map, image=first.class_map.image), Project(), None, first
        )
        assert len(again) == count and (again.candidates is first.candidates) == rules.split


@pytest.mark.parametrize("factor", [1, 4])
@pytest.mark.parametrize("mask", [PAIR, ndimage.binary_erosion(PAIR)])
def test_edits_act_on_whatever_lies_at_their_place(mask, factor):
    def edited(*edits):
        scaled = [
            ObjectEdit(kind, tuple(map(tuple, np.multiply(at, factor)))) for kind, *at in edits
        ]
        return objects_of(mask, edits=scaled, downsample=(factor, factor))

    cut, join = ("split", (85, -20), (105, 80)), ("join", (30, 30), (55, 30))
    assert edited(("delete", (95, 30))).columns["x"] == pytest.approx([30, 55], abs=0.5)
    assert edited(join).columns["x"] == pytest.approx([42.5, 95])
    assert len(edited(cut)) == 4 and edited(cut).columns["pixels"].sum() == mask.sum()
    assert len(edited(join, cut, ("delete", (30, 30)), ("delete", (102, 30)))) == 1
    assert len(edited(("split", (95, 0), (95, 30)), ("delete", (5, 5)), ("delete", (500, 5)))) == 3


@pytest.mark.parametrize("labels", [np.zeros((5, 7)), np.ones((5, 7)), np.ones((1, 1))])
def test_an_empty_or_full_image(labels):
    assert objects_of(labels).columns["pixels"].tolist() == [labels.size] * int(labels.any())


def test_objects_match_from_half_their_union():
    true = np.array([[1, 1, 1, 1, 0, 2, 2, 2, 0, 3, 3, 0]])
    ours = np.array([[1, 1, 2, 2, 0, 3, 0, 0, 0, 9, 9, 9]])
    assert match_objects(ours, true).summary() == {"object_f1": 4 / 7, "count": 4, "true_count": 3}
    assert match_objects(ours, true, np.arange(12)[None] > 8).f1 == 1


def test_what_a_model_is_unsure_of_is_left_out_unless_it_was_repainted():
    verdicts = np.dstack([PAIR, np.where(np.arange(120) > 75, 10, 200) * PAIR]).astype(np.uint8)
    class_map = replace(class_map_of(PAIR), verdicts=verdicts)
    assert len(find_objects(class_map, Project(), None)) == 2
    verdicts[:, 75:, 0] = 0
    assert len(find_objects(class_map, Project(), None)) == 3


def test_a_crowd_is_not_scored_even_in_a_mask_of_another_size():
    ours = discs((60, 120), (20, 30, 10), (70, 30, 10), (100, 30, 10))
    single, crowd = ours[::2, ::2].copy(), np.zeros((30, 60), bool)
    single[:, 20:], crowd[:, 32:] = False, True  # It leaves a sliver of the second.
    classes = Classes(
        (single | crowd).astype("u1"),
        ("background", "cell"),
        np.zeros((2, 3)),
        objects=single.astype("u1"),
        crowds=crowd,
    )
    scores = score_objects(objects_of(ours), classes.as_truth(60, 120, ""), (0, 1))
    assert (scores.matched, scores.count, scores.true_count) == (1, 1, 1)
