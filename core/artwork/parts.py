"""How the parts of a mixed pixel are stored: as rows of (class, share, red, green, blue)."""

from typing import NamedTuple

from core.base.arrays import Array

CLASS, SHARE, COLOR, FIELDS = 0, 1, 2, 5
WHOLE = 255
"""What a pixel's shares add up to."""
UNMIXED = -1


class Mixtures(NamedTuple):
    """An image as classes of pure color."""

    labels: Array
    colors: Array
    """(height, width, 3): the color of each pixel that is not mixed."""
    slots: Array
    """(height, width): each pixel's place in `parts`, or UNMIXED."""
    parts: Array
    """(mixed pixels, parts, FIELDS), of the dtype of `colors`."""
