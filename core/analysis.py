"""Working out a project: the whole way from its files to one image's classes."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats
from core.clustering.iteration import Frame
from core.clustering.run import Run
from core.clustering.samples import pool
from core.clustering.scene import Scene
from core.errors import UserError
from core.images.image import Image
from core.images.reading import read_image
from core.labeling import Labeling, class_colors, class_sums
from core.lookup import relabel
from core.measure.classes import class_of_cluster, one_each
from core.measure.digest import Digest
from core.parallel import progress
from core.preparation import Prepared
from core.project import Project, Source
from core.segmentation import Segmentation, segment

Digests = Mapping[tuple[object, ...], Digest]


@dataclass(frozen=True, eq=False)
class Stage:
    """One of a project's images, up to its samples."""

    inputs: tuple[object, ...]
    decoded: Image
    prepared: Prepared
    scene: Scene
    load_seconds: float

    @classmethod
    def of(cls, project: Project, index: int, earlier: "Stage | None" = None) -> "Stage":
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
        prepared = Prepared.of(decoded, project, source.regions)
        return cls(
            inputs, decoded, prepared, Scene.of(prepared.filtered, project.settings), seconds
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    project: Project
    index: int
    """Which of the project's images this is about."""
    stage: Stage
    digests: Digests
    """Of each image, by its sample inputs, where there are several."""
    segmentation: Segmentation | None
    """None while a start by hand has no prototype yet."""
    labeling: Labeling | None
    seconds: float
    """From decoded pixels to the full-size label map."""

    def all_digests(self) -> list[Digest]:
        if not self.digests:
            return [Digest.of(self.stage.scene)]
        return [self.digests[self.project.sample_inputs(one)] for one in self.project.sources]

    def result(self) -> tuple[Segmentation, Labeling]:
        if self.segmentation is None or self.labeling is None:
            raise UserError("Place at least one prototype first.")
        return self.segmentation, self.labeling


def survey(project: Project) -> tuple[Project, Digests, list[str]]:
    """The project without the images that cannot be used, the others' digests, and the reasons."""
    failures: dict[Source, str] = {}
    digests = _digests(project, None, {}, failures)
    usable = tuple(source for source in project.sources if source not in failures)
    if not usable:
        raise UserError(failures[project.sources[0]])
    return replace(project, sources=usable), digests, list(failures.values())


def analyze(
    project: Project, index: int = 0, earlier: Analysis | None = None, known: Digests | None = None
) -> Analysis:
    """Do only the steps in which `project` differs from the `earlier` analysis."""
    began = time.perf_counter()
    if len(project.sources) > 1 and project.settings.position:
        raise UserError("Position features describe one image, so they cannot serve several.")
    stage = Stage.of(project, index, earlier.stage if earlier else None)
    digests = _digests(project, stage, earlier.digests if earlier else known or {})
    found = labeling = None
    if project.settings.k:
        found = _segmentation(project, stage.scene, digests, earlier)
        labeling = _labeling(project, stage.prepared.original, found)
        _ = labeling.labels  # Painted here, and not by whoever looks first.
    seconds = time.perf_counter() - began - stage.load_seconds
    if earlier and found is earlier.segmentation:
        seconds = earlier.seconds
    return Analysis(project, index, stage, digests, found, labeling, seconds)


def _digests(
    project: Project, shown: Stage | None, known: Digests, failures: dict[Source, str] | None = None
) -> Digests:
    digests = {}
    for index, source in enumerate(project.sources if len(project.sources) > 1 else ()):
        progress(index, len(project.sources))
        inputs = project.sample_inputs(source)
        try:
            digests[inputs] = known.get(inputs) or Digest.of(Stage.of(project, index, shown).scene)
        except UserError as error:
            if failures is None:
                raise
            failures[source] = str(error)
    return digests


def _segmentation(
    project: Project, scene: Scene, digests: Digests, earlier: Analysis | None
) -> Segmentation:
    settings = replace(project.settings, max_iter=0) if project.paused else project.settings
    if (
        earlier
        and (before := earlier.segmentation)
        and earlier.project.run_inputs == project.run_inputs
        and earlier.project.prototypes == project.prototypes
    ):
        if before.scene.samples is scene.samples:
            return before
        return Segmentation.of(replace(scene, pooled=before.scene.pooled), settings, before.run)
    if digests:
        scene = replace(scene, pooled=pool([digest.samples for digest in digests.values()]))
    found = segment(scene, settings)
    if not project.prototypes or np.array_equal(project.prototypes, found.run.last.prototypes):
        return found
    return Segmentation.of(scene, settings, _ending_at(np.array(project.prototypes), found))


def _ending_at(prototypes: Floats, found: Segmentation) -> Run:
    still = replace(found.settings, max_iter=0)
    there = Run.of(found.scene.fitted, prototypes, still).last
    last = Frame(prototypes, there.counts, there.error, "fixed", found.run.last.converged)
    return replace(found.run, frames=(*found.run.frames, last))


def _labeling(project: Project, original: Image, found: Segmentation) -> Labeling:
    classes = one_each(found.run.k)
    if project.grouping.classes:
        classes = project.grouping.follow(found.prototype_rgb)
    table = class_of_cluster(classes)
    return Labeling.of(
        replace(original, pixel_size_um=project.pixel_size_um or original.pixel_size_um),
        classes,
        class_colors(classes, found.colors, found.pixels),
        class_sums(classes, found.pixels),
        lambda: found.labels if len(classes) == len(table) else relabel(found.labels, table),
        project.min_speck,
    )
