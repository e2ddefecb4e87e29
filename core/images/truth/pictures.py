"""The ways in which a picture holds a mask: as values, as transparency, or as paint."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.base.arrays import Array, Mask
from core.base.label_maps import count_labels
from core.images.reading import RawImage
from core.images.truth.cleaning import PhotographError, clean_classes, is_textured
from core.images.truth.pages import color_channel_classes
from core.images.truth.truth import Classes, name_of
from core.images.truth.values import sampled

_GRAY = 12  # The most that the channels of an unpainted pixel differ by.
_VIVID = 48
_NEARLY_PURE = 40


def picture_classes(raw: RawImage) -> Classes:
    if _may_hold_a_class_per_channel(raw) and (channels := color_channel_classes(raw)):
        return channels
    try:
        classes = _classes_by_value(raw)
    except PhotographError:
        if not _adds_up_to_one(raw) or not (channels := color_channel_classes(raw)):
            raise
        return channels
    if raw.palette is not None and raw.values.itemsize == 1:
        return _with_indices(classes, raw)
    return replace(classes, is_deep=raw.values.dtype.kind in "iu" and raw.values.itemsize > 1)


def _may_hold_a_class_per_channel(raw: RawImage) -> bool:
    """Whether it has float probabilities, or an alpha that is set only where no color is."""
    if raw.values.ndim != 3:
        return False
    if raw.alpha is None:
        return raw.values.dtype.kind == "f" and _adds_up_to_one(raw)
    colored, opaque = sampled(raw.values).any(axis=2), sampled(raw.alpha) > 0
    return bool(colored.any() and not (colored & opaque).any()) or _adds_up_to_one(raw)


def _adds_up_to_one(raw: RawImage) -> bool:
    if raw.values.ndim != 3:
        return False
    total = sampled(raw.values).sum(axis=2, dtype=float)
    total += 0 if raw.alpha is None else sampled(raw.alpha)
    one = np.iinfo(raw.values.dtype).max if raw.values.dtype.kind in "iu" else 1
    return bool((np.abs(total / one - 1) < 0.05).all())


def _with_indices(classes: Classes, raw: RawImage) -> Classes:
    """The classes of a paletted file, each with the index that most of its pixels have."""
    count = int(raw.values.max()) + 1
    pairs = classes.labels.astype(np.min_scalar_type(len(classes.names) * count)) * count
    pairs += raw.values
    pixels = count_labels(pairs, len(classes.names) * count).reshape(-1, count)
    indices = pixels.argmax(axis=1).astype(float)
    numbers = indices if classes.numbers is None else classes.numbers
    return replace(classes, numbers=numbers, indices=indices)


def _classes_by_value(raw: RawImage) -> Classes:
    pixels, alpha = _plain_values(raw), raw.alpha
    if alpha is not None and alpha.min() < alpha.max():
        if (pixels == pixels[0, 0]).all():
            return clean_classes(alpha, raw.lossy)
        visible = alpha > alpha.max() / 2
        if not visible.all():
            return _on_transparency(pixels, visible, raw.lossy)
    if pixels.dtype.kind == "f" and not (known := np.isfinite(pixels)).all():
        return replace(clean_classes(_filled(pixels, known), raw.lossy), included=known)
    return _opaque_classes(pixels, raw.lossy)


def _plain_values(raw: RawImage) -> Array:
    """One plane for gray, or three of unsigned integers for color."""
    pixels = raw.values.view(np.uint8) if raw.values.dtype == bool else raw.values
    if raw.palette is not None and pixels.itemsize == 1:
        # Programs reorder palettes, so the color names a class, unless two classes share one.
        used = np.flatnonzero(count_labels(pixels, max(len(raw.palette), int(pixels.max()) + 1)))
        if used[-1] >= len(raw.palette) or len(np.unique(raw.palette[used], axis=0)) < len(used):
            return pixels
        pixels = raw.palette[pixels]
    if pixels.ndim == 2:
        return pixels
    if pixels.dtype.kind != "u" or pixels.itemsize > 2:
        scale = 255 if pixels.dtype.kind == "f" and np.nanmax(pixels) <= 1 else 1
        pixels = np.nan_to_num(pixels * scale).round().clip(0, 65535).astype(np.uint16)
    red, green, blue = np.moveaxis(pixels, 2, 0)
    return red if np.array_equal(red, green) and np.array_equal(red, blue) else pixels


def _opaque_classes(pixels: Array, lossy: bool) -> Classes:
    if pixels.ndim == 2:
        return clean_classes(pixels, lossy)
    rows = sampled(pixels)
    gray = np.ptp(rows, axis=2) <= _GRAY
    if gray.mean() < 0.02 or np.bincount(rows[gray][:, 0]).max() > 0.95 * gray.sum():
        # There is no gray photograph to paint on, only color or a plain backdrop.
        return clean_classes(pixels, lossy)
    readings = [clean_classes, _painted]
    if is_textured(rows, 0.4, gray):
        readings.reverse()
    with suppress(PhotographError):
        return readings[0](pixels, lossy)
    return readings[1](pixels, lossy)


def _painted(pixels: Array, lossy: bool) -> Classes:
    """Paint on a gray photograph. Taking the gray out of each pixel leaves an ordinary mask."""
    if pixels.itemsize > 1:
        pixels = (pixels >> 8).astype(np.uint8)
    rows = sampled(pixels)
    chroma = np.ptp(rows, axis=2)
    tinted = (chroma > (_GRAY if lossy else 2)) & (chroma < _VIVID)
    if tinted.sum() > (chroma >= _VIVID).sum():
        raise PhotographError
    red, green, blue = np.moveaxis(pixels, 2, 0)
    gray = np.minimum(np.minimum(red, green), blue)
    tints = clean_classes(pixels - gray[..., None], lossy=True)  # Thin paint rounds unevenly.
    if len(tints.names) < 2 or tints.colors[0].any() or tints.colors[1:].max(1).min() < _VIVID:
        raise PhotographError
    labels = sampled(tints.labels)
    paints = [_paint(rows[labels == index], tint) for index, tint in enumerate(tints.colors)]
    colors = np.array([tints.colors[0], *paints[1:]])
    if len(np.unique(colors, axis=0)) < len(colors):
        colors = tints.colors
    return Classes(tints.labels, ("unpainted", *map(name_of, colors[1:])), colors)


def _paint(samples: Array, tint: Array) -> Array:
    """The color of opaque paint, or else its tint. People pick pure colors only roughly."""
    color = tint
    if len(samples):
        low, middle, high = np.percentile(samples, (25, 50, 75), axis=0, method="nearest")
        color = middle if (high - low).max() <= _GRAY else tint
    pure = np.where(color > 127, 255, 0)
    return pure if np.abs(color - pure).max() <= _NEARLY_PURE else color


def _on_transparency(pixels: Array, visible: Mask, lossy: bool) -> Classes:
    """Transparency is a class, and the rest is either more classes or a cut-out photograph."""
    shown = Classes(np.zeros(visible.shape, np.uint8), ("opaque",), np.array([[255]]))
    if not is_textured(sampled(pixels), 0.4, sampled(visible)):
        with suppress(PhotographError):
            shown = clean_classes(_filled(pixels, visible), lossy)
    labels = (shown.labels.astype(np.min_scalar_type(len(shown.names))) + 1) * visible
    colors = np.insert(shown.colors, 0, 0, axis=0)
    return Classes(labels, ("transparent", *shown.names), colors)


def _filled(pixels: Array, known: Mask) -> Array:
    """A copy whose other pixels take a common known value, so that they add no class."""
    examples = pixels[known]
    distinct, counts = np.unique(sampled(examples), axis=0, return_counts=True)
    filled = pixels.copy()
    filled[~known] = distinct[counts.argmax()] if len(counts) else 0
    return filled
