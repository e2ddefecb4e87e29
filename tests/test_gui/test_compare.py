"""Compare, Present, the failure map and the table of runs."""

import PIL.Image
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from gui.dialogs.runs_table import RunsTableDialog
from tests.pictures import RED, read_csv, save, stripes


@pytest.fixture
def page(user):
    user.click(user.window.stage.welcome.demonstrate)
    user.watch(user.window.stage.compare_page.playback)
    return user.window.stage.compare_page


def shown(page):
    return [column for column in page.columns if column.isVisible()]


def test_the_demonstration_ends_with_a_verdict_that_the_pictures_bear_out(user, page):
    assert page.sentence.text().startswith("K-Means got stuck")
    assert [one.outcome.text()[:5] for one in shown(page)] == ["Stuck", "Best ", "Best ", "Best "]
    same = [
        user.sees(120, 160, c.pane.canvas) == user.sees(780, 240, c.pane.canvas)
        for c in shown(page)
    ]
    assert same == [True, False, False, False], "K-Means gives two balloons one color"
    assert user.window.size().toTuple() == (1366, 738)
    first, last = page.columns[0].pane.canvas, page.columns[3].pane.canvas
    user.scroll(first, QPoint(40, 60), 5)
    assert (first.to_image(QPointF(9, 9)) - last.to_image(QPointF(9, 9))).manhattanLength() < 6
    assert last.to_image(QPointF(9, 9)).x() > 30
    user.choose(page.mode, "spaces")
    spaces = [one.sampled.space.name for one in page.comparison.animations.values()]
    assert spaces == ["lab", "ab", "rgb", "hsv", "luv"]
    user.press("Esc")
    assert user.canvas.isVisible() and not page.comparison.animations


def test_a_good_start_is_called_so_and_the_status_line_is_the_pages_own(user, striped):
    user.open(striped)
    user.click(user.controls.main.by_hand)
    for x in (15, 45, 75):
        user.click(user.canvas, user.at(x, 10))
    user.click(user.controls.experiments.compare)
    page = user.window.stage.compare_page
    user.watch(page.playback)
    assert "not bad enough" in page.sentence.text()
    assert "Waiting" not in user.window.status.outcome.text()
    canvas = page.columns[2].pane.canvas
    user.click(canvas, user.at(45, 50, canvas))
    assert [one.color for one in user.document.settings.placed] == [RED] * 3
    user.click(page.back)
    assert "Converged" in user.window.status.outcome.text()


def test_a_prototype_is_selected_in_every_pane(user, page):
    plot = page.columns[0].pane.plot
    user.click(plot, user.marker(2, plot))
    assert [one.pane.selected for one in shown(page)] == [{2}] * 4
    assert "pulls" in page.sentence.text() and not user.context.display.options.selected


def test_present_fills_the_screen_with_large_type_and_two_to_four_algorithms(user, page):
    small = page.sentence.fontMetrics().height()
    user.press("F5")
    stage, window = user.window.stage, user.window
    assert window.isFullScreen() and page.sentence.fontMetrics().height() > 1.4 * small
    parts = stage.controls, stage.metrics, stage.bar, window.menuBar(), window.status
    assert not any(part.isVisible() for part in parts)
    for name in ("weighted", "robust", "inverse"):
        user.click(page.algorithms[name])
    assert [one.title.text() for one in shown(page)] == ["K-Means", "Inverse Weighted K-Means"]
    user.press("End")
    assert "Inverse Weighted K-Means found the best" in page.sentence.text()
    user.press("Esc")
    assert not window.isFullScreen() and all(part.isVisible() for part in parts)


def test_a_comparison_is_saved_for_slides(user, page, tmp_path):
    user.picks += [tmp_path / "slide", tmp_path / "small", tmp_path / "moment"]
    for entry in page.save.menu().actions():
        entry.trigger()
    user.settle()
    with (
        PIL.Image.open(tmp_path / "slide.gif") as gif,
        PIL.Image.open(tmp_path / "moment.png") as png,
    ):
        assert gif.size == png.size == (1920, 1080) and gif.n_frames > 20
    with PIL.Image.open(tmp_path / "small.gif") as gif:
        assert gif.width < 1300


def test_the_failure_map_fills_in_and_a_click_plays_that_start(user, page):
    user.click(user.controls.experiments.failure_map, settle=False)
    maps, shares = user.window.stage.failure_page, set()
    user.qtbot.waitUntil(
        lambda: bool(maps.map and (shares.add(maps.map.done) or maps.map.done == 1)), timeout=60_000
    )
    user.settle()
    assert min(shares) < 0.5, "a coarse map came first"
    assert maps.map.stuck_share("kmeans") > 0.75 and maps.map.stuck_share("inverse") < 0.1
    colors = {}
    for name in ("kmeans", "inverse"):
        box = (tile := maps.tiles[name]).picture_box()
        point = (box.topLeft() + QPointF(0.14 * box.width(), 0.3 * box.height())).toPoint()
        user.click(tile, point)
        user.watch(maps.playback)
        colors[name] = tile.grab().toImage().pixelColor(point + QPoint(0, 14)).saturation()
        assert maps.run_column.outcome.text().startswith("Stuck") == (name == "kmeans")
    assert colors["kmeans"] > 80 > colors["inverse"]
    start = maps.run_column.pane.animation.settings.placed
    user.click(maps.use)
    assert page.isVisible() and user.document.settings.placed == start


def test_the_failure_map_of_the_color_plane_starts_off_the_image(user, photo):
    user.open(photo, k=3)
    user.click(user.controls.experiments.failure_map)
    maps = user.window.stage.failure_page
    on_image = maps.map.stuck_share("kmeans")
    user.choose(maps.places, "plane")
    assert maps.map.start(0, 0)[0].position is None and maps.map.stuck_share("kmeans") > on_image


def test_the_table_of_runs_agrees_with_the_command_line(user, photo, tmp_path, cli):
    user.open(photo)
    mask = save(tmp_path / "mask.png", stripes(0, 255, widths=[75, 75], height=100))
    user.drop(mask, on=user.metrics)
    user.click(user.controls.experiments.runs_table)
    dialog = user.dialog(RunsTableDialog)
    for box in dialog.spaces.values():
        box.setChecked(True)
    user.click(dialog.start)
    user.picks.append(tmp_path / "window.csv")
    user.click(dialog.save)
    cli("compare photo.png -k 2-4 --table --truth mask.png --out o")
    rows = read_csv("window.csv")
    assert rows == read_csv("o/photo/compare.csv") and len(rows) == 4 * 5 * 3
    dialog.table.horizontalHeader().setSortIndicator(7, Qt.SortOrder.DescendingOrder)
    dialog.table.cellDoubleClicked.emit(0, 0)
    user.settle()
    best = max(float(row["silhouette"]) for row in rows)
    assert user.context.evaluator.evaluation.silhouette.euclidean.mean == pytest.approx(best)
