"""The space that prototypes live in: a pixel's color or channels, and any further features."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from core.base.arrays import Array, Floats, aligned_rows
from core.base.parallel import map_items
from core.features.color_spaces import SPACES
from core.features.kinds import ChannelFeature, ColorFeature, Feature, PositionFeature, ValueFeature
from core.features.placement import Placement
from core.images.formats.depth import data_range
from core.images.image import Image
from core.images.tiles import Tile, tile_boxes


class FeatureChoice(Protocol):
    @property
    def space(self) -> str: ...

    @property
    def position(self) -> float: ...


@dataclass(frozen=True)
class FeatureSpace:
    value_feature: ValueFeature
    extras: tuple[Feature, ...] = ()

    @classmethod
    def of(cls, image: Image, choice: FeatureChoice) -> "FeatureSpace":
        spread = SPACES[choice.space].range
        if image.channels and choice.position:
            spread = float(np.ptp(data_range(image.values, image.included))) or 1.0
        return cls.named(image.used_channels, choice, (image.width, image.height), spread)

    @classmethod
    def named(
        cls,
        channels: tuple[str, ...],
        choice: FeatureChoice,
        size: tuple[int, int] = (1, 1),
        spread: float = 1.0,
    ) -> "FeatureSpace":
        """Without an image, which only the features that do not carry over would need."""
        center = (size[0] - 1) / 2, (size[1] - 1) / 2
        position = PositionFeature(choice.position * spread / max(size), center)
        return cls(
            ChannelFeature(channels) if channels else ColorFeature(choice.space),
            (position,) if choice.position else (),
        )

    @property
    def parts(self) -> tuple[Feature, ...]:
        return self.value_feature, *self.extras

    @property
    def name(self) -> str:
        return self.value_feature.space

    @property
    def value_axes(self) -> int:
        return len(self.value_feature.axes)

    @property
    def dimensions(self) -> int:
        return sum(len(part.axes) for part in self.parts)

    @property
    def halo(self) -> int:
        return max(part.halo for part in self.parts)

    @property
    def by_value_alone(self) -> bool:
        return all(part.by_value_alone for part in self.parts)

    @property
    def carries_over(self) -> bool:
        return all(part.carries_over for part in self.parts)

    def features(self, tile: Tile) -> Array:
        """(dimensions, pixels) float32, row by row. Within `halo` of a cut edge they are wrong."""
        features, first = aligned_rows(self.dimensions, len(tile.flat_values)), 0
        for part in self.parts:
            part.fill(tile, features[first : first + len(part.axes)])
            first += len(part.axes)
        return features

    def included_features(self, image: Image) -> Array:
        """The `features` of an image's included pixels."""
        if (included := image.included) is None:
            return self.features(image.whole())
        boxes = tile_boxes(image)
        ends = np.cumsum([np.count_nonzero(included[box.slices]) for box in boxes])
        features = aligned_rows(self.dimensions, int(ends[-1]))

        def fill(index: int) -> None:
            box = boxes[index]
            outer = box.grown(self.halo, image.height, image.width)
            planes = self.features(image.read(outer)).reshape(-1, *outer.shape)
            span = slice(ends[index - 1] if index else 0, ends[index])
            for row, plane in zip(features, planes, strict=True):
                row[span] = plane[box.within(outer).slices][included[box.slices]]

        map_items(fill, range(len(boxes)))
        return features

    def prototype(self, placement: Placement) -> Floats:
        return np.concatenate([part.coordinates(placement) for part in self.parts])

    def prototypes(self, placed: tuple[Placement, ...]) -> Floats:
        return np.array([self.prototype(one) for one in placed]).reshape(-1, self.dimensions)

    def placement(self, prototype: Floats, locked: bool = False) -> Placement:
        placement = self.value_feature.placement(prototype[: self.value_axes])
        position = self.pixel_positions(prototype)
        at = None if position is None else (float(position[0]), float(position[1]))
        return replace(placement, position=at, locked=locked)

    def pixel_positions(self, prototypes: Floats) -> Floats | None:
        """(..., 2): where they lie on the image, if position is a feature."""
        last = self.parts[-1]
        return (
            prototypes[..., -2:] / last.units_per_pixel
            if isinstance(last, PositionFeature)
            else None
        )

    def values(self, prototypes: Floats) -> Floats:
        """The pixel values at the prototypes, on the common scale."""
        return self.value_feature.values(prototypes[:, : self.value_axes])
