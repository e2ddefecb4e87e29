"""A study: which images are measured with a project's model, and how they are summed up."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

PlaneChoice = Literal["learned", "all", "max"]


@dataclass(frozen=True)
class Study:
    folder: Path | None = None
    """Where the window finds the images."""
    out: Path | None = None
    """Where the window writes the results."""
    recursive: bool = True
    planes: PlaneChoice = "learned"
    denominator: tuple[str, ...] = ()
    """The classes that shares are taken of, by name. All of them by default."""
    group_level: int = 1
    """The level of subfolders, from 1, that groups are made by."""
