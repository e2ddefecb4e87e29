"""Flat artwork and its exports, through the command line."""

import io
import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
import resvg_py

from tests.pictures import load, photograph, save
from tests.scenes import CREAM, NAVY, TEAL, logo


def stacked(layers):
    picture, *others = (PIL.Image.open(one).convert("RGBA") for one in layers)
    for layer in others:
        picture = PIL.Image.alpha_composite(picture, layer)
    return np.array(picture).astype(int)


@pytest.fixture
def exported(cli):
    save(Path("logo.png"), logo())
    [report] = cli(
        "segment logo.png --flat --out . --export layers,soft,ora,svg,plotter,palette,labels --json"
    )
    return report


def test_the_fills_are_exact_and_k_is_found_unless_given(cli, exported):
    assert [one["color"] for one in exported["clusters"]] == ["#fdf6e9", "#2a9d8f", "#264653"]
    assert [one["pixels"] for one in exported["clusters"]] == np.bincount(
        load("logo/labels.png").ravel()
    ).tolist()
    assert not (load("logo/labels.png")[:, 80:] == 1).any()  # Navy on cream passes through teal.
    assert cli("segment logo.png --flat -k 2 --json")[0]["k"] == 2


def test_soft_layers_stack_in_the_order_of_their_names(exported):
    files = sorted(Path("logo/soft").iterdir())
    assert [one.name for one in files] == sorted(one.name for one in Path("logo/layers").iterdir())
    picture = stacked(files)
    assert (picture[..., 3] == 255).all() and abs(picture[..., :3] - logo()).max() <= 2
    for file, fill in zip(files, (CREAM, TEAL, NAVY), strict=True):
        layer = load(file)
        assert (layer[layer[..., 3] > 0][:, :3] == fill).all()


def test_openraster_holds_the_soft_layers_only_when_they_are_written(cli, exported):
    def top_layer(path):
        with zipfile.ZipFile(path) as archive:
            layers = [
                io.BytesIO(archive.read(one.get("src")))
                for one in ElementTree.fromstring(archive.read("stack.xml")).iter("layer")
            ]
        assert abs(stacked(layers[::-1])[..., :3] - logo()).max() <= 2
        return np.array(PIL.Image.open(layers[0]))

    cli("segment logo.png --flat --out exact --export ora")
    assert len(np.unique(top_layer("logo/layers.ora")[..., 3])) > 10
    assert len(np.unique(top_layer("exact/logo/layers.ora")[..., 3])) == 2


@pytest.mark.parametrize(("name", "most_error"), [("layers.svg", 0.2), ("plotter.svg", 1)])
def test_the_vectors_render_as_the_logo(exported, name, most_error):
    picture = stacked([io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=f"logo/{name}")))])
    assert abs(picture[..., :3] - logo()).mean() < most_error
    assert all(f"Fill {n}" in Path("logo", name).read_text() for n in (1, 2, 3))


def test_the_palette_has_the_fills(exported):
    assert all(
        code in Path("logo/palette.css").read_text() for code in ("#fdf6e9", "#2a9d8f", "#264653")
    )


def test_gray_artwork_has_exact_fills_too(cli):
    save(Path("gray.png"), logo()[..., 1])
    [report] = cli("segment gray.png --flat --out out --export soft,svg --json")
    assert [one["color"] for one in report["clusters"]] == ["#f6f6f6", "#9d9d9d", "#464646"]


def test_run_json_repeats_flat_artwork(cli):
    save(Path("logo.png"), logo())
    cli("segment logo.png --flat --out out")
    project = json.loads(Path("out/logo/run.json").read_text())["project"]
    Path("p.chromaseg").write_text(json.dumps(project))
    cli("apply p.chromaseg logo.png --out again --export labels")
    assert np.array_equal(load("out/logo/labels.png"), load("again/logo/labels.png"))


def test_a_simplified_poster_says_so(cli, monkeypatch):
    monkeypatch.setattr("core.tracing.limits.MAX_SHAPES", 50)
    save(Path("a.png"), photograph().pixels)
    cli("segment a.png --out out --export svg")
    assert "layers.svg: " in cli.err
