import csv
from dataclasses import replace

import numpy as np
import pytest
import skimage.measure
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from core.base.arrays import EXCLUDED
from core.base.parallel import Canceled, Watcher, watched_by
from core.clustering.settings import Settings
from core.errors import UserError
from core.images.image import Image
from core.images.reading import read_image
from core.models.classes import Grouping, grouped, renamed, ungrouped, with_background
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import freeze
from core.pipeline.teaching import taught
from core.project.project import Project, ProjectImage
from core.regions.exclusion import ExcludedColor, Region
from core.regions.specks import absorb_specks
from core.study.batch import Batch
from tests.pictures import BLUE, GLASS, GREEN, RED, photograph, save, slide, stripes
from tests.shared_data import DATA, needs_data

LEFT_HALF = Region(((0, 0), (50, 0), (50, 60), (0, 60)))


def regrouped(analysis, change):
    found, class_map = analysis.result()
    grouping = Grouping.of(change(class_map.classes), found.prototype_rgb)
    return analyze(analysis.project.edited(grouping=grouping), 0, analysis)


def shares(class_map):
    return [round(100 * one.share, 1) for one in class_map.measures()]


@pytest.fixture
def learned(tmp_path):
    project = Project((ProjectImage(save(tmp_path / "first.png", slide())),), Settings(3))
    analysis = regrouped(analyze(project), lambda classes: renamed(classes, 0, "Stain"))
    return regrouped(analysis, lambda classes: with_background(classes, [2]))


@given(st.lists(st.tuples(st.floats(-5, 35), st.floats(-5, 25)), min_size=3, max_size=8))
def test_a_region_holds_the_pixels_whose_centers_scikit_image_finds_inside(points):
    points = tuple(
        (round(x, 1) + 0.0137 * (i + 1) ** 0.5, round(y, 1) + 0.0291)
        for i, (x, y) in enumerate(points)
    )
    centers = np.indices((20, 30))[::-1].reshape(2, -1).T + 0.5
    expected = skimage.measure.points_in_poly(centers, points).reshape(20, 30)
    assert np.array_equal(Region(points).inside(20, 30), expected)


@pytest.mark.parametrize(
    ("regions", "colors", "expected"),
    [
        ((LEFT_HALF,), (), [0, 100]),
        ((replace(LEFT_HALF, keep=True),), (), [40, 60]),
        ((), (ExcludedColor(GLASS, 12),), [40, 60]),
    ],
)
def test_excluded_pixels_take_no_part(tmp_path, regions, colors, expected):
    pixels = stripes(BLUE, RED, GLASS, widths=[20, 30, 50], height=60)
    source = ProjectImage(save(tmp_path / "a.png", pixels), regions=regions)
    class_map = analyze(Project((source,), Settings(2), colors)).class_map
    assert sorted(shares(class_map)[:2]) == expected
    assert (class_map.labels == EXCLUDED).sum() == 3000


def test_excluding_everything_is_a_clear_error(tmp_path):
    project = Project(
        (ProjectImage(save(tmp_path / "a.png", stripes(RED))),),
        excluded_colors=(ExcludedColor(RED, 1),),
    )
    with pytest.raises(UserError, match=r"a\.png: every pixel is transparent or excluded"):
        analyze(project)


def test_transparent_pixels_make_no_black_cluster(tmp_path):
    rgba = stripes((0, 0, 0, 0), (255, 0, 0, 255), (0, 0, 255, 255), widths=[10, 5, 5], height=5)
    class_map = analyze(
        Project((ProjectImage(save(tmp_path / "a.png", rgba)),), Settings(2))
    ).class_map
    assert shares(class_map) == [50, 50, 0]
    assert class_map.colors.tolist() == [[0, 0, 255], [255, 0, 0]]


@given(st.integers(0, 2**31), st.integers(2, 30), st.integers(2, 5))
def test_no_speck_is_left_and_larger_patches_stay(seed, size, k):
    rng = np.random.default_rng(seed)
    labels = np.kron(rng.integers(0, k, (5, 6)), np.ones((4, 4))).astype(np.uint8)
    labels = np.where(
        rng.random(labels.shape) < 0.3, rng.integers(0, k, labels.shape), labels
    ).astype(np.uint8)
    cleaned = absorb_specks(labels, size)

    def patch_sizes(one):
        patches = skimage.measure.label(one, background=-1, connectivity=1)
        return np.bincount(patches.ravel())[patches]

    assert patch_sizes(cleaned).min() >= size
    large = patch_sizes(labels) >= size
    assert np.array_equal(cleaned[large], labels[large])


def test_specks_neither_join_nor_replace_excluded_pixels():
    labels = np.array([[0, 0, 0, 1, 255, 2, 255]], np.uint8)
    assert absorb_specks(labels, 3).tolist() == [[0, 0, 0, 0, 255, 2, 255]]


def test_classes_set_the_labels_the_shares_and_the_areas(learned):
    analysis = regrouped(learned, lambda classes: grouped(classes, [0, 1]))
    analysis = analyze(analysis.project.edited(pixel_size_um=0.5), 0, analysis)
    assert analysis.segmentation is learned.segmentation
    stain, glass, _ = analysis.class_map.measures()
    assert (stain.name, stain.pixels, stain.share, stain.share_of_foreground, stain.area) == (
        "Stain",
        3000,
        0.5,
        1,
        750,
    )
    assert glass.share_of_foreground is None
    assert analysis.class_map.labels[0, [0, 30, 60]].tolist() == [0, 0, 1]
    assert shares(regrouped(analysis, lambda classes: ungrouped(classes, [0])).class_map) == [
        20,
        30,
        50,
        0,
    ]


def test_classes_follow_their_colors_through_a_new_run(learned):
    project = learned.project.edited(settings=Settings(7, space="luv"))
    by_name = {one.name: one for one in analyze(project, 0, learned).class_map.measures()}
    assert by_name["Stain"].share == 0.2 and by_name["Stain"].share_of_foreground == 0.4


def test_an_unstained_control_reads_zero(learned):
    class_map, flags = Classifier(freeze(learned)).classify(Image(slide(0, 40, 60, seed=1)))
    assert shares(class_map) == [0, 40, 60, 0] and not flags


def test_a_pen_mark_is_unclassified_and_flagged(learned):
    pixels = slide(seed=1)
    pixels[:6] = GREEN
    class_map, flags = Classifier(freeze(learned)).classify(Image(pixels))
    assert shares(class_map) == [18, 27, 45, 10]
    assert (class_map.labels[:6] == 254).all()
    assert flags == ["10.0% of the pixels are unlike any learned color"]


def test_lighting_is_balanced_to_the_background(learned):
    frozen, dim = freeze(learned), Image(slide(seed=1, light=0.65))
    assert shares(Classifier(frozen).classify(dim)[0]) == [20, 30, 50, 0]
    assert shares(Classifier(frozen, balance=False).classify(dim)[0]) != [20, 30, 50, 0]


def test_an_image_with_too_little_background_is_flagged(learned):
    _, flags = Classifier(freeze(learned)).classify(Image(slide(50, 49, 1)))
    assert flags == ["too little background to balance the lighting"]


@needs_data
def test_dimming_a_real_slide_moves_no_share_by_a_point():
    path = DATA / "photos" / "he_CMU-1-Small-Region.svs"
    analysis = analyze(Project((ProjectImage(path),), Settings(4)))
    frozen = freeze(regrouped(analysis, lambda classes: with_background(classes, [3])))
    pixels = analysis.loaded.decoded.pixels
    bright, flags = Classifier(frozen).classify(analysis.loaded.decoded)
    assert bright.counts.tolist() == analysis.class_map.counts.tolist() and not flags
    assert bright.image.pixel_size_um == pytest.approx(0.499)
    for light in (0.9, 0.8, (0.92, 0.9, 0.84)):
        dim, flags = Classifier(frozen).classify(
            Image(np.rint(pixels * np.float32(light)).astype(np.uint8))
        )
        assert not flags
        for before, after in zip(bright.measures()[:3], dim.measures(), strict=False):
            assert after.share_of_foreground == pytest.approx(before.share_of_foreground, abs=0.01)


def test_regions_stay_with_their_own_image(tmp_path, learned):
    frozen = freeze(
        analyze(
            learned.project.with_source(
                0, regions=(Region(((0, 0), (100, 0), (100, 30), (0, 30))),)
            )
        )
    )
    own, other = (
        read_image(tmp_path / "first.png"),
        read_image(save(tmp_path / "other.png", slide())),
    )
    assert [Classifier(frozen).classify(image)[0].counts[:3].sum() for image in (own, other)] == [
        3000,
        6000,
    ]


def test_position_features_are_refused_with_the_reason(learned):
    frozen = freeze(analyze(learned.project.edited(settings=Settings(3, position=1))))
    with pytest.raises(UserError, match="Positions mean nothing on another image"):
        Classifier(frozen).classify(Image(slide()))


def test_one_set_of_prototypes_serves_several_images(tmp_path):
    sources = tuple(
        ProjectImage(save(tmp_path / f"{i}.png", stripes(*colors)))
        for i, colors in enumerate([(BLUE, RED), (RED, GREEN)])
    )
    first = analyze(Project(sources, Settings(3)))
    second = analyze(first.project, 1, first)
    assert first.segmentation.run is second.segmentation.run
    assert (shares(first.class_map), shares(second.class_map)) == ([50, 50, 0, 0], [0, 50, 50, 0])


def test_masks_group_clusters_into_their_classes(tmp_path):
    sources = []
    for index, (colors, values) in enumerate(
        [((BLUE, RED, GLASS), (255, 255, 0)), ((GREEN, GLASS), (128, 0))]
    ):
        mask = save(tmp_path / f"mask{index}.png", stripes(*values))
        sources.append(
            ProjectImage(save(tmp_path / f"{index}.png", stripes(*colors)), truth=(mask,))
        )
    analysis = analyze(Project(tuple(sources), Settings(4)))
    class_map, _ = Classifier(freeze(analyze(taught(analysis), 0, analysis))).classify(
        Image(stripes(RED, GREEN, BLUE, GLASS))
    )
    assert [class_map.names[label] for label in class_map.labels[0, ::10]] == [
        "255",
        "128",
        "255",
        "0",
    ]


def areas(folder):
    with (folder / "areas.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_batch_measures_the_rest_when_one_file_is_unreadable(tmp_path, learned):
    calibrated, broken = tmp_path / "=calibrated.tif", tmp_path / "broken.png"
    tifffile.imwrite(calibrated, slide(), imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    broken.write_text("no image")
    images = [save(tmp_path / "切片.png", slide(10, 40, 50), dpi=(300, 300)), broken, calibrated]
    frozen = freeze(analyze(learned.project.edited(pixel_size_um=2.0), 0, learned))
    Batch(frozen, images, tmp_path / "out").run(lambda _: None)
    rows = areas(tmp_path / "out")
    stains = [
        (row["image"], row["pixels"], row["share_of_foreground"], row["area"], row["units"])
        for row in rows
        if row["class"] == "Stain"
    ]
    assert stains == [
        ("切片.png", "600", "0.2", "2400", "µm²"),
        ("'=calibrated.tif", "1200", "0.4", "75", "µm²"),
    ]
    assert [row["image"] for row in rows if "not a PNG" in row["error"]] == ["broken.png"]
    assert sorted(path.name for path in (tmp_path / "out" / "切片").iterdir()) == [
        "labels.png",
        "overlay.png",
    ]
    with pytest.raises(UserError, match="exists already"):
        Batch(frozen, images, tmp_path / "out").run(lambda _: None)


def test_a_canceled_batch_keeps_its_finished_rows(tmp_path, learned):
    class AfterTwo(Watcher):
        def progress(self, done, total):
            if done == 2:
                raise Canceled

    images = [save(tmp_path / f"{index}.png", slide()) for index in range(30)]
    with pytest.raises(Canceled), watched_by(AfterTwo()):
        Batch(freeze(learned), images, tmp_path / "out", exports=()).run(lambda _: None)
    assert [row["image"] for row in areas(tmp_path / "out")] == ["0.png"] * 3 + ["1.png"] * 3
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["areas.csv"]


def test_a_batch_measures_the_page_that_was_learned_and_says_so(tmp_path):
    tifffile.imwrite(
        tmp_path / "pages.tif", np.stack([slide(), slide(50, 25, 25)]), photometric="rgb"
    )
    frozen = freeze(analyze(Project((ProjectImage(tmp_path / "pages.tif", plane=1),), Settings(3))))
    Batch(frozen, [tmp_path / "pages.tif"], tmp_path, exports=()).run(lambda _: None)
    assert areas(tmp_path)[0]["share"] == "0.5" and "2 pages" in areas(tmp_path)[0]["flags"]


@pytest.mark.parametrize("space", ["lab", "ab", "hsv"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_project_gives_its_own_image_the_same_labels(tmp_path, space, dtype):
    rgba = np.dstack([photograph().pixels, np.tri(100, 150, dtype=np.uint8) * 255]).astype(dtype)
    tifffile.imwrite(
        tmp_path / "a.tif",
        rgba * dtype(np.iinfo(dtype).max // 255),
        photometric="rgb",
        extrasamples=[2],
    )
    analysis = analyze(Project((ProjectImage(tmp_path / "a.tif"),), Settings(7, space=space)))
    class_map, flags = Classifier(freeze(analysis)).classify(analysis.loaded.decoded)
    assert np.array_equal(class_map.labels, analysis.class_map.labels) and not flags
