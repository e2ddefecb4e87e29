"""Unpacks the built archive and tries the command line and, on Linux, the window."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile
from layout import APP, ARCHIVE, COMMAND_LINE
from PIL import Image, ImageGrab
from scipy.io import savemat

_COLORS = np.array([(200, 40, 40), (40, 180, 60), (40, 60, 200), (220, 200, 40)])
_EXPORTS = (
    "layers,soft,ora,svg,plotter,palette,composite,tiff,masks,labels,geojson,objects,segmented,"
    "overlay,table,animation"
)
_PATIENCE_SECONDS = 180


def main() -> None:
    if not ARCHIVE.exists():
        sys.exit(f"There is no {ARCHIVE.name}: build it first.")
    with TemporaryDirectory(prefix="Chromaseg déjà vu ") as name:
        folder = Path(name)
        shutil.unpack_archive(ARCHIVE, folder)
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
        app = folder / APP / COMMAND_LINE
        _draw_inputs(folder)
        _try_command_line(app, folder)
        if sys.platform == "linux":
            _try_window(app, folder)


def _draw_inputs(folder: Path) -> None:
    """Four stripes, each half lighter and half darker than its color, which no pixel has."""
    stripes = np.tile(np.arange(4).repeat(100), (300, 1))
    pixels = (_COLORS[stripes] + np.repeat([-12, 12], 150)[:, None, None]).astype(np.uint8)
    tifffile.imwrite(folder / "stripes.tif", pixels, compression="lzw")
    for suffix in ("png", "jpg", "webp"):
        Image.fromarray(pixels).save(folder / f"as_{suffix}.{suffix}")
    names = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP", "Cy5"]}}
    planes = np.moveaxis(pixels, 2, 0).astype(np.uint16) * 9
    tifffile.imwrite(folder / "channels.ome.tif", planes, photometric="minisblack", metadata=names)
    marks = (stripes + 1) * (np.arange(400) % 100 // 10 == 5)
    Image.fromarray(marks.astype(np.uint8)).save(folder / "marks.png")
    people = np.array([{"Segmentation": stripes.astype(np.uint16) + 1}], object)
    savemat(folder / "truth.mat", {"groundTruth": people})


def _try_command_line(app: Path, folder: Path) -> None:
    def segment(*arguments: str | Path, inside: Path = folder) -> list[dict[str, object]]:
        return run("segment", *arguments, inside=inside)

    def run(name: str, *arguments: str | Path, inside: Path = folder) -> list[dict[str, object]]:
        command = [app, name, "--json", *arguments]
        output = subprocess.check_output(command, cwd=inside, timeout=_PATIENCE_SECONDS)
        return list(map(json.loads, output.splitlines()))

    def cached_kernels() -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in folder.glob("kernels/*/*.nbc")}

    extras = "--truth", "truth.mat", "--silhouette", "--denoise", "auto"
    segment("stripes.tif", *extras, "--out", "out", "--export", _EXPORTS)
    [labels] = folder.glob("out/stripes/labels.*")
    sizes = np.unique(np.asarray(Image.open(labels)), return_counts=True)[1]
    _check(sizes.tolist() == [30_000] * 4, "it segments a TIFF, scores it and exports it")
    _check(zipfile.is_zipfile(folder / "out/stripes/clusters.xlsx"), "it writes a workbook")
    compiled = cached_kernels()
    segment(folder / "stripes.tif", inside=folder / "out")
    _check(bool(compiled) and cached_kernels() == compiled, "it compiles only once")
    [channels] = segment("channels.ome.tif", "--start", "trap", "--channels", "GFP,Cy5")
    _check(channels["channels"] == ["GFP", "Cy5"], "it searches for a trap among raw channels")
    _check(len(segment(*folder.glob("as_*"))) == 3, "it reads PNG, JPEG and WebP")
    [textured] = segment("stripes.tif", "--texture", "auto", "--smooth", "6")
    _check(bool(textured["texture_size"]), "it finds a texture's size, and smooths")
    _check(segment("as_png.png", "--flat")[0]["k"] == 8, "it finds the fills of flat artwork")
    _check(segment("as_png.png", "--strokes", "marks.png")[0]["k"] == 4, "it cuts out")
    run("learn", "as_png.png", "--strokes", "marks.png", "--save", "p.chromaseg")
    [measured] = run("apply", "p.chromaseg", "as_jpg.jpg", "--out", "study")
    _check(measured["unclassified"] == 0, "it learns from strokes, and applies that")


def _try_window(app: Path, folder: Path) -> None:
    homes = {f"XDG_{kind}_HOME": str(folder / kind) for kind in ("CACHE", "CONFIG", "STATE")}
    environment = os.environ | homes | {"QT_QPA_PLATFORM": "xcb"}
    window = subprocess.Popen([app, folder / "stripes.tif"], env=environment)
    try:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not _shows_segments() and window.poll() is None and time.monotonic() < deadline:
            time.sleep(0.3)
        _check(_shows_segments(), "its window shows the segments")
        window.send_signal(signal.SIGINT)
        _check(window.wait(_PATIENCE_SECONDS) == 0, "it closes")
        _check(not any(folder.rglob("chromaseg.log")), "it logs no fault")
    finally:
        window.kill()


def _shows_segments() -> bool:
    screen = np.asarray(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]), np.int16)[::4, ::4]
    return all((abs(screen - color).max(axis=2) <= 3).sum() > 500 for color in _COLORS)


def _check(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


if __name__ == "__main__":
    main()
