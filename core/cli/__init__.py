"""The command line: arguments in, text or JSON out."""

import io
import signal
import sys
from collections.abc import Sequence

from core.base.garbage import without_garbage_collection
from core.base.signals import STOP_SIGNALS, handling
from core.errors import EXPECTED_ERRORS


def run(arguments: Sequence[str]) -> int:
    """The exit status: 0, 1 if anything failed, 2 for wrong usage, or 128 + a signal's number."""
    with without_garbage_collection():
        from core.cli.console import Console, OutputClosed

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console()
    # What the caller ignores, as `nohup` does, stays ignored.
    heeded = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    with handling(heeded, console.interrupt):
        try:
            with without_garbage_collection():
                from core.base.parallel import watched_by
                from core.cli.arguments import parse

                options = parse(arguments)
            console.json = options.json
            with watched_by(console):
                options.command(options, console)
        except OutputClosed:
            return 128 + (console.stop_signal or OutputClosed.SIGPIPE)
        except KeyboardInterrupt:
            console.note("Interrupted.")
            return 128 + (console.stop_signal or signal.SIGINT)
        except EXPECTED_ERRORS as error:
            console.fail(error)
        finally:
            console.clear_progress()
    return int(console.failed)
