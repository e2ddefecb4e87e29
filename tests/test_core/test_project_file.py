import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.clustering.settings import Placement, Settings
from core.errors import UserError
from core.features.noise import Noise
from core.images.image import Image
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import freeze
from core.project.file import read_project, write_project
from core.regions.exclusion import ExcludedColor, Region
from tests.pictures import save, slide

FIXTURE = Path(__file__).parent / "fixtures" / "version-1.chromaseg"


@pytest.fixture
def copied(tmp_path):
    save(tmp_path / "slide.png", slide())
    return Path(shutil.copy(FIXTURE, tmp_path))


def test_a_version_1_file_opens_whole(copied):
    frozen = read_project(copied)
    region = Region(((0, 0), (100, 0), (100, 10), (0, 10)))
    project, (source,) = frozen.project, frozen.project.sources
    assert (source.path, source.regions, source.truth) == (
        copied.with_name("slide.png"),
        (region,),
        (copied.with_name("mask.png"),),
    )
    assert project.settings == Settings(
        4,
        placed=(Placement("rgb", (85, 45, 130), (3, 20), True),),
        seed=7,
        noise=Noise("gaussian", 0.0001),
    )
    assert (project.excluded_colors, project.min_speck, project.pixel_size_um) == (
        (ExcludedColor((0, 255, 0), 12),),
        5,
        0.25,
    )
    expected = [
        ("Kern µ", 0.2, 0.4),
        ("Cytoplasm", 0.3, 0.6),
        ("Glass", 0.5, None),
        ("Unclassified", 0, 0),
    ]
    for class_map in (
        analyze(project).class_map,
        Classifier(frozen).classify(Image(slide(seed=3, light=0.9)))[0],
    ):
        assert [
            (one.name, one.share, one.share_of_foreground) for one in class_map.measures()
        ] == expected


def test_a_project_survives_saving_and_moving_with_its_images(copied, tmp_path):
    frozen = freeze(analyze(read_project(copied).project))
    write_project(tmp_path / "deeper" / "again.chromaseg", frozen)
    again = read_project(tmp_path / "deeper" / "again.chromaseg")
    assert again.project == frozen.project
    assert np.array_equal(again.reference.known, frozen.reference.known)
    assert str(tmp_path) not in (tmp_path / "deeper" / "again.chromaseg").read_text()


def test_saved_prototypes_hold_until_something_that_is_fitted_changes(copied):
    project = read_project(copied).project
    project = replace(
        project, prototypes=tuple(tuple(x + 1 for x in row) for row in project.prototypes)
    )
    assert np.array_equal(analyze(project).segmentation.run.last.prototypes, project.prototypes)
    assert project.edited(min_speck=9).prototypes
    assert not project.edited(settings=project.settings.with_k(5)).prototypes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_reads_the_same(copied, encoding):
    before = read_project(copied).project
    text = json.dumps(json.loads(copied.read_text()), indent=4, ensure_ascii=False)
    copied.write_text(text, encoding, newline="\r\n")
    assert read_project(copied).project == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is damaged"),
        ("[1]", "is damaged"),
        (FIXTURE.read_text()[:500], "is damaged"),
        ('{"format": "chromaseg", "version": 1}', "'settings' is missing"),
        ('{"format": "chromaseg", "version": 2}', "a newer Chromaseg saved this"),
    ],
    ids=range(5),
)
def test_a_damaged_or_newer_file_gets_a_clear_message(copied, text, message):
    copied.write_text(text)
    with pytest.raises(UserError, match=f"^version-1.chromaseg: .*{message}"):
        read_project(copied)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


JUNK = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(max_size=4),
    st.just([]),
    st.just({}),
    st.just([[]]),
)


@settings(max_examples=400)
@given(st.integers(0, 10_000), JUNK, st.booleans())
def test_a_file_with_any_value_changed_is_refused_or_works(tmp_path_factory, where, junk, delete):
    document = json.loads(FIXTURE.read_text())
    spots = list(places(document))
    container, key = spots[where % len(spots)]
    container[key] = junk
    if delete:
        del container[key]
    path = tmp_path_factory.getbasetemp() / "changed.chromaseg"
    path.write_text(json.dumps(document))
    with suppress(UserError):
        class_map, _ = Classifier(read_project(path)).classify(Image(slide()[:4]))
        assert sum(one.share for one in class_map.measures()) == pytest.approx(1)
