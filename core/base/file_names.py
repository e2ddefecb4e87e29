"""Names for files and folders, and for files in tables."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_ABSOLUTE_START = re.compile(r"(?<![\w./\\])(?:[A-Za-z]:[/\\]|\\\\|/)")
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


def short_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name, after as few of its folders as tell it from the others."""
    parts = [
        tuple(re.findall(r"[^/]+", Path(os.path.normpath(path.absolute())).as_posix()))
        for path in paths
    ]
    endings = Counter(one[start:] for one in set(parts) for start in range(len(one)))

    def shortest(one: tuple[str, ...]) -> str:
        candidates = (one[start:] for start in reversed(range(len(one))))
        ending = next((ending for ending in candidates if endings[ending] == 1), one)
        return re.sub(r"^([A-Za-z]):/", r"\1/", "/".join(ending))

    return list(map(shortest, parts))


def without_folders(message: str) -> str:
    """A message with each absolute path cut to its end, for a file that may be passed on.

    The file system says how far the folders reach, since their names may hold spaces.
    """
    position = 0
    while start := _ABSOLUTE_START.search(message, position):
        ends = [one.end() for one in re.compile(r"[/\\]").finditer(message, start.end())]
        position = start.end()
        for end in reversed(ends):
            if os.path.isdir(message[start.start() : end]):  # noqa: PTH112 (it never raises)
                message, position = message[: start.start()] + message[end:], start.start()
                break
    return message
