"""Time from starting a process until its window is mapped: the built app and a bare fitted window.

Needs `dev.py build` first, an X display, and xev (Debian's x11-utils).
"""

import os
import select
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.common import print_header, print_row

APP = Path(__file__).parents[2] / "dist" / "chromaseg" / "chromaseg"
REPEATS = int(sys.argv[1]) if sys.argv[1:] else 7
BARE_WINDOW = """
from PySide6.QtWidgets import QApplication, QMainWindow
import pyqtgraph

application = QApplication([])
window = QMainWindow()
window.setCentralWidget(pyqtgraph.PlotWidget())
window.resize(1280, 720)
window.show()
application.exec()
"""


def freeze_bare_window(folder):
    (folder / "bare.py").write_text(BARE_WINDOW)
    # pyqtgraph would bring these along, and a bare window has no use for them.
    unused = [f"--exclude-module={name}" for name in ("numba", "scipy", "matplotlib")]
    command = [sys.executable, "-m", "PyInstaller", "--log-level=ERROR", *unused, "bare.py"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "dist" / "bare" / "bare"


def environment(home):
    homes = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "STATE")}
    kernels = {"NUMBA_CACHE_DIR": str(home / "kernels")}
    return os.environ | homes | kernels | {"QT_QPA_PLATFORM": "xcb"}


def seconds_until_mapped(program, home):
    """The X server reports the mapping, since polling would compete with the program."""
    watch = ["stdbuf", "-oL", "xev", "-root", "-event", "substructure"]
    with subprocess.Popen(watch, stdout=subprocess.PIPE, bufsize=0) as events:
        time.sleep(0.5)  # Lets xev connect.
        began = time.perf_counter()
        with subprocess.Popen([program], env=environment(home)) as window:
            try:
                while select.select([events.stdout], [], [], 60)[0]:
                    if not (line := events.stdout.readline()):
                        break
                    if line.startswith(b"MapNotify"):
                        return time.perf_counter() - began
                sys.exit(f"No window of {program} was seen.")
            finally:
                window.kill()
                events.kill()


def fill_kernel_cache(home):
    """Leaves the app open until it has stopped compiling."""
    with subprocess.Popen([APP], env=environment(home)) as window:
        before, now = None, []
        while (not now or now != before) and window.poll() is None:
            time.sleep(10)
            before, now = now, sorted(home.rglob("*.nbc"))
        window.kill()


def main():
    if not APP.exists():
        sys.exit("Build the app first: python3 packaging/dev.py build")
    with TemporaryDirectory() as name:
        folder = Path(name)
        bare, used = freeze_bare_window(folder), folder / "used"
        fill_kernel_cache(used)
        rounds = [
            (
                seconds_until_mapped(bare, used),
                seconds_until_mapped(APP, folder / f"new{repeat}"),
                seconds_until_mapped(APP, used),
            )
            for repeat in range(REPEATS)
        ]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    titles = "Bare PySide6 and pyqtgraph", "Chromaseg, empty cache", "Chromaseg, full cache"
    print_header("Window", f"Seconds, median of {REPEATS}", "Times the bare window")
    for title, seconds in zip(titles, medians, strict=True):
        print_row(title, seconds, seconds / medians[0])


if __name__ == "__main__":
    main()
