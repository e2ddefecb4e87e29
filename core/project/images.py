"""An image of a project, with what belongs to it alone."""

from dataclasses import dataclass
from pathlib import Path

from core.objects.edits import ObjectEdit
from core.project.scale import TypedScale
from core.regions.exclusion import Region
from core.regions.strokes import Stroke


@dataclass(frozen=True)
class ProjectImage:
    path: Path
    regions: tuple[Region, ...] = ()
    truth: tuple[Path, ...] = ()
    scale: TypedScale | None = None
    strokes: tuple[Stroke, ...] = ()
    """They teach the classes."""
    repaints: tuple[Stroke, ...] = ()
    """They correct this image's result, and teach nothing."""
    is_left_out: bool = False
    """Whether a study lists it without counting it."""
    object_edits: tuple[ObjectEdit, ...] = ()

    @property
    def files(self) -> tuple[Path, ...]:
        return self.path, *self.truth

    @property
    def corrections(self) -> list[str]:
        """What was done by hand that changes this image's figures, in words."""
        done = {
            "left out of the study": self.is_left_out,
            "region excluded": self.regions,
            "repainted": any(one.class_id is not None for one in self.repaints),
            "objects edited": self.object_edits,
        }
        return [words for words, is_done in done.items() if is_done]
