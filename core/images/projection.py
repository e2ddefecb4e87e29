"""The maximum projection of a stack's slices."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Array
from core.errors import UserError
from core.images.image import Image

NO_PAGE = -1
"""That of a projection, so that it is never taken for one of the file's own."""


def brighter(one: Image, other: Image) -> Image:
    """Each channel's higher value, among those that count."""
    if (one.values.shape, one.values.dtype) != (other.values.shape, other.values.dtype):
        raise UserError("Its pages differ in size or depth, so they have no maximum projection.")

    def either(first: Array | None, second: Array | None) -> Array | None:
        return None if first is None or second is None else np.maximum(first, second)

    values = np.maximum(one.values, other.values)
    for blank, rest in ((one, other), (other, one)):
        if blank.included is not None:
            values[~blank.included] = rest.values[~blank.included]
    strays = [mask for mask in (one.out_of_range, other.out_of_range) if mask is not None]
    return replace(
        one,
        values=values,
        page=NO_PAGE,
        read_as=replace(one.read_as, page=NO_PAGE),
        included=either(one.included, other.included),
        alpha=either(one.alpha, other.alpha),
        out_of_range=np.any(strays, axis=0) if strays else None,
        own_pixels=either(one.own_pixels, other.own_pixels),
        notes=tuple(dict.fromkeys([*one.notes, *other.notes])),
    )
