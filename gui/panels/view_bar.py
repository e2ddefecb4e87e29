"""The buttons that choose a view, and that view's options."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QSlider, QToolButton, QWidget

from core.render.views import View
from gui.state.display import Display
from gui.widgets.basic import having, row, segments, tool_button


class ViewBar(QWidget):
    def __init__(self, display: Display, views: list[QAction]) -> None:
        super().__init__()
        self._display = display
        self.buttons: dict[View, QToolButton] = {one.data(): tool_button(one) for one in views}
        self.false_colors = having(
            QCheckBox("False colors"), toolTip="Contrasting colors, not the means"
        )
        self.false_colors.toggled.connect(lambda on: display.set(false_colors=on))
        self.opacity = having(QSlider(Qt.Orientation.Horizontal), maximum=100, toolTip="Opacity")
        self.opacity.setMaximumWidth(90)
        self.opacity.valueChanged.connect(lambda value: display.set(opacity=value / 100))
        self.setLayout(row(segments(*self.buttons.values()), self.false_colors, self.opacity, None))
        self.setMinimumWidth(200)  # Less than it needs, so that it never widens the window.
        display.optionsChanged.connect(self._sync)
        self._sync()

    def _sync(self) -> None:
        options = self._display.options
        self.false_colors.setChecked(options.false_colors)
        self.opacity.setValue(round(100 * options.opacity))
        self.false_colors.setVisible(options.view is View.SEGMENTS)
        self.opacity.setVisible(options.view is View.OVERLAY)
