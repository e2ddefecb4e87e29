"""The code points of ITU-T H.273, by which HEIC, AVIF and PNG can name a color space."""

from dataclasses import replace
from functools import cache

import imagecodecs
import numpy as np

from core.images.formats.stored import StoredImage
from core.images.srgb import linear_light

_BT2020, _DISPLAY_P3 = 9, 12
_PRIMARIES_XYY = {
    _BT2020: (0.708, 0.292, 1, 0.170, 0.797, 1, 0.131, 0.046, 1),
    _DISPLAY_P3: (0.680, 0.320, 1, 0.265, 0.690, 1, 0.150, 0.060, 1),
}
_D65_XYY = (0.3127, 0.3290, 1)
_HDR_TRANSFERS = (16, 18)


def with_code_points(stored: StoredImage, primaries: int, transfer: int) -> StoredImage:
    """With the profile that they stand for, unless it has its own."""
    if transfer in _HDR_TRANSFERS:
        note = "This HDR image is not tone-mapped, so it may look flat."
        stored = replace(stored, notes=(*stored.notes, note))
    if stored.profile or primaries not in _PRIMARIES_XYY:
        return stored
    return replace(stored, profile=_profile(primaries))


@cache
def _profile(primaries: int) -> bytes:
    srgb_curve = linear_light(np.linspace(0, 1, 1024, dtype=np.float32))
    return imagecodecs.cms_profile(
        "rgb", whitepoint=_D65_XYY, primaries=_PRIMARIES_XYY[primaries], transferfunction=srgb_curve
    )
