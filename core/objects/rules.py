"""What the user decides about the objects of one class."""

from dataclasses import dataclass, replace

from core.base.checks import require_choice, require_range
from core.errors import UserError

MAX_SIZE = 1e15
FILTERED_COLUMNS = {
    "area": 2,
    "diameter": 1,
    "perimeter": 1,
    "major_axis": 1,
    "minor_axis": 1,
    "circularity": 0,
    "elongation": 0,
}
"""The measures of size and shape, each with the power of a length that it is."""


@dataclass(frozen=True)
class Limits:
    """Only objects from `low` to `high` are counted."""

    column: str
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        require_choice("A filter's column", self.column, FILTERED_COLUMNS)
        for limit in (self.low, self.high):
            require_range("A filter's limit", limit or 0, 0, MAX_SIZE)
        if self.high is not None and (self.low or 0) > self.high:
            raise UserError(f"The limits of {self.column} must run from low to high.")

    def times(self, factor: float) -> "Limits":
        """For lengths that are multiplied by `factor`."""
        factor **= FILTERED_COLUMNS[self.column]
        return Limits(self.column, self.low and self.low * factor, self.high and self.high * factor)


@dataclass(frozen=True)
class Threshold:
    """An object is positive if its mean in an intensity column is above this."""

    column: str
    above: float

    def __post_init__(self) -> None:
        require_range("The threshold", self.above, -MAX_SIZE, MAX_SIZE)


@dataclass(frozen=True)
class ObjectRules:
    split: bool = True
    size: float | None = None
    """The usual diameter of one object. None finds it in each image."""
    fill_holes: bool = True
    limits: tuple[Limits, ...] = ()
    positive: Threshold | None = None
    pixel_size_um: float | None = None
    """If set, the sizes are in µm, and an image without a scale is taken to have this one.
    Otherwise they are in full-resolution pixels."""

    def __post_init__(self) -> None:
        for value in (self.size, self.pixel_size_um):
            if value is not None and not 0 < value <= MAX_SIZE:
                raise UserError(f"The size of objects must be above 0, not {value:g}.")

    @property
    def has_least_size(self) -> bool:
        """Then the user's limit decides which small objects go, and none is dropped as a speck."""
        return any(one.low is not None and FILTERED_COLUMNS[one.column] for one in self.limits)

    def in_units_of(self, pixel_size_um: float | None) -> "ObjectRules":
        """The same rules for an image whose full-resolution pixels have this size, if any."""
        if (pixel_size_um is None) == (self.pixel_size_um is None):
            return replace(self, pixel_size_um=pixel_size_um)
        factor = pixel_size_um or 1 / (self.pixel_size_um or 1)
        return replace(self.times(factor), pixel_size_um=pixel_size_um)

    def times(self, factor: float) -> "ObjectRules":
        limits = tuple(one.times(factor) for one in self.limits)
        return replace(self, size=self.size and self.size * factor, limits=limits)

    def limits_of(self, column: str) -> Limits:
        return next((one for one in self.limits if one.column == column), Limits(column))

    def with_limits(self, limits: Limits) -> "ObjectRules":
        others = tuple(one for one in self.limits if one.column != limits.column)
        return replace(
            self, limits=others if limits == Limits(limits.column) else (*others, limits)
        )
