"""Masks for the tests of ground truth."""

import numpy as np
import tifffile
from PIL import Image

from core.images.truth import MaskOptions, read_truth

Y, X = np.mgrid[:200, :300]
SHAPES = np.select([np.hypot(Y - 90, X - 80) < 55, np.hypot(Y - 110, X - 215) < 45], [2, 1])


def save_and_read(folder, mask, suffix=".png", size=None, how=None, stem="mask", **saving):
    path = folder / f"{stem}{suffix}"
    if suffix == ".tif":
        tifffile.imwrite(path, mask, **saving)
    else:
        (Image.fromarray(mask) if isinstance(mask, np.ndarray) else mask).save(path, **saving)
    (truth,) = read_truth(path, *(size or np.shape(mask)[:2]), how or MaskOptions())
    return truth


def paletted(indices, palette):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(np.array(palette, np.uint8).tobytes())
    return picture


def discs(count, radius=5):
    """Separate discs, numbered from 1."""
    pitch = 2 * radius + 2
    across = X.shape[1] // pitch
    numbers = Y // pitch * across + X // pitch + 1
    inside = np.hypot(Y % pitch - radius, X % pitch - radius) <= radius
    return numbers * (inside & (numbers <= count) & (across * pitch > X))
