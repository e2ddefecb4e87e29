"""The hidden file from which a study resumes: a line of JSON for each image, as it is finished.

A line that a killed run left half written is passed over, and a later line outdates an earlier one.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Lock

import msgspec
from msgspec import Struct
from platformdirs import user_cache_path

from core.base.files import real_path
from core.base.parallel import checkpoint
from core.study.figures import MeasuredFile

JOURNAL = ".chromaseg-study.json"


class Header(Struct, frozen=True, tag="study"):
    method: str
    """A digest. Results of another method are other results."""
    images: tuple[str, ...]
    """By their paths from the results."""
    parents: tuple[str, ...]
    """The subfolders that may hold images' folders, of this run or an earlier one."""


class Entry(Struct, frozen=True, tag="image"):
    image: str
    measured: MeasuredFile
    folder: str = ""
    """Where its exports are. Empty if it has none."""
    look: str = ""
    class_names: tuple[str, ...] = ()


class Saved(Struct, frozen=True, tag="saved"):
    """Tables were put in place."""

    complete: bool
    lone_table: tuple[int, int] | None
    """The fingerprint of `areas.csv`, if it stands alone and so has no record."""


Line = Header | Entry | Saved


def journal_path(out: Path, table_alone: bool) -> Path:
    """The table alone leaves nothing else in its folder, so its journal is among the caches."""
    if not table_alone:
        return out / JOURNAL
    name = hashlib.sha256(os.fsencode(real_path(out))).hexdigest()[:24]
    return user_cache_path("chromaseg", False) / "studies" / f"{name}.json"


def places_of(images: Iterable[Path], out: Path) -> dict[Path, str]:
    """Their paths from the results, which stay the same when both move together."""
    root = real_path(out)

    @cache
    def place(folder: Path) -> str:
        real = real_path(folder)
        return Path(os.path.relpath(real, root) if real.drive == root.drive else real).as_posix()

    return {image: f"{place(image.parent)}/{image.name}" for image in images}


@dataclass
class EarlierRun:
    header: Header | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    saved: Saved | None = None

    @classmethod
    def read(cls, path: Path) -> "EarlierRun":
        run = cls()
        for line in _lines(path):
            if isinstance(line, Header):
                run.header = line
            elif isinstance(line, Entry):
                run.entries[line.image] = line
            else:
                run.saved = line
        return run

    @staticmethod
    def header_at(path: Path) -> Header | None:
        first = next(_lines(path), None)
        return first if isinstance(first, Header) else None


def _lines(path: Path) -> Iterator[Line]:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                for text in file:
                    checkpoint()
                    with suppress(ValueError, RecursionError):
                        yield msgspec.convert(json.loads(text), Line, str_keys=True)


class Journal:
    """Where it cannot be written, the study goes on, and cannot be resumed."""

    def __init__(self, path: Path, lines: list[Line], work: Path) -> None:
        """Begins anew with these lines, by way of a file in the folder `work`."""
        self._path: Path | None = None
        self._lock = Lock()
        with suppress(OSError):
            work.mkdir(parents=True, exist_ok=True)
            with (new := work / f"{path.stem}.new").open("wb") as file:
                file.writelines(map(_text, lines))
            self._path = new.replace(path)

    def add(self, line: Line) -> None:
        text = _text(line)
        if self._path:
            with self._lock, suppress(OSError), self._path.open("ab") as file:
                file.write(text)


def _text(line: Line) -> bytes:
    # Only the standard library writes names that hold bytes that are no characters.
    return json.dumps(msgspec.to_builtins(line), separators=(",", ":")).encode() + b"\n"
