"""A canvas and a color plot that show one run, in step with a playback."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.arrays import Floats
from core.display.reel import Cloud, Moment, Reel
from core.display.views import Look
from core.images.image import Image
from core.measure.classes import ColorClass, one_each
from gui.canvas.camera import Camera
from gui.canvas.canvas import Canvas
from gui.canvas.markers import Markers
from gui.canvas.renderer import Picture
from gui.display import CLASS_VIEWS, Display
from gui.jobs import Workers
from gui.metrics.color_plot import ColorPlot
from gui.playback import Playback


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
        self.cloud: Cloud | None = None
        self.reel: Reel | None = None
        self.classes: tuple[ColorClass, ...] = ()
        playback.moved.connect(self.refresh)
        display.lookChanged.connect(self.refresh)

    def load(
        self,
        image: Image,
        cloud: Cloud,
        reel: Reel | None,
        classes: tuple[ColorClass, ...] = (),
        extent: Floats | None = None,
    ) -> None:
        """Takes effect at the next `refresh`."""
        self.image, self.cloud, self.reel = image, cloud, reel
        self.classes = classes or one_each(reel.run.k if reel else 0)
        self.plot.load(cloud, (reel or cloud).extent() if extent is None else extent)

    def clear(self) -> None:
        self.image = self.cloud = self.reel = None
        self.canvas.clear()
        self.plot.unload()

    def refresh(self) -> None:
        if not self.image:
            return
        moment, markers = self.moment(), None
        if moment and self.reel:
            trails = np.concatenate([self.reel.path[: moment.index + 1], moment.prototypes[None]])
            chosen = (one for i, one in enumerate(self.classes) if i in self.plain_look().selected)
            selected = frozenset(cluster for one in chosen for cluster in one.clusters)
            empty = moment.frame.counts == 0
            markers = Markers(trails, moment.own_colors, empty, self.reel.run.locked, selected)
        self.plot.show_markers(markers)
        self.canvas.show_picture(self.picture(moment), markers and self.canvas_markers(markers))
        self.refreshed.emit()

    def moment(self) -> Moment | None:
        return self.reel.at(self.playback.time) if self.reel else None

    def plain_look(self) -> Look:
        """The display's, with a view that any moment of any run has."""
        look = self.display.look
        return look if look.view in CLASS_VIEWS else replace(look, view=Look.view)

    def picture(self, moment: Moment | None) -> Picture:
        assert self.image
        if not (moment and self.reel):
            return Picture(self.image)
        return Picture.of_moment(self.image, self.plain_look(), self.reel, moment, self.classes)

    def canvas_markers(self, markers: Markers) -> Markers | None:
        if not (self.reel and (space := self.reel.scene.space).position):
            return None
        return replace(markers, trails=markers.trails[..., -2:] / space.units_per_pixel)


class SidePane(Pane):
    """Shows a run other than the document's, whose clusters have nothing to do with its table."""

    def plain_look(self) -> Look:
        return replace(super().plain_look(), hidden=frozenset(), selected=frozenset())
