"""Classes last until the user deletes them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.clustering.settings import Settings
from core.models.class_edits import deleted, grouped, recolored, renamed, ungrouped
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.editing import settled
from core.pipeline.fitting import fitted_project
from core.project.file import read_project, write_project
from core.project.images import ProjectImage
from core.project.project import Project
from core.regions.exclusion import Region
from tests.pictures import BLUE, GLASS, RED, photograph, save, stripes
from tests.test_core.projects import regrouped

NAMES = ["Blue", "Red", "Orange", "Glass"]
PIXELS = dict(zip(NAMES, (200, 400, 100, 600), strict=True))


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    pixels = stripes(BLUE, RED, (220, 80, 30), GLASS, widths=[10, 20, 5, 30])
    path = save(tmp_path_factory.mktemp("classes") / "a.png", pixels)
    analysis = analyze(Project((ProjectImage(path),), Settings(4)))
    for index, name in enumerate(NAMES):
        analysis = regrouped(analysis, lambda c, i=index, n=name: renamed(c, i, n))
    return analysis


def with_settings(analysis, **changes):
    settings = Settings(**vars(analysis.project.settings) | changes)
    return analyze(analysis.project.edited(settings=settings), 0, analysis)


def reopened(analysis, folder):
    write_project(folder / "p.chromaseg", fitted_project(analysis))
    return analyze(read_project(folder / "p.chromaseg"))


def pixels_by_name(class_map):
    return {one.name: one.pixels for one in class_map.measures()[:-1]}


def test_a_class_without_a_cluster_is_empty_and_comes_back_after_saving(named, tmp_path):
    fewer = reopened(with_settings(named, k=3), tmp_path)
    merged = PIXELS | {"Red": 500, "Orange": 0}
    assert pixels_by_name(fewer.class_map) == merged
    classifier = Classifier(fewer.project)
    assert pixels_by_name(classifier.classify(fewer.loaded.decoded)[0]) == merged
    fewer = reopened(regrouped(fewer, lambda classes: recolored(classes, 0, (9, 9, 9))), tmp_path)
    assert pixels_by_name(with_settings(fewer, k=4).class_map) == PIXELS


@given(st.lists(st.tuples(st.integers(1, 7), st.sampled_from(["lab", "rgb", "ab"])), max_size=4))
def test_no_run_or_edit_of_another_class_changes_identity_name_or_color(named, steps):
    def identities(analysis):
        return {(one.id, one.name, one.color) for one in analysis.class_map.classes if one.name}

    analysis = named
    for k, space in steps:
        analysis = regrouped(with_settings(analysis, k=k, space=space), list)
        assert identities(analysis) == identities(named)
        assert len({one.color for one in analysis.class_map.classes}) == len(
            analysis.class_map.classes
        )


def test_ungrouping_keeps_a_class_and_deleting_removes_it(named):
    joined = regrouped(named, lambda classes: grouped(classes, [1, 2]))
    assert joined.class_map.names == ["Blue", "Red", "Glass"]
    split = regrouped(joined, lambda classes: ungrouped(classes, [1]))
    assert split.class_map.names == ["Blue", "Red", "Cluster 3", "Glass"]
    assert split.class_map.classes[1].id == named.class_map.classes[1].id
    without = regrouped(split, lambda classes: deleted(classes, [0]))
    assert without.class_map.names == ["Cluster 1", "Red", "Cluster 3", "Glass"]


def test_taking_a_name_joins_the_class_that_has_it(named):
    joined = regrouped(named, lambda classes: renamed(classes, 0, "Glass")).class_map.classes[0]
    assert (joined.id, joined.clusters) == (named.class_map.classes[3].id, (0, 3))


@pytest.mark.parametrize("has_classes", [True, False])
def test_a_region_moves_the_prototypes_only_until_there_are_classes(tmp_path, has_classes):
    entries = [ProjectImage(save(tmp_path / f"{n}.png", photograph(n).pixels)) for n in (5, 6)]
    analysis = analyze(Project(tuple(entries)))
    if has_classes:
        analysis = regrouped(analysis, lambda classes: renamed(classes, 0, "Dark"))
    half = (Region(((0, 0), (60, 0), (60, 99), (0, 99))),)
    project = settled(analysis, analysis.project).with_image(0, regions=half)
    before, after = (analyze(one, 1).class_map.labels for one in (analysis.project, project))
    assert np.array_equal(before, after) == has_classes
