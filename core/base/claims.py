"""Keeping two runs from writing the same files.

A run claims names in a folder by listing them in a hidden work folder there, on which it holds a
lock. The system drops the lock with the process, so an unlocked work folder is a leftover.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from core.base.signals import uninterrupted
from core.errors import UserError

_WORK_PREFIX = ".chromaseg-work-"
_TOKEN_BYTES = 6
_TURN_LOCK = ".chromaseg-lock"
_TURN_SECONDS = 10


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Names the place that the user chose, where the system would name a hidden one."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write to {path}: {error.strerror or error}.") from error


@contextmanager
def claimed(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    """Reserves these files and subfolders of `folder`, and gives a work folder in it."""
    names, release = list(names), ExitStack()
    # Not from `tempfile`, which on Windows retries for ever in a forbidden folder, and gives what
    # is made inside to its owner alone.
    work = folder / f"{_WORK_PREFIX}{os.urandom(_TOKEN_BYTES).hex()}"
    try:
        with uninterrupted(), writing_to(folder):
            make_folder(folder, release)
            with _turn_in(folder):
                taken = {name.casefold() for name in _names_in_use(folder)}
                if any(name.casefold() in taken for name in names):
                    raise _busy(folder)
                work.mkdir()
                release.callback(shutil.rmtree, work, ignore_errors=True)
                (work / "names").write_text(json.dumps(names), "ascii")
                _lock(work / "lock", release)
        yield work
    finally:
        with uninterrupted():
            release.close()


def make_folder(folder: Path, undo: ExitStack) -> None:
    """`undo` removes the folders that were made, if they are still empty."""
    for path in reversed((folder, *folder.parents)):
        if not path.exists():
            undo.callback(remove_if_empty, path)
    folder.mkdir(parents=True, exist_ok=True)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _busy(folder: Path) -> UserError:
    return UserError(f"Another run is writing to {folder}. Wait for it, or write elsewhere.")


def _lock(path: Path, release: ExitStack, seconds: float = 0) -> bool | None:
    """Whether the lock was free, or None on a drive that has no locks."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, seconds, 0o666, poll_interval=0.005, fallback_to_soft=False)
    try:
        release.enter_context(lock)
    except Timeout:
        return False
    except OSError:
        return None
    return True


@contextmanager
def _turn_in(folder: Path) -> Iterator[None]:
    """One process at a time reads and adds to a folder's claims."""
    with ExitStack() as release:
        if _lock(folder / _TURN_LOCK, release, _TURN_SECONDS) is False:
            raise _busy(folder)
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there the library removes it.
                (folder / _TURN_LOCK).unlink()


def _names_in_use(folder: Path) -> list[str]:
    """Also clears away what killed runs left, here and in the subfolders that they claimed."""
    in_use = []
    for work in list(folder.glob(_WORK_PREFIX + "[0-9a-f]" * 2 * _TOKEN_BYTES)):
        if work.is_symlink():
            continue
        with ExitStack() as release:
            is_leftover = _lock(work / "lock", release)
        names = _claimed_names(work)
        if is_leftover is False:
            in_use += names
        elif is_leftover:
            shutil.rmtree(work, ignore_errors=True)
            for inner in map(folder.joinpath, set(names) & {one.name for one in folder.iterdir()}):
                if inner.is_dir() and not inner.is_symlink():
                    with _turn_in(inner):
                        _names_in_use(inner)
                    remove_if_empty(inner)
    return in_use


def _claimed_names(work: Path) -> list[str]:
    try:
        return list(map(str, json.loads((work / "names").read_bytes())))
    except (OSError, ValueError, TypeError):
        return []
