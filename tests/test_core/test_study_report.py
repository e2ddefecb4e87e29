"""`report.html`: true of its project, whole in itself, and with names as text."""

import base64
import io
import os
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from core import __version__
from core.pipeline.analysis import analyze
from core.pipeline.fitting import fitted_project
from core.pipeline.flat_artwork import with_fills
from core.project.file import read_project, write_project
from core.project.images import ProjectImage
from core.project.project import Project
from core.regions.exclusion import Region
from tests.pictures import BLUE, GLASS, PURPLE, RED, save, slide, stripes
from tests.test_core.studies import APPLY, NAMES, edit_project

pytestmark = pytest.mark.usefixtures("tree")


class Page(HTMLParser):
    def __init__(self, path="lab/o/report.html"):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def test_the_report_records_the_study_and_needs_no_other_file(cli, tree, tmp_path):
    save(tree / "drug/m2/dim.png", slide(light=0.8))
    (tree / "drug/m2/broken.png").touch()
    half = Region(((50, 0), (100, 0), (100, 60), (50, 60)))
    edit_project(lambda p: p.with_entry((tree / "drug/m1/a.png").resolve(), regions=(half,)))
    edit_project(lambda p: p.with_entry((tree / "drug/m1/b.png").resolve(), is_left_out=True))
    cli(["apply", "p.chromaseg", tree.resolve(), "--out", "lab/o", "--recursive"], status=1)
    page = Page()
    for words in (
        f"Chromaseg {__version__} was used to measure 7 images",
        "In 1 image, a change of lighting",
        "Gain 1.2",
        "region excluded in 1 image",
        "50.0% of its pixels",
        "1 image was left out",
        "the file is empty",
        "over the level 2 folders",
    ):
        assert words in page.text
    sources = page.values("src")
    assert str(tmp_path) not in page.text and len(sources) == 8
    assert {link[1:] for link in page.values("href")} <= set(page.values("id"))
    picture = PIL.Image.open(io.BytesIO(base64.b64decode(sources[0].partition("base64,")[2])))
    stain = next(
        c.color for c in read_project(Path("p.chromaseg")).grouping.classes if c.name == "Stain"
    )
    tinted = 0.6 * np.array(PURPLE) + 0.4 * np.array(stain)
    assert picture.getpixel((6, 50)) == pytest.approx(tinted, abs=10)
    assert picture.getpixel((150, 50)) == pytest.approx(GLASS, abs=6)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_names_stay_text(cli, tree):
    name = '<em x="1">&amp;'
    save(tree / name / f"{name}.png", slide())
    cli(["learn", tree / name, "-k", 3, "--save", "q.chromaseg", "--name", f"552d82={name}"])
    cli(["apply", "q.chromaseg", tree, "--recursive", "--out", "lab/o", "--denominator", name])
    page = Page()
    assert f"{name}/{name}.png" in page.text and f"{name} share" in page.values("aria-label")
    assert "em" not in dict(page.tags) and not page.values("x")


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        (f"-k 3 {NAMES}", ["nearest of 3 cluster centers", "Robust K-Means"], ["tuned", "smooth"]),
        ("--smooth 2 --min-speck 9 --space hsv", ["2 px", "fewer than 9", "HSV"], ["neural"]),
        ("--truth marks.png", ["neural networks", "the masks of 1 image"], ["cluster", "strokes"]),
        ("--strokes marks.png", ["strokes marked on 1 image"], ["cluster", "masks"]),
        ("--strokes marks.png --color-only", ["tuned to marked examples"], ["neural"]),
    ],
)
def test_the_methods_are_those_of_the_project(cli, options, said, unsaid):
    save(Path("marks.png"), np.repeat(np.uint8([[1, 2, 3]] * 60), [20, 30, 50], axis=1))
    cli(f"learn learn.png --save q.chromaseg {options}")
    cli("apply q.chromaseg learn.png --out lab/o")
    methods = next(line for line in Page().text.splitlines() if "was used to" in line)
    assert all(words in methods for words in said), methods
    assert not any(words in methods for words in [*unsaid, "Objects", "by hand", "lighting"])


def test_objects_and_stains_are_described_where_they_are_measured(cli):
    edit_project(lambda project: replace(project, stains="h-dab"))
    cli(f"{APPLY} --export objects")
    assert "counted in the classes Stain and Tissue" in Page().text and "H-DAB" in Page().text
    assert "under 15% of the usual area" in Page().text and "a sixth of the base-10" in Page().text


def test_flat_artwork_is_not_called_clustering(cli):
    start = analyze(Project((ProjectImage(save(Path("art.png"), stripes(RED, BLUE))),)))
    project = with_fills(start.project, start.sampled.image, None)
    write_project(Path("q.chromaseg"), fitted_project(analyze(project)))
    cli("apply q.chromaseg art.png --out lab/o")
    assert "flat artwork of 2 fill colors" in Page().text and "K-Means" not in Page().text
