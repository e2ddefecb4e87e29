"""Flat artwork: how often the palette is right, how well soft layers stack, and how long it takes.

Give a folder of SVG files to measure on those too.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
import scipy.optimize
import sklearn.cluster

from core.artwork.blends import Blends
from core.artwork.fills import find_fills, looks_flat
from core.artwork.flat_model import FlatModel
from core.artwork.recoloring import Recolor, recolored
from core.base.parallel import map_items
from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.export.png import write_png
from core.features.color_spaces import from_rgb
from core.images.reading import read_image
from core.images.viewport import Viewport, ViewportImage
from core.models.model import label_image
from tests.benchmarks.common import best_time, print_header, print_row
from tests.drawings import as_image, as_jpeg, delta_e, drawing, render, stacked, visible_fills
from tests.shared_data import DATA

LEAST_PIXELS = 12
"""A fill that shows less than this may be found or not."""
SAVED = {
    "PNG": render,
    "Transparent": lambda svg, size: render(svg, size, None),
    "JPEG 80": lambda svg, size: as_jpeg(render(svg, size)),
    "Lanczos": lambda svg, size: render(svg, size * 17 // 10).resize(
        (size, size), PIL.Image.LANCZOS
    ),
    "64 colors": lambda svg, size: render(svg, size).convert("RGB").quantize(64),
}
LOSSLESS = "PNG", "Transparent"


def drawing_sets(folders):
    sets = {"With text": [drawing(seed, True, seed % 2) for seed in range(1000, 1040)]}
    for folder in folders:
        files = sorted(folder.rglob("*.svg"))
        sets[folder.name] = [path.read_text("latin-1").split("?>")[-1] for path in files]
    return {name: svgs for name, svgs in sets.items() if svgs}


def worst_error(palette, fills, is_needed):
    """The largest ΔE of the palette's colors, or infinity if one is missing or invented."""
    apart = np.linalg.norm(from_rgb(fills, "lab")[:, None] - from_rgb(palette, "lab"), axis=2)
    rows, columns = scipy.optimize.linear_sum_assignment(np.minimum(apart, 25) - is_needed[:, None])
    is_complete = len(rows) == len(palette) and is_needed[rows].sum() == is_needed.sum()
    worst = apart[rows, columns].max()
    return worst if is_complete and worst < 25 else np.inf


def k_means_palette(image, k):
    """Told K, with each center moved to its cluster's commonest color."""
    pixels = image.pixels.reshape(-1, 3) if image.included is None else image.pixels[image.included]
    codes, counts = np.unique(pixels @ np.array([1 << 16, 1 << 8, 1]), return_counts=True)
    colors = (codes[:, None] >> np.array([16, 8, 0]) & 255).astype(float)
    peer = sklearn.cluster.KMeans(k, n_init=1, random_state=0)
    labels = peer.fit_predict(from_rgb(colors, "lab"), sample_weight=counts)
    return np.array([colors[np.argmax(counts * (labels == label))] for label in range(k)])


def print_palettes(sets, sizes=(256, 512, 2000)):
    print_header("Drawings", "Saved", "Size", "Of", "Flat", "Count", "Colors", "K-Means, told K")
    for name, svgs in sets.items():
        truths = {on: [visible_fills(svg, on) for svg in svgs] for on in ("#ffffff", None)}
        for kind, save in SAVED.items():
            for size in sizes if kind in (*LOSSLESS, "JPEG 80") else (512,):
                rows, limit = [], 0.01 if kind in LOSSLESS else 2
                truth = truths[None if kind == "Transparent" else "#ffffff"]
                for svg, (fills, shares) in zip(svgs, truth, strict=True):
                    image, is_needed = as_image(save(svg, size)), shares * size**2 >= LEAST_PIXELS
                    palettes = find_fills(image), k_means_palette(image, is_needed.sum())
                    own, peer = (worst_error(one, fills, is_needed) for one in palettes)
                    rows.append((looks_flat(image), own < np.inf, own < limit, peer < limit))
                print_row(name, kind, size, len(svgs), *np.sum(rows, axis=0))


def print_stacks(sets):
    print_header("Drawings", "Saved", "Mean ΔE", "On blended pixels", "Worst alpha error")
    for name, svgs in sets.items():
        for kind in LOSSLESS:
            rows = []
            for svg in svgs:
                picture = SAVED[kind](svg, 512)
                image, truth = as_image(picture), np.asarray(picture)
                fills = find_fills(image)
                labels = label_image(FlatModel(fills), image)[0]
                blends = Blends.of(image, labels, fills)
                stack = stacked(
                    blends.layer(i, range(i), 0, image.height) for i in range(len(fills))
                )
                shown = truth[..., 3] > 0
                errors = delta_e(stack[shown][:, :3], image.pixels[shown])
                is_blend = (fills[labels[shown]] != image.pixels[shown]).any(axis=1)
                on_blends = errors[is_blend].sum() / max(is_blend.sum(), 1)
                rows.append((errors.mean(), on_blends, np.abs(stack - truth)[..., 3].max()))
            print_row(name, kind, *np.mean(rows, axis=0)[:2], np.max(rows, axis=0)[2])


def print_times():
    print_header("Work", "Seconds")
    for kind in ("PNG", "JPEG 80"):
        image = as_image(SAVED[kind](drawing(100, True, True), 2000))

        def label(image=image):
            return looks_flat(image) and label_image(FlatModel(find_fills(image)), image)

        print_row(f"2,000×2,000 {kind}, from pixels to labels", best_time(label))
    if not (path := DATA / "photos" / "petals_24mp.jpg").exists():
        return
    photo = read_image(path)
    labels = segment_image(photo, Settings(k=4)).labels
    with tempfile.TemporaryDirectory() as folder:

        def write_soft_layers():
            blends = Blends.of(photo, labels)

            def write(i):
                file = Path(folder, f"{i}.png")
                write_png(file, labels.shape, lambda *rows: blends.layer(i, range(i), *rows))

            map_items(write, range(4))

        print_row("Four soft layers of 24 MP, as PNG", best_time(write_soft_layers))
    blends, tile = Blends.of(photo, labels), ViewportImage(photo, Viewport.whole(photo, 1225)).tile
    change = {1: Recolor((30, 90, 220), True)}
    print_row("Recoloring 1 MP of it", best_time(lambda: recolored(blends, change).on_screen(tile)))


def main():
    sets = drawing_sets([DATA / "svg", *map(Path, sys.argv[1:])])
    print_palettes(sets)
    print_stacks(sets)
    print_times()


if __name__ == "__main__":
    main()
