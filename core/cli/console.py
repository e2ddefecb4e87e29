"""What the command line prints."""

import errno
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from core.base.parallel import Watcher
from core.errors import EXPECTED_ERRORS, explain

_BAR = 30
_QUIET_SECONDS = 0.7


class OutputClosed(BaseException):
    """Nobody reads the results any more, which ends the work as Ctrl-C does."""

    SIGPIPE = 13


class Console(Watcher):
    def __init__(self) -> None:
        self.json = False
        self.failed = False
        self.stop_signal = 0
        self.image_names: dict[str, str] = {}
        """What the JSON calls each image, where that is not its path."""
        self._began = time.monotonic()
        self._bar_shown = False

    def interrupt(self, number: int) -> None:
        """A second signal must not cut short the saving of what is finished."""
        if not self.stop_signal:
            self.stop_signal = number
            raise KeyboardInterrupt

    def checkpoint(self) -> None:
        if self.stop_signal:  # The first exception is lost if it falls into a library's callback.
            raise KeyboardInterrupt

    def result(self, report: dict[str, Any], text: str) -> None:
        self.clear_progress()
        if name := self.image_names.get(report.get("image", "")):
            report = {**report, "image": name, "path": report["image"]}
        _print(json.dumps(report) if self.json else text, sys.stdout)

    def summary(self, text: str) -> None:
        """Text for people, which stays out of the way of JSON."""
        self.clear_progress()
        _print(text, sys.stderr if self.json else sys.stdout)

    def note(self, text: str) -> None:
        self.clear_progress()
        _print(f"chromaseg: {text}", sys.stderr)

    def fail(self, error: BaseException | str, path: Path | None = None) -> None:
        self.failed = True
        message = error if isinstance(error, str) else explain(error)
        self.note(f"{path}: {message.removeprefix(f'{path.name}: ')}" if path else message)

    @contextmanager
    def working_on(self, path: Path) -> Iterator[None]:
        """A file that fails gives one line, and the others go on."""
        try:
            yield
        except EXPECTED_ERRORS as error:
            self.fail(error, path)

    def progress(self, done: int, total: int) -> None:
        if total > 1 and sys.stderr.isatty() and time.monotonic() - self._began > _QUIET_SECONDS:
            bar = "#" * (_BAR * done // total)
            _print(f"\r[{bar:{_BAR}}] {f'{done} of {total}':16}", sys.stderr, end="")
            self._bar_shown = True

    def clear_progress(self) -> None:
        if self._bar_shown:
            _print("\r" + " " * (_BAR + 19), sys.stderr, end="\r")
            self._bar_shown = False


def _print(text: str, stream: TextIO, end: str = "\n") -> None:
    try:
        print(text, end=end, file=stream, flush=True)
    except OSError as error:
        # A closed pipe, the same on Windows, and a closed terminal.
        if error.errno not in (errno.EPIPE, errno.EINVAL, errno.EIO):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # For Python's last flush.
        if stream is sys.stdout:
            raise OutputClosed from error


def table(rows: Sequence[Sequence[object]]) -> str:
    """Indented columns: the first aligned left, the others right."""
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
        for row in cells
    )


def figure(value: float | None, style: str = ".3f") -> str | None:
    return None if value is None else format(value, style)
