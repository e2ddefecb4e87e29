"""Showing an image of a study as that study measures it, without learning from it."""

from dataclasses import replace
from pathlib import Path

from core.clustering.segmentation import Segmentation
from core.images.projection import NO_PAGE
from core.pipeline.analysis import Analysis, Visit
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.pipeline.loading import LoadedImage
from core.pipeline.planes import Plane, read_plane


def visited(
    host: Analysis, path: Path, earlier: Analysis | None = None, plane: Plane | None = None
) -> Analysis:
    classifier, run = Classifier(fitted_project(host)), host.result()[0].run
    project, before = classifier.project, earlier.loaded if earlier else None
    entry = project.entry_of(path)
    if plane and project.study.planes != "learned":
        before = before if earlier and earlier.visit and earlier.visit.plane == plane else None
        reading = replace(project.reading, page=NO_PAGE)
        loaded = LoadedImage.of(
            project, entry, reading, before, lambda *_: read_plane(path, project, plane)
        )
    else:
        loaded = LoadedImage.of(project, entry, project.reading, before)
    loaded = loaded.shown_with(project.channel_display)
    class_map, remarks = classifier.classify(loaded.decoded)
    if earlier and earlier.loaded.sampled is loaded.sampled and earlier.result()[0].run is run:
        segmentation = earlier.result()[0]
    else:
        segmentation = Segmentation.of(loaded.sampled, project.settings, run)
    visit = Visit(path, host, tuple(remarks), plane)
    return replace(host, loaded=loaded, segmentation=segmentation, class_map=class_map, visit=visit)
