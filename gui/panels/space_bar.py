"""The buttons that choose how the color space is seen."""

from PySide6.QtWidgets import QToolButton, QWidget

from core.render.projection import PlotAxes
from gui.state.plane_camera import PlaneCamera
from gui.widgets.basic import choice, having, row
from gui.widgets.icons import icon


class SpaceBar(QWidget):
    def __init__(self, camera: PlaneCamera) -> None:
        super().__init__()
        self._camera = camera
        self._axes: PlotAxes | None = None
        self.across, self.up = choice({}, "The axis across"), choice({}, "The axis up")
        for box in (self.across, self.up):
            box.setMinimumContentsLength(2)
            box.setMinimumWidth(56)  # Long names must not widen the window.
            box.activated.connect(self._choose)
        self.solid = having(
            QToolButton(),
            text="3D",
            checkable=True,
            toolTip="A cloud that you turn by dragging. Shift-drag pans.",
        )
        self.solid.clicked.connect(lambda on: camera.fit(solid=on))
        self.by_cluster = having(
            QToolButton(),
            icon=icon("clusters"),
            checkable=True,
            toolTip="Color the points by their cluster",
        )
        self.by_cluster.clicked.connect(lambda on: camera.set(by_cluster=on))
        self.fit = having(QToolButton(), icon=icon("fit"), toolTip="Show all of the color space")
        self.fit.clicked.connect(lambda: camera.fit())
        self.setLayout(row(self.across, self.up, self.solid, self.by_cluster, self.fit, spacing=3))
        camera.changed.connect(self._sync)

    def show_axes(self, axes: PlotAxes | None) -> None:
        """None where the views have different ones."""
        self._axes = axes
        for box in (self.across, self.up):
            box.setVisible(bool(axes and axes.solid))
            box.clear()
            box.addItems(axes.names if axes else ())
            box.setMinimumContentsLength(min(max(map(len, axes.names)), 8) if axes else 2)
        self.solid.setVisible(not axes or bool(axes.solid))
        self._sync()

    def _choose(self) -> None:
        """Taking the other's axis swaps the two."""
        assert self._axes
        pair = self.across.currentIndex(), self.up.currentIndex()
        pair = pair if pair[0] != pair[1] else self._camera.viewpoint.pair(self._axes)[::-1]
        self._camera.fit(axes=tuple(self._axes.names[axis] for axis in pair), solid=False)

    def _sync(self) -> None:
        viewpoint = self._camera.viewpoint
        self.solid.setChecked(viewpoint.solid)
        self.by_cluster.setChecked(viewpoint.by_cluster)
        for box, axis in zip(
            (self.across, self.up), viewpoint.pair(self._axes) if self._axes else (), strict=False
        ):
            box.setCurrentIndex(axis)
