"""A reference segmentation, and how the classes of a file become one."""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import UNCLASSIFIED, Array, Bytes, Floats, Mask, read_only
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
    objects: Array | None = None
    """(height, width), if the mask was read as objects: each one's number, and 0 elsewhere."""
    notes: tuple[str, ...] = ()
    """Sentences on how the mask was read, to show after its name."""
    crowds: Mask | None = None
    """(height, width): where there are objects that `objects` does not tell apart."""

    def classes_with_objects(self) -> list[int]:
        if self.objects is None:
            return []
        is_object = self.objects > 0 if self.crowds is None else (self.objects > 0) | self.crowds
        is_object = is_object if self.included is None else is_object & self.included
        return list(map(int, np.flatnonzero(count_labels(self.labels[is_object], len(self.names)))))


@dataclass(frozen=True, eq=False)
class Classes:
    """What a mask says, at its own size."""

    labels: Array
    names: tuple[str, ...]
    colors: Array
    """(classes, 1 or 3): as in the file, where they may be no good for display."""
    included: Mask | None = None
    numbers: Floats | None = None
    """Each class's gray value, or else its palette index, if all have one."""
    indices: Floats | None = None
    """Each class's palette index."""
    is_deep: bool = False
    """Whether the file has integers of more than 8 bits, as instance masks tend to."""
    objects: Array | None = None
    notes: tuple[str, ...] = ()
    crowds: Mask | None = None

    @classmethod
    def named_by_value(cls, labels: Array, values: Array) -> "Classes":
        numbers = values[:, 0] if values.shape[1] == 1 else None
        return cls(labels, tuple(map(name_of, values)), values, numbers=numbers)

    def sizes(self) -> Array:
        """The number of included pixels in each class."""
        labels = self.labels if self.included is None else self.labels[self.included]
        return count_labels(labels, len(self.names))

    def only(self, kept: Mask) -> "Classes":
        """Without the other classes, whose pixels are no longer included."""
        included = kept[self.labels] if self.included is None else kept[self.labels] & self.included
        new_labels = ((np.cumsum(kept) - 1) * kept).astype(self.labels.dtype)
        return replace(
            self,
            labels=new_labels[self.labels],
            names=tuple(name for name, keep in zip(self.names, kept, strict=True) if keep),
            colors=self.colors[kept],
            included=None if included.all() else included,
            numbers=None if self.numbers is None else self.numbers[kept],
            indices=None if self.indices is None else self.indices[kept],
        )

    def as_truth(self, height: int, width: int, source: str) -> Truth:
        count = len(self.names)
        if count > MAX_CLASSES:
            raise UserError(f"it has {count:,} classes, and the most is {MAX_CLASSES:,}.")
        labels = self.labels.astype(np.uint8 if count <= UNCLASSIFIED else np.uint16, copy=False)
        labels = resized(labels, height, width)
        included, objects, crowds = (
            None if plane is None else resized(plane, height, width)
            for plane in (self.included, self.objects, self.crowds)
        )
        pixels = count_labels(labels if included is None else labels[included], count)
        colors = display_colors(self.colors)
        details = source, objects, self.notes, crowds
        return Truth(labels, self.names, colors, pixels, included, *details)


def name_of(value: Array) -> str:
    """`128` or `#ff0000`. A gray is a number even in a color file, so it has one name in a set."""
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


def resized(plane: Array, height: int, width: int) -> Array:
    for axis, size in ((1, width), (0, height)):
        if plane.shape[axis] != size:
            centers = (2 * np.arange(size) + 1) * plane.shape[axis] // (2 * size)
            plane = plane.take(centers, axis)
    return read_only(plane)
