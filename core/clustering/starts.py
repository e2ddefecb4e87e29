"""The first prototypes of a run."""

import itertools
import math

import numpy as np

from core.base.arrays import Floats
from core.clustering.kernels import nearest_squared
from core.clustering.kmeans_plus_plus import kmeans_plus_plus
from core.clustering.sampled_image import SampledImage
from core.clustering.settings import TRAP, Settings
from core.clustering.traps import find_trap
from core.features.placement import Placement, pixel_placement
from core.images.image import Image


def make_start(sampled: SampledImage, settings: Settings) -> Floats:
    """The placed prototypes, then as many from the settings' start as K still needs."""
    if settings.start == TRAP:
        return sampled.space.prototypes(find_trap(sampled, settings).placed)
    placed = sampled.space.prototypes(settings.placed)
    needed = settings.k - len(placed)
    if not needed:
        return placed
    samples, rng = sampled.fitted, np.random.default_rng(settings.seed)
    if settings.start == "kmeans++":
        return kmeans_plus_plus(samples.summary, placed, settings.k, rng)
    if settings.start == "random":
        pixels = rng.choice(samples.pixels, needed, replace=needed > samples.pixels)
        rest = samples.points(samples.holding(pixels))
    elif settings.start == "far":
        corners = _far_prototypes(sampled)
        gaps = [nearest_squared(samples.features, corner[None]).min() for corner in corners]
        rest = np.tile(corners[np.argmax(gaps)], (needed, 1))
    else:
        rest = sampled.space.prototypes(_on_the_image(sampled.image, settings.start, needed))
    return np.vstack([placed, rest])


def _far_prototypes(sampled: SampledImage) -> Floats:
    space = sampled.space
    points = space.value_feature.far_points(sampled.fitted.features[: space.value_axes])
    return space.prototypes(tuple(map(space.value_feature.placement, points)))


def _on_the_image(image: Image, start: str, k: int) -> tuple[Placement, ...]:
    right, bottom = image.width - 1, image.height - 1
    anchors = {
        "corner": [(0, 0)],
        "corners": [(0, 0), (right, bottom), (right, 0), (0, bottom)],
        "center": [(image.width // 2, image.height // 2)],
    }[start]
    groups = [_pixels_near(image, x, y, k) for x, y in anchors]
    in_turn = itertools.chain.from_iterable(zip(*groups, strict=True))
    return tuple(pixel_placement(image, x, y) for x, y in itertools.islice(in_turn, k))


def _pixels_near(image: Image, x: int, y: int, k: int) -> list[tuple[int, int]]:
    """The K included pixels nearest to a point, repeated if the image has fewer."""
    everywhere = np.broadcast_to(True, (image.height, image.width))
    included = everywhere if image.included is None else image.included
    reach = math.isqrt(k) + 1
    while True:
        top, left = max(y - reach, 0), max(x - reach, 0)
        window = included[top : y + reach + 1, left : x + reach + 1]
        if np.count_nonzero(window) >= k or window.shape == included.shape:
            break
        reach += reach // 8 + 1
    rows, columns = np.nonzero(window)
    order = np.argsort((rows + top - y) ** 2 + (columns + left - x) ** 2, kind="stable")
    return [(int(columns[i]) + left, int(rows[i]) + top) for i in np.resize(order[:k], k)]
