"""The commands that drive a playback."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from gui.state.playback import Playback
from gui.widgets.basic import action

Command = Callable[[Playback], None]

_COMMANDS: dict[str, tuple[str, str, Command]] = {
    "first": ("Go to the &Start", "Home", lambda playback: playback.seek(0)),
    "back": ("Step &Back", ",", lambda playback: playback.step(-1)),
    "play": ("&Play or Pause", "Space", Playback.toggle),
    "forward": ("Step &Forward", ".", lambda playback: playback.step(1)),
    "last": ("Go to the &End", "End", lambda playback: playback.seek(playback.length)),
}


def playback_actions(parent: QWidget, drive: Callable[[Command], None]) -> dict[str, QAction]:
    """By icon. `drive` applies a command to whichever playback is in front."""
    return {
        name: action(parent, text, partial(drive, command), keys, icon_name=name)
        for name, (text, keys, command) in _COMMANDS.items()
    }
