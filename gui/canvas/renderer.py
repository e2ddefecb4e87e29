"""Turning a picture into screen pixels, on the drawing thread."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtGui import QImage

from core.base.arrays import UNCLASSIFIED, Array, Bytes
from core.images.image import Image
from core.images.viewport import Viewport
from core.models.classes import MappedClass, class_means
from core.pipeline.class_map import ClassMap
from core.regions.strokes import Stroke, full_lines, paint
from core.render.animation import Animation, RunState
from core.render.views import (
    DisplayOptions,
    View,
    compose,
    dim,
    draw_strokes,
    layer_palette,
    palette,
)
from core.render.visible_labels import LabeledViewport
from gui.widgets.basic import q_image

Light = Callable[[LabeledViewport, Bytes], Bytes]
"""Given the labels too: how far each point escapes being dimmed."""


@dataclass(frozen=True, eq=False)
class CanvasContent:
    """What a canvas shows."""

    image: Image
    options: DisplayOptions = field(default_factory=lambda: DisplayOptions(View.ORIGINAL))
    labels: Callable[[LabeledViewport], Bytes] = lambda visible: visible.blank_labels
    colors: Array = field(default_factory=lambda: np.zeros((0, 3)))
    classes: tuple[MappedClass, ...] = ()
    labeled: Image | None = None
    """The image that `labels` looks at, where that is a filtered one."""
    light: Light | None = None
    photo: Callable[[LabeledViewport], Bytes] = lambda visible: visible.photo
    strokes: tuple[Stroke, ...] = ()
    stroke_classes: tuple[MappedClass, ...] = ()
    annotate: Callable[[LabeledViewport, Bytes], None] | None = None
    """Draws on the finished pixels."""

    @classmethod
    def of_map(cls, image: Image, options: DisplayOptions, labels: Bytes) -> "CanvasContent":
        return cls(image, options, lambda visible: visible.crop(labels))

    @classmethod
    def of_class_map(
        cls, image: Image, options: DisplayOptions, class_map: ClassMap
    ) -> "CanvasContent":
        colors = image.on_screen(class_map.layer_colors)
        picture = cls.of_map(image, options, class_map.labels)
        return replace(picture, colors=colors, classes=class_map.classes)

    @classmethod
    def of_run_state(
        cls,
        image: Image,
        options: DisplayOptions,
        animation: Animation,
        run_state: RunState,
        classes: tuple[MappedClass, ...],
    ) -> "CanvasContent":
        model = animation.model(run_state, classes)
        colors = class_means(classes, run_state.colors, run_state.frame.counts)
        filtered = animation.sampled.image
        return cls(image, options, lambda visible: visible.labels(model), colors, classes, filtered)

    def marks(self, viewport: Viewport) -> Bytes:
        label_of = {one.id: label for label, one in enumerate(self.stroke_classes) if one.id}
        labels = [label_of.get(one.class_id or 0, UNCLASSIFIED) for one in self.strokes]
        blank = np.full((viewport.height, viewport.width), UNCLASSIFIED, np.uint8)
        lines = full_lines(*viewport.lines(self.image), self.image.downsample)
        return paint(self.strokes, labels, *lines, blank)

    @property
    def layers(self) -> list[int]:
        """The classes that get a tile each; empty in the other views."""
        shown = range(len(self.classes) if self.options.view is View.LAYERS else 0)
        return [index for index in shown if index not in self.options.hidden]


@dataclass(frozen=True, eq=False)
class Rendering:
    picture: CanvasContent
    viewport: Viewport
    labels: Bytes
    tiles: list[QImage]


class Renderer:
    def __init__(self) -> None:
        self._visible: list[LabeledViewport] = []

    def render(self, picture: CanvasContent, viewport: Viewport) -> Rendering:
        images = picture.image, picture.labeled or picture.image
        known = {one.image: one for one in self._visible if one.viewport == viewport}
        self._visible = [
            known.setdefault(image, LabeledViewport(image, viewport)) for image in images
        ]
        photo, labels = picture.photo(self._visible[0]), picture.labels(self._visible[1])
        palettes = [layer_palette([index]) for index in picture.layers]
        palettes = palettes or [palette(picture.options, picture.colors, picture.classes)]
        tiles = [compose(photo, labels, rows) for rows in palettes]
        if picture.light and not picture.layers:
            dim(tiles[0], picture.light(self._visible[1], labels))
        if picture.annotate and not picture.layers:
            picture.annotate(self._visible[0], tiles[0])
        if picture.strokes and not picture.layers:
            tiles[0] = draw_strokes(tiles[0], picture.marks(viewport), picture.stroke_classes)
        return Rendering(picture, viewport, labels, list(map(q_image, tiles)))
