import json
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from core.clustering.settings import Settings
from core.errors import UserError
from core.features.noise import Noise
from core.features.placement import Placement
from core.images.formats import stored
from core.images.image import Image
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.project.file import read_project, write_project
from core.project.images import ProjectImage
from core.project.relocation import Relocation
from core.project.scale import TypedScale
from core.regions.exclusion import ExcludedColor, Region
from tests.pictures import save, save_channels, slide
from tests.shared_data import CASES, needs_cases

FIXTURES = [Path(__file__).parent / "fixtures" / f"version-{n}.chromaseg" for n in (1, 2)]
FIXTURE = FIXTURES[0]


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def copied(request, tmp_path):
    save(tmp_path / "slide.png", slide())
    return Path(shutil.copy(request.param, tmp_path))


def test_a_file_of_each_version_opens_whole(copied):
    project = read_project(copied)
    region = Region(((0, 0), (100, 0), (100, 10), (0, 10)))
    assert project.images == (
        ProjectImage(
            copied.with_name("slide.png"),
            (region,),
            (copied.with_name("mask.png"),),
            TypedScale(0.25),
        ),
    )
    assert project.settings == Settings(
        4,
        placed=(Placement("rgb", (85, 45, 130), (3, 20), True),),
        seed=7,
        noise=Noise("gaussian", 0.0001),
    )
    assert project.excluded_colors == (ExcludedColor(Placement("rgb", (0, 255, 0)), 12),)
    assert project.min_speck == 5
    expected = [
        ("Kern µ", 0.2, 0.4),
        ("Cytoplasm", 0.3, 0.6),
        ("Glass", 0.5, None),
        ("Unclassified", 0, 0),
    ]
    for class_map in (
        analyze(project).class_map,
        Classifier(project).classify(Image(slide(seed=3, light=0.7)))[0],
    ):
        measures = class_map.measures()
        assert [(one.name, one.share, one.share_of_foreground) for one in measures] == expected


@needs_cases
@pytest.mark.parametrize("name", ["cells", "channels", "slide", "twelve-bit"])
@pytest.mark.parametrize("way", ["in place", "without its images", "saved again", "in the window"])
def test_the_released_versions_projects_give_their_counts(cli, name, way):
    folder = CASES / "version-1"
    expected = json.loads((folder / "expected.json").read_text())[f"{name}.chromaseg"]
    path = folder / f"{name}.chromaseg"
    if way == "without its images":
        path = shutil.copy(path, ".")
    elif way == "saved again":
        write_project(Path("new.chromaseg"), fitted_project(analyze(read_project(path))))
        path = "new.chromaseg"
    if way == "in the window":
        measures = map(vars, analyze(read_project(path)).class_map.measures()[:-1])
    else:
        image, options = folder / expected["image"], "--no-balance --out o --export table --json"
        measures = cli(["apply", path, image, *options.split()])[0]["classes"]
    assert {one["name"]: one["pixels"] for one in measures} == expected["pixels"]


def version_1_of(image, **changes):
    document = json.loads(FIXTURE.read_text()) | changes
    document["images"][0] |= {"path": image.name, "truth": []}
    image.with_suffix(".chromaseg").write_text(json.dumps(document))
    return read_project(image.with_suffix(".chromaseg"))


def test_version_1_geometry_on_a_reduced_level_stays_where_it_was(tmp_path, monkeypatch):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as tiff:
        tiff.write(slide().repeat(2, axis=0).repeat(2, axis=1), subifds=1)
        tiff.write(slide(), subfiletype=1)
    monkeypatch.setattr(stored, "MAX_PIXELS", 6000)
    class_map = analyze(version_1_of(tmp_path / "a.tif")).class_map
    assert (class_map.counts[255], class_map.scale.pixel_size_um) == (1000, 0.25)


def test_a_version_1_size_still_corrects_the_files_that_declare_what_its_image_did(tmp_path):
    metadata = {"PhysicalSizeX": 2, "PhysicalSizeY": 2}
    for name in ("a.tif", "b.tif"):
        tifffile.imwrite(tmp_path / name, slide(), ome=True, metadata=metadata)
    classifier = Classifier(version_1_of(tmp_path / "a.tif"))
    assert classifier.classify(classifier.read(tmp_path / "b.tif"))[0].scale.pixel_size_um == 0.25


def test_a_version_1_project_keeps_its_page_and_its_pause(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([slide(), slide(50, 10, 40)]), photometric="rgb")
    entry = {"plane": 1, "regions": []}
    project = version_1_of(tmp_path / "a.tif", images=[entry], paused=True)
    assert project.paused and analyze(project).class_map.counts[:3].tolist() == [3000, 600, 2400]


def test_version_1_classes_follow_their_prototypes_and_not_the_rounded_colors(tmp_path):
    grouping = json.loads(FIXTURE.read_text())["grouping"]
    grouping["anchors"] = [[128, 128, 128]] * 4
    project = version_1_of(save(tmp_path / "a.png", slide()), grouping=grouping)
    clusters = [list(one.clusters) for one in Classifier(project).classes]
    assert clusters == [one["clusters"] for one in grouping["classes"]]


def test_a_version_1_composite_keeps_the_colors_that_it_was_learned_in(tmp_path):
    planes = dict(zip("abc", slide().transpose(2, 0, 1), strict=True))
    colors = [0x7F0000FF, 0x007F00FF, 0x00007FFF]
    project = version_1_of(save_channels(tmp_path / "a.tif", planes, Color=colors))
    recolored = save_channels(tmp_path / "b.tif", planes, Color=colors[::-1])
    class_map, _ = (classifier := Classifier(project)).classify(classifier.read(recolored))
    assert class_map.counts[:3].tolist() == [1200, 1800, 3000]


def test_a_project_survives_saving_and_moving_with_its_images(copied, tmp_path):
    project = fitted_project(analyze(read_project(copied)))
    write_project(tmp_path / "deeper" / "again.chromaseg", project)
    assert read_project(tmp_path / "deeper" / "again.chromaseg") == project
    assert str(tmp_path) not in (tmp_path / "deeper" / "again.chromaseg").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_saving_through_a_link_keeps_the_link_and_working_paths(copied, tmp_path):
    project, link = read_project(copied), tmp_path / "far" / "away" / "link.chromaseg"
    link.parent.mkdir(parents=True)
    link.symlink_to(copied)
    write_project(link, replace(project, min_speck=9))
    assert link.is_symlink()
    assert read_project(link) == read_project(copied) == replace(project, min_speck=9)


def test_saved_prototypes_hold_until_something_that_is_fitted_changes(copied):
    project = read_project(copied)
    moved = tuple(tuple(x + 1 for x in row) for row in project.model.prototypes)
    project = replace(project, model=replace(project.model, prototypes=moved))
    assert np.array_equal(analyze(project).segmentation.run.last.prototypes, moved)
    assert project.edited(min_speck=9).model
    assert not project.edited(settings=project.settings.with_k(5)).model


def test_later_additions_are_ignored_unless_the_file_requires_them(tmp_path):
    document = json.loads(FIXTURES[1].read_text())
    document["images"][0]["strokes"], document["decisions"]["objects"] = [], {}
    (path := tmp_path / "later.chromaseg").write_text(json.dumps(document))
    assert read_project(path).min_speck == 5
    path.write_text(json.dumps(document | {"requires": ["strokes"]}))
    with pytest.raises(UserError, match="a newer Chromaseg saved this"):
        read_project(path)


def test_moved_images_with_one_name_stay_two_files(tmp_path):
    old = [tmp_path / "old" / day / "img.jpg" for day in ("day1", "day2", "day3")]
    new = [save(tmp_path / "new" / day / "img.jpg", slide()) for day in ("day1", "day2")]
    save(tmp_path / "img.jpg", slide())
    relocation = Relocation(old, tmp_path)
    assert not relocation.moved, "a namesake beside the project could be any of them"
    relocation.locate(old[0], new[0])
    assert relocation.moved == dict(zip(old, new, strict=False)) and relocation.is_missing(old[2])
    with pytest.raises(UserError, match="is already this project's"):
        relocation.locate(old[2], new[1])
    assert Relocation(old, tmp_path / "new").moved == relocation.moved
    assert Relocation(old[2:], tmp_path).moved == {old[2]: tmp_path / "img.jpg"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_reads_the_same(copied, encoding):
    before = read_project(copied)
    text = json.dumps(json.loads(copied.read_text()), indent=4, ensure_ascii=False)
    copied.write_text(text, encoding, newline="\r\n")
    assert read_project(copied) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is damaged"),
        ("[1]", "is damaged"),
        (FIXTURE.read_text()[:500], "is damaged"),
        ('{"format": "chromaseg", "version": 1}', "missing required field `images`"),
        ('{"format": "chromaseg", "version": 3}', "a newer Chromaseg saved this"),
    ],
    ids=range(5),
)
def test_a_damaged_or_newer_file_gets_a_clear_message(copied, text, message):
    copied.write_text(text)
    with pytest.raises(UserError, match=f"^{copied.name}: .*{message}"):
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


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
@settings(max_examples=300)
@given(st.integers(0, 10_000), JUNK, st.booleans())
def test_a_file_with_any_value_changed_is_refused_or_works(
    tmp_path_factory, fixture, where, junk, delete
):
    document = json.loads(fixture.read_text())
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
