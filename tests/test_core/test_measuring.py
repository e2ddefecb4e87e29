from dataclasses import replace

import numpy as np
import pytest
import skimage.measure
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from core.base.arrays import EXCLUDED
from core.clustering.settings import Settings
from core.errors import UserError
from core.features.placement import Placement
from core.images.image import Image
from core.images.reading import read_image
from core.images.tiles import Box
from core.models.class_edits import grouped, ungrouped
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import TypedScale
from core.regions.exclusion import ExcludedColor, Region, exclude
from tests.pictures import BLUE, GLASS, GREEN, RED, photograph, save, slide, stripes
from tests.test_core.projects import regrouped, shares

LEFT_HALF = Region(((0, 0), (50, 0), (50, 60), (0, 60)))


@given(st.lists(st.tuples(st.floats(-5, 35), st.floats(-5, 25)), min_size=3, max_size=8))
def test_a_region_holds_the_pixels_whose_centers_scikit_image_finds_inside(points):
    points = tuple(
        (round(x, 1) + 0.0137 * (i + 1) ** 0.5, round(y, 1) + 0.0291)
        for i, (x, y) in enumerate(points)
    )
    centers = np.indices((20, 30))[::-1].reshape(2, -1).T + 0.5
    expected = skimage.measure.points_in_poly(centers, points).reshape(20, 30)
    assert np.array_equal(Region(points).inside(Box(0, 0, 20, 30)), expected)
    image = exclude(Image(np.zeros((20, 30, 3), np.uint8)), [Region(points, keep=True)], [])
    assert np.array_equal(image.included, expected)


@pytest.mark.parametrize(
    ("regions", "colors", "expected"),
    [
        ((LEFT_HALF,), (), [0, 100]),
        ((replace(LEFT_HALF, keep=True),), (), [40, 60]),
        ((), (ExcludedColor(Placement("rgb", GLASS), 12),), [40, 60]),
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
        excluded_colors=(ExcludedColor(Placement("rgb", RED), 1),),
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


def test_classes_set_the_labels_the_shares_and_the_areas(learned):
    analysis = regrouped(learned, lambda classes: grouped(classes, [0, 1]))
    analysis = analyze(analysis.project.with_image(0, scale=TypedScale(0.5)), 0, analysis)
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
    class_map, flags = Classifier(fitted_project(learned)).classify(Image(slide(0, 40, 60, seed=1)))
    assert shares(class_map) == [0, 40, 60, 0] and not flags


def test_a_pen_mark_is_unclassified_and_flagged(learned):
    pixels = slide(seed=1)
    pixels[:6] = GREEN
    class_map, flags = Classifier(fitted_project(learned)).classify(Image(pixels))
    assert shares(class_map) == [18, 27, 45, 10]
    assert (class_map.labels[:6] == 254).all()
    assert flags == ["10.0% of the pixels are unlike any learned color"]


def test_regions_stay_with_their_own_image(tmp_path, learned):
    fitted = fitted_project(
        analyze(
            learned.project.with_image(0, regions=(Region(((0, 0), (100, 0), (100, 30), (0, 30))),))
        )
    )
    own, other = (
        read_image(tmp_path / "first.png"),
        read_image(save(tmp_path / "other.png", slide())),
    )
    assert [Classifier(fitted).classify(image)[0].counts[:3].sum() for image in (own, other)] == [
        3000,
        6000,
    ]


def test_position_features_are_refused_with_the_reason(learned):
    fitted = fitted_project(analyze(learned.project.edited(settings=Settings(3, position=1))))
    with pytest.raises(UserError, match="Position features describe one image"):
        Classifier(fitted).classify(Image(slide()))


def test_one_set_of_prototypes_serves_several_images(tmp_path):
    images = tuple(
        ProjectImage(save(tmp_path / f"{i}.png", stripes(*colors)))
        for i, colors in enumerate([(BLUE, RED), (RED, GREEN)])
    )
    first = analyze(Project(images, Settings(3)))
    second = analyze(first.project, 1, first)
    assert first.segmentation.run is second.segmentation.run
    assert (shares(first.class_map), shares(second.class_map)) == ([50, 50, 0, 0], [0, 50, 50, 0])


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
    class_map, flags = Classifier(fitted_project(analysis)).classify(analysis.loaded.decoded)
    assert np.array_equal(class_map.labels, analysis.class_map.labels) and not flags
