"""The document's own pane, where prototypes can be held and classes picked."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt

from core.arrays import EXCLUDED, UNCLASSIFIED, Floats
from core.clustering.features import pixel_placement
from core.display.reel import Moment
from core.display.views import Look
from core.measure.classes import ColorClass, class_of_cluster
from core.settings import BY_HAND, Placement
from gui.canvas.markers import Markers
from gui.canvas.pane import Pane
from gui.canvas.renderer import Picture
from gui.document import Result
from gui.workspace import Workspace


class MainPane(Pane):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.workers, workspace.display, workspace.playback, panels=2)
        self._workspace, self._document = workspace, workspace.document
        # Its own reference, since it can be asked to draw before it hears of a new result.
        self._result: Result | None = None
        self._held: tuple[int, Placement] | None = None
        self._document.opened.connect(self._reset_view)
        self._document.resultChanged.connect(self._show_result)
        self._document.playRequested.connect(self.playback.replay)
        workspace.judge.changed.connect(self.refresh)
        self.canvas.clicked.connect(self._click_image)
        self.plot.clicked.connect(self._click_plot)
        for grip, where in ((self.canvas.grip, self._on_image), (self.plot.grip, self._in_plot)):
            grip.enabled = True
            grip.dragged.connect(lambda index, point, at=where: self._hold(index, at(index, point)))
            grip.dropped.connect(lambda index, point, at=where: self._drop(index, at(index, point)))
            grip.removed.connect(lambda index: workspace.prototypes.remove([index]))
            grip.picked.connect(self._select_cluster)

    def refresh(self) -> None:
        self.plot.placing = self._workspace.prototypes.placing
        super().refresh()

    def moment(self) -> Moment | None:
        moment = super().moment()
        if not (moment and self.reel and self._held and self._held[0] < self.reel.run.k):
            return moment
        prototypes, colors, space = (
            moment.prototypes.copy(),
            moment.own_colors.copy(),
            self.reel.scene.space,
        )
        prototypes[self._held[0]] = space.prototype(self._held[1])
        colors[self._held[0]] = space.rgb(prototypes[[self._held[0]]])[0]
        return replace(moment, index=-1, prototypes=prototypes, own_colors=colors)

    def picture(self, moment: Moment | None) -> Picture:
        assert self.image
        result, look, judge = self._result, self.display.look, self._workspace.judge
        values = judge.map_of(result)
        labeling = result.analysis.labeling if result else None
        at_end = moment is None or moment.index == self.playback.length
        if result and look.view == "truth" and values is not None:
            truth = result.truths[judge.truth_index]
            picture = Picture.of_map(self.image, Look(), values)
            names = enumerate(truth.names[:UNCLASSIFIED])
            classes = tuple(ColorClass((index,), name) for index, name in names)
            return replace(picture, colors=truth.colors[:UNCLASSIFIED], classes=classes)
        if at_end and values is not None:
            return Picture.of_map(self.image, look, values)
        if at_end and labeling:
            return Picture.of_labeling(self.image, self.plain_look(), labeling)
        return super().picture(moment)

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
        analysis, is_new = result.analysis, result.reel is not self.reel
        classes = analysis.labeling.classes if analysis.labeling else ()
        self.load(analysis.stage.prepared.noisy, result.cloud, result.reel, classes)
        if analysis.project.paused:
            self.plot.show_gamut()
        if is_new:
            self.playback.reset(result.reel.run.iterations if result.reel else 0)
        self.refresh()

    def _click_image(self, pixel: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        if not self.cloud:
            return
        label, selected = self.canvas.label_at(pixel), self.display.look.selected
        if self._workspace.prototypes.placing:
            if label != EXCLUDED:
                image = self.cloud.scene.image
                self._workspace.prototypes.add(pixel_placement(image, pixel.x(), pixel.y()))
        elif labeling := self._result and self._result.analysis.labeling:
            if self.playback.time == self.playback.length or label is None:
                label = int(labeling.labels[pixel.y(), pixel.x()])
            clicked = frozenset([label] if label < len(self.classes) else [])
            adding = modifiers & (
                Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
            )
            self.display.set(
                selected=selected ^ clicked if adding or selected == clicked else clicked
            )

    def _click_plot(self, point: QPointF) -> None:
        if self.cloud and self._workspace.prototypes.placing:
            color = self._plot_color(self.cloud.scene.samples.mean, point, point)
            self._workspace.prototypes.add(Placement(self.cloud.scene.space.space, color))

    def _select_cluster(self, index: int) -> None:
        if index < len(table := class_of_cluster(self.classes)):
            self.display.set(selected=frozenset([int(table[index])]))

    def _on_image(self, index: int, point: QPointF) -> Placement | None:
        if not self.cloud or (pixel := self.canvas.pixel_at(point, clamp=True)) is None:
            return None
        return pixel_placement(self.cloud.scene.image, pixel.x(), pixel.y())

    def _in_plot(self, index: int, point: QPointF) -> Placement | None:
        if not (self.reel and index < self.reel.run.k):
            return None
        prototype, space = self.reel.at(self.playback.time).prototypes[index], self.reel.scene.space
        color = self._plot_color(prototype, self.plot.grip.pressed_at, point)
        return replace(space.placement(prototype), color=color)

    def _plot_color(self, hidden: Floats, pressed: QPointF, point: QPointF) -> tuple[float, ...]:
        assert self.cloud
        color = hidden[: self.cloud.scene.space.color_axes].tolist()
        for axis, value in self.plot.coordinates(pressed, point).items():
            color[axis] = value
        return tuple(color)

    def _hold(self, index: int, placement: Placement | None) -> None:
        if placement:
            self._held = index, placement
            self.playback.seek(self.playback.time)

    def _drop(self, index: int, placement: Placement | None) -> None:
        if placement:
            self._workspace.prototypes.move(index, placement)
        if self._document.current:  # Nothing changed, so no new result will let go of it.
            self._held = None
            self.refresh()
