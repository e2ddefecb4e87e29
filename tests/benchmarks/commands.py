"""Whole commands, exports, batches, the silhouette and memory, each beside its peer or baseline."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from sklearn.metrics import silhouette_score

from core.clustering.segmentation import segment_image
from core.clustering.settings import Settings
from core.evaluation.judgment import Judgment
from core.evaluation.silhouette import Silhouette
from core.export.exporter import KINDS, Exporter
from core.features.color_spaces import convert
from core.features.denoise import denoise
from core.features.noise import Noise, add_noise
from core.images.reading import read_image
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.project.images import ProjectImage
from core.project.project import Project
from core.study.batch import Batch
from core.study.image_list import ImageList
from tests.benchmarks.common import (
    best_time,
    bsds_images,
    large_paths,
    print_header,
    print_row,
    unseen_jpeg,
    with_lightest_as_background,
)

MAIN = Path(__file__).parents[2] / "main.py"
SIZES = (481, 321), (6000, 4000)
SCRIPT = """
import sys, numpy as np
from PIL import Image
from skimage.color import rgb2lab
from sklearn.cluster import KMeans
pixels = np.asarray(Image.open(sys.argv[1]))
labels = KMeans(4, random_state=0).fit_predict(rgb2lab(pixels).reshape(-1, 3))
Image.fromarray(labels.reshape(pixels.shape[:2]).astype(np.uint8)).save(sys.argv[2])
"""
PEAK = """
import runpy, sys
sys.argv = sys.argv[1:]
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, cwd=MAIN.parent).stdout


def ms(seconds):
    return f"{1e3 * seconds:,.0f}"


def whole_commands(folder):
    print_header("Command, ms", "0.15 MP", "24 MP")
    paths = [unseen_jpeg(folder, *size) for size in SIZES]
    out = "--out", folder / "out", "--overwrite"
    for title, (command, *options) in {
        "`segment -k 2-8`": ("segment", "-k", "2-8"),
        "`compare`": ("compare",),
        "`stress`": ("stress",),
        "`noise`": ("noise",),
    }.items():
        print_row(
            title, *(ms(best_time(partial(python, MAIN, command, p, *options))) for p in paths)
        )
    print_header("JPEG to label image, ms", "Ours", "The script", "Lead")
    for path, repeats in zip(paths, (9, 3), strict=True):
        ours = partial(python, MAIN, "segment", path, *out, "--export", "labels")
        script = partial(python, "-c", SCRIPT, path, folder / "peer.png")
        in_turn = [(best_time(ours, 1), best_time(script, 1)) for _ in range(repeats)]
        medians = np.median(in_turn, axis=0)
        print_row(path.stem, *map(ms, medians), f"{medians[1] / medians[0]:.1f}×")


def exports(folder):
    print_header("Export at K = 4, ms", "0.15 MP", "24 MP")
    analyses = [analyze(Project((ProjectImage(unseen_jpeg(folder, *size)),))) for size in SIZES]
    for kind in KINDS:
        writes = (
            partial(Exporter.of(Judgment(one)).write, folder / "out", [kind], overwrite=True)
            for one in analyses
        )
        print_row(f"`{kind}`", *(ms(best_time(write)) for write in writes))

    def pillow(class_map):
        rgba = np.dstack([class_map.image.pixels, np.full_like(class_map.labels, 255)])
        layers = [rgba * (class_map.labels == k)[..., None] for k in range(4)]
        return best_time(
            lambda: [PIL.Image.fromarray(one).save(folder / "a.png") for one in layers], 1
        )

    print_row(
        "Saving the same layers with Pillow", *(ms(pillow(one.class_map)) for one in analyses)
    )


def batches(folder):
    print_header(
        "Batch, table alone", "Files", "Batch, ms", "Decoding, ms", "Ratio", "With overlays, ms"
    )
    slide = read_image(large_paths()[0])
    PIL.Image.fromarray(slide.pixels).save(folder / "slide.png", compress_level=3)
    small, large = (unseen_jpeg(folder, *size) for size in SIZES)
    for title, source, count in (
        ("JPEG, 0.15 MP", small, 200),
        ("JPEG, 24 MP", large, 12),
        ("H&E slide, 6.6 MP, Aperio", slide.path, 24),
        ("H&E slide, 6.6 MP, PNG", folder / "slide.png", 24),
    ):
        fitted = with_lightest_as_background(source)
        paths = [Path(shutil.copy(source, folder / f"{i}{source.suffix}")) for i in range(count)]
        table, checked = (
            best_time(partial(measure_each, fitted, paths, folder / "out", kinds), n)
            for kinds, n in (((), 3), (("labels", "overlay"), 1))
        )
        decoding = best_time(partial(decode_each, paths))
        print_row(title, count, ms(table), ms(decoding), table / decoding, ms(checked))


def measure_each(fitted, paths, out, kinds):
    Batch(Classifier(fitted), ImageList.of(paths), out, True, table_alone=not kinds).run()


def decode_each(paths):
    for path in paths:
        read_image(path)


def judging(folder):
    results = sorted(
        (segment_image(image, Settings()) for image in bsds_images()),
        key=lambda one: len(one.sampled.samples),
    )
    result = results[len(results) // 2]
    ours = best_time(lambda: Silhouette.of(result).euclidean)
    points, theirs = convert(result.sampled.image.pixels.reshape(-1, 3), "lab").T.astype(float), []
    peer = best_time(lambda: theirs.append(silhouette_score(points, result.labels.ravel())), 1)
    gap = abs(theirs[0] - Silhouette.of(result).euclidean.mean)
    print_header("Silhouette", "Ours, ms", "scikit-learn, ms", "Lead", "Difference")
    print_row(
        "BSDS image with the median number of colors",
        ms(ours),
        ms(peer),
        f"{peer / ours:,.0f}×",
        gap,
    )

    print_header(
        "24 MP, ms",
        "Decode",
        "Segment",
        "Silhouette",
        "`auto` on speckle",
        "on salt and pepper",
        "`median`",
        "`gaussian`",
    )
    for path in (unseen_jpeg(folder, *SIZES[1]), large_paths()[-1]):
        result = segment_image(image := read_image(path), Settings())
        grainy, salted = (
            add_noise(image.pixels, Noise(kind, 0.3), 0) for kind in ("speckle", "salt-pepper")
        )
        works = (
            partial(read_image, path),
            partial(lambda one: segment_image(one, Settings()).labels, image),
            partial(lambda one: ((s := Silhouette.of(one)).euclidean, s.squared), result),
            *(
                partial(denoise, *how)
                for how in (
                    (grainy, "auto"),
                    (salted, "auto"),
                    (salted, "median"),
                    (grainy, "gaussian"),
                )
            ),
        )
        print_row(path.stem, *(ms(best_time(work)) for work in works))


def memory(folder):
    import tifffile

    print_header("Command (Linux)", "MP", "Seconds", "Peak, MB", "Limit, MB")
    for width, height in ((6000, 4000), (19_000, 12_632)):
        path, pixels = unseen_jpeg(folder, width, height), width * height / 1e6
        tifffile.imwrite(deep := folder / "deep.tif", read_image(path).pixels * np.uint16(257))
        for title, per_pixel, options in (
            ("Layers, labels and table", 12, (path,)),
            ("The same with position", 40, (path, "--position", 1)),
            ("The same at 16 bits", 40, (deep,)),
        ):
            output = []
            command = "-c", PEAK, MAIN, "segment", *options, "--out", folder / "out", "--overwrite"
            seconds = best_time(lambda: output.append(python(*command)), 1)  # noqa: B023
            peak = int(output[0].split()[-1]) * 1.024 / 1000
            print_row(
                title, round(pixels), seconds, f"{peak:,.0f}", f"{500 + per_pixel * pixels:,.0f}"
            )


def main():
    parts = {part.__name__: part for part in (whole_commands, exports, batches, judging, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
