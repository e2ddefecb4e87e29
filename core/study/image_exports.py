"""The folders of a study's images: writing them, and telling ours from the user's."""

import json
import struct
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from isal import isal_zlib

from core.base.claims import writing_to
from core.base.files import Inputs, staged
from core.export.exporter import SWEEP, Exporter, expected_names, outdated
from core.export.layers import OTHER_LAYERS
from core.export.records import (
    EXPORT_RECORD,
    Record,
    commit_recorded,
    read_record,
    recorded_files,
    recorded_parts,
)
from core.images.truth import LABELS_CHUNK

_LABELS = "labels.png"


@dataclass(frozen=True)
class ImageExports:
    """Folders are given from `out`, with `/`."""

    out: Path
    kinds: Collection[str]
    inputs: Inputs

    def write(self, exporter: Exporter, folder: str, overwrite: bool, renew: bool) -> None:
        """With `renew`, a batch's earlier files are replaced, unless the user has changed one."""
        path = self.out / folder
        if renew and not overwrite and self._record(folder):
            ours = {*recorded_files(path / EXPORT_RECORD)}
            needed = (path / name for kind in self.kinds for name in exporter.files(kind))
            overwrite = all(file in ours or not file.exists() for file in needed)
        exporter.write(path, self.kinds, self.inputs, overwrite, _part_of(parent_of(folder)))

    def are_there(self, folder: str) -> bool:
        record = self._record(folder)
        return bool(record and all((self.out / folder / name).exists() for name in record.files))

    def rename_classes(self, folder: str, names: Sequence[str]) -> None:
        """In the label image's text, which spares measuring the image again."""
        path, record = self.out / folder, self._record(folder)
        if not record or path / _LABELS not in recorded_files(path / EXPORT_RECORD):
            return
        if path / _LABELS not in self.inputs:
            with writing_to(path), staged(path, [EXPORT_RECORD]) as staging:
                content = _with_text((path / _LABELS).read_bytes(), json.dumps(list(names)))
                (staging.new / _LABELS).write_bytes(content)
                commit_recorded(staging, EXPORT_RECORD, record, ())

    def at_stake(
        self, folders: Iterable[str], class_names: Sequence[str]
    ) -> tuple[list[Path], list[Path]]:
        """The files that will be written in folders that exist, and those that must then go."""
        names = expected_names(self.kinds, class_names)
        names += [f"layers/{one.file_name}" for one in OTHER_LAYERS if "layers" in self.kinds]
        written, earlier = [], []
        for folder in (self.out / name for name in folders if self.kinds):
            if folder.is_dir():
                written += [folder / name for name in names]
                earlier += outdated(folder, names) + recorded_parts(folder, SWEEP)
        return written, earlier

    def earlier_files(self, parents: Iterable[str], but: Iterable[str] = ()) -> list[Path]:
        """What batches wrote for images, in these subfolders."""
        kept: dict[str, list[str]] = {}
        for folder in but:
            kept.setdefault(parent_of(folder), []).append(PurePosixPath(folder).name)
        files = [
            file
            for parent in parents
            if self._is_own_subfolder(parent)
            for file in recorded_parts(self.out / parent, _part_of(parent), kept.get(parent, ()))
        ]
        return [file for file in files if file not in self.inputs]

    def _is_own_subfolder(self, name: str) -> bool:
        """With no link or `..` on the way, whatever a damaged journal says."""
        root, path = self.out.resolve(), Path(name)
        return "\0" not in name and not path.anchor and (root / path).resolve() == root / path

    def _record(self, folder: str) -> Record | None:
        record = read_record(self.out / folder / EXPORT_RECORD)
        return record if record and record.part_of == _part_of(parent_of(folder)) else None


def parent_of(folder: str) -> str:
    return folder.rpartition("/")[0]


def _part_of(parent: str) -> str:
    """It names the subfolder, so that a copy that the user keeps under another name is theirs."""
    return f"batch in {parent}" if parent else "batch"


def _with_text(png: bytes, text: str) -> bytes:
    key = f"tEXt{LABELS_CHUNK}\0".encode()
    start = png.index(key) - 4
    (length,) = struct.unpack_from(">I", png, start)
    chunk = key + text.encode()
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk))
    return png[:start] + framed + png[start + length + 12 :]
