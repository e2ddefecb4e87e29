"""Counting objects: the time for 100,000, and unseen nuclei. Name `speed` or `nuclei` for one."""

import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image
import tifffile
from scipy import ndimage
from skimage.color import rgb2hed
from skimage.feature import peak_local_max
from skimage.filters import gaussian, threshold_otsu
from skimage.measure import regionprops_table
from skimage.morphology import remove_small_objects
from skimage.segmentation import watershed

from core.cli import run as run_command
from core.evaluation.object_scores import match_objects
from core.pipeline.objects import find_objects
from core.project.project import Project
from tests.benchmarks.common import print_header, print_row
from tests.object_scenes import class_map_of, scattered
from tests.shared_data import DATA

_PROPERTIES = (
    *("centroid", "area", "perimeter", "equivalent_diameter_area"),
    *("axis_major_length", "axis_minor_length", "intensity_mean"),
)
_FOLDS = 4


def peer_watershed(mask, spacing):
    depth = ndimage.distance_transform_edt(mask)
    peaks = peak_local_max(gaussian(depth, 1), spacing, threshold_abs=0.5, exclude_border=False)
    seeds = np.zeros(mask.shape, np.int32)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return watershed(-depth, seeds, mask=mask)


def peer_nuclei(pixels):
    stain = gaussian(rgb2hed(pixels)[..., 0], 1.5)
    mask = remove_small_objects(
        ndimage.binary_fill_holes(stain > threshold_otsu(stain)), max_size=30
    )
    return peer_watershed(mask, 7)


def speed():
    tile = scattered((500, 500), 1042, (5.5, 5.5)) > 0
    class_map, project = class_map_of(np.tile(tile, (8, 12))), Project(stains="h&e")
    find_objects(class_map_of(tile), project, None)

    def ours():
        objects = find_objects(class_map, project, None)
        return objects.labels.max(), objects.columns

    def peer():
        labels = peer_watershed(class_map.labels > 0, 4)
        return labels.max(), regionprops_table(labels, class_map.image.values, _PROPERTIES)

    print_header("100,032 objects in 24 MP", "Counted", "Wall, s", "Process, s")
    for name, work in (("Chromaseg", ours), ("scikit-image", peer)):
        began, used = time.perf_counter(), time.process_time()
        count = work()[0]
        print_row(name, count, time.perf_counter() - began, time.process_time() - used)


def nuclei():
    """Each tile is counted by a project that was learned from six of the others."""
    paths, masks, rows = (
        sorted((DATA / "nuclei" / "images").iterdir()),
        DATA / "nuclei" / "truth",
        [],
    )
    print_header("Tile", "F1", "Count error", "Peer's F1", "Peer's count error")
    for fold in range(_FOLDS):
        unseen = paths[fold::_FOLDS]
        with tempfile.TemporaryDirectory() as name:
            out, project = Path(name) / "out", Path(name) / "nuclei.chromaseg"
            for command in (
                ["learn", *sorted({*paths} - {*unseen}), "--truth-dir", masks, "--save", project],
                ["apply", project, *unseen, "--export", "objects", "--out", out],
            ):
                with contextlib.redirect_stdout(io.StringIO()):
                    assert run_command(list(map(str, command))) == 0
            for path in unseen:
                true = np.asarray(PIL.Image.open(masks / f"{path.stem}_mask.png"))
                peer = peer_nuclei(np.asarray(PIL.Image.open(path).convert("RGB")))
                both = tifffile.imread(out / path.stem / "objects.tif"), peer
                scores = [match_objects(labels, true) for labels in both]
                rows.append([n for one in scores for n in (one.f1, one.count / one.true_count - 1)])
                print_row(path.stem, *rows[-1])
    print_row("Mean, without signs", *np.abs(rows).mean(axis=0).tolist())


def main():
    for part in (speed, nuclei):
        if part.__name__ in (sys.argv[1:] or part.__name__.split()):
            part()


if __name__ == "__main__":
    main()
