"""One of a project's images, from its file to its samples."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.clustering.sampled_image import SampledImage
from core.images.channels import Channel
from core.images.image import Image
from core.images.read_options import ReadOptions
from core.images.reading import read_image_as
from core.pipeline.preparation import PreparedImage
from core.project.images import ProjectImage
from core.project.project import Project


@dataclass(frozen=True, eq=False)
class LoadedImage:
    inputs: tuple[object, ...]
    reading: ReadOptions
    decoded: Image
    prepared: PreparedImage
    sampled: SampledImage
    file_channels: tuple[Channel, ...]
    """How the file itself would be shown."""
    load_seconds: float

    @classmethod
    def of(
        cls,
        project: Project,
        entry: ProjectImage,
        reading: ReadOptions,
        earlier: "LoadedImage | None",
        read: Callable[[Path, ReadOptions], Image] = read_image_as,
    ) -> "LoadedImage":
        """Reuses the decoded file and the samples of `earlier` where they are still right."""
        inputs, began = project.sample_inputs(entry), time.perf_counter()
        if earlier and earlier.decoded.path == entry.path and earlier.was_read_as(reading):
            if earlier.inputs == inputs:
                return replace(earlier, load_seconds=0)
            decoded, channels, reading = earlier.decoded, earlier.file_channels, earlier.reading
        else:
            decoded = read(entry.path, reading)
            channels = decoded.channels
        seconds = time.perf_counter() - began
        prepared = PreparedImage.of(decoded, project, entry.regions)
        sampled = SampledImage.of(prepared.filtered, project.settings)
        return cls(inputs, reading, decoded, prepared, sampled, channels, seconds)

    def was_read_as(self, reading: ReadOptions) -> bool:
        return reading in (self.reading, self.decoded.read_as)

    def shown_with(self, channels: Sequence[Channel]) -> "LoadedImage":
        """With other display colors and contrasts, and the same samples."""
        channels, prepared = [*self.file_channels, *channels], self.prepared
        steps = self.decoded, prepared.original, prepared.noisy, prepared.filtered
        shown = {image: image.shown_with(channels) for image in steps}
        if shown[self.decoded] is self.decoded:
            return self
        decoded, original, noisy, filtered = (shown[image] for image in steps)
        prepared = PreparedImage(original, noisy, filtered, prepared.filter_note)
        sampled = replace(self.sampled, image=filtered)
        return replace(self, decoded=decoded, prepared=prepared, sampled=sampled)
