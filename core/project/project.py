"""A project: what the user has decided and drawn, and the model that was fitted to that."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from core.base.checks import require_range
from core.clustering.settings import Settings
from core.features.space import FeatureSpace
from core.images.channels import Channel
from core.images.read_options import ReadOptions
from core.images.truth.options import AUTOMATIC, MaskOptions
from core.models.classes import Grouping
from core.models.fitted import FittedModel
from core.project.scale import TypedScale
from core.regions.exclusion import ExcludedColor, Region
from core.regions.smoothing import MAX_SMOOTH
from core.regions.specks import MAX_SPECK


@dataclass(frozen=True)
class ProjectImage:
    """One image, with what belongs to it alone."""

    path: Path
    regions: tuple[Region, ...] = ()
    truth: tuple[Path, ...] = ()
    scale: TypedScale | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return self.path, *self.truth


@dataclass(frozen=True)
class Project:
    images: tuple[ProjectImage, ...] = ()
    """One set of prototypes is fitted to them all."""
    settings: Settings = field(default_factory=Settings)
    excluded_colors: tuple[ExcludedColor, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)
    channel_display: tuple[Channel, ...] = ()
    """Channels that are not named here are shown as in the first image."""
    paused: bool = False
    """Whether the run waits at frame 0."""
    grouping: Grouping = field(default_factory=Grouping)
    min_speck: int = 0
    smooth: float = 0
    """About how far, in pixels, labels are smoothed."""
    mask_options: MaskOptions = AUTOMATIC
    model: FittedModel | None = None
    """Fixed prototypes, once they are saved, tuned to masks or kept for the classes."""

    def __post_init__(self) -> None:
        require_range("The speck size", self.min_speck, 0, MAX_SPECK)
        require_range("The smoothing", self.smooth, 0, MAX_SMOOTH)

    @property
    def files(self) -> list[Path]:
        return [file for image in self.images for file in image.files]

    @property
    def feature_space(self) -> FeatureSpace:
        """The space without an image's size. It is right only once `reading` is complete."""
        channels = self.reading.channels if self.reading.kind == "channels" else ()
        return FeatureSpace.named(channels, self.settings)

    @property
    def typed_scales(self) -> list[TypedScale]:
        return [image.scale for image in self.images if image.scale]

    def sample_inputs(self, image: ProjectImage) -> tuple[object, ...]:
        """What one image's samples depend on, apart from how it is read."""
        settings = self.settings
        noise = settings.noise and (settings.noise, settings.seed)
        pixels = image.path, image.regions, self.excluded_colors, noise, settings.denoise
        return *pixels, settings.space, settings.position, settings.texture

    @property
    def fit_choices(self) -> tuple[object, ...]:
        """Changing one of these always means a new fit."""
        return self.settings, self.paused, self.reading, [image.path for image in self.images]

    @property
    def exclusions(self) -> tuple[object, ...]:
        return self.excluded_colors, [image.regions for image in self.images]

    def edited(self, **changes: Any) -> "Project":
        """Like `replace`, but without the parts of the model that the changes outdate."""
        edited = replace(self, **changes)
        if edited.model is None or "model" in changes:
            return edited
        other_pixels = edited.exclusions != self.exclusions
        # Texture axes are adapted to the included pixels, so prototypes cannot outlast a change.
        stays_fixed = self.grouping.classes and self.settings.texture == "off"
        if edited.fit_choices != self.fit_choices or (other_pixels and not stays_fixed):
            return replace(edited, model=None)
        if other_pixels or edited.grouping != self.grouping:
            return replace(edited, model=replace(edited.model, learned=None))
        return edited

    def with_image(self, index: int, **changes: Any) -> "Project":
        images = list(self.images)
        images[index] = replace(images[index], **changes)
        return self.edited(images=tuple(images))
