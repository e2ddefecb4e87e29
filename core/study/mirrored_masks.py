"""Matching masks to the images of a tree, in which the same names recur."""

from collections import defaultdict
from pathlib import Path

from core.base.files import real_path
from core.images.truth import find_truth
from core.study.image_list import ImageList


def masks_in_tree(images: ImageList, folder: Path) -> dict[Path, list[Path]]:
    """Each image's masks: those in the same subfolders of `folder`, where it has such a tree.

    No image gets the mask of a namesake in another subfolder.
    """
    mirrors = {one.path: folder.joinpath(*one.levels) for one in images.entries}
    masks = {
        image: find_truth(image, mirror) if mirror.is_dir() else []
        for image, mirror in mirrors.items()
    }
    is_mirrored = any(masks[one.path] for one in images.entries if one.levels)
    if not is_mirrored or (images.root and real_path(images.root) == real_path(folder)):
        masks = {image: own or find_truth(image, folder) for image, own in masks.items()}
    claims = defaultdict(set)
    for image, own in masks.items():
        for mask in own:
            claims[mask].add(mirrors[image])

    def is_own(mask: Path, image: Path) -> bool:
        """A mask that several folders claim is that of the innermost one around it."""
        around = [one for one in claims[mask] if mask.is_relative_to(one)]
        innermost = max(around, key=lambda one: len(one.parts), default=None)
        return len(claims[mask]) == 1 or innermost == mirrors[image]

    return {image: [one for one in own if is_own(one, image)] for image, own in masks.items()}
