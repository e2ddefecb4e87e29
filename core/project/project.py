"""A project: everything that the user has decided."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from core.base.checks import require_range
from core.clustering.settings import Settings
from core.models.classes import Grouping
from core.regions.exclusion import ExcludedColor, Region
from core.regions.specks import MAX_SPECK

MIN_PIXEL_SIZE, MAX_PIXEL_SIZE = 1e-6, 1e12


@dataclass(frozen=True)
class ProjectImage:
    """One image, with what belongs to it alone."""

    path: Path
    plane: int = 0
    regions: tuple[Region, ...] = ()
    truth: tuple[Path, ...] = ()

    @property
    def files(self) -> tuple[Path, ...]:
        return self.path, *self.truth


@dataclass(frozen=True)
class Project:
    sources: tuple[ProjectImage, ...] = ()
    """The images that one set of prototypes is fitted to."""
    settings: Settings = field(default_factory=Settings)
    excluded_colors: tuple[ExcludedColor, ...] = ()
    paused: bool = False
    """Whether the run waits at frame 0."""
    prototypes: tuple[tuple[float, ...], ...] = ()
    """Where the run must end, if it was saved or tuned to truth; otherwise empty."""
    grouping: Grouping = field(default_factory=Grouping)
    min_speck: int = 0
    pixel_size_um: float | None = None
    """Typed or measured; it overrides the images' own."""

    def __post_init__(self) -> None:
        require_range("The speck size", self.min_speck, 0, MAX_SPECK)
        if self.pixel_size_um is not None:
            require_range("The pixel size", self.pixel_size_um, MIN_PIXEL_SIZE, MAX_PIXEL_SIZE)

    def sample_inputs(self, source: ProjectImage) -> tuple[object, ...]:
        """What one image's samples depend on."""
        settings = self.settings
        pixels = source.path, source.plane, source.regions, self.excluded_colors
        noise = settings.noise and (settings.noise, settings.seed)
        return *pixels, noise, settings.denoise, settings.space, settings.position

    @property
    def run_inputs(self) -> tuple[object, ...]:
        return self.settings, self.paused, *map(self.sample_inputs, self.sources)

    def edited(self, **changes: Any) -> "Project":
        """Like `replace`, but lets go of fixed prototypes when they would have to be refitted."""
        edited = replace(self, **changes)
        return edited if edited.run_inputs == self.run_inputs else replace(edited, prototypes=())

    def with_source(self, index: int, **changes: Any) -> "Project":
        sources = list(self.sources)
        sources[index] = replace(sources[index], **changes)
        return self.edited(sources=tuple(sources))
