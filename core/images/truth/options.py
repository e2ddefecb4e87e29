"""What a user can say about how masks are read."""

from dataclasses import dataclass
from typing import Literal, get_args

from core.errors import UserError

ReadAs = Literal["auto", "classes", "objects"]

NO_VOID = "none"
"""In `MaskOptions.ignore`: no value is taken for void unless it is listed too."""


@dataclass(frozen=True)
class MaskOptions:
    read_as: ReadAs = "auto"
    ignore: tuple[str, ...] = ()
    """Classes that are not scored, by name or palette index, such as "255" or "#e0e0c0"."""

    def __post_init__(self) -> None:
        if self.read_as not in get_args(ReadAs):
            raise UserError(f"A mask is read as auto, classes or objects, not “{self.read_as}”.")


AUTOMATIC = MaskOptions()
