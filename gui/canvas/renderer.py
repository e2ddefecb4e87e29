"""Turning a picture into screen pixels, on the drawing thread."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtGui import QImage

from core.arrays import Array, Bytes
from core.display.reel import Moment, Reel
from core.display.viewport import Glimpse, Viewport
from core.display.views import Look, compose, layer_palette, palette
from core.images.image import Image
from core.labeling import Labeling, class_colors
from core.lookup import relabel
from core.measure.classes import ColorClass, class_of_cluster
from gui.widgets import q_image


@dataclass(frozen=True, eq=False)
class Picture:
    """What a canvas shows."""

    image: Image
    look: Look = field(default_factory=lambda: Look("original"))
    labels: Callable[[Glimpse], Bytes] = lambda glimpse: glimpse.blank_labels
    colors: Array = field(default_factory=lambda: np.zeros((0, 3)))
    classes: tuple[ColorClass, ...] = ()
    labeled: Image | None = None
    """The image that `labels` looks at, where that is a filtered one."""

    @classmethod
    def of_map(cls, image: Image, look: Look, labels: Bytes) -> "Picture":
        return cls(image, look, lambda glimpse: glimpse.crop(labels))

    @classmethod
    def of_labeling(cls, image: Image, look: Look, labeling: Labeling) -> "Picture":
        colors = image.on_screen(labeling.colors)
        picture = cls.of_map(image, look, labeling.labels)
        return replace(picture, colors=colors, classes=labeling.classes)

    @classmethod
    def of_moment(
        cls, image: Image, look: Look, reel: Reel, moment: Moment, classes: tuple[ColorClass, ...]
    ) -> "Picture":
        def labels(glimpse: Glimpse) -> Bytes:
            clusters = glimpse.labels(reel.scene.space, moment.prototypes, reel.run.tie_order)
            return clusters if len(classes) == reel.run.k else relabel(clusters, table)

        table = class_of_cluster(classes)
        colors = class_colors(classes, moment.mean_colors, moment.frame.counts)
        return cls(image, look, labels, colors, classes, reel.scene.image)

    @property
    def layers(self) -> list[int]:
        """The classes that get a tile each; empty in the other views."""
        shown = range(len(self.classes) if self.look.view == "layers" else 0)
        return [index for index in shown if index not in self.look.hidden]


@dataclass(frozen=True, eq=False)
class Rendering:
    picture: Picture
    viewport: Viewport
    labels: Bytes
    tiles: list[QImage]


class Renderer:
    def __init__(self) -> None:
        self._glimpses: list[Glimpse] = []

    def render(self, picture: Picture, viewport: Viewport) -> Rendering:
        images = picture.image, picture.labeled or picture.image
        known = {one.image: one for one in self._glimpses if one.viewport == viewport}
        self._glimpses = [known.setdefault(image, Glimpse(image, viewport)) for image in images]
        photo, labels = self._glimpses[0].photo, picture.labels(self._glimpses[1])
        palettes = [layer_palette([index]) for index in picture.layers]
        palettes = palettes or [palette(picture.look, picture.colors, picture.classes)]
        tiles = [q_image(compose(photo, labels, rows)) for rows in palettes]
        return Rendering(picture, viewport, labels, tiles)
