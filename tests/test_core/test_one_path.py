"""One image and project give one set of labels, however they are worked out or written."""

import json
import zipfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.base.arrays import EXCLUDED, UNCLASSIFIED
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import segment
from core.clustering.settings import Settings
from core.evaluation.judgment import Judgment
from core.export.exporter import KINDS, Exporter
from core.features.kinds import ColorFeature
from core.features.space import FeatureSpace
from core.images.channels import WHITE, Channel
from core.images.image import Image
from core.images.viewport import Viewport
from core.models.class_edits import grouped, renamed
from core.models.color_table import ColorTable
from core.models.known_values import KnownValues, seen_cells
from core.models.model import label_image
from core.models.prototypes import PrototypeModel
from core.pipeline.analysis import analyze
from core.pipeline.fitting import fitted_project
from core.project.file import read_project, write_project
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import TypedScale
from core.regions.exclusion import Region
from core.render.visible_labels import LabeledViewport
from tests.pictures import load, photograph, read_csv, save
from tests.test_core.projects import regrouped

KINDS_OF_VALUES = [(np.uint8, 0), (np.uint16, 0), (np.uint8, 2), (np.uint16, 1), (np.float32, 7)]
"""A dtype, and a number of channels or 0 for color."""
tile_shapes = st.tuples(st.integers(1, 40), st.integers(1, 50))


def random_image(seed, dtype, channels, holes):
    """Few levels, so that many pixels are equally near two prototypes."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 5, (31, 43, channels or 3)) * (60 if dtype == np.uint8 else 15_000)
    named = tuple(Channel(f"C{index}", WHITE, 0, 1) for index in range(channels))
    return Image(values.astype(dtype), rng.random((31, 43)) > 0.2 if holes else None, None, named)


def model_of(segmentation):
    run = segmentation.run
    return PrototypeModel.at(segmentation.sampled.space, run.last.prototypes, run)


@settings(max_examples=120)
@given(
    st.integers(0, 2**31 - 1),
    st.sampled_from(KINDS_OF_VALUES),
    st.booleans(),
    st.sampled_from([0, 0, 0.5]),
    st.sampled_from(["lab", "rgb", "ab"]),
    st.sampled_from([0, 300]),
    tile_shapes,
)
def test_neither_the_tile_size_nor_a_fast_path_changes_a_label(
    seed, kind, holes, position, space, max_iter, shape
):
    image = random_image(seed, *kind, holes)
    chosen = Settings(5, "kmeans", space, position, "random", seed=seed, max_iter=max_iter)
    segmentation = segment(SampledImage.of(image, chosen), chosen)
    model = model_of(segmentation)
    whole, counts = label_image(model, image, (image.height, image.width))
    assert np.array_equal(counts, np.bincount(whole.ravel(), minlength=256))
    assert np.array_equal(counts[:5], segmentation.run.last.counts)
    for way in (model, model.for_image_of(segmentation)):
        assert np.array_equal(label_image(way, image, shape)[0], whole)
    playback = LabeledViewport(image, Viewport.whole(image, image.width))
    assert np.array_equal(playback.labels(model), whole)


@pytest.mark.parametrize("gain", [None, np.array([1.3, 1.1, 0.8])])
def test_the_color_table_gives_its_models_labels(gain):
    learned, other = photograph(), random_image(0, np.uint8, 0, holes=True)
    fields = vars(model_of(segment(SampledImage.of(learned, Settings()), Settings(6))))
    known = KnownValues.of_colors([seen_cells(learned.values.reshape(-1, 3))])
    table = ColorTable.of(PrototypeModel(**fields | {"known": known}))
    model = PrototypeModel(**fields | {"known": known, "gain": gain})
    for image in (learned, other):
        expected = label_image(model, image)[0]
        by_table = label_image(table if gain is None else table.with_gain(gain), image, (7, 11))[0]
        assert np.array_equal(by_table, expected)
    assert {UNCLASSIFIED, EXCLUDED} < set(np.unique(expected))


@dataclass(frozen=True)
class BrightestNearby:
    axes, halo, by_value_alone, carries_over = ("brightest",), 2, False, True

    def fill(self, tile, out):
        out[0] = scipy.ndimage.maximum_filter(tile.values[..., 1], 5, mode="nearest").ravel()


@given(tile_shapes, st.booleans())
def test_a_feature_gets_the_halo_that_it_declares(shape, holes):
    photo = photograph(13)
    image = Image(photo.values, np.tri(photo.height, photo.width, 9, bool) if holes else None)
    space = FeatureSpace(ColorFeature("lab"), (BrightestNearby(),))
    segmentation = segment(SampledImage.in_space(image, space), Settings())
    assert np.array_equal(label_image(model_of(segmentation), image, shape)[0], segmentation.labels)


def counts_in_files(folder, k):
    """By file, the pixels of each class."""

    def opaque(files):
        return [int((load(file)[..., 3] > 0).sum()) for file in files][:k]

    def numbered(name):
        return sorted((folder / name).iterdir())

    with zipfile.ZipFile(folder / "layers.ora") as archive:
        ora = opaque(BytesIO(archive.read(f"data/{label}.png")) for label in range(k))
    report = json.loads((folder / "run.json").read_text())
    clusters = [one["pixels"] for one in report["clusters"]]
    return {
        "labels": np.bincount(load(folder / "labels.png").ravel(), minlength=k)[:k].tolist(),
        "segmented": np.bincount(load(folder / "segmented.png").ravel(), minlength=k)[:k].tolist(),
        "layers": opaque(numbered("layers")),
        "ora": ora,
        "masks": [int((load(file) > 0).sum()) for file in numbered("masks")],
        "tiff": tifffile.imread(folder / "layers.tif").any(axis=3).sum(axis=(1, 2))[:k].tolist(),
        "csv": [int(row["pixels"]) for row in read_csv(folder / "clusters.csv")],
        "json classes": [one["pixels"] for one in report["classes"]],
        "json clusters": [sum(clusters[i] for i in one["clusters"]) for one in report["grouping"]],
    }


STILL_KINDS = [kind for kind in KINDS if kind not in ("animation", "soft")]
with_fixtures = settings(
    max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def calibrated_photograph(step):
    pixels = np.maximum(photograph(step).pixels, 1)  # No pixel of a layer is black.
    tifffile.imwrite("a.tif", pixels, imagej=True, resolution=(4, 4), metadata={"unit": "um"})


@with_fixtures
@given(st.integers(7, 12), st.integers(2, 6), st.sampled_from([0, 5, 40]), st.booleans())
def test_segment_learn_apply_and_every_file_agree(cli, step, k, speck, excludes):
    calibrated_photograph(step)
    options = f"a.tif -k {k} --min-speck {speck} --pixel-size 0.5 --json --overwrite"
    options += " --exclude #fff:25" * excludes
    (printed,) = cli(f"segment {options} --out one --export {','.join(STILL_KINDS)}")
    counts = [one["pixels"] for one in printed["clusters"]]
    assert (sum(counts) < printed["width"] * printed["height"]) == excludes
    (learned,) = cli(f"learn {options} --save p.chromaseg")
    assert [one["pixels"] for one in learned["clusters"]] == counts
    (applied,) = cli("apply p.chromaseg a.tif --out two --json --overwrite")
    for rows in (printed["clusters"], applied["classes"], read_csv("two/areas.csv")):
        assert [(int(one["pixels"]), float(one["area"])) for one in rows] == [
            (count, count / 4) for count in counts
        ]
    assert np.array_equal(load("one/a/labels.png"), load("two/a/labels.png"))
    for name, written in counts_in_files(Path("one/a"), k).items():
        assert written == counts, name


@with_fixtures
@given(st.integers(7, 12), st.integers(3, 6), st.sampled_from([0, 5, 40]))
def test_grouped_classes_agree_everywhere_and_run_json_repeats_them(cli, step, k, speck):
    calibrated_photograph(step)
    entry = ProjectImage(Path("a.tif"), (Region(((0, 0), (30, 0), (0, 25))),), scale=TypedScale(2))
    analysis = analyze(Project((entry,), Settings(k), min_speck=speck))
    analysis = regrouped(analysis, lambda classes: renamed(grouped(classes, [0, 2]), 0, "Both"))
    counts = analysis.class_map.counts[: k - 1].tolist()
    Exporter.of(Judgment(analysis)).write(Path("one"), STILL_KINDS, overwrite=True)
    for name, written in counts_in_files(Path("one"), k - 1).items():
        assert written == counts, name
    write_project(Path("p.chromaseg"), fitted_project(analysis))
    (applied,) = cli("apply p.chromaseg a.tif --out two --json --overwrite")
    assert [(one["pixels"], one["area"]) for one in applied["classes"]] == [
        (count, 4 * count) for count in counts
    ]
    project = json.loads(Path("one/run.json").read_text())["project"]
    Path("again.chromaseg").write_text(json.dumps(project))
    again = analyze(read_project(Path("again.chromaseg"))).class_map
    assert np.array_equal(again.labels, analysis.class_map.labels) and again.names[0] == "Both"


def test_specks_are_really_absorbed_in_those_counts(cli):
    save(Path("a.png"), photograph(8).pixels)
    plain, cleaned = (cli(f"segment a.png --json --min-speck {size}")[0] for size in (0, 40))
    assert plain["clusters"] != cleaned["clusters"]


def test_a_pixel_between_two_prototypes_goes_the_same_way_in_apply(cli):
    options = "a.png -k 2 --space rgb --start corners --max-iter 0 --algorithm kmeans --json"
    save(Path("a.png"), np.tile(np.array([200, 150, 150, 100], np.uint8)[:, None], (4, 1, 3)))
    (printed,) = cli(f"learn {options} --save p.chromaseg")
    (applied,) = cli("apply p.chromaseg a.png --out o --json")
    assert [one["pixels"] for one in printed["clusters"]] == [4, 12], "the start's first wins"
    assert [one["pixels"] for one in applied["classes"]] == [4, 12]
