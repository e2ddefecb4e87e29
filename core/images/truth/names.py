"""What a file's name says: whether it is a mask, and of which image."""

import re
from pathlib import Path

from core.images.reading import IMAGE_SUFFIXES

MATRIX_SUFFIXES = (".mat", ".seg")
SHAPE_SUFFIXES = (".geojson", ".geojson.gz", ".json", ".roi", ".zip")
LABEL_SUFFIXES = (*MATRIX_SUFFIXES, ".npy", *SHAPE_SUFFIXES)
"""Of the masks that are not pictures."""

_WORD = (
    r"(?:(?:mask|label|seg|segmentation|gt|truth|ground[-_ ]?truth|anno|annotation|manual"
    r"|instance)s?|labell?ed|cp[-_ ]masks?|simple[-_ ]segmentation|probabilities"
    r"|object[-_ ](?:predictions|identities))"
)
_MASK_WORD = re.compile(rf"(?<![a-z]){_WORD}(?![a-z])")
_ENDING = re.compile(rf"[-_. ](?={_WORD}(?:[-_. ]{_WORD})*(?:[-_ ]?(?:stage[-_ ])?\d+)?[-_ ]?$)")
_BEGINNING = re.compile(rf"{_WORD}[-_ ](.+)")
_IMAGE_WORDS = "img", "image", "raw"
"""What an image's name may have where that of its mask has a word for a mask."""
_ROIS = r"(?:roi[-_ ]?set|rois?)"
_SHAPE_WORD = re.compile(rf"^{_ROIS}[-_ ]|(?:^|[-_. ])(?:{_ROIS}|detections|cells|objects)$")
_NUMBERED = re.compile(r"(.+)_\d+")
_OBJECT_WORD = r"(?:instances?|cp[-_ ]masks?|object[-_ ]identities|segmentationobject)"


def stem_of(file: Path) -> str:
    """In lower case, and without the first half of `.ome.tif` or `.geojson.gz`."""
    return file.stem.lower().removesuffix(".ome").removesuffix(".geojson")


def is_shape_file(file: Path) -> bool:
    return file.name.lower().endswith(SHAPE_SUFFIXES)


def is_label_file(file: Path) -> bool:
    return file.name.lower().endswith(LABEL_SUFFIXES)


def has_mask_word(text: str) -> bool:
    return bool(_MASK_WORD.search(text.lower()))


def is_named_for_objects(file: Path) -> bool:
    in_name = re.search(rf"(?:^|[-_. ]){_OBJECT_WORD}$", stem_of(file))
    return bool(in_name or re.fullmatch(_OBJECT_WORD, file.parent.name.lower()))


def is_named_for_probabilities(file: Path) -> bool:
    return "probabilities" in stem_of(file)


def stem_before_number(stem: str) -> str | None:
    return match[1] if (match := _NUMBERED.fullmatch(stem)) else None


def stems_by_mask_word(file: Path) -> set[str]:
    """The stems of the images that a word in the file's name makes it a mask of."""
    stem = stem_of(file)
    stems = {stem[: match.start()] for match in _ENDING.finditer(stem)}
    if match := _BEGINNING.fullmatch(stem):
        stems.add(match[1])
    if is_shape_file(file):
        stems.add(_SHAPE_WORD.sub("", stem) or file.absolute().parent.name.lower())
        image, _, _series = stem.partition(" - ")  # QuPath's name for an image in a file.
        stems |= {image} if image.endswith(tuple(IMAGE_SUFFIXES)) else set()
    if _MASK_WORD.fullmatch(stem):
        stems.add(file.absolute().parent.name.lower())
    else:
        for word in _MASK_WORD.finditer(stem):
            stems |= {stem[: word.start()] + one + stem[word.end() :] for one in _IMAGE_WORDS}
    return {one for stem in stems if stem for one in _with_and_without_suffix(stem)}


def same_stems(file: Path) -> set[str]:
    """Its own stem, and `a` for `a.jpg.png`."""
    return _with_and_without_suffix(stem_of(file))


def _with_and_without_suffix(stem: str) -> set[str]:
    base, _, suffix = stem.rpartition(".")
    bare = base if base and f".{suffix}" in IMAGE_SUFFIXES else stem
    return {stem, bare.removesuffix(".ome")}
