"""Writing files whole or not at all, under safe names, and never over something precious."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NewType

from core.errors import UserError

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST_NAME = 200  # In bytes; file systems allow 255.


def safe_name(text: str) -> str:
    """Text as one part of a file name, on any system."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", text)
    name = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or _RESERVED.fullmatch(name) else name


def folder_names(images: Sequence[Path], taken: Iterable[str] = ()) -> list[str]:
    """Each image's stem, made distinct where it has to be, even where case does not count."""
    stems = [safe_name(image.stem) for image in images]
    used, repeated = {name.casefold() for name in taken}, set()
    for stem in stems:
        if stem.casefold() in used:
            repeated.add(stem.casefold())
        used.add(stem.casefold())
    names = []
    for image, stem in zip(images, stems, strict=True):
        name = stem
        if stem.casefold() in repeated:
            name, copy = safe_name(f"{stem}-{image.suffix[1:]}"), 1
            base = name
            while name.casefold() in used:
                copy += 1
                name = f"{base}-{copy}"
            used.add(name.casefold())
        names.append(name)
    return names


Inputs = NewType("Inputs", frozenset[Path])
NO_INPUTS = Inputs(frozenset())


def inputs_at(paths: Iterable[Path], also: Inputs = NO_INPUTS) -> Inputs:
    """Resolved once, since a long batch asks about them for every file that it writes."""
    return Inputs(also | {path.resolve() for path in paths})


def guard(targets: Iterable[Path], inputs: Inputs, overwrite: bool) -> None:
    """Refuse to replace an input ever, or anything else without leave."""
    existing = [target for target in targets if target.exists()]
    for target in existing:
        if target.resolve() in inputs:
            raise UserError(f"{target} is an input, and would be overwritten. Write elsewhere.")
    if existing and not overwrite:
        raise UserError(f"{existing[0]} exists already. Write elsewhere, or add --overwrite.")


@contextmanager
def whole_files(folder: Path) -> Iterator[Path]:
    """A hidden folder to write into. Its files move to `folder` only if all goes well."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".chromaseg-", dir=folder) as name:
            staging = Path(name)
            yield staging
            moves = {
                path: folder / path.relative_to(staging)
                for path in staging.rglob("*")
                if path.is_file()
            }
            for target in moves.values():
                target.parent.mkdir(exist_ok=True)
            for path, target in moves.items():
                if target.is_file():
                    shutil.copymode(target, path)
                path.replace(target)
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    finally:
        for path in missing:
            with suppress(OSError):  # Only what was made for nothing is empty.
                path.rmdir()


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    with whole_files(path.parent) as staging:
        yield staging / path.name
