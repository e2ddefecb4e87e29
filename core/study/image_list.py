"""The images of a run, with their names in tables, their levels and their folders of results."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from core.base.file_names import folder_names, safe_name, short_names
from core.base.files import real_path
from core.export.records import EXPORT_RECORD, read_record
from core.images.listing import MASK, RESULTS, Listing, Reason, list_images, list_tree
from core.images.reading import IMAGE_SUFFIXES
from core.images.truth.contents import compresses_like_a_mask, contents_of
from core.images.truth.names import has_mask_word, same_stems, stem_of, stems_by_mask_word
from core.images.truth.own_results import may_be_own_result
from core.study.run_tables import TABLE_FILES


@dataclass(frozen=True)
class ListedImage:
    path: Path
    name: str
    """In tables."""
    levels: tuple[str, ...]
    """The subfolders that it lies in."""
    folder: str
    """Of its own results, from the run's folder, with `/`."""


@dataclass(frozen=True)
class ImageList:
    entries: tuple[ListedImage, ...] = ()
    root: Path | None = None
    """The folder that levels are counted from."""
    left_out: str = ""
    """A sentence on what else was there."""

    @classmethod
    def of(
        cls,
        images: Sequence[Path],
        given: Sequence[Path] = (),
        recursive: bool = False,
        left_out: str = "",
    ) -> "ImageList":
        """`given` are the files and folders in which the images were found."""
        root = _common_folder([one if one.is_dir() else one.parent for one in given or images])
        if root:
            start = len(root.parts)
            parts = [_absolute(image).parts[start:] for image in images]
        else:
            parts = [tuple(name.split("/")) for name in short_names(images)]
        levels = [one[:-1] for one in parts]
        if recursive:
            names, folders = ["/".join(one) for one in parts], _mirrored_folders(images, levels)
        else:
            names, folders = short_names(images), folder_names(images, TABLE_FILES)
        return cls(tuple(map(ListedImage, images, names, levels, folders)), root, left_out)

    def __iter__(self) -> Iterator[Path]:
        return (one.path for one in self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.entries]

    @property
    def folders(self) -> list[str]:
        return [one.folder for one in self.entries]

    @property
    def depth(self) -> int:
        return max((len(one.levels) for one in self.entries), default=0)


def list_path(
    path: Path, recursive: bool, out: Path | None = None, masks: Path | None = None
) -> Listing:
    """A file, or a folder's images. Below it, results and folders of masks are passed over."""
    if not (recursive and path.is_dir()):
        return list_images([path])
    known = {real_path(one): why for one, why in ((out, RESULTS), (masks, MASK_FOLDER)) if one}

    def why_skipped(folder: Path) -> Reason | None:
        return known.get(real_path(folder)) or (RESULTS if _holds_only_results(folder) else None)

    listing = list_tree(path, why_skipped)
    # The run's own folder goes without saying, or a first run and a second would differ.
    left_out = (
        one
        for one in listing.left_out
        if not (out and one.reason == RESULTS and real_path(one.path) == real_path(out))
    )
    listing = Listing(listing.images, tuple(left_out), listing.folders)
    return listing.without(_in_mask_trees(listing.images, path), MASK)


MASK_FOLDER = Reason("folder of masks", "folders of masks")


def _holds_only_results(folder: Path) -> bool:
    """Whether it is the export of one image. The user may have exported among their images."""
    record = read_record(folder / EXPORT_RECORD)

    def is_ours(file: Path) -> bool:
        is_recorded = record and file.name in record.files
        return is_recorded or file.name == "compare.gif" or may_be_own_result(file)

    files = [one for one in folder.iterdir() if one.suffix.lower() in IMAGE_SUFFIXES]
    if not (files or record):
        return False
    ours = {"layers", "masks", "soft"}
    has_other_folders = any(
        one.name not in ours and one.name[0] != "." for one in folder.iterdir() if one.is_dir()
    )
    return all(map(is_ours, files)) and not has_other_folders


def _in_mask_trees(images: Sequence[Path], root: Path) -> set[Path]:
    """The masks in a folder such as `masks/`, whose subfolders mirror those of the images."""
    places = {image: image.parent.relative_to(root).parts for image in images}
    marked = {one for one in set(places.values()) if any(map(has_mask_word, one))}
    plain = {
        (place[start:], stem_of(image))
        for image, place in places.items()
        if marked and place not in marked
        for start in range(len(place) + 1)
    }

    def is_mask(file: Path, place: tuple[str, ...]) -> bool:
        last = max(index for index, name in enumerate(place) if has_mask_word(name))
        stems = same_stems(file) | stems_by_mask_word(file)
        has_image = any((place[last + 1 :], stem) in plain for stem in stems)
        return has_image and (compresses_like_a_mask(file) or contents_of(file) == "mask")

    return {image for image, place in places.items() if place in marked and is_mask(image, place)}


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _common_folder(folders: Iterable[Path]) -> Path | None:
    """None where they share no more than the drive, which would give away whole paths."""
    try:
        common = Path(os.path.commonpath(distinct := set(map(_absolute, folders))))
    except ValueError:
        return None
    return common if common.name or common in distinct else None


def _mirrored_folders(images: Sequence[Path], levels: Sequence[tuple[str, ...]]) -> list[str]:
    """An image's folder takes the name of neither a table nor a subfolder beside it."""
    within: dict[str, list[int]] = defaultdict(list)
    taken: dict[str, set[str]] = defaultdict(set, {"": set(TABLE_FILES)})
    parents = []
    for index, own in enumerate(levels):
        parent = ""
        for name in map(safe_name, own):
            taken[parent.casefold()].add(name)
            parent += f"{name}/"
        within[parent.casefold()].append(index)
        parents.append(parent)
    for key, indices in within.items():
        names = folder_names([images[index] for index in indices], taken[key])
        for index, name in zip(indices, names, strict=True):
            parents[index] += name
    return parents
