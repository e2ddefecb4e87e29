"""Small images whose right answers are known."""

import csv
from pathlib import Path

import numpy as np
import PIL.Image
import skimage.data
import tifffile

from core.images.image import Image

RED, GREEN, BLUE = (200, 30, 30), (40, 190, 60), (20, 40, 180)
GLASS, PINK, PURPLE = (238, 236, 240), (215, 130, 170), (85, 45, 130)


def stripes(*colors, widths=None, height=20):
    widths = widths or [10] * len(colors)
    return np.repeat(np.array([colors] * height, np.uint8), widths, axis=1)


def photograph(step=4):
    return Image(skimage.data.coffee()[::step, ::step])


def slide(purple=20, pink=30, glass=50, seed=0, light=1.0):
    """Grainy stripes whose widths are percentages."""
    clean = stripes(PURPLE, PINK, GLASS, widths=[purple, pink, glass], height=60)
    grainy = clean + np.random.default_rng(seed).normal(0, 2, clean.shape)
    return np.clip(np.rint(grainy * light), 0, 255).astype(np.uint8)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, **options)
    return path


def load(path):
    with PIL.Image.open(path) as image:
        return np.array(image)


def save_channels(path, channels, **metadata):
    """An OME-TIFF, from planes by name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"axes": "CYX", "Channel": {"Name": list(channels), **metadata}}
    stack = np.stack(list(channels.values()))
    tifffile.imwrite(path, stack, ome=True, photometric="minisblack", metadata=metadata)
    return path


def fluorescence(nuclei=20, cytoplasm=30, seed=0):
    """Planes of 12-bit stripes whose widths are percentages; the rest is dark."""
    widths, rng = [nuclei, cytoplasm, 100 - nuclei - cytoplasm], np.random.default_rng(seed)
    levels = {"DAPI": [3000, 200, 100], "GFP": [300, 1500, 100]}
    return {
        name: (np.repeat(row, widths) + rng.integers(0, 40, (60, 100))).astype(np.uint16)
        for name, row in levels.items()
    }


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
