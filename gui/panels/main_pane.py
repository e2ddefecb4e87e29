"""The document's own pane, where prototypes can be held and classes picked."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Floats
from core.clustering.settings import BY_HAND
from core.features.placement import Placement, pixel_placement
from core.images.srgb import as_rgb
from core.models.classes import MappedClass, class_of_cluster
from core.render.animation import RunState
from core.render.views import DisplayOptions, View
from gui.canvas.markers import Markers
from gui.canvas.renderer import CanvasContent
from gui.commands.context import Context
from gui.panels.pane import Pane
from gui.state.document import Result


class MainPane(Pane):
    def __init__(self, context: Context) -> None:
        super().__init__(context.workers, context.display, context.playback, panels=2)
        self._context, self._document = context, context.document
        # Its own reference, since it can be asked to draw before it hears of a new result.
        self._result: Result | None = None
        self._held: tuple[int, Placement] | None = None
        self._document.opened.connect(self._reset_view)
        self._document.resultChanged.connect(self._show_result)
        self._document.playRequested.connect(self.playback.replay)
        context.evaluator.changed.connect(self.refresh)
        self.canvas.clicked.connect(self._click_image)
        self.plot.clicked.connect(self._click_plot)
        for grip, where in ((self.canvas.grip, self._on_image), (self.plot.grip, self._in_plot)):
            grip.enabled = True
            grip.dragged.connect(lambda index, point, at=where: self._hold(index, at(index, point)))
            grip.dropped.connect(lambda index, point, at=where: self._drop(index, at(index, point)))
            grip.removed.connect(lambda index: context.prototypes.remove([index]))
            grip.picked.connect(self._select_cluster)

    def refresh(self) -> None:
        self.plot.placing = self._context.prototypes.placing
        super().refresh()

    def run_state(self) -> RunState | None:
        run_state = super().run_state()
        if not (
            run_state and self.animation and self._held and self._held[0] < self.animation.run.k
        ):
            return run_state
        prototypes, colors, space = (
            run_state.prototypes.copy(),
            run_state.own_colors.copy(),
            self.animation.sampled.space,
        )
        prototypes[self._held[0]] = space.prototype(self._held[1])
        values = space.values(prototypes[[self._held[0]]])
        colors[self._held[0]] = self.animation.sampled.image.colors_of(values)[0]
        return replace(run_state, index=-1, prototypes=prototypes, own_colors=colors)

    def picture(self, run_state: RunState | None) -> CanvasContent:
        assert self.image
        result, options, evaluator = self._result, self.display.options, self._context.evaluator
        values = evaluator.map_of(result)
        class_map = result.analysis.class_map if result else None
        at_end = run_state is None or run_state.index == self.playback.length
        if result and options.view is View.TRUTH and values is not None:
            truth = result.truths[evaluator.truth_index]
            picture = CanvasContent.of_map(self.image, DisplayOptions(), values)
            names = enumerate(truth.names[:UNCLASSIFIED])
            classes = tuple(MappedClass((i,), as_rgb(truth.colors[i]), name) for i, name in names)
            return replace(picture, colors=truth.colors[:UNCLASSIFIED], classes=classes)
        if at_end and values is not None:
            return CanvasContent.of_map(self.image, options, values)
        if at_end and class_map:
            return CanvasContent.of_class_map(self.image, self.class_options(), class_map)
        return super().picture(run_state)

    def canvas_markers(self, markers: Markers) -> Markers | None:
        """Without position features, they stay where they were placed."""
        result = self._result
        settings = result.analysis.project.settings if result else None
        if not settings or settings.position or settings.start != BY_HAND:
            return super().canvas_markers(markers)
        placed = list(settings.placed)
        if self._held and self._held[0] < len(placed):
            placed[self._held[0]] = self._held[1]
        spots = [one.position or (np.nan, np.nan) for one in placed]
        return replace(markers, trails=np.array([spots]))

    def _reset_view(self) -> None:
        self.clear()
        self.canvas.camera.fit()

    def _show_result(self) -> None:
        self._held, self._result = None, self._document.result
        if not (result := self._result):
            return
        analysis = result.analysis
        is_new = not (
            result.animation and self.animation and result.animation.run is self.animation.run
        )
        classes = analysis.class_map.classes if analysis.class_map else ()
        self.load(analysis.loaded.prepared.noisy, result.cloud, result.animation, classes)
        if analysis.project.paused:
            self.plot.show_gamut()
        if is_new:
            self.playback.reset(result.animation.run.iterations if result.animation else 0)
        self.refresh()

    def _click_image(self, pixel: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        if not self.cloud:
            return
        label, selected = self.canvas.label_at(pixel), self.display.options.selected
        if self._context.prototypes.placing:
            if label != EXCLUDED:
                image = self.cloud.sampled.image
                self._context.prototypes.add(pixel_placement(image, pixel.x(), pixel.y()))
        elif class_map := self._result and self._result.analysis.class_map:
            if self.playback.time == self.playback.length or label is None:
                label = int(class_map.labels[pixel.y(), pixel.x()])
            clicked = frozenset([label] if label < len(self.classes) else [])
            adding = modifiers & (
                Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
            )
            self.display.set(
                selected=selected ^ clicked if adding or selected == clicked else clicked
            )

    def _click_plot(self, point: QPointF) -> None:
        if self.cloud and self._context.prototypes.placing:
            values = self._plot_values(self.cloud.sampled.samples.mean, point, point)
            self._context.prototypes.add(self.cloud.sampled.space.value_feature.placement(values))

    def _select_cluster(self, index: int) -> None:
        if index < len(table := class_of_cluster(self.classes)):
            self.display.set(selected=frozenset([int(table[index])]))

    def _on_image(self, index: int, point: QPointF) -> Placement | None:
        if not self.cloud or (pixel := self.canvas.pixel_at(point, clamp=True)) is None:
            return None
        return pixel_placement(self.cloud.sampled.image, pixel.x(), pixel.y())

    def _in_plot(self, index: int, point: QPointF) -> Placement | None:
        if not (self.animation and index < self.animation.run.k):
            return None
        prototype, space = (
            self.animation.at(self.playback.time).prototypes[index],
            self.animation.sampled.space,
        )
        values = self._plot_values(prototype, self.plot.grip.pressed_at, point)
        return replace(space.placement(prototype), color=tuple(values.tolist()))

    def _plot_values(self, start: Floats, pressed: QPointF, point: QPointF) -> Floats:
        """Along the axes that are not shown, it stays at `start`."""
        assert self.cloud
        return self.cloud.axes.moved(start, self.plot.coordinates(pressed, point))

    def _hold(self, index: int, placement: Placement | None) -> None:
        if placement:
            self._held = index, placement
            self.playback.seek(self.playback.time)

    def _drop(self, index: int, placement: Placement | None) -> None:
        if placement:
            self._context.prototypes.move(index, placement)
        if self._document.current:  # Nothing changed, so no new result will let go of it.
            self._held = None
            self.refresh()
