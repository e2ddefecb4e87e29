"""Picking out the masks in a list of files that holds their images too."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from core.base.parallel import checkpoint
from core.images.truth.contents import compresses_like_a_mask, contents_of, is_mask_of_photograph
from core.images.truth.names import (
    has_mask_word,
    same_stems,
    stem_before_number,
    stem_of,
    stems_by_mask_word,
)

_Index = dict[tuple[Path, str], list[Path]]
"""Files under each folder and stem."""


def masks_among(images: Sequence[Path]) -> dict[Path, Path]:
    """Each of the files that is a mask of another, with that image.

    Names choose the candidates, so most files are never opened. A photograph is never a mask.
    """
    paths = {image.parent.resolve() / image.name: image for image in images}
    beside: _Index = defaultdict(list)
    below: _Index = defaultdict(list)
    folders = {path.parent for path in paths}
    has_mask_folder = any(has_mask_word(f"{one.parent.name}/{one.name}") for one in folders)
    for path in paths:
        beside[path.parent, stem_of(path)].append(path)
        for folder in path.parents if has_mask_folder else ():
            below[folder, stem_of(path)].append(path)
    image_of = {}
    for path in paths:
        checkpoint()
        if image := _image_by_name(path, beside, below) or _image_by_contents(path, beside):
            image_of[path] = image
    # With a.jpg, a.png and a_mask.png, the image of a_mask.png is the one that is no mask.
    return {paths[mask]: paths[image_of.get(image, image)] for mask, image in image_of.items()}


def _image_by_name(file: Path, beside: _Index, below: _Index) -> Path | None:
    stems = sorted(stems_by_mask_word(file))
    images = [image for stem in stems for image in beside.get((file.parent, stem), ())]
    if file.parent.name.lower() in stems:  # As in img1/labels.png.
        images += beside.get((file.parent.parent, file.parent.name.lower()), ())
    image = next((one for one in images if one != file), None) or _image_in_other_folder(
        file, below
    )
    # A name is not enough: bottle_label.jpg may show the label of a bottle.
    if image and (compresses_like_a_mask(file) or contents_of(file) != "photograph"):
        return image
    return None


def _image_in_other_folder(file: Path, below: _Index) -> Path | None:
    """The closest image of a file that lies in a folder of masks."""
    folder = next((one for one in file.parents[:2] if has_mask_word(one.name)), None)
    if folder is None:
        return None
    stems = [
        *sorted(stems_by_mask_word(file) | same_stems(file)),
        stem_before_number(stem_of(file)) or "",
    ]
    for ancestor in folder.parents[:2]:
        for image in (image for stem in stems for image in below.get((ancestor, stem), ())):
            if not has_mask_word(str(image.parent.relative_to(ancestor))):
                return image
    return None


def _image_by_contents(file: Path, beside: _Index) -> Path | None:
    """The photograph that shares the stem of a mask, as 001.bmp does with 001.png."""
    others = (
        one for stem in sorted(same_stems(file)) for one in beside.get((file.parent, stem), ())
    )
    return next((one for one in others if one != file and is_mask_of_photograph(file, one)), None)
