"""Compare, the stress test, noise, the silhouette, choosing K and truth."""

from xml.etree import ElementTree

import numpy as np
import PIL.Image
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtWidgets import QDialog, QTextBrowser

from core.render.views import WRONG_COLOR
from gui.dialogs.noise import NoiseDialog
from gui.dialogs.stress import StressDialog
from tests.pictures import load, save, stripes


def test_the_demonstration_shows_kmeans_failing_beside_the_others(user, tmp_path):
    user.click(user.window.welcome.demonstrate)
    page = user.window.compare_page
    user.watch(page.playback)
    columns = [column for column in page.columns if column.isVisible()]
    assert [column.emptiness.text() for column in columns] == [
        "4 of 5 clusters empty",
        *["No empty cluster"] * 3,
    ]
    flat = [user.sees(20, 20, c.pane.canvas) == user.sees(300, 30, c.pane.canvas) for c in columns]
    assert flat == [True, False, False, False]
    assert user.window.size().toTuple() == (1366, 738)
    first, last = columns[0].pane.canvas, columns[-1].pane.canvas
    user.scroll(first, QPoint(40, 60), 5)
    assert (first.to_image(QPointF(9, 9)) - last.to_image(QPointF(9, 9))).manhattanLength() < 3
    assert last.to_image(QPointF(9, 9)).x() > 30

    user.picks.append(tmp_path / "slides")
    user.click(page.save)
    with PIL.Image.open(tmp_path / "slides.gif") as gif:
        assert gif.n_frames > 20 and gif.width > 2 * gif.height
    user.choose(page.mode, "spaces")
    assert [animation.sampled.space.name for animation in page.animations.values()] == [
        "lab",
        "ab",
        "rgb",
        "hsv",
        "luv",
    ]
    user.press("Esc")
    assert user.canvas.isVisible() and not page.animations


def test_clicking_a_stress_test_point_replays_that_run(user, photo):
    user.open(photo)
    user.click(user.controls.main.stress)
    dialog = user.dialog(StressDialog)
    assert dialog.run_column.title.text() == "K-Means · Far from every color"
    dialog.plot.grab()
    spot = dialog.points.points()[-1]
    user.click(
        dialog.plot.viewport(), dialog.plot.mapFromScene(dialog.points.mapToScene(spot.pos()))
    )
    start, algorithm = dialog.chosen
    assert algorithm == 3 and dialog.run_column.pane.animation.run is dialog.starts[start][3].run
    assert dialog.playback.playing
    dialog.reject()


def test_noise_is_shown_and_measured_and_the_original_is_kept(user, photo):
    user.open(photo)
    user.click(user.controls.sections["Noise"].heading)
    form, evaluator = user.controls.noise, user.context.evaluator
    user.choose(form.kind, "salt-pepper")
    form.amount.setValue(40)
    user.view("original")
    noisy = evaluator.evaluation.agreement
    assert not np.array_equal(user.canvas.rendering.picture.image.pixels, load(photo))
    assert np.array_equal(user.class_map.image.pixels, load(photo))
    user.choose(form.denoise, "auto")
    assert evaluator.evaluation.agreement > noisy + 0.1
    assert form.agreement.text().startswith(f"{evaluator.evaluation.agreement:.1%} agrees")
    user.window.commands.noise_plot.trigger()
    user.settle()
    assert [len(curve.xData) for curve in user.dialog(NoiseDialog).plot.panels[0].curves] == [7] * 4


def test_the_silhouette_appears_by_itself(user, striped):
    user.open(striped)
    tab = user.metrics.silhouette
    assert tab.mean.text() == "1.000, excellent"
    user.controls.main.k.setValue(2)
    user.metrics.tabs.setCurrentWidget(tab)
    user.view("silhouette")
    euclidean, sure = tab.mean.text(), [user.sees(x, 30) for x in (15, 45, 75)]
    assert len(set(sure)) == 3 and (25, 90, 170) in sure
    user.choose(tab.distance, "squared")
    assert tab.mean.text() != euclidean


def test_a_sweep_marks_the_peak_and_a_click_adopts_it(user, stained):
    user.open(stained, k=6)
    tab = user.metrics.choose_k
    user.metrics.tabs.setCurrentWidget(tab)
    user.click(tab.start)
    assert [tab.strip.item(row).text() for row in range(3)] == ["K=2", "K=3★", "K=4"]
    user.click(tab.strip.viewport(), tab.strip.visualItemRect(tab.strip.item(1)).center())
    assert user.run.k == 3 and len(tab.candidates) == 7
    user.choose(user.controls.main.space, "rgb")
    assert not tab.candidates


def test_a_mask_dropped_on_the_metrics_scores_the_result(user, striped, photo, tmp_path):
    user.open(striped)
    mask = save(tmp_path / "mask.png", stripes(7, 9, 200, widths=[30, 39, 21], height=60))
    user.drop(mask, on=user.window.pane.plot)
    tab = user.metrics.truth
    assert tab.isVisible() and tab.accuracy.text() == "Accuracy 0.900"
    user.view("wrong")
    assert (
        np.abs(np.subtract(user.sees(64, 30), WRONG_COLOR)).max()
        < 25
        < np.abs(np.subtract(user.sees(80, 30), WRONG_COLOR)).max()
    )
    user.choose(tab.page, "classes")
    assert tab.by_class.rows[-1][:3] == ("200", 0.7, 1)
    user.choose(tab.page, "graph")
    user.click(tab.keep)
    user.choose(user.controls.main.space, "rgb")
    user.click(tab.keep)
    assert list(tab.kept) == ["L*a*b*, K = 3", "RGB, K = 3"]
    user.drop(photo, on=user.metrics)
    assert "photograph" in user.errors()[0] and user.document.entry.truth == (mask,)


def test_a_plot_saves_as_png_and_svg(user, photo, tmp_path):
    user.open(photo)
    user.qtbot.waitUntil(lambda: bool(user.metrics.convergence.panels[0].curves))
    for plot in (user.window.pane.plot, user.metrics.convergence):
        user.picks += [tmp_path / "plot.png", tmp_path / "plot.svg"]
        plot.ask_to_save()
        plot.ask_to_save()
        pixels = load(tmp_path / "plot.png").astype(int)
        assert pixels.shape[1] >= 1800 and (np.ptp(pixels, axis=2) > 100).mean() > 0.002
    assert (np.ptp(pixels, axis=2) > 100).mean() < 0.05, "a curve, and not a blot"
    assert not ElementTree.parse(tmp_path / "plot.svg").findall(
        ".//*[@d][@vector-effect='non-scaling-stroke']"
    )
    assert "Iteration" in "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())


def test_help(user):
    for entry, words in zip(
        user.window.menuBar().actions()[-1].menu().actions(),
        ("nudges", "Ctrl+E", "LGPL"),
        strict=True,
    ):
        entry.trigger()
        dialog = user.dialog(QDialog)
        assert words in dialog.findChild(QTextBrowser).toPlainText()
        dialog.close()
