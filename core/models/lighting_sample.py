"""The pixels that an image's lighting is judged by. Turning or flipping it gives the same ones."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.base.arrays import Array
from core.images.image import Image
from core.images.srgb import Rgb

_PIXELS_TO_LEARN = 20_000
_PIXELS_TO_RECOGNIZE = 400


@dataclass(frozen=True, eq=False)
class LightingSample:
    """What is kept of a learning image."""

    values: Array
    """(N, channels): colors from 0 to 255, or raw channels."""
    is_raw: bool = False
    fingerprint: int | None = None

    @classmethod
    def of(cls, image: Image) -> "LightingSample":
        values = included_values(image, _PIXELS_TO_LEARN) / np.float32(image.levels_per_unit)
        return cls(values, bool(image.channels), fingerprint(image))

    @classmethod
    def guessed(cls, background: Rgb, colors: Array) -> "LightingSample":
        """Without the image: a narrow peak of background, and the (N, 3) colors of the clusters.
        How those spread is not known, so they are made even, grainy and shaded alike."""
        rng, count = np.random.default_rng(0), _PIXELS_TO_LEARN // 2
        parts = [rng.normal(background, 2, (count // 2, 3))]
        colors = colors[abs(colors - background).max(axis=1) > 8]
        for grain, shading in ((2, 0), (5, 0.02), (8, 0.12)) if len(colors) else ():
            shaded = rng.choice(colors, count) * rng.normal(1, shading, (count, 1))
            parts.append(rng.normal(shaded, grain))
        is_gray = np.ptp([background, *colors], axis=1).max() < 1
        return cls(np.concatenate(parts)[:, : 1 if is_gray else 3].clip(0, 255))


def included_values(image: Image, count: int) -> Array:
    """(N, channels): about `count` of the included pixels, in no particular order."""
    if image.included is None:
        return _on_lattice(image.values, count)
    for tries in (count, 8 * count, 64 * count):
        if np.count_nonzero(included := _on_lattice(image.included, tries)) >= count // 4:
            return np.asarray(_on_lattice(image.values, tries)[included[:, 0]])
    return np.asarray(image.values[image.included])


def fingerprint(image: Image) -> int:
    """The same for every copy of an image, whatever is excluded from it."""
    return zlib.crc32(np.sort(_on_lattice(image.values, _PIXELS_TO_RECOGNIZE), axis=None).data)


def _on_lattice(values: Array, count: int) -> Array:
    height, width = values.shape[:2]
    return values.reshape(height * width, -1).take(_lattice(height, width, count), axis=0)


@lru_cache(maxsize=16)
def _lattice(height: int, width: int, count: int) -> Array:
    spacing = max((height * width / count) ** 0.5, 1)
    return np.ravel(_lines(height, spacing)[:, None] * width + _lines(width, spacing))


def _lines(length: int, spacing: float) -> Array:
    """Mirrored about the middle, and uneven, so that no regular pattern falls in step."""
    if spacing == 1:
        return np.arange(length)
    pairs = max(round(length / spacing / 2), 1)
    places = (np.arange(pairs) + np.random.default_rng(0).random(pairs)) * length / pairs / 2
    return np.union1d(places.astype(int), length - 1 - places.astype(int))
