"""Working on a few files at once, with the results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event
from typing import TypeVar

from core.base import parallel
from core.base.parallel import Canceled, Watcher, checkpoint, watched_by

T = TypeVar("T")
R = TypeVar("R")

_MOST_AT_ONCE = 4


def in_order(
    work: Callable[[T], R], items: Iterable[T], meanwhile: Callable[[], None] = lambda: None
) -> Generator[R]:
    """Only a few images are in memory at once. Closing it cancels the work.

    `meanwhile` is called now and then while the next result is awaited.
    """
    stop, pending = _Stop(), deque[Future[R]]()
    at_once = min(parallel.THREADS, _MOST_AT_ONCE)

    def watched(item: T) -> R:
        with watched_by(stop):
            return work(item)

    with ThreadPoolExecutor(at_once, "chromaseg-batch") as workers:
        try:
            for item in items:
                pending.append(workers.submit(watched, item))
                if len(pending) > 2 * at_once:
                    yield _awaited(pending.popleft(), meanwhile)
            yield from (_awaited(future, meanwhile) for future in pending)
        finally:
            stop.asked.set()
            workers.shutdown(cancel_futures=True)


class _Stop(Watcher):
    def __init__(self) -> None:
        self.asked = Event()

    def checkpoint(self) -> None:
        if self.asked.is_set():
            raise Canceled


def _awaited(future: Future[R], meanwhile: Callable[[], None]) -> R:
    while not wait([future], timeout=0.05).done:
        checkpoint()
        meanwhile()
    return future.result()
