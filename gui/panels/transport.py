"""The playback controls."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QSlider, QToolButton, QWidget

from core.render.animation import UPDATED
from gui.state.playback import SPEEDS, Playback
from gui.widgets.basic import having, label, row
from gui.widgets.icons import icon

_FINE = 20  # Slider steps per iteration, so that scrubbing glides too.


class Transport(QWidget):
    def __init__(self, playback: Playback, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._playback = playback
        self.buttons = {
            name: having(
                QToolButton(), icon=one.icon(), toolTip=one.toolTip(), accessibleName=one.iconText()
            )
            for name, one in actions.items()
        }
        for name, one in actions.items():  # Not its default action, since Play changes its icon.
            self.buttons[name].clicked.connect(one.trigger)
        self.slider = having(
            QSlider(Qt.Orientation.Horizontal), singleStep=_FINE, pageStep=5 * _FINE
        )
        self.slider.setToolTip("Drag through the iterations")
        self.slider.valueChanged.connect(lambda value: playback.seek(value / _FINE))
        self.slider.sliderReleased.connect(
            lambda: playback.seek(round(playback.time / UPDATED) * UPDATED)
        )
        self.counter = label()
        self.counter.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.counter.setMinimumWidth(self.fontMetrics().horizontalAdvance("Iteration 00 of 000"))
        self.speed = having(QComboBox(), toolTip="Playback speed")
        self.speed.addItems([f"{speed:g}×" for speed in SPEEDS])
        self.speed.setCurrentIndex(SPEEDS.index(playback.speed))
        self.speed.currentIndexChanged.connect(lambda i: setattr(playback, "speed", SPEEDS[i]))
        layout = row(*self.buttons.values(), self.slider, self.counter, self.speed, spacing=4)
        layout.setStretchFactor(self.slider, 1)
        self.setLayout(layout)
        playback.moved.connect(self._show_time)
        playback.stateChanged.connect(self._show_state)
        self._show_state()

    def _show_time(self) -> None:
        playback = self._playback
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(playback.length * _FINE)
            self.slider.setValue(round(playback.time * _FINE))
        self.counter.setText(f"Iteration {math.ceil(playback.time)} of {playback.length}")

    def _show_state(self) -> None:
        for control in (*self.buttons.values(), self.slider):
            control.setEnabled(self._playback.length > 0 or control is self.buttons["play"])
        self.buttons["play"].setIcon(icon("pause" if self._playback.playing else "play"))
        self._show_time()
