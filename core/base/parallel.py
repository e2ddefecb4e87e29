"""Chunked work on a thread pool, with canceling and progress between the chunks."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

from core.base.arrays import Array

T = TypeVar("T")
R = TypeVar("R")

BAND_PIXELS = 1 << 17
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_pool = ThreadPoolExecutor(THREADS, "chromaseg-pool")


class Canceled(BaseException):
    """Unwinds canceled work. Like KeyboardInterrupt, it passes through `except Exception`."""


class Watcher:
    """Can pause or cancel long work, and gets its progress. This base class does nothing."""

    def checkpoint(self) -> None:
        """May wait, or raise Canceled."""

    def progress(self, done: int, total: int) -> None:
        """Called as each item of the work is reached."""


_watcher: ContextVar[Watcher] = ContextVar("watcher", default=Watcher())  # noqa: B039


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    _watcher.get().checkpoint()


def progress(done: int, total: int) -> None:
    checkpoint()
    _watcher.get().progress(done, total)


def map_items(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` of each item, in order.

    The caller works too, so calls may nest, and a busy pool only makes them slower.
    """
    if len(items) == 1:
        checkpoint()
        return [work(items[0])]
    results: dict[int, R] = {}
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            for index in waiting:
                checkpoint()
                results[index] = work(items[index])
        finally:
            list(waiting)  # After a failure, leave the other threads nothing to start.

    helpers = [_pool.submit(copy_context().run, drain) for _ in range(min(THREADS, len(items)) - 1)]
    try:
        drain()
    finally:
        failures = [helper.exception() for helper in helpers if not helper.cancel()]
    for failure in filter(None, failures):
        raise failure
    return [results[index] for index in range(len(items))]


def map_chunks(work: Callable[[int, int], R], total: int, size: int | None = None) -> list[R]:
    """`work(start, stop)` over `range(total)`, in order.

    The chunks never depend on the number of threads, so neither do sums over them.
    """
    step = size or min(max(total >> 13 << 10, 1 << 16), 1 << 20)
    return map_items(lambda start: work(start, min(start + step, total)), range(0, total, step))


def map_bands(work: Callable[[slice], R], image: Array, pixels: int = BAND_PIXELS) -> list[R]:
    """`work(rows)` over an image's rows, about `pixels` at a time."""
    height, width = image.shape[:2]
    return map_chunks(lambda start, stop: work(slice(start, stop)), height, pixels // width or 1)
