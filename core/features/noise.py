"""Seeded noise, defined as in `skimage.util.random_noise`."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Array
from core.base.parallel import map_chunks
from core.errors import UserError

NOISE_KINDS = ("speckle", "gaussian", "salt-pepper")

_CHUNK_VALUES = 1 << 17


@dataclass(frozen=True)
class Noise:
    kind: str
    amount: float
    """A variance on values from 0 to 1 or, for salt and pepper, the share of values replaced."""

    def __post_init__(self) -> None:
        if self.kind not in NOISE_KINDS:
            raise UserError(f"Unknown noise '{self.kind}'. Choose from {', '.join(NOISE_KINDS)}.")
        if not 0 <= self.amount <= 1:
            raise UserError(f"The amount of noise must be from 0 to 1, not {self.amount:g}.")


def add_noise(pixels: Array, noise: Noise, seed: int) -> Array:
    """A copy with noise in each channel. A seed gives one pattern, which the amount strengthens."""
    white = int(np.iinfo(pixels.dtype).max)
    noisy = pixels.copy()

    def disturb(start: int, stop: int) -> None:
        values = noisy.reshape(-1)[start:stop]
        random = np.random.default_rng([seed, start])
        if noise.kind == "salt-pepper":
            draws = random.random(values.size, np.float32)
            values *= draws >= noise.amount / 2
            values |= (draws >= 1 - noise.amount / 2) * values.dtype.type(white)
        else:
            shifted = random.standard_normal(values.size, np.float32)
            shifted *= noise.amount**0.5
            shifted *= values if noise.kind == "speckle" else white
            shifted += values
            values[:] = np.rint(shifted, out=shifted).clip(0, white, out=shifted)

    map_chunks(disturb, noisy.size, _CHUNK_VALUES)
    return noisy
