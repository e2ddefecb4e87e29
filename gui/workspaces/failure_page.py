"""The failure map: from where each algorithm gets stuck, and a replay of any of those starts."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QGridLayout

from core.clustering.segmentation import segment
from core.clustering.settings import ALGORITHMS, Settings
from core.evaluation import failure_map as maps
from core.evaluation.verdict import Standing, verdict
from core.images.viewport import thumbnail
from core.render.animation import Animation
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.panels.run_column import RunColumn
from gui.panels.status import StatusLine
from gui.panels.transport import Transport
from gui.plots.heat_map import HeatKey, HeatMap
from gui.plots.space_drawing import draw_backdrop
from gui.plots.space_layout import ROOM_TO_PLACE, Framing, SpaceLayout
from gui.state.document import Result
from gui.state.jobs import Job
from gui.state.plane_camera import Viewpoint
from gui.widgets.basic import button, choice, column, label, q_image, row
from gui.widgets.theme import as_if_light
from gui.workspaces.page import RunsPage

_CELLS = 900
_PLANE = QRectF(0, 0, 400, 300)


class FailurePage(RunsPage):
    def __init__(self, context: Context, actions: Actions, status: StatusLine) -> None:
        super().__init__(context, status)
        self.map: maps.FailureMap | None = None
        self._mapped: object = None
        self._replayed: Settings | None = None
        self._actions = actions
        self.places = choice(
            {"image": "the image", "plane": "the color plane"}, "Where the prototypes are bunched"
        )
        self.places.setMinimumContentsLength(12)
        self.places.currentIndexChanged.connect(self.update_runs)
        self.tiles = {name: HeatMap(context, name) for name in ("", *maps.MAPPED_ALGORITHMS)}
        grid = QGridLayout()
        for index, (name, tile) in enumerate(self.tiles.items()):
            grid.addWidget(tile, *divmod(index, 2))
            tile.chose.connect(partial(self.replay, name or "kmeans"))
        self.run_column = RunColumn(context, self.playback)
        status.follow(self.run_column.pane.canvas)
        self.use = button("Compare from this start", "Make it the project's start", self._use)
        heading = row(
            label("Every prototype starts at one place of"), self.places, None, self.use, self.back
        )
        middle = row(
            column(grid, HeatKey(), grow=grid),
            column(self.run_column, Transport(self.playback, actions.playing)),
            spacing=14,
        )
        middle.setStretch(0, 5)
        middle.setStretch(1, 3)
        self.setLayout(column(heading, middle, margin=6, grow=middle))

    def update_runs(self) -> None:
        result = self.document.result
        assert result
        sampled, settings = result.analysis.result()[0].sampled, result.analysis.project.settings
        # No start and no algorithm of the document's matters here.
        settings = replace(settings, start=Settings.start, placed=(), algorithm=Settings.algorithm)
        if self._mapped == (key := (sampled, settings, self.places.currentData())):
            return
        self.forget()
        self._mapped = key
        picture, start_at = self._plane(result) if key[2] == "plane" else self._image(result)
        columns = min(max(round(math.sqrt(_CELLS * picture.width() / picture.height())), 4), 200)
        shape = max(_CELLS // columns, 1), columns

        def work(send: Callable[[maps.FailureMap], None]) -> None:
            for one in maps.failure_map(sampled, settings, start_at, shape):
                send(one)

        self.describe(f"Failure map at K = {settings.k} · click a place to play that start")
        self.context.workers.background.submit(
            Job("failure map", "Trying starts", work, each=self._show_map)
        )

    def forget(self) -> None:
        self.context.workers.background.drop("failure map")
        self.context.workers.interactive.drop("replay")
        self._mapped = self.map = self._replayed = None
        self.use.setEnabled(False)
        self.run_column.clear()
        self.run_column.title.setText("Click a place to play that start")
        self.playback.reset(0)

    def replay(self, algorithm: str, row: int, column: int) -> None:
        result, start = self.document.result, self.map and self.map.start(row, column)
        if not (result and start):
            return
        sampled, title = result.analysis.result()[0].sampled, ALGORITHMS[algorithm]
        settings = replace(result.analysis.project.settings.by_hand(start), algorithm=algorithm)
        self._replayed = settings
        self.use.setEnabled(True)
        for tile in self.tiles.values():
            tile.chosen = row, column
            tile.update()

        def work() -> tuple[Animation, Standing]:
            one = segment(sampled, settings)
            return Animation.of_segmentation(one, result.cloud), verdict({title: one}).standings[
                title
            ]

        def show(worked_out: tuple[Animation, Standing]) -> None:
            animation, self.run_column.standing = worked_out
            self.run_column.title.setText(title)
            self.run_column.pane.show_run(result.analysis.loaded.prepared.noisy, animation)
            self.playback.reset(animation.run.iterations)
            self.playback.replay()

        self.context.workers.interactive.submit(Job("replay", "", work, show))

    def _use(self) -> None:
        assert self._replayed
        self.document.edit(self.document.project.edited(settings=self._replayed, paused=False))
        self.document.when_current(self._actions.compare.trigger)

    def _image(self, result: Result) -> tuple[QImage, maps.StartAt]:
        picture = q_image(thumbnail(result.analysis.loaded.prepared.noisy, 480))
        self._show_places(picture, "The image")
        return picture, maps.starts_on_image(result.cloud.sampled, self.document.settings.k)

    def _plane(self, result: Result) -> tuple[QImage, maps.StartAt]:
        viewpoint = Viewpoint(self.context.plane_camera.viewpoint.axes)
        layout = SpaceLayout(Framing(result.cloud, room=ROOM_TO_PLACE), viewpoint, _PLANE)
        picture = QImage(_PLANE.size().toSize() * 2, QImage.Format.Format_RGB32)
        with QPainter(picture) as painter, as_if_light():
            painter.scale(2, 2)
            draw_backdrop(painter, layout, None, 2)
        self._show_places(picture, "The color plane")
        return picture, maps.starts_in_plane(
            result.cloud.sampled,
            self.document.settings.k,
            lambda u, v: layout.values_at(QPointF(u * _PLANE.width(), v * _PLANE.height())),
        )

    def _show_places(self, picture: QImage, caption: str) -> None:
        for tile in self.tiles.values():
            tile.show_places(picture, caption)

    def _show_map(self, failure_map: maps.FailureMap) -> None:
        self.map = failure_map
        for tile in self.tiles.values():
            tile.map = failure_map
            tile.update()
        if failure_map.done == 1 and not self._replayed and failure_map.starts:
            worst = max(failure_map.starts, key=failure_map.excess["kmeans"].__getitem__)
            self.replay("kmeans", *worst)
