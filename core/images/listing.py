"""The images that a run will read, and what it leaves out."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.base.files import real_path
from core.base.parallel import checkpoint
from core.errors import UserError
from core.images.reading import IMAGE_SUFFIXES, find_images, natural_order
from core.images.truth import masks_among

_HIDDEN_BY_WINDOWS = ("thumbs.db", "desktop.ini")
_MOST_EXTENSIONS = 6


@dataclass(frozen=True)
class Reason:
    """Each form follows a count."""

    one: str
    many: str


NOT_AN_IMAGE = Reason(
    "file that is not a supported image by its extension",
    "files that are not supported images by their extension",
)
SUBFOLDER = Reason("subfolder, which is not searched", "subfolders, which are not searched")
MASK = Reason("mask of another image", "masks of other images")
RESULTS = Reason("folder of results", "folders of results")
LINKED = Reason("link to a folder already listed", "links to folders already listed")
UNREADABLE = Reason("subfolder that cannot be read", "subfolders that cannot be read")
REPEATED = Reason("repeat of an image already listed", "repeats of images already listed")


@dataclass(frozen=True)
class LeftOut:
    path: Path
    reason: Reason


@dataclass(frozen=True)
class Listing:
    images: tuple[Path, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    folders: tuple[Path, ...] = ()
    """Those that were searched."""

    @classmethod
    def joined(cls, listings: Iterable["Listing"]) -> "Listing":
        """With each image once. What one listing holds, another has not left out."""
        listings, repeats = list(listings), []
        images: dict[str, Path] = {}
        for image in (image for listing in listings for image in listing.images):
            if (real := os.path.realpath(image)) in images:
                repeats.append(LeftOut(image, REPEATED))
            images.setdefault(real, image)
        folders = tuple(folder for listing in listings for folder in listing.folders)
        held = {*images, *map(os.path.realpath, folders)}
        skipped = dict.fromkeys(one for listing in listings for one in listing.left_out)
        left_out = [
            one
            for one in skipped
            if one.reason in (REPEATED, LINKED) or os.path.realpath(one.path) not in held
        ]
        return cls(tuple(images.values()), (*left_out, *repeats), folders)

    def without(self, paths: Collection[Path], reason: Reason) -> "Listing":
        kept = tuple(image for image in self.images if image not in paths)
        dropped = (LeftOut(image, reason) for image in self.images if image in paths)
        return Listing(kept, (*self.left_out, *dropped), self.folders)

    def without_masks(self) -> "Listing":
        """Without the files that are masks of others in it."""
        return self.without(masks_among(self.images), MASK)

    def summary(self) -> str:
        """One line, which is empty if nothing was left out."""
        groups = defaultdict(list)
        for one in self.left_out:
            groups[one.reason].append(one.path)
        parts = [
            f"{len(paths):,} {reason.one if len(paths) == 1 else reason.many}"
            + (f" ({_extensions(paths)})" if reason == NOT_AN_IMAGE else "")
            for reason, paths in groups.items()
        ]
        return f"Left out {'; '.join(parts)}." if parts else ""


def list_images(paths: Iterable[Path]) -> Listing:
    """The images of `find_images`, each once, with the folders' other visible entries."""
    return Listing.joined(_in_folder(path) if path.is_dir() else Listing((path,)) for path in paths)


def list_tree(root: Path, why_skipped: Callable[[Path], Reason | None]) -> Listing:
    """The images in a folder and in its visible subfolders, each folder's own first."""
    images, left_out, folders = list[Path](), list[LeftOut](), list[Path]()
    real_root, seen = real_path(root), set[Path]()

    def is_reached_otherwise(folder: Path) -> bool:
        real = real_path(folder)
        is_in_tree = real.is_relative_to(real_root) and not any(
            part.startswith(".") for part in real.relative_to(real_root).parts
        )
        is_around = real_root.is_relative_to(real)
        return real in seen or (folder.is_symlink() and (is_in_tree or is_around))

    def search(folder: Path) -> None:
        checkpoint()
        seen.add(real_path(folder))
        folders.append(folder)
        with suppress(UserError):  # It has no images of its own.
            images.extend(find_images([folder]))
        others = _other_entries(folder)
        left_out.extend(one for one in others if one.reason != SUBFOLDER)
        for inner in sorted((one.path for one in others if one.reason == SUBFOLDER), key=_by_name):
            if not os.access(inner, os.R_OK | os.X_OK):
                left_out.append(LeftOut(inner, UNREADABLE))
            elif reason := LINKED if is_reached_otherwise(inner) else why_skipped(inner):
                left_out.append(LeftOut(inner, reason))
            else:
                search(inner)

    search(root)
    if not images:
        if not folders[1:] and not left_out:
            find_images([root])  # It says why.
        problem = f"{root.name or root}: there are no images in this folder or below it."
        raise UserError(f"{problem} {Listing(left_out=tuple(left_out)).summary()}".rstrip())
    return Listing(tuple(images), tuple(left_out), tuple(folders))


def _by_name(folder: Path) -> tuple[list[int | str], str]:
    return natural_order(folder.with_name(f"{folder.name}.folder"))  # A dot starts no suffix here.


def _in_folder(folder: Path) -> Listing:
    others = tuple(_other_entries(folder))
    try:
        return Listing(tuple(find_images([folder])), others, (folder,))
    except UserError as error:
        raise UserError(f"{error} {Listing(left_out=others).summary()}".rstrip()) from error


def _other_entries(folder: Path) -> list[LeftOut]:
    try:
        visible = [
            path
            for path in sorted(folder.iterdir())
            if not path.name.startswith(".") and path.name.lower() not in _HIDDEN_BY_WINDOWS
        ]
        return [
            LeftOut(path, SUBFOLDER if path.is_dir() else NOT_AN_IMAGE)
            for path in visible
            if path.is_dir() or path.suffix.lower() not in IMAGE_SUFFIXES
        ]
    except OSError:  # `find_images` says why.
        return []


def _extensions(files: Iterable[Path]) -> str:
    counts = Counter(file.suffix.lower() or "none" for file in files)
    named = [extension for extension, _ in counts.most_common(_MOST_EXTENSIONS)]
    return ", ".join(named) + ", …" * (len(counts) > len(named))
