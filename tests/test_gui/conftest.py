import gc
import sys

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings

from gui.app.launch import configure
from gui.app.main_window import MainWindow
from gui.commands import recovery
from gui.widgets.theme import apply_theme
from tests.pictures import BLUE, GREEN, RED, photograph, save, slide, stripes
from tests.test_gui.user import User


@pytest.fixture(scope="session")
def application(qapp, tmp_path_factory):
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    folder = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
    interval = sys.getswitchinterval()
    configure(qapp)
    yield qapp
    sys.setswitchinterval(interval)
    gc.enable()


@pytest.fixture
def user(application, qtbot, monkeypatch, tmp_path_factory):
    unsaved = tmp_path_factory.mktemp("recovery")
    monkeypatch.setattr(recovery, "recovery_root", lambda: unsaved)
    QSettings().clear()
    apply_theme("light")
    window = MainWindow()
    window.resize(1366, 738)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    person = User(window, qtbot, monkeypatch)
    yield person
    person.answers[:] = ["Stop and Quit"] * any(job.writes for job in person.workers.visible_jobs())
    person.answers.append("Don't Save")
    window.close()
    queues = person.workers.interactive, person.workers.background, person.workers.drawing
    assert not any(queue.isRunning() for queue in queues)
    window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def striped(tmp_path):
    """Blue, red and green thirds, which are numbered in that order."""
    return save(tmp_path / "stripes.png", stripes(BLUE, RED, GREEN, widths=[30] * 3, height=60))


@pytest.fixture
def photo(tmp_path):
    return save(tmp_path / "photo.png", photograph().pixels)


@pytest.fixture
def stained(tmp_path):
    return save(tmp_path / "slide.png", slide())
