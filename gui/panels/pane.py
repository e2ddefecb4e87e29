"""A canvas and a color plot that show one run, in step with a playback."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.base.arrays import Floats
from core.images.image import Image
from core.models.classes import MappedClass, class_of_cluster, one_each
from core.render.animation import Animation, RunState
from core.render.point_cloud import PointCloud
from core.render.views import DisplayOptions, false_colors
from gui.canvas.camera import Camera
from gui.canvas.canvas import Canvas
from gui.canvas.markers import Markers
from gui.canvas.renderer import CanvasContent
from gui.plots.color_plot import ColorPlot
from gui.state.display import Display
from gui.state.jobs import Workers
from gui.state.playback import Playback


class Pane(QObject):
    """Its owner lays out `canvas` and `plot`."""

    refreshed = Signal()

    def __init__(
        self,
        workers: Workers,
        display: Display,
        playback: Playback,
        camera: Camera | None = None,
        panels: int = 1,
    ) -> None:
        super().__init__(playback)
        self.display, self.playback = display, playback
        self.canvas, self.plot = Canvas(workers.drawing, camera), ColorPlot(panels)
        self.image: Image | None = None
        self.cloud: PointCloud | None = None
        self.animation: Animation | None = None
        self.classes: tuple[MappedClass, ...] = ()
        self._plot_axes = display.options.plot_axes
        playback.moved.connect(self.refresh)
        display.optionsChanged.connect(self._follow_axes)
        display.optionsChanged.connect(self.refresh)

    def load(
        self,
        image: Image,
        cloud: PointCloud,
        animation: Animation | None,
        classes: tuple[MappedClass, ...] = (),
        extent: Floats | None = None,
    ) -> None:
        """Takes effect at the next `refresh`."""
        self.image, self.cloud, self.animation = image, cloud, animation
        self.classes = classes or one_each(animation.run.k if animation else 0)
        extent = (animation or cloud).extent() if extent is None else extent
        self.plot.load(cloud, extent, self.display.options.plot_axes)

    def clear(self) -> None:
        self.image = self.cloud = self.animation = None
        self.canvas.clear()
        self.plot.unload()

    def refresh(self) -> None:
        if not self.image:
            return
        run_state, markers = self.run_state(), None
        if run_state and self.animation:
            trails = np.concatenate(
                [self.animation.path[: run_state.index + 1], run_state.prototypes[None]]
            )
            chosen = (
                one for i, one in enumerate(self.classes) if i in self.class_options().selected
            )
            selected = frozenset(cluster for one in chosen for cluster in one.clusters)
            rings = false_colors(self.classes)[class_of_cluster(self.classes)]
            empty = run_state.frame.counts == 0
            markers = Markers(
                trails, run_state.own_colors, rings, empty, self.animation.run.locked, selected
            )
        self.plot.show_markers(markers)
        self.canvas.show_picture(self.picture(run_state), markers and self.canvas_markers(markers))
        self.refreshed.emit()

    def _follow_axes(self) -> None:
        if self._plot_axes != self.display.options.plot_axes:
            self._plot_axes = self.display.options.plot_axes
            self.plot.show_axes(self._plot_axes)

    def run_state(self) -> RunState | None:
        return self.animation.at(self.playback.time) if self.animation else None

    def class_options(self) -> DisplayOptions:
        """The display's, with a view that any moment of any run has."""
        options = self.display.options
        return options if options.view.shows_classes else replace(options, view=DisplayOptions.view)

    def picture(self, run_state: RunState | None) -> CanvasContent:
        assert self.image
        if not (run_state and self.animation):
            return CanvasContent(self.image)
        return CanvasContent.of_run_state(
            self.image, self.class_options(), self.animation, run_state, self.classes
        )

    def canvas_markers(self, markers: Markers) -> Markers | None:
        on_image = (
            self.animation.sampled.space.pixel_positions(markers.trails) if self.animation else None
        )
        return None if on_image is None else replace(markers, trails=on_image)


class SidePane(Pane):
    """Shows a run other than the document's, whose clusters have nothing to do with its table."""

    def class_options(self) -> DisplayOptions:
        return replace(super().class_options(), hidden=frozenset(), selected=frozenset())
