"""What the command line prints."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core.base.parallel import Watcher
from core.errors import EXPECTED_ERRORS, explain

_BAR = 30
_QUIET_SECONDS = 0.7


class Console(Watcher):
    def __init__(self) -> None:
        self.json = False
        self.failed = False
        self._began = time.monotonic()
        self._bar_shown = False

    def result(self, report: dict[str, Any], text: str) -> None:
        self.clear_progress()
        print(json.dumps(report) if self.json else text, flush=True)

    def summary(self, text: str) -> None:
        """Text for people, which stays out of the way of JSON."""
        self.clear_progress()
        print(text, file=sys.stderr if self.json else sys.stdout)

    def note(self, text: str) -> None:
        self.clear_progress()
        print(f"chromaseg: {text}", file=sys.stderr)

    def fail(self, error: BaseException | str, path: Path | None = None) -> None:
        self.failed = True
        message = error if isinstance(error, str) else explain(error)
        self.note(f"{path}: {message.removeprefix(f'{path.name}: ')}" if path else message)

    @contextmanager
    def working_on(self, path: Path) -> Iterator[None]:
        """A file that fails gives one line, and the others go on."""
        try:
            yield
        except BrokenPipeError:
            raise
        except EXPECTED_ERRORS as error:
            self.fail(error, path)

    def progress(self, done: int, total: int) -> None:
        if total > 1 and sys.stderr.isatty() and time.monotonic() - self._began > _QUIET_SECONDS:
            bar = "#" * (_BAR * done // total)
            print(
                f"\r[{bar:{_BAR}}] {f'{done} of {total}':16}", end="", file=sys.stderr, flush=True
            )
            self._bar_shown = True

    def clear_progress(self) -> None:
        if self._bar_shown:
            print("\r" + " " * (_BAR + 19), end="\r", file=sys.stderr, flush=True)
            self._bar_shown = False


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
