"""The hidden record of the files that we wrote into a folder. Nothing else is ever removed."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec
from isal import isal_zlib

from core.base.files import Staging, inputs_at, real_path

EXPORT_RECORD = ".chromaseg-export.json"


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    files: dict[str, tuple[int, int]] = {}
    """The size and CRC-32 of each, by its path from the folder."""
    result: int = 0
    """A checksum of the result that the files show."""
    part_of: str = ""
    """The kind of run, such as a batch, that wrote this folder as one of several."""
    folder: str = ""
    """That folder's name. Under another name it is a copy that the user is keeping."""
    covers: tuple[str, ...] = ()
    """The subfolders that a table is about."""


def read_record(path: Path) -> Record | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), Record) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return None


def recorded_files(path: Path, needed: Collection[str] = ()) -> list[Path]:
    """The files that are still as the record at `path` says, but for those `needed` again."""
    record, folder = read_record(path), path.parent
    return [
        folder / name
        for name, (size, checksum) in (record.files if record else {}).items()
        if name not in needed and _is_unchanged(folder, name, size, checksum)
    ]


def recorded_parts(folder: Path, run: str, but: Iterable[str] = ()) -> list[Path]:
    """The files and records in the subfolders that a `run` of this kind wrote."""
    # Compared as folders, since the drive may not tell names apart by case.
    kept = inputs_at(folder / name for name in but)
    files = []
    for path in sorted(folder.glob(f"*/{EXPORT_RECORD}")):
        record, part = read_record(path), path.parent
        is_ours = record and (record.part_of, record.folder) == (run, part.name)
        if is_ours and not part.is_symlink() and part not in kept:
            files += [*recorded_files(path), path]
    return files


def without_records(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if not file.name.startswith(".chromaseg-")]


def commit_recorded(staging: Staging, name: str, record: Record, remove: Iterable[Path]) -> None:
    """Put the staged files in place, with a record that has them added."""
    files = {file.as_posix(): fingerprint(staging.new / file) for file in staging.files()}
    record = msgspec.structs.replace(record, files=record.files | files)
    (staging.new / name).write_text(json.dumps(msgspec.to_builtins(record)), "ascii")
    link = [path for path in [staging.folder / name] if path.is_symlink()]  # Not written through.
    staging.commit(list(dict.fromkeys([*remove, *link])))


def lies_in(folder: Path, name: str) -> bool:
    """Whether `name` leads to a file below `folder`, with no link or `..` on the way."""
    root = real_path(folder)
    file = real_path(root / name)
    return not Path(name).anchor and file == root / name and root in file.parents and file.is_file()


def _is_unchanged(folder: Path, name: str, size: int, checksum: int) -> bool:
    try:
        file = folder / name
        has_size = lies_in(folder, name) and file.stat().st_size == size
        return has_size and fingerprint(file) == (size, checksum)
    except (OSError, ValueError):
        return False


def fingerprint(path: Path) -> tuple[int, int]:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = isal_zlib.crc32(block, checksum)
        return file.tell(), checksum
