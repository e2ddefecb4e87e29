"""The worker threads: a request goes in, and comes out done, failed or canceled."""

import sys
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from core.base.parallel import Canceled, Watcher, watched_by
from core.errors import EXPECTED_ERRORS, explain

_STACK_BYTES = 16 << 20  # Compiling a kernel overflows the default on macOS.


def _ignore(*_: object) -> None:
    pass


@dataclass(eq=False)
class Job:
    """`work` runs on a worker. The rest run on the GUI thread and, but for `ended`, only if
    the job has not been canceled or superseded by then."""

    key: Hashable
    """A newer job with the same key supersedes this one."""
    title: str
    work: Callable[..., Any]
    done: Callable[[Any], None] = _ignore
    each: Callable[[Any], None] | None = None
    """If given, `work` gets a function that sends partial results here."""
    abandoned: Callable[[], None] = _ignore
    """After a failure, or when the user cancels."""
    ended: Callable[[], None] = _ignore
    writes: bool = False
    delay: float = 0
    """Seconds to wait before starting."""
    stopped: threading.Event = field(default_factory=threading.Event)
    fraction: float | None = None


class JobQueue(QThread):
    changed = Signal()
    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject, gives_way_to: "JobQueue | None" = None) -> None:
        super().__init__(parent)
        self.jobs: list[Job] = []
        """Submitted, and not yet heard back from."""
        self.gives_way_to = gives_way_to
        self.idle = threading.Event()
        self.idle.set()
        self._waiting: dict[Hashable, Job] = {}
        self._wake = threading.Condition()
        self._closing = False
        self._posted.connect(self._call)
        self.setStackSize(_STACK_BYTES)
        self.start()

    def submit(self, job: Job, interrupt: bool = True) -> None:
        """Without `interrupt`, a job with this key that has already begun still delivers."""
        with self._wake:
            superseded = self._waiting.pop(job.key, None)
            self._waiting[job.key] = job
            self.idle.clear()
            self._wake.notify()
        if interrupt:
            self.drop(job.key)
        self.jobs.append(job)
        if superseded:
            self._end(superseded)
        self.changed.emit()

    def drop(self, key: Hashable) -> None:
        for job in self.jobs:
            if job.key == key:
                job.stopped.set()

    def cancel(self) -> None:
        for job in [job for job in self.jobs if job.title and not job.stopped.is_set()]:
            job.stopped.set()
            job.abandoned()
        self.changed.emit()

    def close(self) -> None:
        self._posted.disconnect()
        with self._wake:
            self._closing = True
            for job in self.jobs:
                job.stopped.set()
            self._wake.notify()

    def run(self) -> None:
        while job := self._next():
            self._perform(job)
            del job  # Or its image would stay in memory until the next job comes.

    def _next(self) -> Job | None:
        with self._wake:
            if not self._waiting:
                self.idle.set()
            self._wake.wait_for(lambda: self._waiting or self._closing)
            return None if self._closing else self._waiting.pop(next(iter(self._waiting)))

    def _perform(self, job: Job) -> None:
        def post(receive: Callable[..., object], *values: object) -> None:
            self._posted.emit(lambda: job.stopped.is_set() or receive(*values))

        each = job.each
        try:
            with watched_by(watcher := _JobWatcher(job, self.gives_way_to)):
                job.stopped.wait(job.delay)
                watcher.checkpoint()
                post(job.done, job.work(lambda part: post(each, part)) if each else job.work())
        except Canceled:
            pass
        except EXPECTED_ERRORS as error:
            post(job.abandoned)
            post(self.failed.emit, explain(error))
        except Exception:
            post(job.abandoned)
            sys.excepthook(*sys.exc_info())
        self._posted.emit(lambda: self._end(job))

    def _call(self, function: Callable[[], object]) -> None:
        if not self._closing:
            function()

    def _end(self, job: Job) -> None:
        self.jobs.remove(job)
        job.ended()
        self.changed.emit()


class _JobWatcher(Watcher):
    def __init__(self, job: Job, gives_way_to: JobQueue | None) -> None:
        self._job, self._way = job, gives_way_to.idle if gives_way_to else None

    def checkpoint(self) -> None:
        while self._way and not self._job.stopped.is_set() and not self._way.wait(0.02):
            pass
        if self._job.stopped.is_set():
            raise Canceled

    def progress(self, done: int, total: int) -> None:
        self._job.fraction = done / total if total > 1 else None


class Workers(QObject):
    """Interactive work comes first, background work gives way to it, and drawing has a lane."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.interactive = JobQueue(self)
        self.background = JobQueue(self, gives_way_to=self.interactive)
        self.drawing = JobQueue(self)
        self.study = JobQueue(self, gives_way_to=self.interactive)
        """A lane of its own, since a study can take hours."""
        self._queues = self.interactive, self.background, self.drawing, self.study
        for queue in self._queues:
            queue.changed.connect(self.changed)
            queue.failed.connect(self.failed)

    @property
    def idle(self) -> bool:
        return not any(queue.jobs for queue in self._queues)

    def visible_jobs(self) -> list[Job]:
        """The ones that the user waits for, and may cancel."""
        jobs = self.interactive.jobs + self.background.jobs + self.study.jobs
        return [job for job in jobs if job.title and not job.stopped.is_set()]

    def cancel(self) -> None:
        self.interactive.cancel()
        self.background.cancel()
        self.study.cancel()

    def close(self) -> None:
        for queue in self._queues:
            if queue.isRunning():
                queue.close()
        for queue in self._queues:
            queue.wait()
