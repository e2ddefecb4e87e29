"""Raw channels, from the file to the table."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from core.clustering.settings import ALGORITHMS, STARTS, Settings
from core.images.channels import Channel
from core.pipeline.analysis import analyze
from core.pipeline.editing import with_channels, with_page
from core.project.images import ProjectImage
from core.project.project import Project
from core.render.point_cloud import BY_PIXEL, PointCloud
from tests.pictures import fluorescence, load, read_csv, save, save_channels, slide
from tests.shared_data import CASES, DATA, needs_cases, needs_data


def pixels_of(report):
    return [one["pixels"] for one in report.get("clusters") or report["classes"]]


def many_channels(count, seed=0):
    rng = np.random.default_rng(seed)
    kinds = np.repeat(np.arange(4), 20)[None].repeat(50, axis=0)
    values = np.random.default_rng(9).uniform(0, 900, (4, count))[kinds]
    values += rng.normal(0, 30, values.shape)
    return {f"M{index}": values[..., index].astype(np.float32) for index in range(count)}


@pytest.mark.parametrize("count", [2, 6, 64])
def test_channels_are_clustered_in_the_files_units_as_scikit_learn_does(cli, count):
    planes = many_channels(count)
    save_channels(Path("a.ome.tif"), planes)
    (report,) = cli("segment a.ome.tif -k 4 --json --silhouette")
    points = np.stack(list(planes.values()), axis=2).reshape(-1, count).astype(float)
    centers = KMeans(4, n_init=5, random_state=0).fit(points).cluster_centers_
    prototypes = [one["prototype"] for one in report["clusters"]]
    np.testing.assert_allclose(prototypes, centers[centers.sum(axis=1).argsort()], atol=0.5)
    assert (report["space"], report["channels"]) == ("channels", list(planes))


def test_too_many_channels_are_refused_unless_some_are_chosen(cli):
    save_channels(Path("a.ome.tif"), many_channels(65))
    cli("segment a.ome.tif", status=1)
    assert "65 channels" in cli.err and "--channels" in cli.err
    assert cli("segment a.ome.tif --channels m64,2 --json")[0]["channels"] == ["M64", "M1"]


def test_other_files_are_matched_by_name_and_one_that_lacks_a_channel_gets_an_error_row(cli):
    save_channels(Path("learn.ome.tif"), fluorescence())
    planes = fluorescence(10, 50, seed=1)
    extra = {"Cy5": planes["DAPI"][:, ::-1], "gfp": planes["GFP"], "DAPI": planes["DAPI"]}
    save_channels(Path("new/1.ome.tif"), extra)
    save_channels(Path("new/2.ome.tif"), {"DAPI": planes["DAPI"], "RFP": planes["GFP"]})
    save(Path("new/3.png"), slide())
    cli("learn learn.ome.tif -k 3 --save p.chromaseg")
    (report,) = cli("apply p.chromaseg new --out o --json", status=1)
    assert pixels_of(report) == [2400, 3000, 600]
    errors = [row["error"] for row in read_csv("o/areas.csv") if row["error"]]
    assert "no channel “GFP”" in errors[0] and "color picture" in errors[1]


def test_learning_pools_files_whose_channels_come_in_another_order(cli):
    save_channels(Path("1.ome.tif"), fluorescence())
    save_channels(Path("2.ome.tif"), dict(reversed(fluorescence(seed=1).items())))
    assert pixels_of(cli("learn . -k 3 --save p.chromaseg --json")[0]) == [6000, 3600, 2400]


def test_display_colors_and_contrast_change_the_picture_and_no_number(tmp_path):
    plain = save_channels(tmp_path / "a.ome.tif", fluorescence())
    tinted = save_channels(tmp_path / "b.ome.tif", fluorescence(), Color=[0x7F0000FF, 0x7F7F00FF])
    first, second = (
        analyze(Project((ProjectImage(path),), Settings(5))) for path in (plain, tinted)
    )
    display = (Channel("GFP", (255, 128, 0), 100, 400),)
    third = analyze(first.project.edited(channel_display=display), 0, first)
    assert third.segmentation.run is first.segmentation.run, "nothing is fitted again"
    for other in (second, third):
        assert np.array_equal(other.class_map.labels, first.class_map.labels)
        assert np.array_equal(other.class_map.mean_values, first.class_map.mean_values)
        assert not np.array_equal(other.class_map.image.pixels, first.class_map.image.pixels)
    assert third.class_map.image.pixels[0, 30, :2].tolist() == [65535, 128 * 257]
    back = analyze(first.project, 0, third).class_map.image
    assert np.array_equal(back.pixels, first.class_map.image.pixels)


def test_a_control_is_shown_and_measured_on_the_learned_scale(cli):
    save_channels(Path("learn.ome.tif"), fluorescence())
    control = fluorescence(0, 0)
    control["GFP"][:6] = 30_000
    save_channels(Path("control.ome.tif"), control)
    cli("learn learn.ome.tif -k 3 --save p.chromaseg --name #0000ff=Nuclei --background #000")
    (report,) = cli("apply p.chromaseg control.ome.tif --out o --json")
    assert [(one["name"], one["pixels"]) for one in report["classes"]] == [
        ("Cluster 1", 5400),
        ("Cluster 2", 0),
        ("Nuclei", 0),
    ]
    assert (
        report["unclassified"] == 0.1 and load("o/control.ome/overlay.png")[30:, :, :3].max() < 20
    )


def stack_file(path, channels):
    stack = np.stack(
        [np.stack(list(fluorescence(n).values())[:2] * 2)[:channels] for n in (10, 40)]
    )
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "ZCYX"})
    return path


def test_the_page_and_the_channels_belong_to_the_project(tmp_path):
    entries = (ProjectImage(stack_file(tmp_path / f"{count}.tif", count)) for count in (2, 3))
    analysis = analyze(Project(tuple(entries), Settings(3)), 1)
    analysis = analyze(with_page(analysis, 1), 1, analysis)
    assert analysis.segmentation.run.last.counts.tolist() == [3600, 3600, 4800]
    analysis = analyze(with_channels(analysis, ["Channel 2"]), 1, analysis)
    for index in (0, 1):
        image = analyze(analysis.project, index, analysis).class_map.image
        assert (image.page, image.used_channels) == (1, ("Channel 2",))


def test_a_plane_that_is_one_channel_is_matched_by_its_name_and_slice(cli):
    stack_file(Path("two.tif"), 2), stack_file(Path("three.tif"), 3)
    cli("learn two.tif -k 2 --plane 5 --save p.chromaseg")
    assert pixels_of(cli("apply p.chromaseg three.tif --out o --json")[0]) == [3600, 2400]


@pytest.mark.parametrize(
    "options",
    [
        *(f"--start {start} --algorithm weighted" for start in STARTS),
        *(f"--algorithm {algorithm} --at 0,0 --at 30,0 --color #000" for algorithm in ALGORITHMS),
        *("--position 0.05", "--space rgb", "--denoise auto --noise salt-pepper:0.02"),
    ],
)
def test_the_fitting_options_work_on_channels(cli, options):
    save_channels(Path("a.ome.tif"), fluorescence())
    (report,) = cli(f"segment a.ome.tif {'' if '--at' in options else '-k 3'} {options} --json")
    assert sorted(pixels_of(report)) == pytest.approx([1200, 1800, 3000], abs=10)


def test_exclusions_experiments_and_exports_work_on_channels(cli):
    planes = fluorescence()
    save_channels(Path("a.ome.tif"), planes)
    exports = "--export tiff,layers,ora,animation,overlay,table"
    (report,) = cli(f"segment a.ome.tif -k 2 --exclude #000 --json --out o {exports}")
    assert pixels_of(report) == [1800, 1200]
    layers = tifffile.imread("o/a.ome/layers.tif")
    assert np.array_equal(layers.sum(axis=0), np.stack(list(planes.values())))
    assert json.loads(Path("o/a.ome/run.json").read_text())["channels"] == ["DAPI", "GFP"]
    assert cli("compare a.ome.tif -k 3 --start far --json")[0]["empty"] > 0
    assert (
        cli("noise a.ome.tif -k 3 --levels 0,1 --json")[0]["levels"][1]["agreement"]["robust"] < 1
    )


def test_the_plot_has_scikit_learns_principal_components_and_the_channels(tmp_path):
    path = save_channels(tmp_path / "a.ome.tif", many_channels(6))
    cloud = PointCloud.of(analyze(Project((ProjectImage(path),))).sampled)
    points, axes = cloud.features[:, :BY_PIXEL].T.astype(float), cloud.axes
    shown = cloud.projected(axes.unturned())[:BY_PIXEL, [0, 2, 1]]
    np.testing.assert_allclose(abs(shown), abs(PCA(3).fit_transform(points)), atol=1e-6)
    assert axes.names[:6] == tuple(many_channels(6)) and axes.widest == (6, 7)
    assert np.array_equal(cloud.projected(axes.flat(4, 1))[:BY_PIXEL, :2], points[:, [4, 1]])
    mixed = axes.flat(6, 2)
    np.testing.assert_allclose(mixed.project(mixed.moved(points[0], 10, 500))[:2], [10, 500])


@needs_cases
@pytest.mark.parametrize("pair", [("dapi_gfp.ome", "gfp_dapi.ome"), ("gray_lut", "green_lut")])
@pytest.mark.parametrize("order", [1, -1])
def test_the_channel_cases_give_the_same_counts(cli, pair, order):
    first, second = (CASES / "channels" / f"{name}.tif" for name in pair[::order])
    (learned,) = cli(["learn", first, "-k", 3, "--save", "p.chromaseg", "--json"])
    (applied,) = cli(["apply", "p.chromaseg", second, "--out", "o", "--json"])
    assert pixels_of(applied) == pixels_of(learned)


@needs_data
def test_a_cytometers_pages_are_channels(cli):
    (report,) = cli(["segment", DATA / "multichannel" / "E34_imc.tiff", "--json"])
    assert len(report["clusters"][0]["prototype"]) == 5
