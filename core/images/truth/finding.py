"""Matching masks to images by name."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from core.images.reading import IMAGE_SUFFIXES

_WORD = (
    r"(?:mask|label|seg|segmentation|gt|truth|ground[-_ ]?truth|anno|annotation|manual|instance)s?"
)
_MASK_WORD = re.compile(rf"(?<![a-z]){_WORD}(?![a-z])")
_MASK_OF = (
    re.compile(rf"(.+?)(?:[-_. ]{_WORD})+(?:[-_ ]?\d+)?"),
    re.compile(rf"{_WORD}[-_ ](.+)"),
)
_NUMBERED = re.compile(r"(.+)_\d+")
_LABEL_SUFFIXES = (".mat", ".seg")
_SETTLED_NS = 2_000_000_000  # The coarsest clock of any common file system.


class _Listing(NamedTuple):
    folders: list[Path]
    by_stem: dict[str, list[Path]]
    by_owner: dict[str, list[Path]]
    """Files under each stem of an image that they could be a mask of."""


def find_truth(image: Path, folder: Path) -> list[Path]:
    """The masks of `image` in `folder` and below."""
    return _find(image, folder, list(_listings(folder)))


def without_masks(images: list[Path], folder: Path) -> list[Path]:
    """`images`, less those that are masks in `folder` of others among them."""
    listings = list(_listings(folder))
    masks = {mask.resolve() for image in images for mask in _find(image, folder, listings)}
    return [image for image in images if image.resolve() not in masks]


def _find(image: Path, folder: Path, listings: list[_Listing]) -> list[Path]:
    image, root = image.parent.resolve() / image.name, folder.resolve()
    stem = image.stem.lower()
    siblings = _listing(image.parent).by_stem
    ranks = {}
    for listing in listings:
        for file in listing.by_owner.get(stem, ()):
            mask = root / file.relative_to(folder)
            own_stem = mask.stem.lower()
            numbered = _stem_before_number(own_stem) == stem
            if numbered and own_stem in siblings:
                continue  # img1_2 is another image, or the mask of one.
            if own_stem == stem and image.is_relative_to(root):
                taken = mask.parent != image.parent and len(listing.by_stem[stem]) > 1
                if taken and not _is_marked(mask, root):
                    continue
                if _photo_likeness(mask, root) >= _photo_likeness(image, root):
                    continue
            # Sets side by side reuse names, so only the closest relatives count.
            ancestors = len(set(mask.parents) & set(image.parents))
            namesakes = len(set(mask.parent.parts) & set(image.parent.parts))
            ranks[file] = (ancestors, _is_marked(mask, root), namesakes, not numbered)
    best = max(ranks.values(), default=None)
    return sorted(file for file, rank in ranks.items() if rank == best)


def _is_marked(file: Path, root: Path) -> bool:
    """Whether its name, or that of a folder below the root, says that it is a mask."""
    named = _MASK_WORD.search(str(file.relative_to(root)).lower())
    return bool(named) or file.suffix.lower() in _LABEL_SUFFIXES


def _photo_likeness(file: Path, root: Path) -> tuple[bool, bool, float, bool]:
    """Tells which of two files with one stem is the image, without decoding either."""
    suffix = file.suffix.lower()
    size = file.stat().st_size if file.exists() else float("inf")
    return not _is_marked(file, root), suffix in (".jpg", ".jpeg"), size, suffix != ".png"


def _stem_before_number(stem: str) -> str | None:
    return match[1] if (match := _NUMBERED.fullmatch(stem)) else None


def _owners(file: Path) -> set[str]:
    stem = file.stem.lower()
    owners = {stem, _stem_before_number(stem)}
    owners.update(match[1] for pattern in _MASK_OF if (match := pattern.fullmatch(stem)))
    if _MASK_WORD.fullmatch(stem):
        owners.add(file.absolute().parent.name.lower())
    base, _, extension = stem.rpartition(".")
    if f".{extension}" in IMAGE_SUFFIXES:
        owners.add(base)
    return set(filter(None, owners))


def _listings(folder: Path) -> Iterator[_Listing]:
    yield (listing := _listing(folder))
    for subfolder in listing.folders:
        yield from _listings(subfolder)


def _listing(folder: Path) -> _Listing:
    try:
        status = folder.stat()
        # A folder that has just changed could change again under the same time stamp.
        settled = abs(time.time_ns() - status.st_mtime_ns) > _SETTLED_NS
        scan = _scan if settled else _scan.__wrapped__
        return scan(folder, (status.st_ino, status.st_mtime_ns))
    except OSError:
        return _Listing([], {}, {})


@lru_cache(maxsize=16_384)
def _scan(folder: Path, _version: tuple[int, int]) -> _Listing:
    listing = _Listing([], defaultdict(list), defaultdict(list))
    with os.scandir(folder) as entries:
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                if not (entry.is_symlink() and _leads_back(path)):
                    listing.folders.append(path)
            elif (suffix := path.suffix.lower()) in IMAGE_SUFFIXES or suffix in _LABEL_SUFFIXES:
                listing.by_stem[path.stem.lower()].append(path)
                for owner in _owners(path):
                    listing.by_owner[owner].append(path)
    return listing


def _leads_back(link: Path) -> bool:
    return any(parent.resolve().is_relative_to(link.resolve()) for parent in link.parents)
