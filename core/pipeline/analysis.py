"""Working out a project: the whole way from its files to one image's classes."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.base.arrays import Array
from core.base.label_maps import count_labels
from core.clustering.iteration import Frame
from core.clustering.kernels import nearest_labels
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.samples import pool
from core.clustering.segmentation import Segmentation, segment
from core.errors import UserError
from core.images.channels import Channel
from core.images.read_options import ReadOptions
from core.images.truth import MaskOptions, Truth, read_truths
from core.models.classes import class_means
from core.models.fitted import FittedModel
from core.models.prototypes import PrototypeModel
from core.pipeline.class_map import ClassMap, final_labels
from core.pipeline.loading import LoadedImage
from core.pipeline.summary import ImageSet, ImageSummary
from core.project.project import Project, ProjectImage
from core.project.scale import scale_of


@dataclass(frozen=True, eq=False)
class Analysis:
    project: Project
    index: int
    """Which of the project's images this is about."""
    loaded: LoadedImage
    image_set: ImageSet | None
    """None with only one image."""
    segmentation: Segmentation | None = None
    """None while a start by hand has no prototype yet."""
    class_map: ClassMap | None = None
    seconds: float = 0
    """From decoded pixels to the full-size label map."""

    @property
    def entry(self) -> ProjectImage:
        return self.project.images[self.index]

    @property
    def reading(self) -> ReadOptions:
        """The project's read options, completed with what its files decided."""
        return self.image_set.reading if self.image_set else self.loaded.decoded.read_as

    @property
    def channels(self) -> tuple[Channel, ...]:
        return self.loaded.decoded.channels

    @property
    def sampled(self) -> SampledImage:
        """This image's samples and, once there is a fit, those pooled from all the images."""
        return self.segmentation.sampled if self.segmentation else self.loaded.sampled

    def summaries(self) -> tuple[ImageSummary, ...]:
        return self.image_set.summaries if self.image_set else (ImageSummary.of(self.loaded),)

    @property
    def truth_inputs(self) -> tuple[tuple[Path, ...], int, int, MaskOptions]:
        """All that `read_truths` depends on."""
        image = self.loaded.decoded
        return self.entry.truth, image.height, image.width, self.project.mask_options

    def read_truths(self) -> list[Truth]:
        return read_truths(*self.truth_inputs)

    def result(self) -> tuple[Segmentation, ClassMap]:
        if self.segmentation is None or self.class_map is None:
            raise UserError("Place at least one prototype first.")
        return self.segmentation, self.class_map

    def cluster_counts(self) -> Array:
        """Each cluster's pixels in the class map. A speck joins its new class's nearest one."""
        segmentation, class_map = self.result()
        counts, run, sampled = segmentation.pixels.copy(), segmentation.run, segmentation.sampled
        for label, one in enumerate(class_map.classes):
            members = [cluster for cluster in run.tie_order if cluster in one.clusters]
            if len(members) == 1:
                counts[members] = class_map.counts[label]
            elif members and (
                self.project.min_speck or counts[members].sum() != class_map.counts[label]
            ):
                nearest = nearest_labels(sampled.samples.features, run.last.prototypes[members])
                inside = sampled.pixel_values.paint(nearest)[class_map.labels == label]
                counts[members] = count_labels(inside)[: len(members)]
        return counts


def load(
    project: Project,
    index: int = 0,
    earlier: Analysis | None = None,
    image_set: ImageSet | None = None,
) -> Analysis:
    """An analysis that has no clusters yet."""
    began, loaded = time.perf_counter(), earlier.loaded if earlier else None
    image_set = earlier.image_set if earlier else image_set
    if len(project.images) == 1:
        image_set, reading, display = None, project.reading, project.channel_display
    else:
        project.feature_space.require_carrying_over("they cannot serve several")
        if loaded and image_set and image_set.asked == project.reading:
            loaded = LoadedImage.of(project, index, image_set.reading, loaded)
        image_set = ImageSet.of(project, image_set, loaded)
        reading = image_set.reading
        display = *image_set.summaries[0].channels, *project.channel_display
    loaded = LoadedImage.of(project, index, reading, loaded).shown_with(display)
    seconds = time.perf_counter() - began - loaded.load_seconds
    return Analysis(project, index, loaded, image_set, seconds=seconds)


def analyze(
    project: Project,
    index: int = 0,
    earlier: Analysis | None = None,
    image_set: ImageSet | None = None,
) -> Analysis:
    """Do only the steps in which `project` differs from the `earlier` analysis."""
    analysis = load(project, index, earlier, image_set)
    if not project.settings.k:
        return analysis
    began = time.perf_counter()
    segmentation = _segmentation(analysis, earlier)
    analysis = classified(analysis, segmentation, earlier)
    if earlier and earlier.segmentation and earlier.segmentation.run is segmentation.run:
        return replace(analysis, seconds=earlier.seconds)
    return replace(analysis, seconds=analysis.seconds + time.perf_counter() - began)


def classified(
    analysis: Analysis, segmentation: Segmentation, earlier: Analysis | None = None
) -> Analysis:
    """The analysis with these clusters, and with the class map that follows from them."""
    project, space, run = analysis.project, segmentation.sampled.space, segmentation.run
    classes = project.grouping.mapped(space, run.last.prototypes)
    known = project.model.learned.known if project.model and project.model.learned else None
    before = earlier and earlier.class_map
    if (
        earlier
        and before
        and _labels_still_apply(earlier, segmentation, project)
        and ([one.clusters for one in before.classes] == [one.clusters for one in classes])
    ):
        labels, counts = before.labels, before.counts
    else:
        model = replace(PrototypeModel.at(space, run.last.prototypes, run, classes), known=known)
        image = segmentation.sampled.image
        labels, counts = final_labels(model.for_image_of(segmentation), image, project.min_speck)
    original = analysis.loaded.prepared.original
    means = class_means(classes, segmentation.mean_values, segmentation.pixels)
    scale = scale_of(original, analysis.entry.scale, project.typed_scales)
    class_map = ClassMap(original, classes, means, labels, counts, scale)
    return replace(analysis, segmentation=segmentation, class_map=class_map)


def _labels_still_apply(earlier: Analysis, segmentation: Segmentation, project: Project) -> bool:
    same_clusters = earlier.result()[0].sample_labels is segmentation.sample_labels
    before = earlier.project
    return same_clusters and (before.min_speck, before.model) == (project.min_speck, project.model)


def _segmentation(analysis: Analysis, earlier: Analysis | None) -> Segmentation:
    project, sampled = analysis.project, analysis.loaded.sampled
    settings = replace(project.settings, max_iter=0) if project.paused else project.settings
    if earlier and (before := earlier.segmentation) and _fit_still_applies(earlier, project):
        if before.sampled.image is sampled.image:
            return before
        sampled = replace(sampled, pooled=before.sampled.pooled)
        if before.sampled.samples is sampled.samples:
            return replace(before, sampled=sampled)
        return replace(Segmentation.of(sampled, settings, before.run), trap=before.trap)
    if analysis.image_set:
        parts = [summary.samples for summary in analysis.image_set.summaries]
        sampled = replace(sampled, pooled=pool(parts))
    segmentation = segment(sampled, settings)
    if project.model is None or _ends_at(segmentation.run, project.model):
        return segmentation
    return Segmentation.of(sampled, settings, _run_ending_at(project.model, segmentation))


def _fit_still_applies(earlier: Analysis, project: Project) -> bool:
    before, run = earlier.project, earlier.result()[0].run
    same_end = _ends_at(run, project.model) if project.model else before.model is None
    return same_end and (before.fit_choices, before.exclusions) == (
        project.fit_choices,
        project.exclusions,
    )


def _ends_at(run: Run, model: FittedModel) -> bool:
    return FittedModel.of(run) == replace(model, learned=None)


def _run_ending_at(model: FittedModel, segmentation: Segmentation) -> Run:
    """The run, with a last step to prototypes that were saved, tuned or settled."""
    run, prototypes, order = segmentation.run, np.array(model.prototypes), np.array(model.tie_order)
    if np.array_equal(prototypes, run.last.prototypes):
        return replace(run, tie_order=order)
    still = replace(segmentation.settings, max_iter=0)
    there = Run.of(segmentation.sampled.fitted, prototypes, still).last
    last = Frame(prototypes, there.counts, there.error, "fixed", run.last.converged)
    return replace(run, frames=(*run.frames, last), tie_order=order)
