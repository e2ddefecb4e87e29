import numpy as np
import pytest

from core.clustering.settings import Settings
from core.images.image import Image
from core.models.class_edits import with_background
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.project.project import Project, ProjectImage
from tests.pictures import slide
from tests.shared_data import DATA, needs_data
from tests.test_core.projects import regrouped, shares


def test_lighting_is_balanced_to_the_background(learned):
    fitted, dim = fitted_project(learned), Image(slide(seed=1, light=0.65))
    assert shares(Classifier(fitted).classify(dim)[0]) == [20, 30, 50, 0]
    assert shares(Classifier(fitted, balance=False).classify(dim)[0]) != [20, 30, 50, 0]


def test_an_image_with_too_little_background_is_flagged(learned):
    _, flags = Classifier(fitted_project(learned)).classify(Image(slide(50, 49, 1)))
    assert flags == ["too little background to balance the lighting"]


@needs_data
def test_dimming_a_real_slide_moves_no_share_by_a_point():
    path = DATA / "photos" / "he_CMU-1-Small-Region.svs"
    analysis = analyze(Project((ProjectImage(path),), Settings(4)))
    fitted = fitted_project(regrouped(analysis, lambda classes: with_background(classes, [3])))
    pixels = analysis.loaded.decoded.pixels
    bright, flags = Classifier(fitted).classify(analysis.loaded.decoded)
    assert bright.counts.tolist() == analysis.class_map.counts.tolist() and not flags
    assert bright.scale.pixel_size_um == pytest.approx(0.499)
    for light in (0.9, 0.8, (0.92, 0.9, 0.84)):
        dim, flags = Classifier(fitted).classify(
            Image(np.rint(pixels * np.float32(light)).astype(np.uint8))
        )
        assert not flags
        for before, after in zip(bright.measures()[:3], dim.measures(), strict=False):
            assert after.share_of_foreground == pytest.approx(before.share_of_foreground, abs=0.01)
