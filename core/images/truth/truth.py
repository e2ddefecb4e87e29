"""A reference segmentation, and how the classes of a file become one."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Mask, read_only
from core.base.label_maps import count_labels
from core.errors import UserError
from core.images.truth.colors import display_colors

MAX_CLASSES = 65_535
_ASPECT_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Truth:
    """A reference segmentation, at the size of its image."""

    labels: Array
    """(height, width), classes from 0: uint8, or uint16 for more than 254 classes."""
    names: tuple[str, ...]
    """Each class's value in the file, which identifies it across the masks of a set."""
    colors: Bytes
    """(classes, 3), for display."""
    pixels: Array
    """The number of included pixels in each class."""
    included: Mask | None = None
    """(height, width): False where the mask says nothing, or None when it covers every pixel."""
    source: str = ""


@dataclass(frozen=True, eq=False)
class Classes:
    """What a mask says, at its own size."""

    labels: Array
    names: tuple[str, ...]
    colors: Array
    """(classes, 1 or 3): as in the file, where they may be no good for display."""
    included: Mask | None = None

    @classmethod
    def named_by_value(cls, labels: Array, values: Array) -> "Classes":
        return cls(labels, tuple(map(name_of, values)), values)

    def as_truth(self, height: int, width: int, source: str) -> Truth:
        count = len(self.names)
        if count > MAX_CLASSES:
            raise UserError(f"it has {count:,} classes, and the most is {MAX_CLASSES:,}.")
        labels = self.labels.astype(np.uint8 if count <= UNCLASSIFIED else np.uint16, copy=False)
        labels = _resized(labels, height, width)
        included = None if self.included is None else _resized(self.included, height, width)
        pixels = count_labels(labels if included is None else labels[included], count)
        return Truth(labels, self.names, display_colors(self.colors), pixels, included, source)


def name_of(value: Array) -> str:
    """A gray is a number even in a color file, so its name never depends on the other classes."""
    if np.ptp(value) == 0:
        return f"{value[0]:.0f}" if value[0] % 1 == 0 else f"{value[0]:g}"
    return "#" + "".join(f"{int(channel):02x}" for channel in value)


def fits(shape: tuple[int, ...], height: int, width: int) -> bool:
    """Whether a mask has the image's aspect ratio, allowing for sides rounded to whole pixels."""
    rounding = 0.5 / min(shape[0], height) + 0.5 / min(shape[1], width)
    return abs(shape[0] * width / (shape[1] * height) - 1) <= max(_ASPECT_TOLERANCE, rounding)


def require_fit(shape: tuple[int, ...], height: int, width: int) -> None:
    if not fits(shape, height, width):
        raise UserError(
            f"the mask is {shape[1]}×{shape[0]} and the image is {width}×{height}, "
            "which is another shape."
        )


def _resized(plane: Array, height: int, width: int) -> Array:
    for axis, size in ((1, width), (0, height)):
        if plane.shape[axis] != size:
            centers = (2 * np.arange(size) + 1) * plane.shape[axis] // (2 * size)
            plane = plane.take(centers, axis)
    return read_only(plane)
