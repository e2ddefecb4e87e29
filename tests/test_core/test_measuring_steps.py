"""Steps between a file and its counts, each on an input whose counts depend on it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

from core.base.arrays import UNCLASSIFIED
from core.clustering.settings import Settings
from core.features.noise import Noise
from core.features.space import FeatureSpace
from core.images.image import Image
from core.images.reading import read_image
from core.models.class_edits import grouped
from core.models.classes import Grouping, one_each
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.editing import with_classes
from core.pipeline.fitting import fitted_project
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import Scale, TypedScale, scale_of
from core.regions.exclusion import Region, exclude
from tests.pictures import (
    GLASS,
    GREEN,
    PURPLE,
    RED,
    photograph,
    save,
    save_channels,
    slide,
    stripes,
)


def columns(left, right, keep=False):
    return Region(((left, 0), (right, 0), (right, 99), (left, 99)), keep)


def test_a_channel_is_known_a_little_beyond_its_learned_range_on_either_side(tmp_path):
    def file(name, *levels):
        return save_channels(tmp_path / name, {"GFP": np.tile(np.uint16(levels), (4, 1))})

    project = Project((ProjectImage(file("learn.tif", 1000, 2000)),), Settings(2))
    classifier = Classifier(fitted_project(analyze(project)))
    class_map, _ = classifier.classify(classifier.read(file("other.tif", 800, 900, 2100, 2200)))
    assert class_map.labels[0].tolist() == [UNCLASSIFIED, 0, 1, UNCLASSIFIED]


def test_the_projects_own_image_gets_no_gain_even_once_it_is_retouched(learned):
    classifier, path = Classifier(fitted_project(learned)), learned.entry.path
    dim = read_image(save(path, slide(light=0.8)))
    assert classifier.classify(replace(dim, path=None))[0].gain is not None
    assert classifier.classify(dim)[0].gain is None


def test_noise_that_was_added_for_learning_is_not_added_when_measuring(tmp_path):
    image = ProjectImage(save(tmp_path / "a.png", slide()))
    analysis = analyze(Project((image,), Settings(3, noise=Noise("gaussian", 0.03))))
    assert analysis.class_map.counts[:3].tolist() != [1200, 1800, 3000]
    class_map, _ = Classifier(fitted_project(analysis)).classify(Image(slide(seed=1)))
    assert class_map.counts[:3].tolist() == [1200, 1800, 3000]


def test_the_filter_serves_learning_and_measuring(cli):
    pixels = stripes(PURPLE, GLASS)
    pixels[3::5, 3] = GLASS
    save(Path("a.png"), pixels)
    save(Path("b.png"), pixels[::-1])
    (learned,) = cli("learn a.png -k 2 --denoise median --save p.chromaseg --json")
    (measured,) = cli("apply p.chromaseg b.png --out o --json")
    for rows in (learned["clusters"], measured["classes"]):
        assert [one["pixels"] for one in rows] == [200, 200]


def test_a_hole_stays_a_hole_whichever_region_was_drawn_first():
    regions = columns(4, 6), columns(2, 8, keep=True)
    for order in (regions, regions[::-1]):
        included = exclude(Image(stripes(RED)), order, ()).included
        assert np.flatnonzero(included[0]).tolist() == [2, 3, 6, 7]


def test_a_region_does_not_bring_back_what_the_file_leaves_out():
    image = Image(stripes(RED), np.tile(np.arange(10) < 5, (20, 1)))
    included = exclude(image, [columns(2, 8, keep=True)], ()).included
    assert np.flatnonzero(included[0]).tolist() == [2, 3, 4]


def test_a_size_given_to_a_batch_refers_to_full_resolution():
    reduced = replace(Image(stripes(RED)), downsample=(4, 4))
    assert scale_of(reduced, None, [], 0.25) == Scale(1, "option")


def test_a_typed_size_corrects_a_file_whose_own_was_only_rounded_differently():
    image = replace(Image(stripes(RED)), pixel_size_um=0.2282)
    assert scale_of(image, None, [TypedScale(0.5, 0.228175)]).pixel_size_um == 0.5


@pytest.mark.parametrize(
    "declaration",
    [
        {"ome": True, "metadata": {"SignificantBits": 12}},
        {"extratags": [("MaxSampleValue", "H", 3, (4095,) * 3, True)]},
    ],
)
def test_a_declared_depth_holds_for_data_that_would_fit_a_smaller_one(tmp_path, declaration):
    tifffile.imwrite(tmp_path / "a.tif", slide().astype(np.uint16) * 3, **declaration)
    assert read_image(tmp_path / "a.tif").read_as.value_range == (0, 4095)


def test_prototypes_that_coincide_keep_their_own_classes():
    space, prototypes = FeatureSpace.named((), Settings(2)), np.array([[50.0, 10, 10]] * 2)
    named = [replace(one, name=name) for one, name in zip(one_each(2), "ab", strict=True)]
    mapped = Grouping().updated(named, space, prototypes).mapped(space, prototypes)
    assert [(one.name, one.clusters) for one in mapped] == [("a", (0,)), ("b", (1,))]


def test_what_was_learned_follows_later_edits(learned):
    fitted = fitted_project(learned)
    joined = with_classes(analyze(fitted), lambda classes: grouped(classes, {0, 1}))
    assert len(fitted_project(analyze(joined)).model.learned.class_means) == 2
    without_purple = fitted_project(analyze(fitted.with_image(0, regions=(columns(0, 20),))))
    class_map, _ = Classifier(without_purple, balance=False).classify(Image(slide(seed=1)))
    assert class_map.counts[UNCLASSIFIED] == 1200


def test_a_color_that_occurs_names_its_class_however_far_it_is_from_the_mean(cli):
    save(Path("a.png"), stripes(PURPLE, GREEN, widths=[97, 3]))
    (report,) = cli("learn a.png -k 1 --name #28be3c=All --save p.chromaseg --json")
    assert [one["name"] for one in report["classes"]] == ["All"]


def test_the_project_in_run_json_repeats_the_run_on_the_command_line(cli):
    save(Path("a.png"), photograph().pixels)
    (first,) = cli("segment a.png --min-speck 40 --exclude #000000:20 --out o --json")
    project = json.loads(Path("o/a/run.json").read_text())["project"]
    Path("again.chromaseg").write_text(json.dumps(project))
    (again,) = cli("apply again.chromaseg a.png --out again --json")
    assert [c["pixels"] for c in again["classes"]] == [c["pixels"] for c in first["clusters"]]
