"""The command line: arguments in, text or JSON out."""

import io
import os
import sys
from collections.abc import Sequence

from core.errors import EXPECTED_ERRORS

_INTERRUPTED = 130


def run(arguments: Sequence[str]) -> int:
    """The exit status: 0, 1 if anything failed, or 2 for wrong usage."""
    from core.cli.console import Console

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console()
    try:
        from core.base.parallel import watched_by
        from core.cli.arguments import parse

        options = parse(arguments)
        console.json = options.json
        with watched_by(console):
            options.command(options, console)
    except KeyboardInterrupt:
        console.note("Interrupted.")
        return _INTERRUPTED
    except BrokenPipeError:  # The reader has seen enough; keep Python's last flush quiet.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except EXPECTED_ERRORS as error:
        console.fail(error)
    finally:
        console.clear_progress()
    return int(console.failed)
