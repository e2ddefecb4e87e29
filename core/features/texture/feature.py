"""Texture among the other features: the axes, and the way between them and placements."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array, Floats, aligned_rows
from core.base.lazy import lazy
from core.features.color_spaces import SPACES
from core.features.kinds import ValueFeature
from core.features.placement import TEXTURE_AXES, Placement, TexturePlace
from core.features.texture.coordinates import Texture
from core.features.texture.patches import NO_PATCH, Patches
from core.images.image import Image
from core.images.tiles import Tile

AXES = tuple(f"Texture {number}" for number in range(1, TEXTURE_AXES + 1))

_LANDMARKS, _PIXELS_OF_A_PLACE = 2000, 7
_ALIKE = 0.25  # Of the spread of all features.
_ALIKE_IN_COLOR = 0.02  # The share of the landmarks that give a color its usual texture.


@dataclass(frozen=True, eq=False)
class TextureFeature:
    """It stands for the value features too, since it replaces a pixel's color by its patch's."""

    value_feature: ValueFeature
    size: float
    patches: Patches
    features: Array
    """(value axes + TEXTURE_AXES, patches) float32."""
    landmarks: Floats
    """(N, value axes + TEXTURE_AXES): the features of some pixels, in random order."""
    landmark_pixels: Array
    """(N, 2): their x and y."""

    @classmethod
    def of(cls, image: Image, value_feature: ValueFeature, size: float | None) -> "TextureFeature":
        texture, axes = Texture.of(image, size), len(value_feature.axes)
        patches = texture.patches
        features = aligned_rows(axes + TEXTURE_AXES, len(patches.counts))
        value_feature.fill(Tile.of_values(patches.values), features[:axes])
        unit = 1 if image.channels else SPACES[value_feature.space].range / 255 / 3**0.5
        features[axes:] = unit * texture.coordinates
        x, y = patches.spread_pixels(_LANDMARKS)
        landmarks = features[:, patches.index[y, x]].T.astype(np.float64)
        return cls(value_feature, texture.size, patches, features, landmarks, np.c_[x, y])

    def coordinates(self, placement: Placement) -> Floats:
        """On the value axes and the texture axes. A placement on a pixel gets that pixel's
        features, and one with only a color gets the texture that usually goes with it."""
        color, place = self.value_feature.coordinates(placement), placement.texture
        if place and (texture := self._texture_of(place.pixels)) is not None:
            return np.concatenate([color, texture + place.offset])
        if placement.position and (patch := self.patches.at(*placement.position)) != NO_PATCH:
            return self.features[:, patch].astype(np.float64)
        gaps = ((self.landmarks[:, : len(color)] - color) ** 2).sum(axis=1)
        alike = gaps <= np.quantile(gaps, _ALIKE_IN_COLOR)
        return np.concatenate([color, self.landmarks[alike, len(color) :].mean(axis=0)])

    def place(self, point: Floats) -> TexturePlace:
        """Of a point that begins with the value axes and the texture axes."""
        point = point[: len(self.features)]
        distances = np.linalg.norm(self.landmarks - point, axis=1)
        # Not just the nearest, which lie side by side, where one exclusion could cover them all.
        near = np.flatnonzero(distances <= distances.min() + self._leeway)[:_PIXELS_OF_A_PLACE]
        offset = (point - np.median(self.landmarks[near], axis=0))[-TEXTURE_AXES:]
        pixels = tuple((x, y) for x, y in self.landmark_pixels[near].tolist())
        return TexturePlace(pixels, tuple(offset.tolist()))

    @lazy
    def _leeway(self) -> float:
        return float(_ALIKE * np.sqrt(self.landmarks.var(axis=0).sum()))

    def _texture_of(self, pixels: tuple[tuple[int, int], ...]) -> Floats | None:
        """None if all of them are excluded."""
        patches = [patch for x, y in pixels if (patch := self.patches.at(x, y)) != NO_PATCH]
        textures = self.features[-TEXTURE_AXES:, patches].astype(np.float64)
        return np.median(textures, axis=1) if patches else None
