import threading

import pytest

from core.base.lazy import lazy
from core.base.parallel import Canceled, Watcher, map_chunks, map_items, watched_by


def test_chunks_come_back_in_order_even_when_nested():
    sums = map_items(lambda n: sum(map_chunks(lambda a, b: b - a, n, 7)), range(50))
    assert sums == list(range(50))


def test_canceling_stops_every_thread():
    done = []

    class AfterSome(Watcher):
        def checkpoint(self):
            if len(done) > 10:
                raise Canceled

    with pytest.raises(Canceled), watched_by(AfterSome()):
        map_items(done.append, range(10_000))
    assert len(done) < 1000


def test_a_lazy_value_that_is_paused_does_not_block_another():
    entered, released = threading.Event(), threading.Event()

    class Work:
        def __init__(self, pauses):
            self.pauses = pauses

        @lazy
        def value(self):
            entered.set()
            return released.wait(10) if self.pauses else object()

    paused, other = Work(True), Work(False)
    thread = threading.Thread(target=lambda: paused.value)
    thread.start()
    entered.wait()
    assert other.value is other.value
    released.set()
    thread.join()
    assert paused.value is True
