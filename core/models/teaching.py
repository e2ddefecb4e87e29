"""The classes that are taught with strokes or masks, and what was learned of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from core.base.arrays import UNCLASSIFIED
from core.errors import UserError
from core.images.srgb import Rgb, as_rgb
from core.models.classes import MappedClass, PixelClass
from core.models.false_colors import FALSE_COLORS
from core.models.fitted import Matrix
from core.models.known_values import KnownValues
from core.models.lighting import Lighting
from core.models.taught.context import context_kinds
from core.models.taught.network import Network
from core.models.taught.pyramid import Planes
from core.regions.strokes import Stroke

Use = Literal["cut out", "teach"]
"""Whether strokes mean what they lie on, in their image, or all that is like it, in any."""
MAX_TAUGHT = 64
UNMARKED = UNCLASSIFIED


@dataclass(frozen=True)
class TaughtWeights:
    """All that labeling another image needs, as plain numbers."""

    class_ids: tuple[int, ...]
    """Of the networks' outputs."""
    planes: Planes
    pixel_size_um: float | None
    first: Network
    second: Network
    known: KnownValues
    whites: tuple[Rgb, ...]
    """Each learning image's usual bright color."""
    example_means: Matrix
    example_pixels: tuple[float, ...]
    lighting: Lighting | None = None

    def __post_init__(self) -> None:
        features, outputs = len(self.planes.feature_kinds()), len(self.class_ids)
        shapes = (features, outputs), (features + len(context_kinds(outputs)), outputs)
        if (self.first.shape, self.second.shape) != shapes:
            raise UserError("The networks do not fit the classes and channels.")
        channels = len(self.planes.channel_peaks)
        if [len(row) for row in self.example_means] != [channels or 3] * len(self.example_pixels):
            raise UserError("The classes and their means do not match.")
        self.known.require_fit(channels)


@dataclass(frozen=True)
class Teaching:
    """A class's label is its index in `classes`."""

    use: Use
    classes: tuple[PixelClass, ...] = ()
    mask_values: tuple[tuple[str, int], ...] = ()
    """The class of each value of the images' masks. Empty if only strokes teach."""
    weights: TaughtWeights | None = None

    def __post_init__(self) -> None:
        if len(self.classes) > MAX_TAUGHT:
            raise UserError(f"At most {MAX_TAUGHT} classes can be taught.")
        used = [*dict(self.mask_values).values(), *(self.weights.class_ids if self.weights else ())]
        if len(self.label_of) < len(self.classes) or not set(used) <= set(self.label_of):
            raise UserError("The taught classes do not match what refers to them.")

    @property
    def label_of(self) -> dict[int, int]:
        return {one.id: label for label, one in enumerate(self.classes)}

    @property
    def mask_labels(self) -> dict[str, int]:
        """The label of each value in the masks."""
        return {value: self.label_of[class_id] for value, class_id in self.mask_values}

    @property
    def background_label(self) -> int:
        """Of the first background, or UNCLASSIFIED."""
        labels = (label for label, one in enumerate(self.classes) if one.role == "background")
        return next(labels, UNCLASSIFIED)

    def labels_of(self, strokes: Sequence[Stroke]) -> list[int]:
        """The eraser's is UNMARKED."""
        labels = self.label_of
        return [UNMARKED if one.class_id is None else labels[one.class_id] for one in strokes]

    def mapped(self) -> tuple[MappedClass, ...]:
        """Each stands for one cluster, itself, so that the edits of classes apply to it."""
        return tuple(
            MappedClass.of(one, (label,), as_rgb(FALSE_COLORS[label]))
            for label, one in enumerate(self.classes)
        )

    def with_class(self, name: str = "") -> "Teaching":
        """With one more, which has a color and a name of its own."""
        names, colors = {one.name for one in self.classes}, {one.color for one in self.classes}
        name = name or unused_name(len(names) + 1, names)
        color = next(rgb for rgb in map(as_rgb, FALSE_COLORS) if rgb not in colors)
        added = PixelClass(max(self.label_of, default=0) + 1, name, color)
        return replace(self, classes=(*self.classes, added))


def unused_name(number: int, names: Collection[str]) -> str:
    """With this number or the next free one, since one name means one class."""
    return next(name for n in count(number) if (name := f"Class {n}") not in names)
