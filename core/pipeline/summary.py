"""What is kept of each of a project's images, so that many fit in memory."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from core.base.arrays import Array
from core.base.parallel import progress
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import Samples
from core.errors import UserError
from core.images.channels import Channel
from core.images.image import Image
from core.images.pixel_sample import PixelSample
from core.images.read_options import ReadOptions
from core.images.truth import Origin
from core.images.viewport import reduced
from core.models.known_values import seen_cells
from core.models.lighting_sample import LightingSample
from core.pipeline.loading import LoadedImage
from core.project.project import Project

_SAMPLED_PIXELS = 20_000
_THUMBNAIL_SIDE = 160


@dataclass(frozen=True, eq=False)
class ImageSummary:
    inputs: tuple[object, ...]
    read_as: ReadOptions
    channels: tuple[Channel, ...]
    samples: Samples
    seen: Array
    """The `seen_cells` of its colors, or the lowest and highest values of its channels."""
    pixel_sample: PixelSample
    lighting_sample: LightingSample
    size: tuple[int, int]
    """Height and width."""
    pixel_size_um: float | None
    downsample: tuple[float, float]
    thumbnail: Image
    origin: Origin

    @classmethod
    def of(cls, loaded: LoadedImage) -> "ImageSummary":
        image, samples = loaded.sampled.image, loaded.sampled.samples
        if image.channels:
            channels = samples.features[: len(image.channels)]
            seen = np.stack([channels.min(axis=1), channels.max(axis=1)])
        else:
            seen = seen_cells(loaded.sampled.pixel_values.values)
        return cls(
            loaded.inputs,
            image.read_as,
            loaded.file_channels,
            samples if len(samples) <= _SAMPLED_PIXELS else samples.summary,
            seen,
            PixelSample.of(image, _SAMPLED_PIXELS),
            LightingSample.of(image),
            (image.height, image.width),
            image.pixel_size_um,
            image.downsample,
            reduced(image, _THUMBNAIL_SIDE),
            Origin.of(image),
        )


_SUMMARIES = WeakKeyDictionary[SampledImage, ImageSummary]()


def summary_of(loaded: LoadedImage) -> ImageSummary:
    """Made once for an image that stays in memory."""
    if loaded.sampled not in _SUMMARIES:
        _SUMMARIES[loaded.sampled] = ImageSummary.of(loaded)
    return _SUMMARIES[loaded.sampled]


@dataclass(frozen=True, eq=False)
class ImageSet:
    """Several images, all read in one way."""

    asked: ReadOptions
    reading: ReadOptions
    """The first image's page and channels, and a value range that holds every image."""
    summaries: tuple[ImageSummary, ...]

    @classmethod
    def of(
        cls,
        project: Project,
        earlier: "ImageSet | None" = None,
        shown: LoadedImage | None = None,
        failures: dict[int, str] | None = None,
    ) -> "ImageSet":
        """With `failures`, images that cannot be used are noted there, and left out."""
        paths = [image.path for image in project.images]
        if earlier and (earlier.asked, [s.thumbnail.path for s in earlier.summaries]) == (
            project.reading,
            paths,
        ):
            known = dict(enumerate(earlier.summaries))
            summaries = _summarize(project, earlier.reading, known, shown, failures)
            return replace(earlier, summaries=tuple(summaries.values()))
        summaries = _summarize(project, project.reading, {}, shown, failures)
        if not summaries:
            raise UserError((failures or {})[0])
        reading = next(iter(summaries.values())).read_as
        if ranges := {one.read_as.value_range for one in summaries.values()} - {None}:
            lows, highs = zip(*filter(None, ranges), strict=True)
            reading = replace(reading, value_range=(min(lows), max(highs)))
        alike = {
            index: one
            for index, one in summaries.items()
            if one.read_as.value_range in (None, reading.value_range)
        }
        summaries = _summarize(project, reading, alike, shown, failures)
        return cls(project.reading, reading, tuple(summaries.values()))


def usable_images(project: Project) -> tuple[Project, ImageSet, list[str]]:
    """The project without the images that cannot be used, the set of the others, and why."""
    failures: dict[int, str] = {}
    image_set = ImageSet.of(project, failures=failures)
    usable = tuple(image for index, image in enumerate(project.images) if index not in failures)
    return replace(project, images=usable), image_set, list(failures.values())


def _summarize(
    project: Project,
    reading: ReadOptions,
    known: dict[int, ImageSummary],
    shown: LoadedImage | None,
    failures: dict[int, str] | None,
) -> dict[int, ImageSummary]:
    """The first image decides the page and channels that the others are read by."""
    summaries: dict[int, ImageSummary] = {}
    for index, image in enumerate(project.images):
        progress(index, len(project.images))
        if index in known and known[index].inputs == project.sample_inputs(image):
            summaries[index] = known[index]
        elif index not in (failures or {}):
            try:
                summaries[index] = ImageSummary.of(LoadedImage.of(project, image, reading, shown))
            except UserError as error:
                if failures is None:
                    raise
                failures[index] = str(error)
        if len(summaries) == 1 and index in summaries:
            reading = replace(summaries[index].read_as, value_range=reading.value_range)
    return summaries
