"""Full-range samples in any color model as sRGB, through their ICC profile if they have one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import imagecodecs
import numpy as np

from core.base.arrays import Array
from core.images.channels import spread_colors
from core.images.formats.bands import converted, looked_up, packed
from core.images.formats.stored import StoredImage
from core.images.srgb import Rgb

_PROFILE_SPACES = {b"RGB ": ("rgb", 3), b"GRAY": ("gray", 1), b"CMYK": ("cmyk", 4)}
_YCBCR_TO_RGB = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)
# Little CMS prepares its transform again for each band, so these are large.
_TRANSFORM_PIXELS = 1 << 20


@dataclass(frozen=True, eq=False)
class SrgbPixels:
    """The converted colors. Each field means what it does in `Image`."""

    pixels: Array
    own_pixels: Array | None = None
    profile: bytes | None = None
    notes: tuple[str, ...] = ()


def to_srgb(stored: StoredImage, channel_colors: Sequence[Rgb] = ()) -> SrgbPixels:
    samples, profile = stored.samples, stored.profile
    if channel_colors:
        return SrgbPixels(_composite(samples, channel_colors))
    if not profile or stored.model in ("lab", "channels"):
        return SrgbPixels(plain_rgb(stored))
    space, differs = _inspect_profile(profile)
    if space == "rgb" and stored.model != "cmyk":
        own = plain_rgb(stored)
        if not differs:
            return SrgbPixels(own, profile=profile)
        return SrgbPixels(_transformed(own, profile, space), own, profile)
    if space != stored.model:
        note = "The color profile is damaged or does not suit the image, and is ignored."
        return SrgbPixels(plain_rgb(stored), notes=(note,))
    if not differs:
        return SrgbPixels(plain_rgb(stored))
    if space == "gray":
        levels = np.arange(np.iinfo(samples.dtype).max + 1, dtype=samples.dtype)
        greens = _transform(levels[None, :, None], profile, space)[0, :, 1]
        return SrgbPixels(
            looked_up(samples, np.stack([greens] * 3, 1))
        )  # Rounding must not tint it.
    return SrgbPixels(_transformed(samples, profile, space))


def plain_rgb(stored: StoredImage) -> Array:
    """RGB by the color model alone."""
    samples = stored.samples
    if stored.palette is not None:
        return looked_up(samples, stored.palette)
    match stored.model:
        case "gray":
            return packed(np.broadcast_to(samples, (*samples.shape[:2], 3)))
        case "cmyk":
            return converted(samples, _from_inks, samples.dtype, 3)
        case "ycbcr":
            return converted(samples, _from_ycbcr, samples.dtype)
        case "lab":
            return converted(samples, _from_lab, samples.dtype)
        case "channels":
            return _composite(samples, composite_colors(stored))
    return samples


@lru_cache(32)
def _inspect_profile(profile: bytes) -> tuple[str | None, bool]:
    """A profile's color space, or None if unusable, and whether it differs from sRGB."""
    try:
        space, count = _PROFILE_SPACES[profile[16:20]]
        ramp = np.repeat(np.arange(256, dtype=np.uint8), count).reshape(-1, count)
        grid = np.indices([6] * count, np.uint8).reshape(count, -1).T * np.uint8(51)
        probe = np.concatenate([ramp, grid])[None]
        result = _transform(probe, profile, space)
    except (KeyError, imagecodecs.CmsError):
        return None, False
    # The many editions of the sRGB profile round differently, by one level.
    return space, space == "cmyk" or bool(np.abs(result.astype(int) - probe).max() > 1)


def _transformed(samples: Array, profile: bytes, space: str) -> Array:
    return converted(
        samples, lambda band: _transform(band, profile, space), samples.dtype, 3, _TRANSFORM_PIXELS
    )


def _transform(samples: Array, profile: bytes, space: str) -> Array:
    # The optimized transforms interpolate in a coarse table, which errs visibly in these cases.
    exact = space in ("gray", "lab") or (space == "rgb" and samples.dtype == np.uint16)
    return imagecodecs.cms_transform(
        samples[..., 0] if space == "gray" else samples,
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace=space,
        outcolorspace="rgb",
        planar=False,
        intent=imagecodecs.CMS.INTENT.PERCEPTUAL,
        flags=imagecodecs.CMS.FLAGS.NOOPTIMIZE if exact else 0,
    )


def _from_inks(inks: Array) -> Array:
    white = np.iinfo(inks.dtype).max
    paper = (~inks).astype(np.uint32)
    return np.asarray((paper[..., :3] * paper[..., 3:] + white // 2) // white)


def _from_ycbcr(band: Array) -> Array:
    white = np.iinfo(band.dtype).max
    neutral = np.array([0, 1, 1], np.float32) * (white // 2 + 1)
    return np.asarray(((band - neutral) @ _YCBCR_TO_RGB + 0.5).clip(0, white))


def _from_lab(band: Array) -> Array:
    """TIFF's a and b are signed. ICC's are offset and, at 16 bits, in steps of 257 and not 256."""
    lab = band.copy()
    lab[..., 1:] ^= 1 << (8 * band.itemsize - 1)
    if band.dtype == np.uint16:
        lab[..., 1:] = np.minimum(lab[..., 1:], 0xFF00)
        lab[..., 1:] += lab[..., 1:] >> 8
    return _transform(lab, imagecodecs.cms_profile("lab4"), "lab")


def composite_colors(stored: StoredImage) -> tuple[Rgb, ...]:
    """The channels' own colors if they all differ, or else colors that do."""
    colors, count = (
        tuple(filter(None, (one.composite_color for one in stored.channels))),
        stored.samples.shape[2],
    )
    return colors if len(set(colors) - {(0, 0, 0)}) == count else tuple(spread_colors(count))


def _composite(channels: Array, colors: Sequence[Rgb]) -> Array:
    """The channels added in their colors, scaled so that no sum can clip."""
    weights = np.array(colors, np.float32)
    weights /= max(weights.sum(0).max(), 1)
    return converted(channels, lambda band: band @ weights + 0.5, channels.dtype, 3)
