"""The steps between a decoded file and the pixels that are clustered."""

from dataclasses import dataclass

from core.features.filtering import denoised, with_noise
from core.images.image import Image
from core.project.project import Project
from core.regions.exclusion import Region, exclude


@dataclass(frozen=True, eq=False)
class PreparedImage:
    original: Image
    """The file's pixels, with the exclusions."""
    noisy: Image
    filtered: Image
    filter_note: str

    @classmethod
    def of(
        cls, decoded: Image, project: Project, regions: tuple[Region, ...] = ()
    ) -> "PreparedImage":
        settings = project.settings
        original = exclude(decoded, regions, project.excluded_colors)
        noisy = with_noise(original, settings.noise, settings.seed) if settings.noise else original
        return cls(original, noisy, *denoised(noisy, settings.denoise))
