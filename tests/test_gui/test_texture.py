"""Texture in the window: playback, placing by hand, Compare and the failure map."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from tests.mosaics import BAND_MIDDLES, three_grains
from tests.pictures import save

PIXELS, TRUTH = three_grains()


@pytest.fixture
def grains(user, tmp_path):
    user.open(save(tmp_path / "grains.png", PIXELS))
    user.choose(user.controls.features.texture, "auto")


def seen_in_bands(user, canvas=None):
    """The colors that each band shows, away from its borders."""
    spots = [(dx, y) for dx in (-40, 0, 40) for y in (15, 150, 185)]
    return [{user.sees(x + dx, y, canvas) for dx, y in spots} for x in BAND_MIDDLES]


def is_one_color_each(bands):
    return all(len(colors) == 1 for colors in bands) and len(set.union(*bands)) == 3


def test_playback_of_a_start_by_hand_ends_on_the_class_map(user, grains):
    assert is_one_color_each(seen_in_bands(user))
    assert user.controls.features.texture.currentText() == "Auto (22 px)"
    user.click(user.controls.main.by_hand)
    for x, y in ((60, 40), (170, 40), (190, 100)):
        user.click(user.canvas, user.at(x, y))
    user.view("segments")
    assert len(seen_in_bands(user)[0]) == 1 and not is_one_color_each(seen_in_bands(user))
    user.drag(user.canvas, user.at(190, 100), user.at(300, 100))
    first = seen_in_bands(user)
    assert is_one_color_each(first), "a prototype takes the texture that it is dropped on"
    user.context.prototypes.run()
    user.watch()
    assert seen_in_bands(user) == first and np.mean(user.class_map.labels == TRUTH) > 0.96
    user.scroll(user.canvas, user.at(120, 100), 4)
    user.settle()
    last = user.canvas.grab().toImage()
    user.playback.seek(user.run.iterations - 0.3)
    user.settle()
    spots = [user.at(x, 100) for x in (100, 110, 130, 140)]
    playing = user.canvas.grab().toImage()
    assert [playing.pixel(at) for at in spots] == [last.pixel(at) for at in spots]
    assert last.pixel(spots[0]) != last.pixel(spots[-1])


def test_prototypes_can_be_placed_among_the_texture_axes(user, grains):
    plot, ends = user.window.pane.plot, user.run.last.prototypes
    labels = user.class_map.labels
    user.click(user.controls.main.by_hand)
    for prototype in ends:
        user.click(plot, QPointF(*plot.space_layout().places(prototype)).toPoint())
    assert np.mean(user.class_map.labels == labels) > 0.99
    user.drag(plot, user.marker(0), user.marker(1))
    places = plot.space_layout().places(user.run.last.prototypes)
    assert np.linalg.norm(places[0] - places[1]) < 3 < np.linalg.norm(places[0] - places[2])


def test_compare_shows_the_textures_for_every_algorithm_and_space(user, grains):
    user.click(user.controls.experiments.compare)
    page = user.window.stage.compare_page
    for count, mode in ((4, None), (5, "spaces")):
        if mode:
            user.choose(page.mode, mode)
        user.watch(page.playback)
        canvases = [column.pane.canvas for column in page.columns if column.isVisible()]
        assert len(canvases) == count
        assert all(is_one_color_each(seen_in_bands(user, canvas)) for canvas in canvases)


def test_the_failure_map_of_the_plane_starts_among_the_textures(user, grains):
    user.click(user.controls.experiments.failure_map)
    maps = user.window.stage.failure_page
    user.choose(maps.places, "plane")
    space, (rows, columns) = user.document.result.analysis.sampled.space, maps.map.finished.shape
    left, right = (space.prototype(maps.map.start(rows // 2, x)[0]) for x in (0, columns - 1))
    assert right[3] - left[3] > np.ptp(user.run.last.prototypes[:, 3]) > 0
    assert maps.map.done == 1 and not user.errors()
