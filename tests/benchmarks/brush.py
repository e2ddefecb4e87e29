"""How soon the window follows the brush, the Smooth slider and a designer. It needs a display."""

# ruff: noqa: B023 - each lambda is called before its loop goes on.

import io
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
import resvg_py
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from core.artwork.recoloring import Recolor
from gui.state.brush import BrushMode
from gui.state.display import Workspace
from tests.benchmarks.common import print_header, print_row, unseen_jpeg
from tests.benchmarks.window import LEFT, PLAIN, Stopwatch, application_in, drop, new_window
from tests.shared_data import DATA

_STROKES = 8


def strokes(watch, title):
    """Each from lifting the brush to the first picture that shows what it taught."""
    window, rng = watch.window, np.random.default_rng(0)
    canvas, context = window.pane.canvas, window.context
    context.teaching.toggle_brush(BrushMode.TEACH)
    watch.wait()
    size, firsts, wholes = canvas.camera.size, [], []
    for number in range(_STROKES):
        context.teaching.choose(number % 2)
        places = rng.uniform(0.1, 0.4, (2, 2)) + np.array([number % 2 / 2, number // 2 % 2 / 2])
        start, end = (
            canvas.from_image(QPointF(x * size.width(), y * size.height())).toPoint()
            for x, y in places
        )
        QTest.mousePress(canvas, LEFT, PLAIN, start)
        QTest.mouseMove(canvas, end)
        document = context.document

        def follows():
            has_news = document.draft or document.current
            return has_news and canvas.rendering.picture is canvas.picture

        firsts.append(
            watch.time(title, lambda: QTest.mouseRelease(canvas, LEFT, PLAIN, end), follows)
        )
        wholes.append(watch.settled)
    watch.rows[title] = f"{1e3 * np.median(firsts[1:]):.0f} ({1e3 * max(firsts[1:]):.0f})"
    watch.rows[f"{title}, until all is done"], watch.holds[f"{title}, until all is done"] = (
        1e3 * np.median(wholes[1:]),
        "",
    )
    context.teaching.stop()


def measure(path):
    window = new_window()
    watch, context, canvas = Stopwatch(window), window.context, window.pane.canvas
    document = context.document

    def is_drawn():
        return document.current and canvas.rendering and canvas.rendering.picture is canvas.picture

    drop(window, path)
    for workspace, title in ((Workspace.MEASURE, "Teach"), (Workspace.LAYERS, "Cut out")):
        watch.wait()
        context.display.switch_to(workspace)
        watch.wait()
        strokes(watch, f"{title}: a stroke, median (longest)")
    for radius in (5, 6, 0):
        watch.time(
            "Smooth", lambda: window.stage.controls.clean_up.smooth.setValue(radius), is_drawn
        )
    context.display.set(selected=frozenset([1]))
    for title, red in (
        ("Recoloring, the first time", 0),
        *(("Recoloring", n) for n in (50, 100, 150)),
    ):
        watch.time(title, lambda: context.layers.recolor(Recolor((red, 90, 200), True)), is_drawn)
    window.files.if_work_is_safe = lambda go_on: go_on()
    times = []
    for number, svg in enumerate(sorted((DATA / "svg").rglob("*.svg"))[:5]):
        picture = resvg_py.svg_to_bytes(
            svg_path=str(svg), width=2000, height=2000, background="white"
        )
        PIL.Image.open(io.BytesIO(bytes(picture))).save(drawing := path.with_name(f"{number}.png"))
        title = "A 2,000×2,000 drawing, from the drop to its palette: median (longest)"
        is_flat = lambda: is_drawn() and document.entry.path == drawing and document.project.fills  # noqa: E731
        times.append(watch.time(title, lambda: drop(window, drawing), is_flat))
        watch.rows[title] = f"{1e3 * np.median(times):.0f} ({1e3 * max(times):.0f})"
    window.close()
    return watch


def main():
    sizes = (1600, 1200), (6000, 4000)
    with tempfile.TemporaryDirectory() as name:
        _application = application_in(name)
        watches = [measure(unseen_jpeg(Path(name), *size)) for size in sizes]
    print_header("In the window, ms", "2 MP", "24 MP", "Longest hold of the GUI thread")
    for title in watches[0].rows:
        print_row(
            title, *(one.rows[title] for one in watches), max(one.holds[title] for one in watches)
        )


if __name__ == "__main__":
    main()
