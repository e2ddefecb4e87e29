"""An image and its color space, which show one run in step with a playback."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, QPoint, QPointF, Signal

from core.base.arrays import EXCLUDED, Bytes
from core.features.placement import Placement, pixel_placement
from core.images.image import Image
from core.models.classes import MappedClass, class_of_cluster, one_each
from core.render.animation import Animation, RunState
from core.render.point_cloud import PointCloud
from core.render.views import DisplayOptions, false_colors
from gui.canvas.camera import Camera
from gui.canvas.canvas import Canvas
from gui.canvas.markers import Markers
from gui.canvas.renderer import CanvasContent, Light
from gui.commands.context import Context
from gui.plots.space_drawing import Moment
from gui.plots.space_layout import Framing
from gui.plots.space_view import REACH, SpaceView
from gui.state.playback import Playback

_ITERATIONS_WITH_PULLS = 2  # Later ones play so fast that the lines would flicker.


class Pane(QObject):
    """Its owner lays out `canvas` and `plot`."""

    refreshed = Signal()
    chose = Signal(object)
    """The Placement that a click on either stands for."""

    def __init__(self, context: Context, playback: Playback, camera: Camera | None = None) -> None:
        super().__init__(playback)
        self.display, self.playback = context.display, playback
        self.canvas, self.plot = Canvas(context.workers.drawing, camera), SpaceView(context)
        self.image: Image | None = None
        self.cloud: PointCloud | None = None
        self.animation: Animation | None = None
        self.classes: tuple[MappedClass, ...] = ()
        self._nearness: Light | None = None
        playback.moved.connect(self.refresh)
        self.display.optionsChanged.connect(self.refresh)
        self.canvas.hovered.connect(self._hover_image)
        self.plot.hovered.connect(self._hover_space)
        for signal in (self.plot.grip.picked, self.plot.grip.dragged):
            signal.connect(lambda *_: self._hover_space(None))
        self.canvas.clicked.connect(self._click_image)
        self.plot.clicked.connect(self._click_space)

    def load(
        self,
        image: Image,
        framing: Framing,
        animation: Animation | None,
        classes: tuple[MappedClass, ...] = (),
    ) -> None:
        """Takes effect at the next `refresh`."""
        if framing.cloud is not self.cloud:
            self._nearness = self.plot.probe = None
        self.image, self.cloud, self.animation = image, framing.cloud, animation
        self.classes = classes or one_each(animation.run.k if animation else 0)
        self.plot.framing, self.plot.moment = framing, None

    def clear(self) -> None:
        self.image = self.cloud = self.animation = self._nearness = None
        self.canvas.clear()
        self.plot.clear()

    def refresh(self) -> None:
        if not self.image:
            return
        state, markers = self.run_state(), None
        if state and (animation := self.animation):
            trails = np.concatenate([animation.path[: state.index + 1], state.prototypes[None]])
            rings = false_colors(self.classes)[class_of_cluster(self.classes)]
            empty, selected = state.frame.counts == 0, frozenset(self.selected_clusters())
            markers = Markers(trails, state.colors, rings, empty, animation.run.locked, selected)
            shows_pulls = not self.playback.playing or state.index < _ITERATIONS_WITH_PULLS
            self.plot.moment = Moment(animation, state, markers, shows_pulls)
        self.plot.update()
        picture = replace(self.picture(state), light=self._nearness or self.selection_light(state))
        self.canvas.show_picture(picture, markers and self.canvas_markers(markers))
        self.refreshed.emit()

    def run_state(self) -> RunState | None:
        return self.animation.at(self.playback.time) if self.animation else None

    def class_options(self) -> DisplayOptions:
        """The display's, with a view that any moment of any run has."""
        options = self.display.options
        return options if options.view.shows_classes else replace(options, view=DisplayOptions.view)

    def selected_clusters(self) -> list[int]:
        selected = self.class_options().selected
        return [
            c for index, one in enumerate(self.classes) if index in selected for c in one.clusters
        ]

    def picture(self, state: RunState | None) -> CanvasContent:
        assert self.image
        if not (state and self.animation):
            return CanvasContent(self.image)
        return CanvasContent.of_run_state(
            self.image, self.class_options(), self.animation, state, self.classes
        )

    def selection_light(self, state: RunState | None) -> Light | None:
        """On the pixels that pull on the selected prototypes."""
        animation, selected = self.animation, self.selected_clusters()
        if not (animation and state and selected):
            return None
        return lambda visible, _: visible.pull_light(animation, state, selected)

    def canvas_markers(self, markers: Markers) -> Markers | None:
        on_image = (
            self.animation.sampled.space.pixel_positions(markers.trails) if self.animation else None
        )
        return None if on_image is None else replace(markers, trails=on_image)

    def placement_on(self, pixel: QPoint | None) -> Placement | None:
        if pixel is None or not self.cloud or self.canvas.label_at(pixel) == EXCLUDED:
            return None
        return pixel_placement(self.cloud.sampled.image, pixel.x(), pixel.y())

    def _click_image(self, pixel: QPoint) -> None:
        if placement := self.placement_on(pixel):
            self.chose.emit(placement)

    def _click_space(self, point: QPointF) -> None:
        assert self.cloud
        self.chose.emit(self.cloud.sampled.space.plotted_placement(self.plot.values_at(point)))

    def _hover_image(self, pixel: QPoint | None) -> None:
        placement = self.placement_on(pixel) if self.plot.isVisible() else None
        self.plot.probe = (
            self.cloud.sampled.space.prototype(placement) if self.cloud and placement else None
        )
        self.plot.update()

    def _hover_space(self, point: QPointF | None) -> None:
        if (
            point is not None
            and self.selected_clusters()
            and self.plot.grip.marker_at(point) is not None
        ):
            point = None  # It would hide what the click on that marker has lit.
        if not self.cloud or (point is None and not self._nearness):
            return
        self._nearness = self.plot.probe = None
        if point is not None:
            layout, space = self.plot.space_layout(), self.cloud.sampled.space
            near = space, layout.projection, layout.coordinates(point), 1.5 * REACH / layout.scale
            self._nearness = lambda visible, _: visible.nearness_light(*near)
            self.plot.probe = self.cloud.features[:, layout.dot_near(point, REACH)].astype(float)
        self.refresh()


class SidePane(Pane):
    """Shows a run other than the document's, whose clusters have nothing to do with its table."""

    def __init__(self, context: Context, playback: Playback, camera: Camera | None = None) -> None:
        super().__init__(context, playback, camera)
        self.selected: frozenset[int] = frozenset()
        self._cleaned: Bytes | None = None

    def show_run(
        self,
        image: Image,
        animation: Animation,
        framing: Framing | None = None,
        cleaned: Bytes | None = None,
    ) -> None:
        """`cleaned` are the labels to show at its end, if they are not the run's own."""
        self.selected, self._cleaned = frozenset(), cleaned
        self.load(image, framing or Framing(animation.cloud, (animation.path,)), animation)

    def picture(self, state: RunState | None) -> CanvasContent:
        picture, cleaned = super().picture(state), self._cleaned
        if (
            cleaned is not None
            and state
            and self.animation
            and state.index == self.animation.run.iterations
        ):
            return replace(picture, labels=lambda visible: visible.crop(cleaned))
        return picture

    def class_options(self) -> DisplayOptions:
        return replace(super().class_options(), hidden=frozenset(), selected=self.selected)
