"""A project: what the user has decided and drawn, and the model that was fitted to that."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from core.base.arrays import Floats
from core.base.checks import require_range
from core.clustering.settings import Settings
from core.errors import UserError
from core.features.space import FeatureSpace
from core.images.channels import Channel
from core.images.read_options import ReadOptions
from core.images.srgb import Rgb
from core.images.truth.options import AUTOMATIC, MaskOptions
from core.models.classes import Grouping, MappedClass
from core.models.fitted import FittedModel
from core.models.teaching import Teaching
from core.objects.intensity import Stains
from core.project.images import ProjectImage
from core.project.scale import TypedScale
from core.project.study import Study
from core.regions.exclusion import ExcludedColor
from core.regions.smoothing import MAX_SMOOTH
from core.regions.specks import MAX_SPECK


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
    fills: tuple[Rgb, ...] = ()
    """For flat artwork: its exact colors, which take the place of fitted prototypes."""
    teaching: Teaching | None = None
    """With this, the taught classes are the result, in place of the clusters."""
    study: Study = field(default_factory=Study)
    corrected: tuple[ProjectImage, ...] = ()
    """Images of the study that have corrections, and are not learned from."""
    stains: Stains = "none"
    """Whose optical densities are measured."""

    def __post_init__(self) -> None:
        require_range("The speck size", self.min_speck, 0, MAX_SPECK)
        require_range("The smoothing", self.smooth, 0, MAX_SMOOTH)
        if self.fills and len(self.fills) != self.settings.k:
            raise UserError("There is not one fill for each cluster.")
        painted = {stroke.class_id for image in self.images for stroke in image.strokes} - {None}
        if not painted <= set(self.teaching.label_of if self.teaching else ()):
            raise UserError("A stroke belongs to no class.")

    @property
    def entries(self) -> tuple[ProjectImage, ...]:
        return *self.images, *self.corrected

    @property
    def files(self) -> list[Path]:
        return [file for image in self.images for file in image.files]

    def cluster_classes(self, space: FeatureSpace, prototypes: Floats) -> tuple[MappedClass, ...]:
        classes = self.grouping.mapped(space, prototypes)
        return tuple(replace(one, noun="Fill") for one in classes) if self.fills else classes

    def entry_of(self, path: Path) -> ProjectImage:
        return next((one for one in self.entries if one.path == path), ProjectImage(path))

    def with_entry(self, path: Path, **changes: Any) -> "Project":
        """Changes what belongs to one image, whether or not it is learned from."""
        if path in (paths := [one.path for one in self.images]):
            return self.with_image(paths.index(path), **changes)
        entry = replace(self.entry_of(path), **changes)
        others = tuple(one for one in self.corrected if one.path != path)
        return replace(self, corrected=others if entry == ProjectImage(path) else (*others, entry))

    @property
    def feature_space(self) -> FeatureSpace:
        """The space without an image's size. It is right only once `reading` is complete."""
        channels = self.reading.channels if self.reading.kind == "channels" else ()
        return FeatureSpace.named(channels, self.settings)

    @property
    def typed_scales(self) -> list[TypedScale]:
        return [image.scale for image in self.images if image.scale]

    def pixel_inputs(self, image: ProjectImage) -> tuple[object, ...]:
        """What one image's pixels depend on, apart from how it is read."""
        settings = self.settings
        noise = settings.noise and (settings.noise, settings.seed)
        return image.path, image.regions, self.excluded_colors, noise, settings.denoise

    def sample_inputs(self, image: ProjectImage) -> tuple[object, ...]:
        settings = self.settings
        return *self.pixel_inputs(image), settings.space, settings.position, settings.texture

    @property
    def teaches_for_other_images(self) -> bool:
        """Whether it has the use and the marks for that."""
        if not (teaching := self.teaching) or teaching.use == "cut out":
            return False
        marked = {one.class_id for image in self.images for one in image.strokes} - {None}
        return len(marked | {class_id for _, class_id in teaching.mask_values}) > 1

    @property
    def lesson_inputs(self) -> tuple[object, ...]:
        """All that taught weights depend on."""
        if not (teaching := self.teaching):
            return ()
        images = [
            (self.pixel_inputs(one), one.strokes, one.scale, teaching.mask_values and one.truth)
            for one in self.images
        ]
        masks = teaching.mask_values and (teaching.mask_values, self.mask_options)
        return teaching.use, images, masks, self.reading, self.settings.seed

    @property
    def fit_choices(self) -> tuple[object, ...]:
        """Changing one of these always means a new fit."""
        paths = [image.path for image in self.images]
        return self.settings, self.paused, self.reading, self.fills, paths

    @property
    def exclusions(self) -> tuple[object, ...]:
        return self.excluded_colors, [image.regions for image in self.images]

    def edited(self, **changes: Any) -> "Project":
        """Like `replace`, but without the parts of the model that the changes outdate."""
        if "fills" not in changes and self._ends_flat_artwork(changes):
            changes["fills"] = ()
        edited = replace(self, **changes)
        teaching = edited.teaching
        if teaching and teaching.weights and edited.lesson_inputs != self.lesson_inputs:
            edited = replace(edited, teaching=replace(teaching, weights=None))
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

    def _ends_flat_artwork(self, changes: dict[str, Any]) -> bool:
        """Whoever changes how clusters are fitted wants to see that fit."""
        settings = replace(changes.get("settings", self.settings), denoise=self.settings.denoise)
        reading = changes.get("reading", self.reading)
        return (settings, reading) != (self.settings, self.reading) or bool(changes.get("paused"))

    def with_image(self, index: int, **changes: Any) -> "Project":
        images = list(self.images)
        images[index] = replace(images[index], **changes)
        return self.edited(images=tuple(images))
