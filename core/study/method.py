"""Measuring one file as a study does, and knowing when earlier figures still hold."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from core import __version__
from core.base.arrays import EXCLUDED, UNCLASSIFIED
from core.base.file_names import without_folders
from core.base.lazy import lazy
from core.errors import explain
from core.evaluation.scores import score
from core.export.report import Report, truth_report
from core.images.image import Image
from core.images.truth import Origin, read_truths
from core.models.classes import MappedClass
from core.pipeline.class_map import ClassMap
from core.pipeline.classifier import Classifier
from core.pipeline.labeling import CleanUp
from core.pipeline.objects import Objects, class_intensities, counts_objects, find_objects
from core.pipeline.planes import Plane, read_planes
from core.project.file import project_json
from core.project.images import ProjectImage
from core.project.project import Project
from core.study.figures import Figures, MeasuredFile, Stamp
from core.study.thumbnails import Thumbnail

NOT_SCORED = "a mask cannot be matched to several planes, so it was not scored"

_NAMELESS_EXPORTS = {"labels", "overlay", "segmented"}
"""They need not be drawn again when a class is renamed."""

Receiver = Callable[[Figures, ClassMap, Callable[[], Objects]], None]


@dataclass(frozen=True, eq=False)
class Method:
    classifier: Classifier
    table_alone: bool = False
    """Without the intensities and the thumbnail, which `areas.csv` has no use for."""
    _entries: dict[Path, ProjectImage] = field(default_factory=dict, init=False)

    @property
    def project(self) -> Project:
        return self.classifier.project

    @property
    def classes(self) -> tuple[MappedClass, ...]:
        return self.classifier.classes

    @property
    def exports(self) -> tuple[str, ...]:
        return () if self.table_alone else self.project.study.exports

    @property
    def counts_objects(self) -> bool:
        return counts_objects(self.project) or "objects" in self.exports

    @lazy
    def digest(self) -> str:
        """Of all that every image's figures depend on. A new setting counts unless listed here."""
        document, study = dict(self._document), self.project.study
        for key in ("images", "corrected", "study", "written_by"):
            del document[key]
        decisions = document["decisions"] | dict.fromkeys(("grouping", "channel_display", "paused"))
        document["decisions"] = decisions
        if teaching := document["teaching"]:
            ids = [one["id"] for one in teaching["classes"]]
            document |= {"teaching": teaching | {"classes": ids}, "model": None}
        unseen: dict[str, Any] = dict.fromkeys(("id", "recolor", "depth", "color", "keeps_color"))
        classes = [replace(one, name="", **unseen) for one in self.classes]
        options = replace(study, folder=None, out=None, recursive=True, exports=())
        options = replace(options, denominator="all", group_level=0)
        extent = self.table_alone, self.counts_objects
        return _digest(__version__, document, classes, self.project.typed_scales, options, extent)

    @lazy
    def look(self) -> str:
        """A digest of what the exports show, besides the figures."""
        is_named = bool(set(self.exports) - _NAMELESS_EXPORTS)
        classes = [
            (one.color, one.recolor, one.depth, is_named and one.title) for one in self.classes
        ]
        return _digest(classes, self.project.channel_display, sorted(self.exports))

    def entry_of(self, path: Path) -> ProjectImage:
        if path not in self._entries:  # Finding one resolves its path, which is slow.
            self._entries[path] = self.classifier.entry_of(path) or ProjectImage(path)
        return self._entries[path]

    def digest_for(self, entry: ProjectImage) -> str:
        return self._own_digests.get(entry.path, self.digest)

    def holds(self, measured: MeasuredFile, path: Path, masks: Sequence[Path] = ()) -> bool:
        """Whether measuring the file now would give the same."""
        files = path, *masks
        return (
            measured.method == self.digest_for(self.entry_of(path))
            and len(files) == len(measured.stamps)
            and all(map(Stamp.describes, measured.stamps, files))
        )

    def pictures(self, path: Path) -> Iterator[tuple[Plane, Image]]:
        if self.project.study.planes == "learned":
            return iter([(Plane(), self.classifier.read(path))])
        return read_planes(path, self.project)

    def objects_of(self, class_map: ClassMap, path: Path) -> Callable[[], Objects]:
        """They are found when first asked for."""
        return cache(lambda: find_objects(class_map, self.project, self.entry_of(path)))

    def measure(
        self, path: Path, masks_of: Callable[[], Sequence[Path]], each: Receiver
    ) -> tuple[MeasuredFile, dict[str, float]]:
        """With the seconds that it took. `each` gets every picture's result, while in memory."""
        began, planes = time.perf_counter(), []
        seconds = dict.fromkeys(("load", "segment"), 0.0)
        try:  # Before reading, so that a file that changes meanwhile is measured again.
            stamps = [Stamp.of(path)]
        except OSError:
            self.classifier.read(path)  # It says why in better words.
            raise
        masks = masks_of()
        stamps += map(Stamp.of, masks)
        for plane, image in self.pictures(path):
            loaded = time.perf_counter()
            class_map, flags = self.classifier.classify(image)
            seconds["load"] += loaded - began
            seconds["segment"] += time.perf_counter() - loaded
            objects = self.objects_of(class_map, path)
            is_whole_file = plane == Plane() or plane == Plane(slice="max")
            flags += [NOT_SCORED] if masks and not is_whole_file else []
            truth = self._scored(class_map, objects, masks if is_whole_file else ())
            planes.append(self._figures(plane, class_map, objects, flags, truth))
            each(planes[-1], class_map, objects)
            began = time.perf_counter()
        digest = self.digest_for(self.entry_of(path))
        return MeasuredFile(digest, tuple(stamps), tuple(planes)), seconds

    def _scored(
        self, class_map: ClassMap, objects: Callable[[], Objects], masks: Sequence[Path]
    ) -> Report | None:
        image, k = class_map.image, len(class_map.classes)
        truths = read_truths(
            masks, image.height, image.width, self.project.mask_options, Origin.of(image)
        )
        if not truths:
            return None
        return truth_report(
            truths, [score(class_map.labels, k, truth) for truth in truths], objects
        )

    def _figures(
        self,
        plane: Plane,
        class_map: ClassMap,
        objects: Callable[[], Objects],
        flags: Sequence[str],
        truth: Report | None,
    ) -> Figures:
        image, counts = class_map.image, class_map.counts
        means = {} if self.table_alone else class_intensities(class_map, self.project)
        return Figures(
            plane,
            image.width,
            image.height,
            (*counts[: len(self.classes)].tolist(), int(counts[UNCLASSIFIED])),
            int(counts[EXCLUDED]),
            class_map.scale.pixel_size_um,
            class_map.scale.source or None,
            () if class_map.gain is None else tuple(np.ravel(class_map.gain).tolist()),
            tuple(map(without_folders, flags)),
            objects().per_class() if self.counts_objects else {},
            {
                name: tuple(None if math.isnan(value) else value for value in values.tolist())
                for name, values in means.items()
            },
            truth,
            None if self.table_alone else Thumbnail.of(class_map),
        )

    @lazy
    def _document(self) -> dict[str, Any]:
        return project_json(self.project, lambda _: "")

    @lazy
    def _own_digests(self) -> dict[Path, str]:
        """For the images that are learned from, or whose figures were corrected."""
        digests, learned = {}, len(self.project.images)
        stored = *self._document["images"], *self._document["corrected"]
        for index, (entry, own) in enumerate(zip(self.project.entries, stored, strict=True)):
            own = own | dict.fromkeys(("truth", "is_left_out"))
            if index < learned or any(own.values()):
                repainted = CleanUp.of(self.project, entry, self.classes).repaint_labels
                digests[entry.path] = _digest(self.digest, own, index < learned, repainted)
        return digests


def cause(error: BaseException, path: Path) -> str:
    return explain(error).removeprefix(f"{path.name}: ")


def _digest(*parts: object) -> str:
    """The same for a project in memory as for its file, where 1 has become 1.0."""
    plain = json.loads(json.dumps(msgspec.to_builtins(parts)), parse_int=float)
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()[:24]
