"""Starting the application."""

import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSettings, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from core import __version__
from gui.app.collector import Collector
from gui.app.faults import FaultReporter
from gui.widgets.theme import CHOICES, apply_theme
from resources import ICON


def configure(application: QApplication) -> None:
    application.setOrganizationName("Chromaseg")
    application.setApplicationName("Chromaseg")
    application.setApplicationDisplayName("Chromaseg")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("chromaseg")
    application.setWindowIcon(QIcon(str(ICON)))
    application.setStyle("Fusion")

    def follow_theme() -> None:
        apply_theme(str(QSettings().value("theme", CHOICES[0])))

    application.styleHints().colorSchemeChanged.connect(follow_theme)
    follow_theme()
    # Workers run Python too, and by default each may keep the GUI thread waiting for 5 ms.
    sys.setswitchinterval(0.001)
    Collector(application)


def launch(paths: Sequence[Path]) -> int:
    application = QApplication(sys.argv[:1])
    configure(application)
    FaultReporter(application).install()
    from gui.app.main_window import MainWindow

    window = MainWindow()
    window.show()
    signal.signal(signal.SIGINT, lambda *_: window.close())
    if sys.platform == "darwin":
        application.installEventFilter(_FinderRequests(window, window.files.open))
    QTimer.singleShot(0, window.warm_up)
    QTimer.singleShot(0, lambda: window.files.open([] if window.files.recovery.offer() else paths))
    return application.exec()


class _FinderRequests(QObject):
    """macOS passes files to open as events, not as arguments."""

    def __init__(self, parent: QObject, open_paths: Callable[[list[Path]], None]) -> None:
        super().__init__(parent)
        self._open_paths = open_paths

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._open_paths([Path(event.file())])
        return False
