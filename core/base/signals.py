"""The signals that ask a program to stop."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int], None]) -> Iterator[None]:
    """Does nothing outside the main thread, which alone gets signals."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {
        number: signal.signal(number, lambda received, _: handler(received))
        for number in (numbers if is_main else ())
    }
    try:
        yield
    finally:
        for number, earlier_handler in earlier.items():
            signal.signal(number, earlier_handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and its like take effect only after these few steps."""
    received: list[int] = []
    handled = [number for number in STOP_SIGNALS if callable(signal.getsignal(number))]
    try:
        with handling(handled, received.append):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])
