"""A study: which images are measured with a project's model, and how they are summed up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from core.models.classes import MappedClass

PlaneChoice = Literal["learned", "all", "max"]
Denominator = Literal["all", "foreground"] | tuple[int | str, ...]
"""Every pixel that is not excluded, those that are not background, or those of some classes."""

CHECK_IMAGES = ("labels", "overlay")


@dataclass(frozen=True)
class Study:
    folder: Path | None = None
    """Where the window finds the images."""
    out: Path | None = None
    """Where the window writes the results."""
    recursive: bool = True
    planes: PlaneChoice = "learned"
    denominator: Denominator = "all"
    """What shares are taken of."""
    group_level: int = 1
    """The level of subfolders, from 1, that groups are made by. 0 makes one group of all."""
    balance: bool = True
    """Whether a change of lighting is undone."""
    pixel_size_um: float | None = None
    """For files that declare none."""
    exports: tuple[str, ...] = CHECK_IMAGES
    """What is written for each image."""

    @property
    def results_folder(self) -> Path | None:
        return self.out or (self.folder and self.folder / "chromaseg-results")

    def denominator_labels(self, classes: Sequence[MappedClass]) -> list[int]:
        """The label after the last class's stands for the unclassified pixels.

        If none of the chosen classes is left, it is all of them.
        """
        every = list(range(len(classes) + 1))
        if self.denominator == "all":
            return every
        if self.denominator == "foreground":
            return [label for label, one in enumerate(classes) if not one.background] + every[-1:]
        chosen = set(self.denominator)
        return [
            label
            for label, one in enumerate(classes)
            if chosen & {one.id, one.title, replace(one, name="").title}
        ] or every


def denominator_of(classes: Sequence[MappedClass]) -> Denominator:
    """By identity, so that it outlives their names. A free cluster has only its title."""
    return tuple(one.title if one.id is None else one.id for one in classes)
