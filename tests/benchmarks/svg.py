"""From a drawing's pixels to an SVG, against vtracer's defaults.

The error is the mean ΔE between the source and what resvg renders. Both times are from a PNG file
to an SVG file, so ours includes finding the fills, labeling and unmixing.
Arguments choose the sizes.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import vtracer

from core.export.svg import write_svg
from core.images.reading import read_image
from tests.benchmarks.common import best_time, print_header, print_row
from tests.drawings import drawing, render
from tests.shared_data import DATA
from tests.tracings import flat_blends, mean_delta_e


def compare(picture, folder):
    """(2, 3): our error, kilobytes and seconds, and vtracer's."""
    source, ours, theirs = (folder / name for name in ("source.png", "ours.svg", "theirs.svg"))
    picture.save(source, compress_level=1)
    tracers = {
        ours: lambda: write_svg(ours, *flat_blends(read_image(source))),
        theirs: lambda: vtracer.convert_image_to_svg_py(str(source), str(theirs)),
    }
    figures = []
    for path, work in tracers.items():
        seconds, svg = best_time(work, 2), path.read_text("utf-8")
        figures.append((mean_delta_e(svg, picture), path.stat().st_size / 1000, seconds))
    return figures


def main():
    sets = {
        "Flags and emoji": [path.read_text("utf-8") for path in sorted(DATA.glob("svg/*/*.svg"))],
        "Small text and hairlines": [drawing(seed, True, True) for seed in range(100, 110)],
    }
    measures = ("Mean ΔE", "kB", "Seconds")
    headings = [text for one in measures for text in (one, "vtracer", "Worst ratio")]
    print_header("Drawings", "Pixels", *headings)
    with tempfile.TemporaryDirectory() as folder:
        for size in map(int, sys.argv[1:] or (512, 2000)):
            for name, drawings in sets.items():
                if not drawings:
                    continue
                figures = np.array([compare(render(one, size), Path(folder)) for one in drawings])
                worst = (figures[:, 0] / figures[:, 1]).max(axis=0)
                cells = np.column_stack([*figures.mean(axis=0), worst]).ravel()
                print_row(f"{name} ({len(drawings)})", size, *cells.tolist())


if __name__ == "__main__":
    main()
