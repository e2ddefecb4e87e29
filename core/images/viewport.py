"""Seeing just the part of an image that a screen shows, at the screen's resolution."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import EXCLUDED, Array, Bytes, read_only
from core.base.jit import kernel
from core.base.lazy import lazy
from core.base.parallel import map_bands
from core.images.channels import mixed_pixels
from core.images.image import Image
from core.images.tiles import Tile


@dataclass(frozen=True)
class Viewport:
    """`width` × `height` points, `step` image pixels apart, from the corner (`left`, `top`)."""

    left: float
    top: float
    step: float
    width: int
    height: int

    @classmethod
    def whole(cls, image: Image, longest: int) -> "Viewport":
        step = max(image.width, image.height) / longest
        width, height = (max(round(size / step), 1) for size in (image.width, image.height))
        return cls(0, 0, step, width, height)

    def lines(self, image: Image, within: float = 0.5) -> tuple[Array, Array]:
        """The image's rows and columns, taken `within` each step."""
        rows = self.top + (np.arange(self.height) + within) * self.step
        columns = self.left + (np.arange(self.width) + within) * self.step
        return (
            np.clip(rows, 0, image.height - 1).astype(np.int64),
            np.clip(columns, 0, image.width - 1).astype(np.int64),
        )


class ViewportImage:
    """An image through a viewport. What it works out is kept for the next frame."""

    def __init__(self, image: Image, viewport: Viewport) -> None:
        self.image, self.viewport = image, viewport
        self._rows, self._columns = viewport.lines(image)

    def crop(self, full_size: Array) -> Array:
        return full_size.take(self._rows, axis=0).take(self._columns, axis=1)

    @lazy
    def tile(self) -> Tile:
        image = self.image
        masks = (
            None if one is None else self.crop(one) for one in (image.included, image.out_of_range)
        )
        return Tile(read_only(self.crop(image.values)), self._rows, self._columns, *masks)

    @lazy
    def photo(self) -> Bytes:
        """(height, width, 4) RGBA. Each point of a color image is the mean of four."""
        image, viewport = self.image, self.viewport
        if image.channels:  # Only what is seen is mixed, so that a change of contrast is quick.
            pixels = mixed_pixels(self.tile.values, image.channels)
            taps = [(np.arange(viewport.height), np.arange(viewport.width))] * 2
        else:
            pixels, taps = image.pixels, [viewport.lines(image, 0.25), viewport.lines(image, 0.75)]
        rows, columns = (np.stack(pair) for pair in zip(*taps, strict=True))
        photo = np.full((viewport.height, viewport.width, 4), 255, np.uint8)
        scale = image.display_gain * 255 / image.white / 4
        map_bands(lambda at: _gather(pixels, rows, columns, at.start, scale, photo[at]), photo)
        if image.alpha is not None:
            photo[..., 3] = self.crop(image.alpha) // (image.white // 255)
        return photo

    @lazy
    def blank_labels(self) -> Bytes:
        """0, or EXCLUDED."""
        if self.image.included is None:
            return np.zeros((self.viewport.height, self.viewport.width), np.uint8)
        return np.asarray(~self.crop(self.image.included) * np.uint8(EXCLUDED))


def thumbnail(image: Image, longest: int) -> Bytes:
    return ViewportImage(image, Viewport.whole(image, longest)).photo


def reduced(image: Image, longest: int) -> Image:
    """A small copy to show, whose channels can still be given other colors."""
    visible = ViewportImage(image, Viewport.whole(image, longest))
    if image.channels:
        return Image(visible.tile.values, channels=image.channels, path=image.path)
    return Image(visible.photo[..., :3], alpha=visible.photo[..., 3], path=image.path)


@kernel
def _gather(pixels: Array, rows: Array, columns: Array, top: int, scale: float, out: Bytes) -> None:
    for y in range(len(out)):
        above, below, line = pixels[rows[0, top + y]], pixels[rows[1, top + y]], out[y]
        for x in range(len(line)):
            left, right = np.uint64(columns[0, x]), np.uint64(columns[1, x])
            for c in range(3):
                total = (
                    np.int64(above[left, c]) + above[right, c] + below[left, c] + below[right, c]
                )
                line[x, c] = min(int(total * scale + 0.5), 255)
