"""However work is split into parts and among threads, every output is the same.

Test images are too small to be split, so here each piece of work is cut in three.
"""

import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile

from core.base import parallel
from core.clustering.cells import cell_means
from core.evaluation.scores import score, wrong_pixels
from core.features import noise, space
from core.features.pixel_values import ONCE_EACH, tally
from core.images import tiles
from core.images.reading import read_image
from core.images.truth import read_truth
from core.images.viewport import thumbnail
from core.models import model
from core.render.views import compose, layer_palette
from tests.pictures import fluorescence, load, photograph, save, save_channels, slide

MAP_CHUNKS = parallel.map_chunks


@pytest.fixture
def split_and_whole(monkeypatch):
    """Gives the result of `work` in three parts on three threads, and then in one part on one."""

    def run(work, parts):
        def map_chunks(chunk, total, size=None):
            return MAP_CHUNKS(chunk, total, total // parts + 1)

        def tile_boxes(image, shape=None):
            return tiles.tile_boxes(image, (image.height // parts + 1, image.width))

        monkeypatch.setattr(parallel, "THREADS", parts)
        for name, module in list(sys.modules.items()):
            # Noise is seeded by chunk, so its chunks are fixed.
            if name.startswith("core.") and hasattr(module, "map_chunks") and module is not noise:
                monkeypatch.setattr(module, "map_chunks", map_chunks)
        for module in (model, space):
            monkeypatch.setattr(module, "tile_boxes", tile_boxes)
        return work()

    return lambda work: (run(work, 3), run(work, 1))


def upright():
    """Bands of rows, so that no part of the work is like another, with the brightest last."""
    return np.ascontiguousarray(slide().transpose(1, 0, 2))


def write_8_bits(path):
    tifffile.imwrite(path, upright().transpose(2, 0, 1), photometric="rgb", planarconfig="separate")


def write_12_bits_with_hot_pixel_and_no_data(path):
    pixels = upright().astype(np.uint16) * 16
    pixels[90, 7], pixels[70:80, :9] = 40000, 0
    tifffile.imwrite(path, pixels, extratags=[(42113, "s", 0, "0", True)])


def write_floats_with_nan(path):
    pixels = upright() * np.float32(0.37)
    pixels[95] = np.nan
    tifffile.imwrite(path, pixels, photometric="rgb")


def write_premultiplied(path):
    pixels = np.dstack([upright() // 2, np.full((100, 60), 128, np.uint8)])
    tifffile.imwrite(path, pixels, photometric="rgb", extrasamples=["assocalpha"])


def write_channels(path):
    save_channels(path, {name: plane.T for name, plane in fluorescence().items()})


@pytest.mark.parametrize(
    "write",
    [
        write_8_bits,
        write_12_bits_with_hot_pixel_and_no_data,
        write_floats_with_nan,
        write_premultiplied,
        write_channels,
    ],
)
def test_the_commands_give_the_same_files(cli, split_and_whole, write):
    names = [f"{number}.tif" for number in range(8)]
    for name in names:
        write(Path(name))

    def outputs():
        exports = "--export labels,segmented,overlay,layers --overwrite"
        cli(f"segment 0.tif -k 3 --position 1 --denoise gaussian --out alone {exports}")
        cli("learn 0.tif -k 3 --exclude #00ff00 --save p.chromaseg --overwrite")
        cli(f"apply p.chromaseg {' '.join(names)} --out batch {exports}")
        pictures = [*sorted(Path("alone").rglob("*.png")), *sorted(Path("batch/7").rglob("*.png"))]
        assert len(pictures) >= 12
        seen = thumbnail(read_image(Path("0.tif")), 50)
        return Path("batch/areas.csv").read_bytes(), seen, *map(load, pictures)

    np.testing.assert_equal(*split_and_whole(outputs))


def test_wrong_pixels_and_views_are_the_same(tmp_path, split_and_whole):
    rng = np.random.default_rng(0)
    labels, photo = (rng.integers(0, 3, shape, np.uint8) for shape in ((40, 30), (40, 30, 4)))
    mask = save(tmp_path / "mask.png", np.roll(labels, 1, axis=0))
    (truth,) = read_truth(mask, 40, 30)

    def outputs():
        wrong = wrong_pixels(labels, truth, score(labels, 3, truth))
        return wrong, compose(photo, labels, layer_palette([1]))

    np.testing.assert_equal(*split_and_whole(outputs))


def test_a_tally_counts_every_part(split_and_whole):
    values, labels = np.arange(90, dtype=np.uint8)[:, None], np.arange(90, dtype=np.uint8) // 45
    for pixels, means in split_and_whole(lambda: tally(values, ONCE_EACH, labels, 2)):
        assert (pixels.tolist(), means.tolist()) == ([45, 45], [[22], [67]])


def test_cells_hold_the_same_samples(split_and_whole):
    features = np.random.default_rng(0).normal(size=(3, 3000)).astype(np.float32)
    split, whole = split_and_whole(lambda: cell_means(features, ONCE_EACH, np.zeros(3), 1.0))
    assert split[1].tolist() == whole[1].tolist() and split[1].sum() == 3000
    np.testing.assert_allclose(split[0], whole[0], atol=1e-5)


def test_an_animation_drawn_in_groups_of_frames_has_them_all(cli):
    save(Path("a.png"), photograph(8).pixels)
    options = "--algorithm kmeans --start corner --max-iter 3 --tol 0 --export animation"
    cli(f"segment a.png {options} --out o")
    with PIL.Image.open("o/a/run.gif") as gif:
        assert gif.n_frames > 15, "six for each of the three iterations"
