"""Working out a project: the whole way from its files to one image's classes."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats
from core.base.label_maps import relabel
from core.base.parallel import progress
from core.clustering.iteration import Frame
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import pool
from core.clustering.segmentation import Segmentation, segment
from core.errors import UserError
from core.images.image import Image
from core.images.reading import read_image
from core.models.classes import class_of_cluster, one_each
from core.pipeline.class_map import ClassMap, class_colors, class_sums
from core.pipeline.preparation import PreparedImage
from core.pipeline.summary import ImageSummary
from core.project.project import Project, ProjectImage

Summaries = Mapping[tuple[object, ...], ImageSummary]


@dataclass(frozen=True, eq=False)
class LoadedImage:
    """One of a project's images, up to its samples."""

    inputs: tuple[object, ...]
    decoded: Image
    prepared: PreparedImage
    sampled: SampledImage
    load_seconds: float

    @classmethod
    def of(
        cls, project: Project, index: int, earlier: "LoadedImage | None" = None
    ) -> "LoadedImage":
        source = project.sources[index]
        inputs = project.sample_inputs(source)
        if earlier and earlier.inputs == inputs:
            return replace(earlier, load_seconds=0)
        began = time.perf_counter()
        if earlier and (earlier.decoded.path, earlier.decoded.plane) == (source.path, source.plane):
            decoded = earlier.decoded
        else:
            decoded = read_image(source.path, source.plane)
        seconds = time.perf_counter() - began
        prepared = PreparedImage.of(decoded, project, source.regions)
        return cls(
            inputs, decoded, prepared, SampledImage.of(prepared.filtered, project.settings), seconds
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    project: Project
    index: int
    """Which of the project's images this is about."""
    loaded: LoadedImage
    summaries: Summaries
    """Of each image, by its sample inputs, where there are several."""
    segmentation: Segmentation | None
    """None while a start by hand has no prototype yet."""
    class_map: ClassMap | None
    seconds: float
    """From decoded pixels to the full-size label map."""

    def all_summaries(self) -> list[ImageSummary]:
        if not self.summaries:
            return [ImageSummary.of(self.loaded.sampled)]
        return [self.summaries[self.project.sample_inputs(one)] for one in self.project.sources]

    def result(self) -> tuple[Segmentation, ClassMap]:
        if self.segmentation is None or self.class_map is None:
            raise UserError("Place at least one prototype first.")
        return self.segmentation, self.class_map


def survey(project: Project) -> tuple[Project, Summaries, list[str]]:
    """The project without the images that cannot be used, the others' summaries, and why."""
    failures: dict[ProjectImage, str] = {}
    summaries = _summaries(project, None, {}, failures)
    usable = tuple(source for source in project.sources if source not in failures)
    if not usable:
        raise UserError(failures[project.sources[0]])
    return replace(project, sources=usable), summaries, list(failures.values())


def analyze(
    project: Project,
    index: int = 0,
    earlier: Analysis | None = None,
    known: Summaries | None = None,
) -> Analysis:
    """Do only the steps in which `project` differs from the `earlier` analysis."""
    began = time.perf_counter()
    if len(project.sources) > 1 and project.settings.position:
        raise UserError("Position features describe one image, so they cannot serve several.")
    loaded = LoadedImage.of(project, index, earlier.loaded if earlier else None)
    summaries = _summaries(project, loaded, earlier.summaries if earlier else known or {})
    found = class_map = None
    if project.settings.k:
        found = _segmentation(project, loaded.sampled, summaries, earlier)
        class_map = _class_map(project, loaded.prepared.original, found)
        _ = class_map.labels  # Painted here, and not by whoever looks first.
    seconds = time.perf_counter() - began - loaded.load_seconds
    if earlier and found is earlier.segmentation:
        seconds = earlier.seconds
    return Analysis(project, index, loaded, summaries, found, class_map, seconds)


def _summaries(
    project: Project,
    shown: LoadedImage | None,
    known: Summaries,
    failures: dict[ProjectImage, str] | None = None,
) -> Summaries:
    summaries = {}
    for index, source in enumerate(project.sources if len(project.sources) > 1 else ()):
        progress(index, len(project.sources))
        inputs = project.sample_inputs(source)
        try:
            summaries[inputs] = known.get(inputs) or ImageSummary.of(
                LoadedImage.of(project, index, shown).sampled
            )
        except UserError as error:
            if failures is None:
                raise
            failures[source] = str(error)
    return summaries


def _segmentation(
    project: Project, sampled: SampledImage, summaries: Summaries, earlier: Analysis | None
) -> Segmentation:
    settings = replace(project.settings, max_iter=0) if project.paused else project.settings
    if (
        earlier
        and (before := earlier.segmentation)
        and earlier.project.run_inputs == project.run_inputs
        and earlier.project.prototypes == project.prototypes
    ):
        if before.sampled.samples is sampled.samples:
            return before
        return Segmentation.of(replace(sampled, pooled=before.sampled.pooled), settings, before.run)
    if summaries:
        sampled = replace(sampled, pooled=pool([summary.samples for summary in summaries.values()]))
    found = segment(sampled, settings)
    if not project.prototypes or np.array_equal(project.prototypes, found.run.last.prototypes):
        return found
    return Segmentation.of(sampled, settings, _ending_at(np.array(project.prototypes), found))


def _ending_at(prototypes: Floats, found: Segmentation) -> Run:
    still = replace(found.settings, max_iter=0)
    there = Run.of(found.sampled.fitted, prototypes, still).last
    last = Frame(prototypes, there.counts, there.error, "fixed", found.run.last.converged)
    return replace(found.run, frames=(*found.run.frames, last))


def _class_map(project: Project, original: Image, found: Segmentation) -> ClassMap:
    classes = one_each(found.run.k)
    if project.grouping.classes:
        classes = project.grouping.follow(found.prototype_rgb)
    table = class_of_cluster(classes)
    return ClassMap.of(
        replace(original, pixel_size_um=project.pixel_size_um or original.pixel_size_um),
        classes,
        class_colors(classes, found.colors, found.pixels),
        class_sums(classes, found.pixels),
        lambda: found.labels if len(classes) == len(table) else relabel(found.labels, table),
        project.min_speck,
    )
