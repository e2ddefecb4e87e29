"""The stress test, noise, the silhouette, choosing K and truth."""

import itertools
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QDialog, QTextBrowser

from core.render.views import WRONG_COLOR
from gui.dialogs.noise import NoiseDialog
from gui.dialogs.stress import StressDialog
from tests.pictures import load, save, stripes


def test_clicking_a_stress_test_point_replays_that_run(user, photo):
    user.open(photo)
    user.click(user.controls.experiments.stress)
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
    user.drop(mask, on=user.metrics)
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


def test_extra_clusters_are_explained_and_a_mask_can_be_read_as_objects(user, striped, tmp_path):
    user.open(striped)
    mask = save(tmp_path / "mask.png", stripes(0, 1, 2, widths=[30] * 3, height=60))
    user.drop(mask, on=user.metrics)
    tab = user.metrics.truth
    assert tab.accuracy.text() == "Accuracy 1.000" and not tab.notes.isVisible()
    user.choose(tab.read_as, "objects")
    assert tab.accuracy.text() == "Accuracy 0.667"
    assert "1 cluster must count as wrong" in tab.notes.text() and "is 1.000" in tab.notes.text()


def test_many_kept_runs_have_their_own_labels_and_looks_outside_the_graph(user):
    user.click(user.window.stage.welcome.samples[4])
    tab = user.metrics.truth
    user.metrics.tabs.setCurrentWidget(tab)
    user.choose(tab.page, "graph")
    user.choose(user.controls.main.algorithm, "kmeans")
    user.choose(user.controls.main.start, "random")
    for seed in range(12):
        user.document.change(replace(user.document.settings, seed=seed, k=5 + seed % 3))
        user.settle()
        user.click(tab.keep)
    tab.graph.grab()
    legend = tab.graph.legend
    looks = {(look["symbolBrush"], look["symbol"]) for _, look in legend.entries}
    assert len({text for text, _ in legend.entries}) == len(looks) == len(tab.kept) >= 6
    assert not any(a.intersects(b) for a, b in itertools.combinations(legend.boxes, 2))
    assert legend.geometry().bottom() <= tab.graph.panels[0].geometry().top()
    assert max(box.bottom() for box in legend.boxes) <= legend.size().height()
