"""Garbage collection on the GUI thread alone, and in short pauses."""

import gc
import sys
import time

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 1000
_FULL_EVERY = 5
_LONGEST_PAUSE = 0.015


class Collector(QObject):
    """Python collects on whichever thread allocates, and a worker must not destroy Qt objects."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._modules = self._rounds = 0
        gc.disable()
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        self._rounds += 1
        if len(sys.modules) > self._modules + 100:
            # A library was loaded. Its objects live for ever, and take 100 ms to look through.
            self._modules = len(sys.modules)
            gc.freeze()
        began = time.thread_time()
        gc.collect(2 if self._rounds % _FULL_EVERY == 0 else 1)
        if time.thread_time() - began > _LONGEST_PAUSE:
            gc.freeze()  # A large study's rows, which hold no cycles and so are freed all the same.
