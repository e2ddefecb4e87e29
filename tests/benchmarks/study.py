"""A study of many images in the real window: how long each step holds the GUI thread.

The argument is the number of images. The hold is given by the clock, and as the processor time of
the GUI thread, which a busy machine does not inflate.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import skimage.data
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from gui.app.launch import configure
from gui.app.main_window import MainWindow
from gui.state.display import Workspace
from tests.benchmarks.common import print_header, print_row, with_lightest_as_background
from tests.benchmarks.window import Stopwatch, drop
from tests.pictures import save

_SCROLL_STEPS = 200


class ThreadStopwatch(Stopwatch):
    busiest = _busy = 0

    def _beat(self):
        super()._beat()
        now = time.thread_time()
        self.busiest, self._busy = max(self.busiest, now - self._busy), now

    def row(self, title, act, done=None):
        self.wait()
        self.busiest, self._busy = 0, time.thread_time()
        print_row(title, self.time(title, act, done), self.holds[title], 1e3 * self.busiest)


def save_study(folder, count):
    """Crops of the stained tissue sample, of which every fortieth is dimmed."""
    tissue, rng = skimage.data.immunohistochemistry(), np.random.default_rng(0)
    for index, (top, left) in enumerate(rng.integers(0, 350, (count, 2))):
        crop = tissue[top : top + 120, left : left + 160] * (1 if index % 40 else 0.7)
        path = folder / f"slides/T{index % 5}/animal {index // 5 % 20}/{index}.jpg"
        save(path, crop.astype(np.uint8))
    return save(folder / "learn.png", tissue)


def scrolling(bar, stride):
    """An action, and a test of whether it has ended."""
    timer, steps = QTimer(bar, interval=16), list(range(_SCROLL_STEPS))
    timer.timeout.connect(
        lambda: bar.setValue(steps.pop() * stride % (bar.maximum() + 1)) if steps else timer.stop()
    )
    return timer.start, lambda: not steps


def measure(window, folder, count):
    watch, context = ThreadStopwatch(window), window.context
    window.warm_up()
    context.document.open(with_lightest_as_background(save_study(folder, count)))
    context.display.switch_to(Workspace.MEASURE)
    print_header("Step", "Seconds", "Longest hold, ms", "Of the processor, ms")
    watch.row(f"Measuring {count:,} images", lambda: drop(window, folder / "slides"))
    panel = window.stage.image_page.study.panel
    for title, stride in (("by rows", 3), ("by leaps", 211)):
        watch.row(f"Scrolling {title}", *scrolling(panel.table.verticalScrollBar(), stride))
    watch.row("Sorting", lambda: panel.rows.sort_by(panel.rows.columns[3].title))
    watch.row("Opening a row", lambda: panel.rows.open(count // 2))
    watch.row("Leaving it out", panel.leave_out.trigger)
    watch.row("Renaming a class", lambda: context.classes.rename(0, "DAB"))
    watch.row("Showing the groups", panel.views["Groups"].click)
    watch.row("A dot for each image", lambda: context.study.change(group_level=2))
    panel.views["Filmstrip"].click()
    watch.row("Scrolling the filmstrip", *scrolling(panel.strip.horizontalScrollBar(), 9973))
    watch.row("Saving the results", panel.save.click)


def main():
    application = QApplication([])
    with tempfile.TemporaryDirectory() as name:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, name)
        configure(application)
        window = MainWindow()
        window.resize(1366, 738)
        window.show()
        measure(window, Path(name), int(sys.argv[1]) if sys.argv[1:] else 5000)
        window.context.workers.close()
        window.context.study.close()
        window.files.close()


if __name__ == "__main__":
    main()
