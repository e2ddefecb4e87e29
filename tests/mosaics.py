"""Mosaics of textures that have one mean gray, with their true regions."""

from pathlib import Path

import numpy as np
import PIL.Image
import skimage.data
from scipy import ndimage

BAND_MIDDLES = 60, 180, 300
"""The x of each band of `three_grains`."""


def photographed(name, shape, angle=0, zoom=1):
    """scikit-image's brick, grass or gravel, with mean 0 and standard deviation 1."""
    gray = np.asarray(PIL.Image.open(Path(skimage.data.__file__).with_name(f"{name}.png")), float)
    gray = ndimage.gaussian_filter(gray, max(1 / zoom - 1, 0) / 2)
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    turn = np.array([[cos, -sin], [sin, cos]]) / zoom
    offset = np.array(gray.shape) / 2 - turn @ shape / 2
    gray = ndimage.affine_transform(gray, turn, offset, shape, order=1, mode="grid-wrap")
    return (gray - gray.mean()) / gray.std()


def grain(shape, blur, seed=0):
    """Noise that is blurred by `blur`, which may differ down and across."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur)
    return noise / noise.std()


def scattered_regions(shape, k, count, seed):
    """`count` cells with wavy borders, of `k` classes in turn."""
    rng = np.random.default_rng(seed)
    tries = rng.random((200, count, 2)) * shape
    gaps = np.linalg.norm(tries[:, :, None] - tries[:, None], axis=3) + 1e9 * np.eye(count)
    centers = tries[gaps.min(axis=(1, 2)).argmax()]
    y, x = np.indices(shape)
    wave = min(shape) / 50
    y, x = y + wave * np.sin(x / wave / 3), x + wave * np.sin(y / wave / 4)
    return (np.argmin([np.hypot(y - cy, x - cx) for cy, cx in centers], 0) % k).astype(np.uint8)


def mosaic(textures, truth, contrast=25):
    """(height, width, 3) uint8."""
    gray = np.clip(128 + contrast * np.choose(truth, textures), 0, 255).round().astype(np.uint8)
    return np.dstack([gray] * 3)


def photographed_mosaic(shape, k, count, seed):
    """The pixels and the truth, with up to five textures."""
    rng = np.random.default_rng(seed)
    kinds = [("grass", 0, 1), ("gravel", 0, 1), ("brick", 0, 0.5), ("brick", 70, 0.5)]
    kinds.append(("gravel", 30, 0.4))
    textures = [photographed(kinds[i][0], shape, *kinds[i][1:]) for i in rng.permutation(5)[:k]]
    truth = scattered_regions(shape, k, count, seed)
    return mosaic(textures, truth), truth


def scaled(pixels, truth, factor):
    size = [round(side * factor) for side in truth.shape[::-1]]
    return (
        np.asarray(PIL.Image.fromarray(pixels).resize(size, PIL.Image.BICUBIC)),
        np.asarray(PIL.Image.fromarray(truth).resize(size, PIL.Image.NEAREST)),
    )


def three_grains():
    """Three upright bands, of a fine, a streaked and a coarse grain, and their truth."""
    shape = 200, 360
    truth = np.broadcast_to(np.arange(360) // 120, shape).astype(np.uint8)
    textures = [grain(shape, blur, seed) for seed, blur in enumerate((0.5, (2, 0.5), 1.6))]
    return mosaic(textures, truth), truth
