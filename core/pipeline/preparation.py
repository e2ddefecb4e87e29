"""The steps between a decoded file and the pixels that are clustered."""

from dataclasses import dataclass, replace

from core.features.denoise import denoise
from core.features.noise import add_noise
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
        noisy = original = exclude(decoded, regions, project.excluded_colors)
        if settings.noise:
            noisy = replace(noisy, values=add_noise(noisy.pixels, settings.noise, settings.seed))
        pixels, note = denoise(noisy.pixels, settings.denoise, noisy.included)
        filtered = noisy if pixels is noisy.pixels else replace(noisy, values=pixels)
        return cls(original, noisy, filtered, note)
