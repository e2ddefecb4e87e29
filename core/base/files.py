"""Writing files whole or not at all, and never over an input."""

import os
import shutil
import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from core.base.claims import claimed, make_folder, remove_if_empty, writing_to
from core.base.signals import uninterrupted
from core.errors import UserError


@dataclass(frozen=True)
class Inputs:
    """The files that a run reads, under whatever name."""

    identities: frozenset[Hashable] = frozenset()

    def __contains__(self, path: Path) -> bool:
        return _identity(path) in self.identities


NO_INPUTS = Inputs()


def inputs_at(paths: Iterable[Path], also: Inputs = NO_INPUTS) -> Inputs:
    return Inputs(also.identities | set(map(_identity, paths)) - {None})


def _identity(path: Path) -> Hashable:
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else str(path.resolve()).casefold()


def real_path(path: Path) -> Path:
    """Like `resolve`, which raises RuntimeError on a loop of links."""
    return Path(os.path.realpath(path))


def guard(targets: Iterable[Path], inputs: Inputs, overwrite: bool) -> None:
    """Refuse to replace an input, any other file without `overwrite`, or a locked one."""
    targets = list(targets)
    existing = [target for target in targets if _identity(target)]
    for target in existing:
        if target in inputs:
            raise UserError(f"{target} is an input, and would be overwritten. Write elsewhere.")
    if existing and not overwrite:
        raise UserError(f"{existing[0]} exists already. Write elsewhere, or add --overwrite.")
    _require_writable(targets)


def _require_writable(targets: Iterable[Path]) -> None:
    folders = set()
    for target in targets:
        with writing_to(target):
            real = real_path(target) if target.is_symlink() else target
            folders.add(real.parent)
            if real.exists():
                _require_replaceable(real)
    for folder in sorted(folders):
        nearest = next((one for one in (folder, *folder.parents) if one.exists()), folder)
        if not nearest.is_dir():
            raise UserError(f"Cannot write to {folder}: {nearest} is not a folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise UserError(f"Cannot write to {nearest}: the folder is read-only.")


def _require_replaceable(file: Path) -> None:
    if not file.is_file():
        raise UserError(f"{file} is in the way, and is not a file. Write elsewhere.")
    if not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK)):
        raise UserError(f"{file} is read-only. Allow writing to it, or write elsewhere.")
    with _unless_held(file):
        file.open("r+b").close()
    if sys.platform != "win32":  # Only Windows protects an open file. Elsewhere there is a marker.
        for marker in (f".~lock.{file.name}#", f"~${file.name}"):  # LibreOffice's and Excel's.
            if _identity(file.with_name(marker)):
                raise UserError(
                    f"{file} is open in another program. Close it there, "
                    f"or delete {marker} beside it if that program has crashed."
                )


@contextmanager
def _unless_held(file: Path) -> Iterator[None]:
    with writing_to(file):
        try:
            yield
        except PermissionError as error:
            message = f"{file} is open in another program, or protected. Close it there."
            raise UserError(message) from error


@dataclass(frozen=True)
class Staging:
    """New files for `folder`, which wait in `new` until they can all be put in place."""

    folder: Path
    new: Path

    def files(self) -> list[Path]:
        """Relative to `new`."""
        return sorted(path.relative_to(self.new) for path in self.new.rglob("*") if path.is_file())

    def commit(self, remove: Collection[Path] = ()) -> None:
        """Move the new files in, and `remove` out. On a failure, everything is as it was."""
        names, numbers = self.files(), count()
        _require_writable([*(self.folder / name for name in names), *remove])
        with uninterrupted(), ExitStack() as cleanup, ExitStack() as undo:
            for file in remove:
                with _unless_held(file):
                    aside = file.replace(self.new.with_name(f"old-{next(numbers)}"))
                undo.callback(_try, aside.replace, file)
            for name in names:
                with _unless_held(self.folder / name):
                    new, target = self.new / name, real_path(self.folder / name)
                    work = self.new.parent
                    make_folder(target.parent, undo)
                    if target.parent.stat().st_dev != work.stat().st_dev:  # Through a link.
                        work = cleanup.enter_context(claimed(target.parent, ()))
                        new = Path(shutil.move(new, work / "new"))
                    is_only_step = len(names) == 1 and not remove
                    aside = work / f"old-{next(numbers)}"
                    _replace(new, target, None if is_only_step else aside, undo)
            undo.pop_all()
        for file in remove:
            for inner in file.relative_to(self.folder).parents[:-1]:
                remove_if_empty(self.folder / inner)


def _replace(new: Path, target: Path, aside: Path | None, undo: ExitStack) -> None:
    if not target.exists():
        undo.callback(_try, Path.unlink, target)
    else:
        with suppress(OSError):  # Not every drive has permissions.
            shutil.copymode(target, new)
        if aside:
            try:
                aside.hardlink_to(target)  # So that the name is never without a file.
            except OSError:
                target.replace(aside)
            undo.callback(_try, aside.replace, target)
    new.replace(target)


def _try(step: Callable[[Path], object], path: Path) -> None:
    with suppress(OSError):
        step(path)


@contextmanager
def staged(folder: Path, names: Iterable[str]) -> Iterator[Staging]:
    """Refuses at once if another run has claimed any of these names in `folder`."""
    with claimed(folder, names) as work:
        with writing_to(folder):
            (work / "new").mkdir()
        yield Staging(folder, work / "new")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to. The file moves to `path`, or to where that links, if all goes well."""
    with writing_to(path):
        target = real_path(path) if path.is_symlink() else path
        with staged(target.parent, [target.name]) as staging:
            yield staging.new / target.name
            staging.commit()
