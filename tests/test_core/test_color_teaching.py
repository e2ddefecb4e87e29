"""Learning classes from masks."""

import numpy as np

from core.clustering.settings import Settings
from core.images.image import Image
from core.models.class_edits import recolored, renamed
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.color_teaching import taught_by_color
from core.pipeline.fitting import fitted_project
from core.project.images import ProjectImage
from core.project.project import Project
from tests.pictures import BLUE, GLASS, GREEN, RED, save, stripes
from tests.test_core.projects import regrouped


def analysis_of(folder, k, *pairs):
    entries = tuple(
        ProjectImage(save(folder / f"{n}.png", image), truth=(save(folder / f"m{n}.png", mask),))
        for n, (image, mask) in enumerate(pairs)
    )
    return analyze(Project(entries, Settings(k)))


def learned(analysis):
    return analyze(taught_by_color(analysis), 0, analysis)


def names_along(class_map, step=1):
    return [class_map.names[label] for label in class_map.labels[0, ::step]]


def test_masks_group_clusters_into_their_classes(tmp_path):
    first = stripes(BLUE, RED, GLASS), stripes(255, 255, 0)
    analysis = analysis_of(tmp_path, 4, first, (stripes(GREEN, GLASS), stripes(128, 0)))
    classifier = Classifier(fitted_project(learned(analysis)))
    class_map, _ = classifier.classify(Image(stripes(RED, GREEN, BLUE, GLASS)))
    assert names_along(class_map, 10) == ["255", "128", "255", "0"]


def test_tuning_moves_a_border_to_where_the_mask_has_it(tmp_path):
    ramp = np.tile(np.arange(40, 240, dtype=np.uint8)[None, :, None], (40, 1, 3))
    mask = stripes(0, 255, widths=[80, 120], height=40)
    analysis = analysis_of(tmp_path, 2, (ramp, mask))
    assert abs(analysis.class_map.counts[0] / 40 - 80) > 10, "K-Means alone splits it in the middle"
    assert abs(names_along(learned(analysis).class_map).count("0") - 80) <= 3


def test_a_class_that_is_the_minority_of_every_cluster_still_gets_one(tmp_path):
    image = stripes(BLUE, (200, 30, 30), (200, 70, 30), GLASS, widths=[40, 30, 10, 40])
    mask = stripes(0, 0, 128, 255, widths=[40, 30, 10, 40])
    analysis = analysis_of(tmp_path, 3, (image, mask))
    assert analysis.class_map.counts[:3].tolist() == [800] * 3, "both reds share a cluster"
    assert names_along(learned(analysis).class_map)[75] == "128"


def test_learning_again_keeps_the_classes_that_the_user_has(tmp_path):
    analysis = learned(analysis_of(tmp_path, 3, (stripes(BLUE, RED, GLASS), stripes(0, 128, 255))))
    analysis = regrouped(analysis, lambda c: recolored(renamed(c, 1, "Mine"), 0, (1, 2, 3)))
    before = {one.name: one for one in analysis.project.grouping.classes}
    after = {one.name: one for one in learned(analysis).project.grouping.classes}
    assert after.keys() == {"0", "Mine", "128", "255"} and before.items() <= after.items()
    assert len({one.color for one in after.values()}) == 4
