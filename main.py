"""Chromaseg: opens the window or runs a command, and imports only the one that it needs."""

import sys
from pathlib import Path


def main() -> int:
    arguments = sys.argv[1:]
    if _is_command(arguments):
        from core.cli import run

        return run(arguments)
    from gui.app.launch import launch

    return launch([Path(argument) for argument in arguments])


def _is_command(arguments: list[str]) -> bool:
    """Whether there is anything here but files to open."""
    if not arguments or any(argument.startswith("-") for argument in arguments):
        return bool(arguments)
    if arguments[0] in ("segment", "learn", "apply", "compare", "stress", "noise"):
        return True
    return not (Path(arguments[0]).suffix or Path(arguments[0]).exists())


if __name__ == "__main__":
    sys.exit(main())
