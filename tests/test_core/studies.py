"""A study whose right answers are known, and a way to see what a run measures."""

from pathlib import Path

import pytest

from core.pipeline.classifier import Classifier
from core.project.file import read_project, write_project
from tests.pictures import save, slide

STAIN = {
    "control/m1/a.png": 10,
    "control/m1/b.png": 10,
    "control/m1/c.png": 10,
    "control/m2/a.png": 30,
    "drug/m1/a.png": 40,
    "drug/m1/b.png": 50,
    "drug/m2/a.png": 55,
}
"""Percentages of each image. 30% is tissue, and the rest glass."""
NAMES = "--name 552d82=Stain --name d782aa=Tissue --name eeecf0=Glass --background eeecf0"
APPLY = "apply p.chromaseg lab/slides --recursive --out lab/o"


def save_tree(folder):
    for seed, (name, stain) in enumerate(STAIN.items()):
        save(folder / name, slide(stain, 30, 70 - stain, seed=seed + 1))
    return folder


@pytest.fixture
def tree(cli):
    save(Path("learn.png"), slide())
    cli(f"learn learn.png -k 3 --save p.chromaseg {NAMES}")
    return save_tree(Path("lab/slides"))


@pytest.fixture
def measured(monkeypatch):
    """Gives the images that were classified since it was last called, by their last three parts."""
    paths, classify = [], Classifier.classify

    def recording(self, image):
        paths.append("/".join(image.path.parts[-3:]))
        return classify(self, image)

    def take():
        taken, paths[:] = sorted(paths), []
        return taken

    monkeypatch.setattr(Classifier, "classify", recording)
    return take


def edit_project(change, path=Path("p.chromaseg")):
    write_project(path, change(read_project(path)))
