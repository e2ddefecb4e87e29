import pytest

from core.clustering.settings import Settings
from core.models.class_edits import renamed, with_background
from core.pipeline.analysis import analyze
from core.project.images import ProjectImage
from core.project.project import Project
from tests.pictures import save, slide
from tests.test_core.projects import regrouped


@pytest.fixture
def learned(tmp_path):
    project = Project((ProjectImage(save(tmp_path / "first.png", slide())),), Settings(3))
    analysis = regrouped(analyze(project), lambda classes: renamed(classes, 0, "Stain"))
    return regrouped(analysis, lambda classes: with_background(classes, [2]))
