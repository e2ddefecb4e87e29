"""The clock that every view of a run follows."""

import math

from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from core.render.animation import UPDATED

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_TICK_MS = 16
_FIRST_PACE = 1.1
_QUICKENING = 0.3  # Late iterations move little, so the pace grows with the iteration.
_STEP_PACE = 1.4


class Playback(QObject):
    """`time` is in iterations, and lies between two while the prototypes glide."""

    moved = Signal()
    stateChanged = Signal()
    runWanted = Signal()
    """Play was pressed with nothing to play."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.time = 0.0
        self.length = 0
        self.speed = 1.0
        self.playing = False
        self._goal = 0.0
        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def moving(self) -> bool:
        return self._timer.isActive()

    def reset(self, length: int) -> None:
        """Rest at the end of a new run."""
        self.length = length
        self.seek(length)

    def seek(self, time: float) -> None:
        self.time = self._goal = min(max(float(time), 0.0), float(self.length))
        self._stop()
        self.moved.emit()

    def replay(self) -> None:
        self.seek(0)
        self._glide(self.length, playing=True)

    def toggle(self) -> None:
        if self.playing:
            self._glide(math.ceil(self.time))
        elif not self.length:
            self.runWanted.emit()
        elif self.time >= self.length:
            self.replay()
        else:
            self._glide(self.length, playing=True)

    def step(self, steps: int) -> None:
        """Assigning is one step, and updating another."""
        here = self._goal if self.moving and not self.playing else self.time
        self._glide(((math.floor if steps > 0 else math.ceil)(here / UPDATED) + steps) * UPDATED)

    def _glide(self, goal: float, playing: bool = False) -> None:
        self._goal = float(min(max(goal, 0), self.length))
        if self._goal == self.time:
            self._stop()
            return
        self.playing = playing
        self._clock.start()
        self._timer.start()
        self.stateChanged.emit()

    def _stop(self) -> None:
        self._timer.stop()
        self.playing = False
        self.stateChanged.emit()

    def _tick(self) -> None:
        left = self._goal - self.time
        pace = self.speed * (_FIRST_PACE + _QUICKENING * self.time)
        stride = (
            pace if self.playing else _STEP_PACE * max(3 * abs(left), 1)
        ) * self._clock.restart()
        if stride / 1000 >= abs(left):
            self.seek(self._goal)
        else:
            self.time += math.copysign(stride / 1000, left)
            self.moved.emit()
