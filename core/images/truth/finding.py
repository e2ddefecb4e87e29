"""Matching masks to images by name."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from core.images.reading import IMAGE_SUFFIXES
from core.images.truth.contents import is_mask_of_photograph
from core.images.truth.names import (
    MATRIX_SUFFIXES,
    has_mask_word,
    is_label_file,
    is_named_for_probabilities,
    is_shape_file,
    same_stems,
    stem_before_number,
    stem_of,
    stems_by_mask_word,
)
from core.images.truth.own_results import is_own_geojson, is_picture_of_result, may_be_own_result
from core.images.truth.shapes.files import (
    is_damaged_coco,
    lists_image,
    may_be_coco,
    may_hold_shapes,
)

_SETTLED_NS = 2_000_000_000  # The coarsest clock of any common file system.


class _Listing(NamedTuple):
    folders: list[Path]
    by_stem: dict[str, list[Path]]
    by_image_stem: dict[str, list[Path]]
    """Files under each stem of an image that they could be a mask of."""
    collections: list[Path]
    """Files that may hold the shapes of many images."""


def find_truth(image: Path, folder: Path) -> list[Path]:
    """The masks of `image` in `folder` and below."""
    return _find(image, folder, list(_listings(folder)))


def without_masks(images: list[Path], folder: Path) -> list[Path]:
    """`images`, less those that are masks in `folder` of others among them."""
    listings = list(_listings(folder))
    masks = {mask.resolve() for image in images for mask in _find(image, folder, listings)}
    return [image for image in images if image.resolve() not in masks]


def _find(image: Path, folder: Path, listings: list[_Listing]) -> list[Path]:
    """Those that are named after the image, or else the COCO files that list it."""
    stem = stem_of(image)
    named = [(one, file) for one in listings for file in one.by_image_stem.get(stem, ())]
    masks = _best(image, folder, named)
    if not all(map(_is_last_resort, masks)):
        return masks
    cocos = [(one, file) for one in listings for file in one.collections]
    listed = _best(image, folder, [(one, file) for one, file in cocos if lists_image(file, image)])
    # Reading a damaged one says why it cannot serve.
    return listed or masks or [file for _, file in cocos if is_damaged_coco(file)][:1]


def _is_last_resort(file: Path) -> bool:
    return _is_pickle_of_cellpose(file) or may_be_own_result(file)


def _is_pickle_of_cellpose(file: Path) -> bool:
    return file.name.endswith("_seg.npy")


def _best(image: Path, folder: Path, candidates: list[tuple[_Listing, Path]]) -> list[Path]:
    image, root = image.parent.resolve() / image.name, folder.resolve()
    stem = stem_of(image)
    siblings = _listing(image.parent).by_stem
    ranks = {}
    for listing, file in candidates:
        mask = root / file.relative_to(folder)
        own_stem = stem_of(mask)
        numbered = stem_before_number(own_stem) == stem
        if numbered and own_stem in siblings:
            continue  # img1_2 is another image, or the mask of one.
        if is_shape_file(mask) and not lists_image(mask, image):
            is_another_images = own_stem != stem and own_stem in siblings
            if is_another_images or not may_hold_shapes(mask):
                continue
        if is_picture_of_result(mask, siblings) or is_own_geojson(mask):
            continue
        if own_stem == stem and image.is_relative_to(root) and not is_label_file(mask):
            has_own_image = mask.parent != image.parent and len(listing.by_stem[stem]) > 1
            if has_own_image and not _is_marked(mask, root):
                continue
            if not _is_the_mask_of_pair(mask, image, root):
                continue
        # Sets side by side reuse names, so only the closest relatives count.
        shared_ancestors = len(set(mask.parents) & set(image.parents))
        shared_folder_names = len(set(mask.parent.parts) & set(image.parent.parts))
        ranks[file] = (
            not _is_pickle_of_cellpose(mask),
            not may_be_own_result(mask),
            not is_named_for_probabilities(mask),
            shared_ancestors,
            _is_marked(mask, root),
            shared_folder_names,
            not numbered,
            mask.suffix.lower() != ".npy",
            not is_shape_file(mask),
        )
    best = max(ranks.values(), default=None)
    return sorted(file for file, rank in ranks.items() if rank == best)


def _is_marked(file: Path, root: Path) -> bool:
    """Whether its name, or that of a folder below the root, says that it is a mask."""
    by_suffix = is_label_file(file) and file.suffix.lower() != ".npy"  # Which may hold anything.
    return by_suffix or has_mask_word(str(file.relative_to(root)))


def _is_the_mask_of_pair(file: Path, other: Path, root: Path) -> bool:
    """Which of two files with one stem is the mask: by name, by pixels, or by kind and size."""
    if file != other and _is_marked(file, root) == _is_marked(other, root):
        if is_mask_of_photograph(file, other):
            return True
        if is_mask_of_photograph(other, file):
            return False
    return _photo_likeness(file, root) < _photo_likeness(other, root)


def _photo_likeness(file: Path, root: Path) -> tuple[bool, bool, float, bool]:
    """Higher for the likelier image of two files with one stem."""
    suffix = file.suffix.lower()
    size = file.stat().st_size if file.exists() else float("inf")
    return not _is_marked(file, root), suffix in (".jpg", ".jpeg"), size, suffix != ".png"


def _image_stems(file: Path) -> set[str]:
    """The stems of all the images that the file could be a mask of."""
    stems = same_stems(file) | stems_by_mask_word(file)
    return stems | set(filter(None, [stem_before_number(stem_of(file))]))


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
        return _Listing([], {}, {}, [])


@lru_cache(maxsize=16_384)
def _scan(folder: Path, _version: tuple[int, int]) -> _Listing:
    listing = _Listing([], defaultdict(list), defaultdict(list), [])
    with os.scandir(folder) as entries:
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                if not (entry.is_symlink() and _links_to_an_ancestor(path)):
                    listing.folders.append(path)
            elif (suffix := path.suffix.lower()) in IMAGE_SUFFIXES or is_label_file(path):
                if suffix in IMAGE_SUFFIXES or suffix in MATRIX_SUFFIXES:
                    listing.by_stem[stem_of(path)].append(path)
                elif entry.name != "run.json" and may_be_coco(path):
                    listing.collections.append(path)
                for stem in _image_stems(path):
                    listing.by_image_stem[stem].append(path)
    return listing


def _links_to_an_ancestor(link: Path) -> bool:
    return any(parent.resolve().is_relative_to(link.resolve()) for parent in link.parents)
