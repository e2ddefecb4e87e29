import os
import subprocess
import sys
import threading
from pathlib import Path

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


def test_importing_and_using_core_changes_no_environment_variable():
    script = """
import importlib, os, pkgutil
before = dict(os.environ)
import core, numpy
for module in pkgutil.walk_packages(core.__path__, "core."):
    importlib.import_module(module.name)
core.base.label_maps.count_labels(numpy.zeros(3, numpy.uint8))
assert dict(os.environ) == before, set(os.environ.items()) ^ set(before.items())
"""
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", script], cwd=root, env=environment, check=True)
