"""The space that prototypes live in: a pixel's color or channels, and any further features."""

from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from core.base.arrays import Array, Floats, aligned_rows
from core.base.lazy import lazy
from core.base.parallel import map_items
from core.errors import UserError
from core.features.color_spaces import SPACES
from core.features.kinds import ChannelFeature, ColorFeature, Feature, PositionFeature, ValueFeature
from core.features.placement import TEXTURE_AXES, Placement
from core.features.texture.feature import TextureFeature
from core.images.formats.depth import data_range
from core.images.image import Image
from core.images.tiles import Tile, tile_boxes


class FeatureChoice(Protocol):
    @property
    def space(self) -> str: ...

    @property
    def position(self) -> float: ...

    @property
    def texture(self) -> Literal["off", "auto"] | float: ...


@dataclass(frozen=True)
class FeatureSpace:
    """Its axes are those of the values, then of the texture, then of the extras."""

    value_feature: ValueFeature
    extras: tuple[Feature, ...] = ()
    uses_texture: bool = False
    texture: TextureFeature | None = None
    """None without an image, too."""

    @classmethod
    def of(cls, image: Image, choice: FeatureChoice) -> "FeatureSpace":
        spread = SPACES[choice.space].range
        if image.channels and choice.position:
            spread = float(np.ptp(data_range(image.values, image.included))) or 1.0
        space = cls.named(image.used_channels, choice, (image.width, image.height), spread)
        if not space.uses_texture:
            return space
        size = None if isinstance(choice.texture, str) else choice.texture
        return replace(space, texture=TextureFeature.of(image, space.value_feature, size))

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
            choice.texture != "off",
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
    def plotted_axes(self) -> int:
        """How many of the first axes a plot can show: all but those of position."""
        return self.value_axes + TEXTURE_AXES * self.uses_texture

    @property
    def dimensions(self) -> int:
        return self.plotted_axes + sum(len(part.axes) for part in self.extras)

    @property
    def texture_size(self) -> float | None:
        """In pixels, as it was found or given. A very large image may have raised it."""
        return self.texture.size if self.texture else None

    @property
    def halo(self) -> int:
        return max(part.halo for part in self.parts)

    @property
    def by_value_alone(self) -> bool:
        return not self.uses_texture and all(part.by_value_alone for part in self.parts)

    @property
    def carries_over(self) -> bool:
        return not self.uses_texture and all(part.carries_over for part in self.parts)

    def require_carrying_over(self, consequence: str) -> None:
        """`consequence` follows "so", and says what cannot be done with features of one image."""
        remedies = {"position": "set the position weight to 0"} if self.extras else {}
        remedies |= {"texture": "turn texture off"} if self.uses_texture else {}
        if remedies:
            raise UserError(
                f"{' and '.join(remedies).capitalize()} features describe one image, "
                f"so {consequence}: {' and '.join(remedies.values())}."
            )

    @lazy
    def patch_features(self) -> Array:
        """With texture: the features of each patch, which all its pixels have."""
        assert self.texture
        centers = self.texture.patches.centers
        places = (
            centers * one.units_per_pixel for one in self.extras if isinstance(one, PositionFeature)
        )
        features = aligned_rows(self.dimensions, len(self.texture.patches.counts))
        return np.concatenate([self.texture.features, *places], out=features)

    def features(self, tile: Tile) -> Array:
        """(dimensions, pixels) float32, row by row. Within `halo` of a cut edge they are wrong."""
        if self.texture:
            return self.patch_features.take(self.texture.patches.under(tile).ravel(), axis=1)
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
        parts = self.texture or self.value_feature, *self.extras
        return np.concatenate([part.coordinates(placement) for part in parts])

    def prototypes(self, placed: tuple[Placement, ...]) -> Floats:
        return np.array([self.prototype(one) for one in placed]).reshape(-1, self.dimensions)

    def placement(self, prototype: Floats, locked: bool = False) -> Placement:
        placement = self.plotted_placement(prototype)
        position = self.pixel_positions(prototype)
        at = None if position is None else (float(position[0]), float(position[1]))
        return replace(placement, position=at, locked=locked)

    def plotted_placement(self, point: Floats) -> Placement:
        """At a point's `plotted_axes`, and so without a position."""
        placement = self.value_feature.placement(point[: self.value_axes])
        return replace(placement, texture=self.texture.place(point)) if self.texture else placement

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
