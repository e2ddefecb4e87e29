"""The three workspaces, their panels, and what every plot can do."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication

from gui.plots.figure import FigureCommands
from gui.widgets.theme import DARK, apply_theme
from tests.pictures import BLUE, RED, load, read_csv, save, stripes


def test_each_workspace_shows_its_own_controls_of_one_document(user, photo):
    user.open(photo)
    result, controls = user.document.result, user.controls
    parts = user.window.pane.plot, controls.main.trap, controls.exclude, controls.scale
    for name, visible in (
        ("layers", [0, 0, 1, 0]),
        ("measure", [0, 0, 1, 1]),
        ("explore", [1, 1, 0, 0]),
    ):
        user.switch_to(name)
        assert [part.isVisible() for part in parts] == visible and user.document.result is result
        assert user.window.size().toTuple() == (1366, 738)


def test_leaving_explore_runs_a_start_that_waits(user, striped):
    user.open(striped)
    user.click(user.controls.main.by_hand)
    user.switch_to("layers")
    assert user.run.k and not user.document.project.paused


def test_panels_fold_away(user, striped):
    user.open(striped)
    width = user.canvas.width()
    for fold in user.window.stage.bar.folds.values():
        user.click(fold)
    assert not (user.controls.isVisible() or user.metrics.isVisible())
    assert user.canvas.width() > width + 200


@pytest.mark.parametrize("workspace", ["explore", "layers"])
def test_selecting_dims_the_rest_and_repaints_nothing(user, striped, workspace):
    user.open(striped)
    user.switch_to(workspace)
    user.view("segments")
    user.select_row(int(user.class_map.labels[30, 45]))
    assert user.sees(45, 30) == RED and user.sees(15, 30)[2] < BLUE[2] / 2


def test_sixteen_clusters_fit_in_the_table(user, photo):
    user.open(photo, k=16)
    assert user.metrics.table.verticalScrollBar().maximum() == 0
    assert user.metrics.convergence.height() > 180


def test_a_dark_layer_and_a_tick_show_in_the_dark_theme(user, tmp_path):
    apply_theme("dark")
    user.open(save(tmp_path / "a.png", stripes((20, 20, 24), RED, widths=[40, 40], height=60)), k=2)
    user.switch_to("layers")
    user.view("layers")
    assert user.sees(20, 30) == (20, 20, 24) and min(user.sees(60, 30)) > 200
    picture = user.metrics.table.viewport().grab().toImage()
    colors = {picture.pixelColor(x, y).name() for x in range(18) for y in range(40)}
    assert DARK.accent.name() in colors and any(color > "#e" for color in colors)


def test_every_plot_gives_its_numbers_and_a_light_slide(user, tmp_path):
    apply_theme("dark")
    user.click(user.window.stage.welcome.samples[4])
    metrics, titles = user.metrics, set()
    user.qtbot.waitUntil(lambda: bool(metrics.convergence.panels[0].curves))
    metrics.choose_k.sweep()

    def check_what_is_shown():
        user.settle()
        for commands in user.window.findChildren(FigureCommands):
            if commands.widget.isVisible() and commands.figure.title not in titles:
                titles.add(commands.figure.title)
                check(commands)

    def check(commands):
        before = commands.widget.grab().toImage().pixelColor(3, 3)
        user.picks += [tmp_path / f"{len(titles)}.{suffix}" for suffix in ("png", "svg", "csv")]
        for save_one in (*[commands.ask_to_save_picture] * 2, commands.ask_to_save_numbers):
            save_one()
        user.settle()
        pixels = load(tmp_path / f"{len(titles)}.png").astype(int)
        assert pixels.shape[:2] == (1080, 1920) and pixels[4, 4].min() == 255
        assert (pixels.max(axis=2) < 135).mean() > 0.0003, "dark type"
        assert commands.widget.grab().toImage().pixelColor(3, 3) == before
        drawing = ElementTree.parse(tmp_path / f"{len(titles)}.svg")
        assert not drawing.findall(".//*[@d][@vector-effect='non-scaling-stroke']")
        commands.copy_numbers()
        lines = QGuiApplication.clipboard().text().splitlines()
        assert len(read_csv(tmp_path / f"{len(titles)}.csv")) == len(lines) - 1 > 0

    for tab in filter(metrics.tabs.isTabVisible, range(metrics.tabs.count())):
        metrics.tabs.setCurrentIndex(tab)
        check_what_is_shown()
    user.choose(metrics.truth.page, "graph")
    check_what_is_shown()
    for command in ("stress", "noise_plot", "failure_map"):
        getattr(user.window.commands, command).trigger()
        check_what_is_shown()
    QGuiApplication.clipboard().clear()
    assert len(titles) == 12
    errors = [row[3] for row in metrics.convergence.numbers()[1:]]
    assert np.array_equal(errors, [frame.error for frame in user.run.frames])
