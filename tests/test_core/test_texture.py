"""Texture as a feature: what it tells apart, and that everything else works with it."""

from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from core.base.arrays import EXCLUDED
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import segment, segment_image
from core.clustering.settings import ALGORITHMS, STARTS, Settings
from core.errors import UserError
from core.evaluation.experiments import agreement, compare
from core.evaluation.failure_map import failure_map, starts_in_plane, starts_on_image
from core.evaluation.silhouette import Silhouette
from core.features.placement import Placement, pixel_placement
from core.features.space import FeatureSpace
from core.features.texture import areas
from core.features.texture.size import usable_size
from core.images.channels import Channel
from core.images.image import Image
from core.images.viewport import Viewport
from core.models.class_edits import renamed
from core.models.model import label_image
from core.models.prototypes import PrototypeModel
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.editing import new_project, settled
from core.pipeline.fitting import fitted_project
from core.project.file import read_project, write_project
from core.project.images import ProjectImage
from core.project.project import Project
from core.regions.exclusion import Region
from core.render.animation import Animation
from core.render.visible_labels import LabeledViewport
from tests.mosaics import (
    BAND_MIDDLES,
    grain,
    mosaic,
    photographed,
    photographed_mosaic,
    scaled,
    scattered_regions,
    three_grains,
)
from tests.pictures import save
from tests.test_core.projects import regrouped

AUTO = Settings(3, texture="auto")
PIXELS, TRUTH = three_grains()
IMAGE = Image(PIXELS)
SHAPE = 256, 320
REGIONS = scattered_regions(SHAPE, 3, 5, seed=1)


@pytest.fixture(scope="module")
def sampled():
    return SampledImage.of(IMAGE, AUTO)


def accuracy(image, truth, settings=AUTO):
    k = int(truth[truth != EXCLUDED].max()) + 1
    return agreement(segment_image(image, replace(settings, k=k)).labels, truth, k)


@pytest.mark.parametrize(
    ("shape", "k", "count"), [((300, 400), 3, 3), ((400, 600), 4, 8), ((512, 512), 5, 5)]
)
def test_photographed_textures_of_one_gray_are_told_apart(shape, k, count):
    pixels, truth = photographed_mosaic(shape, k, count, seed=11)
    assert accuracy(Image(pixels), truth) > 0.93
    assert accuracy(Image(pixels), truth, Settings()) < 0.5


def test_the_mortar_belongs_to_its_wall_even_where_bricks_outgrow_the_size():
    truth = scattered_regions((384, 384), 3, 3, seed=32)
    textures = [photographed(name, (512, 512))[:384, :384] for name in ("brick", "grass", "gravel")]
    assert accuracy(Image(mosaic(textures, truth)), truth) > 0.95


def stripes_three_ways():
    y, x = np.indices(SHAPE)
    return [np.sign(np.sin(phase + 0.1)) for phase in (0.8 * x, 0.8 * y, 0.6 * (x + y))]


def test_stripes_of_two_equally_light_colors_differ_by_direction():
    is_red = np.choose(REGIONS, stripes_three_ways())[..., None] > 0
    pixels = np.where(is_red, (200, 90, 90), (60, 140, 60)).astype(np.uint8)
    assert accuracy(Image(pixels), REGIONS) > 0.96


@pytest.mark.parametrize(
    "textures",
    [
        [grain(SHAPE, 0, seed) * 0.6 + mean for seed, mean in enumerate((-2, 0, 2))],
        [grain(SHAPE, 0, seed) * 0.2 + mean for seed, mean in enumerate((-3, 0, 3))],
        [grain(SHAPE, 0.5, seed) * strength for seed, strength in enumerate((0, 0.4, 1.5))],
        [grain(SHAPE, blur, seed) for seed, blur in enumerate((0.5, 1.2, 3))],
    ],
    ids=["noisy grays", "far grays", "contrasts", "grains"],
)
def test_no_band_of_the_middle_class_lies_between_the_other_two(textures):
    labels = segment_image(Image(mosaic(textures, REGIONS)), AUTO).labels
    assert agreement(labels, REGIONS, 3) > 0.97
    middle = np.bincount(labels[REGIONS == 1]).argmax()
    far_from_it = ndimage.distance_transform_edt(REGIONS != 1) > 12
    assert np.mean(labels[far_from_it] == middle) < 0.001


def test_a_border_that_is_also_an_edge_in_color_is_exact():
    """The steps are within the patterns' own range, so no pixel stands out by its color alone."""
    textures = [grain(SHAPE, blur, n) * 0.4 for n, blur in enumerate((0.5, (2, 0.5), 1.6))]
    pixels = mosaic(textures, REGIONS) + np.array([(60, 0, 0), (0, 60, 0), (0, 0, 60)])[REGIONS]
    assert accuracy(Image(pixels.astype(np.uint8)), REGIONS) > 0.998


def test_the_size_that_is_found_follows_the_images_scale():
    pixels, truth = photographed_mosaic((448, 448), 3, 4, seed=2)
    sizes = {}
    for factor in (0.5, 1, 2, 4):
        larger, its_truth = scaled(pixels, truth, factor)
        result = segment_image(Image(larger), AUTO)
        assert agreement(result.labels, its_truth, 3) > 0.9
        sizes[factor] = result.sampled.space.texture_size
    assert all(0.7 < size / factor / sizes[1] < 1.3 for factor, size in sizes.items())
    # It is the grain that decides, and not how large the image is.
    assert usable_size(Image(np.tile(pixels, (3, 3, 1))), None) < 1.3 * sizes[1]


def test_large_cells_do_not_turn_a_gradient_into_coarse_steps():
    x = np.indices((400, 400))[1]
    image = Image(mosaic([x / 100 - 2 + grain(x.shape, 0.5)], 0 * x))
    space = FeatureSpace.of(image, Settings(texture=128))
    lightness = space.features(image.whole())[0].reshape(x.shape)
    assert len(np.unique(lightness[200])) > 1.5 * 400 / 16, "cells are 16 pixels wide"


def test_a_given_size_is_raised_only_for_a_very_large_image():
    assert FeatureSpace.of(IMAGE, replace(AUTO, texture=12.5)).texture_size == 12.5
    assert usable_size(Image(np.zeros((4000, 6000, 1), np.uint8)), 12.5) == 80
    assert FeatureSpace.of(IMAGE, Settings()).texture_size is None


def test_flat_artwork_keeps_its_exact_shapes_and_thin_lines():
    drawing = PIL.Image.new("L", (300, 240))
    pen = PIL.ImageDraw.Draw(drawing)
    pen.ellipse((30, 30, 170, 170), 1)
    pen.polygon([(200, 20), (290, 200), (120, 220)], 2)
    pen.line((0, 235, 299, 5), 3)
    pen.rectangle((20, 200, 24, 204), 2)
    truth = np.asarray(drawing)
    colors = np.array([(250, 250, 245), (220, 50, 40), (40, 90, 200), (20, 20, 20)], np.uint8)
    assert accuracy(Image(colors[truth]), truth) == 1


def test_many_specks_on_one_ground_take_few_rounds_to_join(monkeypatch):
    rounds, joining_now = [], areas._joining_now
    monkeypatch.setattr(areas, "_joining_now", lambda *a: rounds.append(1) or joining_now(*a))
    sky = np.zeros((480, 480, 3), np.uint8)
    sky[8::16, 8::16] = 255
    assert sorted(segment_image(Image(sky), Settings(2, texture=8)).pixels) == [900, 480**2 - 900]
    assert len(rounds) < 200


def test_a_constant_image_is_one_cluster():
    result = segment_image(Image(np.full((90, 120, 3), 77, np.uint8)), AUTO)
    assert sorted(result.pixels) == [0, 0, 90 * 120]
    assert result.colors[result.pixels.argmax()] == pytest.approx([77] * 3)


@pytest.mark.parametrize(
    ("dtype", "count", "gain"), [(np.uint16, 1, 12), (np.float32, 2, 1e-5), (np.float32, 7, 1e4)]
)
def test_channels_work_in_any_units(dtype, count, gain):
    values = np.random.default_rng(0).normal(100, 2, (*TRUTH.shape, count))
    values[..., -1] = PIXELS[..., 0]
    channels = tuple(Channel(f"C{n}", (255, 255, 255), 0, 255 * gain) for n in range(count))
    assert accuracy(Image((values * gain).astype(dtype), channels=channels), TRUTH) > 0.96


def test_what_excluded_pixels_hold_does_not_matter():
    included = np.ones(TRUTH.shape, bool)
    included[60:110, 40:250] = included[::7, ::5] = False
    results = [
        segment_image(Image(np.where(included[..., None], PIXELS, np.uint8(n)), included), AUTO)
        for n in (0, 255)
    ]
    assert np.array_equal(results[0].labels, results[1].labels)
    assert np.array_equal(results[0].labels == EXCLUDED, ~included)
    assert agreement(results[0].labels, np.where(included, TRUTH, np.uint8(EXCLUDED)), 3) > 0.96


@given(
    st.integers(0, 2**31 - 1),
    st.tuples(st.integers(1, 70), st.integers(1, 70)),
    st.sampled_from([np.uint8, np.uint16]),
    st.sampled_from([1, 0.6, 0.01]),
    st.sampled_from([0, 0.5]),
    st.sampled_from(["auto", 2, 9.5, 256]),
    st.sampled_from(["lab", "ab", "hsv"]),
)
def test_every_way_of_labeling_agrees(seed, shape, dtype, share, position, texture, space):
    rng = np.random.default_rng(seed)
    values = rng.integers(np.iinfo(dtype).max, size=(*shape, 3), dtype=dtype)
    values[: shape[0] // 2] //= 16
    included = rng.random(shape) < share
    included[-1, -1] = True
    image = Image(values, None if share == 1 else included)
    result = segment_image(image, Settings(4, "kmeans", space, position, texture=texture))
    run = result.run
    model = PrototypeModel.at(result.sampled.space, run.last.prototypes, run)
    assert np.array_equal(result.labels == EXCLUDED, ~included)
    for way in (model, model.for_image_of(result)):
        labels, counts = label_image(way, image, (13, 17))
        assert np.array_equal(labels, result.labels) and np.array_equal(counts[:4], run.last.counts)
    visible = LabeledViewport(image, Viewport(0.4, 1.2, 2.3, 20, 20))
    assert np.array_equal(visible.labels(model), visible.crop(result.labels))
    for cluster in np.flatnonzero(result.pixels):
        mean = image.on_common_scale(values[result.labels == cluster].mean(axis=0))
        assert result.mean_values[cluster] == pytest.approx(mean)
    again = result.sampled.space.prototypes(
        tuple(map(result.sampled.space.placement, run.last.prototypes))
    )
    assert again == pytest.approx(run.last.prototypes)


@pytest.mark.parametrize("start", STARTS)
def test_robust_finds_the_textures_from_every_start(sampled, start):
    assert agreement(segment(sampled, AUTO.with_start(start)).labels, TRUTH, 3) > 0.96


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_prototype_on_a_pixel_takes_that_pixels_texture(sampled, algorithm):
    placed = tuple(pixel_placement(IMAGE, x, 90) for x in BAND_MIDDLES)
    for max_iter in (0, 300):
        settings = replace(AUTO.by_hand(placed), algorithm=algorithm, max_iter=max_iter)
        assert np.mean(segment(sampled, settings).labels == TRUTH) > 0.96


def test_a_color_alone_takes_the_texture_that_goes_with_it():
    tints = np.array([(0, 0, 0), (30, 0, 0), (0, 0, 0)])[TRUTH]
    image = Image(np.minimum(PIXELS + tints, 255).astype(np.uint8))
    space = FeatureSpace.of(image, AUTO)
    textures = space.prototypes(tuple(pixel_placement(image, x, 90) for x in BAND_MIDDLES))[:, 3:]
    gaps = np.linalg.norm(textures - space.prototype(Placement("rgb", (158, 128, 128)))[3:], axis=1)
    assert gaps[1] < 0.4 * min(gaps[0], gaps[2])


def test_comparisons_maps_and_the_silhouette_see_the_texture(sampled):
    runs = compare(sampled, AUTO, spaces=True)
    assert all(agreement(one.labels, TRUTH, 3) > 0.96 for one in runs.values())
    means = [Silhouette.of(segment(sampled, AUTO.with_k(k))).euclidean.mean for k in (2, 3, 4, 5)]
    assert np.argmax(means) == 1
    axes = Animation.of_segmentation(segment(sampled, AUTO)).cloud.axes
    assert [axes.names[axis] for axis in axes.widest] == ["Texture 1", "Texture 2"]
    in_plane = starts_in_plane(sampled, 3, lambda u, v: np.r_[50, 0, 0, 40 * u, 40 * v, [0] * 4])
    assert sampled.space.prototype(in_plane(0.5, 0.25)[0])[3:5] == pytest.approx([20, 10])
    for start_at in in_plane, starts_on_image(sampled, 3):
        *_, last = failure_map(sampled, AUTO, start_at, (2, 3))
        assert np.isfinite(last.excess["kmeans"]).all()


def names_of_bands(analysis):
    class_map = analysis.class_map
    return [class_map.names[class_map.labels[170, x]] for x in BAND_MIDDLES]


def test_classes_of_one_color_keep_their_textures(tmp_path):
    analysis = analyze(Project((ProjectImage(save(tmp_path / "grains.png", PIXELS)),), AUTO))
    names = ["Fine", "Streaked", "Coarse"]
    for name, x in zip(names, BAND_MIDDLES, strict=True):
        label = analysis.class_map.labels[170, x]
        analysis = regrouped(analysis, lambda classes, i=label, n=name: renamed(classes, i, n))
    write_project(tmp_path / "saved.chromaseg", fitted_project(analysis))
    project = read_project(tmp_path / "saved.chromaseg")
    reopened = analyze(project)
    assert np.array_equal(reopened.class_map.labels, analysis.class_map.labels)
    assert names_of_bands(reopened) == names
    for change in {"k": 5}, {"seed": 3}, {"texture": 30}, {"space": "rgb"}, {"position": 0.1}:
        assert names_of_bands(analyze(project.edited(settings=replace(AUTO, **change)))) == names
    top = Region(((0, 0), (360, 0), (360, 80), (0, 80)), keep=False)
    excluding = settled(reopened, project).with_image(0, regions=(top,))
    assert excluding.model is None and names_of_bands(analyze(excluding, 0, reopened)) == names


def test_what_needs_other_images_is_refused_by_name(cli, tmp_path, capsys):
    paths = [save(tmp_path / name, PIXELS) for name in ("a.png", "b.png")]
    refusal = "Texture features describe one image.*: turn texture off"
    with pytest.raises(UserError, match=refusal):
        analyze(Project(tuple(map(ProjectImage, paths)), AUTO))
    with pytest.raises(UserError, match=refusal):
        Classifier(fitted_project(analyze(Project((ProjectImage(paths[0]),), AUTO))))
    with pytest.raises(UserError, match=r"Position and texture .* to 0 and turn texture off"):
        Classifier(Project(settings=replace(AUTO, position=1)))
    assert [new_project(paths[:n], AUTO).settings.texture for n in (1, 2)] == ["auto", "off"]
    with pytest.raises(SystemExit):
        cli("learn a.png --texture auto --save a.chromaseg")
    assert "drop --texture" in capsys.readouterr().err


def test_the_command_line_reports_the_size(cli, tmp_path):
    save(tmp_path / "a.png", PIXELS)
    save(tmp_path / "truth.png", TRUTH * 100)
    (report,) = cli("segment a.png -k 3 --texture auto --truth truth.png --json")
    assert report["texture_size"] == usable_size(IMAGE, None)
    assert report["truth"]["accuracy"] > 0.96
    assert cli("segment a.png --json")[0]["texture_size"] is None
