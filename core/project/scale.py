"""Which pixel size an image is measured with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from core.base.checks import require_range

MIN_PIXEL_SIZE, MAX_PIXEL_SIZE = 1e-6, 1e12
LENGTH_UNITS = {"nm": 1e-3, "µm": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}
"""In micrometers."""

_SAME_SIZE = 0.002  # Programs round a calibration differently.


class Calibrated(Protocol):
    """An image, or its summary."""

    @property
    def pixel_size_um(self) -> float | None: ...

    @property
    def downsample(self) -> tuple[float, float]: ...


@dataclass(frozen=True)
class TypedScale:
    """A pixel size that was typed or measured on an image. Sizes are of full resolution."""

    pixel_size_um: float
    declared_um: float | None = None
    """What that image's file declared."""

    def __post_init__(self) -> None:
        require_range("The pixel size", self.pixel_size_um, MIN_PIXEL_SIZE, MAX_PIXEL_SIZE)


@dataclass(frozen=True)
class Scale:
    pixel_size_um: float | None = None
    """Of the pixels that were read."""
    source: Literal["", "file", "typed", "project", "option"] = ""
    """`typed` is on this image, `project` on another, and `option` on the command line."""
    conflict: str = ""
    """Says which other size was on offer, if one was."""


def fitting_unit(pixel_size_um: float) -> str:
    """The unit in which sizes on such an image are neither tiny nor huge."""
    units = [
        unit for unit, size in LENGTH_UNITS.items() if unit != "cm" and size <= 20 * pixel_size_um
    ]
    return units[-1] if units else "nm"


def reduction(image: Calibrated) -> float:
    """The side of a pixel that was read, in full-resolution pixels."""
    return math.sqrt(math.prod(image.downsample))


def declared_size(image: Calibrated) -> float | None:
    return image.pixel_size_um and image.pixel_size_um / reduction(image)


def scale_of(
    image: Calibrated,
    own: TypedScale | None,
    typed: Sequence[TypedScale],
    option_um: float | None = None,
) -> Scale:
    """`own` was typed on this image, and `typed` on any of the project's.

    A typed size corrects the files that declare what its image did, and serves those that declare
    nothing. For those, `option_um` comes first.
    """
    declared, factor = declared_size(image), reduction(image)
    if declared is None and option_um:
        return Scale(option_um * factor, "option")
    alike = [one for one in typed if _same(one.declared_um, declared)]
    offers = [own] if own else alike or (typed if declared is None else [])
    sizes = [one.pixel_size_um for one in offers]
    rivals: dict[str, float | None]
    if sizes:
        used, other = sizes[0], next((size for size in sizes if not _same(size, sizes[0])), None)
        rivals = {"the file declares": declared, "another image has": other}
        return Scale(used * factor, "typed" if own else "project", _conflict(used, rivals))
    if declared is None:
        return Scale()
    rivals = {"the size typed is": option_um or next((one.pixel_size_um for one in typed), None)}
    return Scale(declared * factor, "file", _conflict(declared, rivals))


def _conflict(used: float, rivals: dict[str, float | None]) -> str:
    others = [
        f"{who} {size:.6g} µm" for who, size in rivals.items() if size and not _same(size, used)
    ]
    return f"measured at {used:.6g} µm a pixel, but {' and '.join(others)}" if others else ""


def _same(first: float | None, second: float | None) -> bool:
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, rel_tol=_SAME_SIZE)
