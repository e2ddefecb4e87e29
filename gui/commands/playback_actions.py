"""The commands that drive a playback."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from gui.state.playback import Playback
from gui.widgets.basic import action


def playback_actions(parent: QWidget, playback: Callable[[], Playback]) -> dict[str, QAction]:
    """By icon. They drive whichever playback is in front."""
    return {
        "first": action(parent, "Go to the &Start", lambda: playback().seek(0), "Home"),
        "back": action(parent, "Step &Back", lambda: playback().step(-1), ","),
        "play": action(parent, "&Play or Pause", lambda: playback().toggle(), "Space"),
        "forward": action(parent, "Step &Forward", lambda: playback().step(1), "."),
        "last": action(parent, "Go to the &End", lambda: playback().seek(playback().length), "End"),
    }
