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
from core.images.truth import MaskOptions, Origin, Truth, read_truths
from core.models.classes import class_means
from core.models.fitted import FittedModel
from core.models.marked import MarkedModel
from core.models.model import label_image
from core.models.prototypes import PrototypeModel
from core.pipeline.class_map import ClassMap
from core.pipeline.flat_artwork import flat_labels, flat_segmentation
from core.pipeline.labeling import CleanUp, Labeling, LabelsAndCounts
from core.pipeline.lessons import LearningImages
from core.pipeline.loading import LoadedImage
from core.pipeline.planes import Plane
from core.pipeline.summary import ImageSet, ImageSummary, summary_of
from core.pipeline.teaching import ShowDraft, Taught
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import Scale, scale_of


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
    labeling: Labeling | None = None
    """Of the clusters."""
    taught: Taught | None = None
    """The last teaching, which is kept while the clusters are shown."""
    visit: "Visit | None" = None
    """With this, it is about an image of a study, and `index` is that of the host."""

    @property
    def entry(self) -> ProjectImage:
        return (
            self.project.entry_of(self.visit.path)
            if self.visit
            else self.project.images[self.index]
        )

    @property
    def of_own_image(self) -> "Analysis":
        """Of one of the images that are learned from."""
        return self.visit.host if self.visit else self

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

    @property
    def scale(self) -> Scale:
        return scale_of(self.loaded.decoded, self.entry.scale, self.project.typed_scales)

    @property
    def doubting_model(self) -> MarkedModel | None:
        """The taught model, once it has learned, on an image that it learned from."""
        is_shown = self.taught and self.is_taught and not self.visit
        return self.taught.model if self.taught and is_shown and self.taught.model.model else None

    @property
    def is_by_features_alone(self) -> bool:
        """Whether each pixel has the class of its nearest prototype."""
        is_repainted = self.entry.repaints and not self.project.teaching
        is_cleaned = self.project.smooth or self.project.min_speck > 1 or is_repainted or self.visit
        return not (self.is_taught or self.project.fills or is_cleaned)

    def summaries(self) -> tuple[ImageSummary, ...]:
        return self.image_set.summaries if self.image_set else (summary_of(self.loaded),)

    @property
    def is_taught(self) -> bool:
        """Whether the class map is that of the project's teaching."""
        return bool(self.class_map and self.class_map.is_taught)

    def learning_images(self) -> LearningImages:
        shown = self.loaded.sampled.image
        return LearningImages(self.project, self.reading, self.summaries(), self.index, shown)

    @property
    def truth_inputs(self) -> tuple[tuple[Path, ...], int, int, MaskOptions, Origin]:
        """All that `read_truths` depends on."""
        image, options = self.loaded.decoded, self.project.mask_options
        return self.entry.truth, image.height, image.width, options, Origin.of(image)

    def read_truths(self) -> list[Truth]:
        return read_truths(*self.truth_inputs)

    def result(self) -> tuple[Segmentation, ClassMap]:
        if self.segmentation is None or self.class_map is None:
            raise UserError("Place at least one prototype first.")
        return self.segmentation, self.class_map

    def cluster_counts(self) -> Array:
        """Each cluster's pixels in the class map. A moved pixel joins its class's nearest."""
        segmentation, class_map = self.result()
        counts, run, sampled = segmentation.pixels.copy(), segmentation.run, segmentation.sampled
        for label, one in enumerate(() if class_map.is_taught else class_map.classes):
            members = [cluster for cluster in run.tie_order if cluster in one.clusters]
            if len(members) == 1:
                counts[members] = class_map.counts[label]
            elif members and not (
                self.is_by_features_alone and counts[members].sum() == class_map.counts[label]
            ):
                nearest = nearest_labels(sampled.samples.features, run.last.prototypes[members])
                inside = sampled.pixel_values.paint(nearest)[class_map.labels == label]
                counts[members] = count_labels(inside)[: len(members)]
        return counts


@dataclass(frozen=True, eq=False)
class Visit:
    path: Path
    host: Analysis
    remarks: tuple[str, ...]
    """The reasons, if any, to check the image by eye."""
    plane: Plane | None = None


def load(
    project: Project,
    index: int = 0,
    earlier: Analysis | None = None,
    image_set: ImageSet | None = None,
) -> Analysis:
    """An analysis that has no clusters yet."""
    earlier = earlier.of_own_image if earlier else None
    began, loaded = time.perf_counter(), earlier.loaded if earlier else None
    image_set = earlier.image_set if earlier else image_set
    if len(project.images) == 1:
        image_set, reading, display = None, project.reading, project.channel_display
    else:
        project.feature_space.require_carrying_over("they cannot serve several")
        if loaded and image_set and image_set.asked == project.reading:
            loaded = LoadedImage.of(project, project.images[index], image_set.reading, loaded)
        image_set = ImageSet.of(project, image_set, loaded)
        reading = image_set.reading
        display = *image_set.summaries[0].channels, *project.channel_display
    loaded = LoadedImage.of(project, project.images[index], reading, loaded).shown_with(display)
    seconds = time.perf_counter() - began - loaded.load_seconds
    taught = earlier.taught if earlier and project.teaching else None
    return Analysis(project, index, loaded, image_set, seconds=seconds, taught=taught)


def analyze(
    project: Project,
    index: int = 0,
    earlier: Analysis | None = None,
    image_set: ImageSet | None = None,
    clusters_only: bool = False,
    show_draft: ShowDraft | None = None,
) -> Analysis:
    """Do only the steps in which `project` differs from the `earlier` analysis."""
    earlier = earlier.of_own_image if earlier else None
    analysis = load(project, index, earlier, image_set)
    if not project.settings.k:
        return analysis
    began = time.perf_counter()
    segmentation = _segmentation(analysis, earlier)
    if project.teaching and not clusters_only:
        labeling = earlier.labeling if earlier else None
        analysis = _taught(
            replace(analysis, segmentation=segmentation, labeling=labeling), show_draft
        )
    else:
        analysis = classified(analysis, segmentation, earlier)
    if earlier and earlier.segmentation and earlier.segmentation.run is segmentation.run:
        return replace(analysis, seconds=earlier.seconds)
    return replace(analysis, seconds=analysis.seconds + time.perf_counter() - began)


def classified(
    analysis: Analysis, segmentation: Segmentation, earlier: Analysis | None = None
) -> Analysis:
    """The analysis with these clusters, and with the class map that follows from them."""
    project, space, run = analysis.project, segmentation.sampled.space, segmentation.run
    classes = project.cluster_classes(space, run.last.prototypes)
    known = project.model.learned.known if project.model and project.model.learned else None
    image = segmentation.sampled.image

    def label() -> LabelsAndCounts:
        if project.fills:
            return flat_labels(image, project.fills, classes, known)
        model = replace(PrototypeModel.at(space, run.last.prototypes, run, classes), known=known)
        return label_image(model.for_image_of(segmentation), image)

    inputs = run, segmentation.sampled.pixel_values, known, [one.clusters for one in classes]
    # Once classes are taught, repaints name those, and not the classes of clusters.
    clean_up = CleanUp.of(project, None if project.teaching else analysis.entry, classes)
    labeling = Labeling.of(inputs, label, image, clean_up, earlier.labeling if earlier else None)
    means = class_means(classes, segmentation.mean_values, segmentation.pixels)
    original = analysis.loaded.prepared.original
    class_map = ClassMap(
        original, classes, means, *labeling.final, analysis.scale, fills=project.fills
    )
    class_map = replace(class_map, kept_blends=labeling.kept_blends)
    return replace(analysis, segmentation=segmentation, class_map=class_map, labeling=labeling)


def _taught(analysis: Analysis, show_draft: ShowDraft | None) -> Analysis:
    images = analysis.learning_images()
    taught = Taught.of(images, analysis.taught, show_draft)
    original, classes = analysis.loaded.prepared.original, images.teaching.mapped()
    class_map = ClassMap.taught(original, classes, *taught.labeling.final, analysis.scale)
    class_map = replace(
        class_map, kept_blends=taught.labeling.kept_blends, verdicts=taught.model.verdicts
    )
    return replace(analysis, class_map=class_map, taught=taught)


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
    if project.fills:
        return flat_segmentation(sampled, settings, project.fills)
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
