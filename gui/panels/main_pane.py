"""The document's own pane, where prototypes can be held and classes picked."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication

from core.clustering.settings import BY_HAND
from core.features.placement import Placement, pixel_placement
from core.models.classes import class_of_cluster
from core.render.animation import RunState, prototype_colors
from core.render.views import View, selection_light
from gui.canvas.markers import Markers
from gui.canvas.object_outlines import draw_outlines
from gui.canvas.renderer import CanvasContent, Light
from gui.commands.context import Context
from gui.panels import result_pictures as pictures
from gui.panels.pane import Pane
from gui.plots.space_layout import ROOM_TO_PLACE, USUAL_ROOM, Framing
from gui.state.display import Workspace
from gui.state.document import Result


class MainPane(Pane):
    def __init__(self, context: Context) -> None:
        super().__init__(context, context.playback)
        self._context, self._document = context, context.document
        # Its own reference, since it can be asked to draw before it hears of a new result.
        self._result: Result | None = None
        self._held: tuple[int, Placement] | None = None
        self._document.opened.connect(self._reset_view)
        self._document.resultChanged.connect(self._show_result)
        self._document.playRequested.connect(self.playback.replay)
        self._document.projectChanged.connect(self._show_strokes)
        for signal in (context.evaluator.changed, context.brush.changed, self._document.drafted):
            signal.connect(self.refresh)
        for signal in (context.objects.changed, context.objects.selectionChanged):
            signal.connect(self.refresh)
        context.objects.sought.connect(self.canvas.reveal)
        self.canvas.clicked.connect(self._select_at)
        self.chose.connect(self._place)
        for grip, where in ((self.canvas.grip, self._on_image), (self.plot.grip, self._in_plot)):
            grip.movable = True
            grip.dragged.connect(lambda index, point, at=where: self._hold(index, at(index, point)))
            grip.dropped.connect(lambda index, point, at=where: self._drop(index, at(index, point)))
            grip.removed.connect(lambda index: context.prototypes.remove([index]))
            grip.picked.connect(self._pick)

    def refresh(self) -> None:
        self.plot.crosshair = self._context.prototypes.placing
        super().refresh()

    def run_state(self) -> RunState | None:
        run_state = super().run_state()
        if not (
            run_state and self.animation and self._held and self._held[0] < self.animation.run.k
        ):
            return run_state
        prototypes = run_state.prototypes.copy()
        prototypes[self._held[0]] = self.animation.sampled.space.prototype(self._held[1])
        colors = prototype_colors(self.animation.cloud, prototypes)
        return RunState(-1, run_state.frame, prototypes, prototypes, colors)

    def picture(self, run_state: RunState | None) -> CanvasContent:
        at_end = run_state is None or run_state.index == self.playback.length
        picture = self._final_picture() if at_end else self._truth_picture()
        picture = picture or super().picture(run_state)
        brush, document, shown = self._context.brush, self._document, self._context.objects
        if shown.objects is not None and shown.objects.class_map.image.path == picture.image.path:
            outlines = partial(draw_outlines, shown.objects, shown.is_selected)
            picture = replace(picture, annotate=outlines)
        if (brush.mode or self.display.options.view is View.DOUBT) and document.shows_its_image:
            strokes = *document.entry.strokes, *document.entry.repaints
            return replace(picture, strokes=strokes, stroke_classes=brush.classes)
        return picture

    def _truth_picture(self) -> CanvasContent | None:
        result, evaluator = self._result, self._context.evaluator
        values = evaluator.map_of(result)
        if (
            not (self.image and result and self.display.options.view is View.TRUTH)
            or values is None
        ):
            return None
        return pictures.of_truth(self.image, result.truths[evaluator.truth_index], values)

    def _final_picture(self) -> CanvasContent | None:
        result, options = self._result, self.display.options
        if not (self.image and result and result.analysis.class_map):
            return None
        if (values := self._context.evaluator.map_of(result)) is not None:
            return self._truth_picture() or CanvasContent.of_map(self.image, options, values)
        options = options if options.view is View.DOUBT else self.class_options()
        if self._context.brush.mode:
            options = replace(options, selected=frozenset())
        return pictures.of_result(self.image, options, result.analysis, self._document.draft)

    def selection_light(self, state: RunState | None) -> Light | None:
        options = self.display.options
        if not (options.selected and options.view.shows_classes) or self._context.brush.mode:
            return None
        if options.view is View.COMPOSITE:
            return None
        if self.display.workspace is Workspace.EXPLORE:
            return super().selection_light(state)
        return lambda _, labels: selection_light(labels, options.selected)

    def canvas_markers(self, markers: Markers) -> Markers | None:
        """Without position features, they stay where they were placed."""
        result = self._result
        settings = result.analysis.project.settings if result else None
        if self.display.workspace is not Workspace.EXPLORE:
            return None
        if not settings or settings.position or settings.start != BY_HAND:
            return super().canvas_markers(markers)
        placed = list(settings.placed)
        if self._held and self._held[0] < len(placed):
            placed[self._held[0]] = self._held[1]
        spots = [one.position or (np.nan, np.nan) for one in placed]
        return replace(markers, trails=np.array([spots]))

    def _show_strokes(self) -> None:
        """They appear as they are made or undone, before their result does."""
        if self._context.brush.mode and not self._document.current:
            self.refresh()

    def _reset_view(self) -> None:
        self.clear()
        self.canvas.camera.fit()
        self.plot.camera.fit(axes=())

    def _show_result(self) -> None:
        self._held, self._result = None, self._document.result
        if not (result := self._result):
            return
        analysis = result.analysis
        animation = None if analysis.is_taught else result.animation
        is_new = not (animation and self.animation and animation.run is self.animation.run)
        classes = analysis.class_map.classes if analysis.class_map else ()
        self.load(analysis.loaded.prepared.noisy, self._framing(result), animation, classes)
        if is_new:
            self.playback.reset(animation.run.iterations if animation else 0)
        self.refresh()

    def _framing(self, result: Result) -> Framing:
        """It holds still while prototypes are placed, so that a second click hits the same spot."""
        shown, paths = self.plot.framing, (result.animation.path,) if result.animation else ()
        if shown and shown.cloud.axes.names != result.cloud.axes.names:
            self.plot.camera.fit()
        if not result.analysis.project.paused:
            return Framing(result.cloud, paths)
        if paths and shown and shown.cloud is result.cloud:
            return shown
        return Framing(result.cloud, paths, USUAL_ROOM if paths else ROOM_TO_PLACE)

    def _place(self, placement: Placement) -> None:
        if self._context.prototypes.placing:
            self._context.prototypes.add(placement)

    def _select_at(self, pixel: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        class_map = self._result and self._result.analysis.class_map
        if not class_map or self._context.prototypes.placing:
            return
        adding = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        if self._context.objects.select_at(pixel.x(), pixel.y(), adding):
            return
        label = self.canvas.label_at(pixel)
        if self.playback.time == self.playback.length or label is None:
            label = int(class_map.labels[pixel.y(), pixel.x()])
        self._select(label, modifiers)

    def _pick(self, index: int) -> None:
        if self._document.project.paused:
            self._context.prototypes.stack(index)
        elif index < len(table := class_of_cluster(self.classes)):
            self._select(int(table[index]), QGuiApplication.keyboardModifiers())

    def _select(self, label: int, modifiers: Qt.KeyboardModifier) -> None:
        clicked = frozenset([label] if label < len(self.classes) else [])
        adding = modifiers & (
            Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
        )
        selected = self.display.options.selected
        self.display.set(selected=selected ^ clicked if adding or selected == clicked else clicked)

    def _on_image(self, index: int, point: QPointF) -> Placement | None:
        if not self.cloud or (pixel := self.canvas.pixel_at(point, clamp=True)) is None:
            return None
        return pixel_placement(self.cloud.sampled.image, pixel.x(), pixel.y())

    def _in_plot(self, index: int, point: QPointF) -> Placement | None:
        if not (self.animation and index < self.animation.run.k):
            return None
        prototype = self.animation.at(self.playback.time).prototypes[index]
        values = self.plot.space_layout().values_at(point, like=prototype)
        return self.animation.sampled.space.placement(np.r_[values, prototype[len(values) :]])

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
