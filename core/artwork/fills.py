"""Recognizing flat artwork, and finding its fills."""

import numpy as np

from core.artwork.clean_fills import thin_fills
from core.artwork.flatness import PIXEL_ART_COLORS, has_scattered_colors, is_artwork
from core.artwork.noisy_fills import noisy_fills
from core.artwork.survey import RIPPLE, Survey, survey
from core.base.arrays import Array, Floats
from core.clustering.segmentation import segment_image
from core.clustering.settings import MAX_K, Settings
from core.features.color_spaces import from_rgb
from core.images.image import Image

_POSTER_COLORS = 8
_MOST_DOUBTFUL_FILLS = 24
_SHORTEST_GRADIENT = 12
_GRADIENT_STEP = 10
"""In ΔE, between the fills that stand for a gradient."""
_MOST_COMPARED = 1000
_LARGEST_SPRITE = 256**2


def looks_flat(image: Image) -> bool:
    """Whether it is a logo, a chart, pixel art or the like. It takes as long at any size."""
    return not image.channels and is_artwork(image)


def find_fills(image: Image, k: int | None = None) -> Floats:
    """(K, 3) from 0 to 255, the largest first. With `k`, the k that matter most.

    A photograph has no fills, and gets the colors of its clusters.
    """
    most = min(k or MAX_K, MAX_K)
    is_doubtful = not is_artwork(image)
    if is_doubtful and has_scattered_colors(image):
        return _cluster_colors(image, most if k else _POSTER_COLORS)
    seen = survey(image)
    fills, sizes = _all_fills(seen)
    if is_doubtful and _is_continuous(fills):
        return _cluster_colors(image, most if k else _POSTER_COLORS)
    wanted = most if k else min(max(len(fills), 1), most)
    kept = len(fills) if len(fills) < wanted else 0
    if len(fills) < wanted:
        others, counts = _all_colors(seen)
        fills, sizes = np.vstack([fills, others]), np.r_[sizes, counts]
    chosen = _most_important(fills, sizes, kept, wanted)
    return fills[chosen[np.argsort(-sizes[chosen], kind="stable")]]


def _cluster_colors(image: Image, k: int) -> Floats:
    clusters = segment_image(image, Settings(k=k))
    colors = np.rint(clusters.colors[np.argsort(-clusters.pixels, kind="stable")])
    return np.asarray(colors[np.sort(np.unique(colors, True, axis=0)[1])])


def _all_fills(seen: Survey) -> tuple[Floats, Floats]:
    is_sprite = (
        seen.codes.size <= _LARGEST_SPRITE and len(np.unique(seen.codes)) <= PIXEL_ART_COLORS
    )
    if not is_sprite and _is_rippled(seen):
        return noisy_fills(seen)
    solid = seen.colors_at(seen.solid_places[:_MOST_COMPARED])
    thin, sizes = thin_fills(seen, solid[:MAX_K])
    fills, sizes = np.vstack([solid, thin]), np.r_[seen.solid_counts[:_MOST_COMPARED], sizes]
    return (fills, sizes) if is_sprite else _without_gradients(fills, sizes)


def _is_rippled(seen: Survey) -> bool:
    ripples, width = seen.places[seen.kinds == RIPPLE], seen.image.width
    if seen.image.alpha is not None:  # Translucent colors are stored coarsely, and always ripple.
        around = np.clip(ripples + np.c_[[0, -1, 1, -width, width]], 0, seen.codes.size - 1)
        ripples = ripples[seen.opacity_at(around).min(axis=0) > 0.95]
    return len(ripples) > 0.02 * len(seen.places)


def _is_continuous(fills: Floats) -> bool:
    """Whether they are too many or too alike to be more than steps through a photograph."""
    if not _POSTER_COLORS <= len(fills) <= _MOST_DOUBTFUL_FILLS:
        return len(fills) > _MOST_DOUBTFUL_FILLS
    lab = from_rgb(fills, "lab")
    nearest = np.sort(np.linalg.norm(lab[:, None] - lab, axis=2), axis=1)[:, 1]
    return bool(np.median(nearest) < 0.7 * _GRADIENT_STEP)


def _all_colors(seen: Survey) -> tuple[Floats, Floats]:
    places = np.r_[seen.solid_places, seen.places]
    _, first, counts = np.unique(seen.codes_at(places), True, return_counts=True)
    return seen.colors_at(places[first]), counts.astype(float)


def _without_gradients(colors: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Of a chain of colors that are barely apart, keep only a few."""
    apart = np.abs(colors.T[:, None] - colors.T[..., None]).max(axis=0, initial=0)
    is_linked = apart <= 8
    is_chained = (is_linked & (is_linked.sum(axis=1) > 2)).any(axis=1)
    if is_chained.sum() < _SHORTEST_GRADIENT:
        return colors, sizes
    order = np.argsort(is_chained, kind="stable")
    colors, sizes, kept = colors[order], sizes[order], np.count_nonzero(~is_chained)
    chained = _most_important(colors[kept:], sizes[kept:], 0, MAX_K, _GRADIENT_STEP)
    chosen = np.r_[:kept, kept + chained]
    return colors[chosen], sizes[chosen]


def _most_important(colors: Floats, sizes: Floats, kept: int, most: int, step: float = 0) -> Array:
    """The first `kept`, and then each time the one that would be missed most, while any is more
    than `step` from those."""
    lab, errors, chosen = from_rgb(colors, "lab"), np.full(len(colors), 1e6), list[int]()
    while len(chosen) < most and (errors > step**2).any():
        missed = sizes * errors * (errors > step**2)
        chosen.append(len(chosen) if len(chosen) < kept else int(missed.argmax()))
        errors = np.minimum(errors, ((lab - lab[chosen[-1]]) ** 2).sum(axis=1))
    return np.array(chosen, int)
