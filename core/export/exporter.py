"""Choosing, listing and writing the exports of one result."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from isal import isal_zlib

from core.base.claims import writing_to
from core.base.files import NO_INPUTS, Inputs, guard, staged
from core.base.lazy import lazy
from core.base.parallel import progress
from core.clustering.segmentation import Segmentation
from core.clustering.settings import ALGORITHMS
from core.evaluation.judgment import Judgment
from core.export import layers, pictures
from core.export.geojson import write_geojson
from core.export.objects import OBJECT_FILES, write_objects
from core.export.ora import write_ora
from core.export.palettes import PALETTE_FILES, write_palettes
from core.export.records import (
    EXPORT_RECORD,
    Record,
    commit_recorded,
    read_record,
    recorded_files,
    recorded_parts,
    without_records,
)
from core.export.report import Report, judgment_report, repeatable_report
from core.export.soft_layers import write_composite, write_soft_layers
from core.export.tables import class_table, write_table
from core.export.version_1 import version_1_files
from core.images.srgb import Rgb, as_rgb
from core.pipeline.class_map import ClassMap
from core.pipeline.labeling import NO_CLEAN_UP, CleanUp
from core.pipeline.objects import Objects
from core.render.comparison import Comparison


@dataclass(frozen=True)
class Kind:
    title: str
    targets: tuple[str, ...]
    """The files, or the folder, that it writes."""


KINDS = {
    "layers": Kind("Layers, as transparent PNGs", ("layers",)),
    "soft": Kind("Layers with soft edges", ("soft",)),
    "ora": Kind("Layers for GIMP and Krita", ("layers.ora",)),
    "svg": Kind("Vector layers", ("layers.svg",)),
    "plotter": Kind("Vector shapes for a cutter", ("plotter.svg",)),
    "palette": Kind("Palette", PALETTE_FILES),
    "composite": Kind("Visible layers, recolored", ("composite.png",)),
    "tiff": Kind("Layer stack for Fiji", ("layers.tif",)),
    "masks": Kind("Black and white masks", ("masks",)),
    "labels": Kind("Label image", ("labels.png",)),
    "geojson": Kind("Annotations for QuPath", ("annotations.geojson",)),
    "objects": Kind("Objects, as a table and labels", OBJECT_FILES),
    "segmented": Kind("Segmented picture", ("segmented.png",)),
    "overlay": Kind("Outlines on the original", ("overlay.png",)),
    "table": Kind("Table and settings", ("clusters.xlsx", "clusters.csv", "run.json")),
    "animation": Kind("Animation of the run", ("run.gif",)),
}
_FOLDERS = {
    "layers": layers.all_layers,
    "soft": layers.stacked_layers,
    "masks": layers.class_layers,
}
SWEEP = "sweep"
"""What the folder of one K of a range is part of."""


@dataclass(frozen=True, eq=False)
class Exporter:
    class_map: ClassMap
    report: Callable[[], Report]
    """Makes the contents of `run.json`."""
    runs: Mapping[str, Segmentation] = field(default_factory=dict)
    """What the animation plays, by title."""
    false_colors: bool = False
    slide: bool = False
    """Whether the animation fills a slide."""
    hidden: frozenset[int] = frozenset()
    """Layers that the composite, the vectors and the palette leave out."""
    clean_up: CleanUp = NO_CLEAN_UP
    """For the animation's last frame."""
    objects: Callable[[], Objects | None] = lambda: None
    """Finds them, for the exports that need them."""
    remarks: list[str] = field(default_factory=list)
    """What the user should know about the files, once they are written."""

    @classmethod
    def of(cls, judgment: Judgment, false_colors: bool = False, slide: bool = False) -> "Exporter":
        segmentation, class_map = judgment.analysis.result()
        runs = {ALGORITHMS[segmentation.settings.algorithm]: segmentation}

        def report() -> Report:
            return repeatable_report(judgment.analysis) | judgment_report(judgment)

        clean_up = CleanUp.of(judgment.analysis.project)
        return cls(
            class_map,
            report,
            runs,
            false_colors,
            slide,
            clean_up=clean_up,
            objects=lambda: judgment.objects,
        )

    def files(self, kind: str) -> list[str]:
        if kind in _FOLDERS:
            return [f"{kind}/{layer.file_name}" for layer in _FOLDERS[kind](self.class_map)]
        return list(KINDS[kind].targets)

    def replaced_files(self, folder: Path, kinds: Collection[str]) -> list[Path]:
        """What writing would replace or remove. If there is any, that takes `overwrite`."""
        names = self._file_names(kinds)
        existing = [folder / name for name in names if (folder / name).exists()]
        if not existing and (self._record_of_this_result(folder) or not outdated(folder, names)):
            return []
        return existing + without_records(outdated(folder, names) + recorded_parts(folder, SWEEP))

    def write(
        self,
        folder: Path,
        kinds: Collection[str],
        inputs: Inputs = NO_INPUTS,
        overwrite: bool = False,
        part_of: str = "",
    ) -> list[Path]:
        """Write all the files of these kinds, or none, and return them.

        With `overwrite` they take the place of the whole earlier export. Without it, they can only
        join other files of the same result. `part_of` is for the folder's `Record`.
        """
        names, ordered = self._file_names(kinds), [kind for kind in KINDS if kind in kinds]
        written = [folder / name for name in names]
        with writing_to(folder), staged(folder, [EXPORT_RECORD]) as staging:
            joined = None if overwrite else self._record_of_this_result(folder)
            remove = [] if joined else outdated(folder, names)
            remove += recorded_parts(folder, SWEEP) if overwrite else []
            remove = [file for file in remove if file not in inputs]
            guard([*written, *remove], inputs, overwrite)
            for done, kind in enumerate(ordered):
                progress(done, len(ordered))
                self._write(kind, staging.new / KINDS[kind].targets[0], kinds)
            own_name = folder.name if part_of else ""
            record = joined or Record({}, self._result_checksum, part_of, own_name)
            commit_recorded(staging, EXPORT_RECORD, record, remove)
        return written

    def _file_names(self, kinds: Collection[str]) -> list[str]:
        return [name for kind in KINDS if kind in kinds for name in self.files(kind)]

    @lazy
    def _result_checksum(self) -> int:
        class_map, source = self.class_map, self.class_map.image.path
        details: tuple[object, ...] = (
            source and source.name,
            class_map.measures(),
            class_map.colors.tolist(),
        )
        if class_map.recolors or self.hidden or class_map.stack != sorted(class_map.stack):
            details += class_map.recolors, sorted(self.hidden), class_map.stack
        if any(rules := [one.objects for one in class_map.classes]):
            details += (rules,)
        labels = np.ascontiguousarray(class_map.labels).data
        return isal_zlib.crc32(labels, isal_zlib.crc32(ascii(details).encode()))

    def _record_of_this_result(self, folder: Path) -> Record | None:
        record = read_record(folder / EXPORT_RECORD)
        return record if record and record.result == self._result_checksum else None

    def _write(self, kind: str, path: Path, kinds: Collection[str]) -> None:
        if kind == "table":
            report = self.report()
            for suffix in (".csv", ".xlsx"):
                write_table(path.with_suffix(suffix), class_table(self.class_map, report))
            path.with_name("run.json").write_text(json.dumps(report, indent=1), "ascii")
        elif kind in ("svg", "plotter"):
            self._write_vectors(path, cut_out=kind == "plotter")
        elif kind == "palette":
            source, classes = self.class_map.image.path, self.class_map.classes
            swatches = [(classes[label].name, color) for label, color in self._visible_colors()]
            write_palettes(path.parent, source.stem if source else "", swatches)
        elif kind == "objects":
            objects = self.objects()
            assert objects is not None
            write_objects(path.parent, objects)
        elif kind == "geojson":
            are_counted = "objects" in kinds or any(one.objects for one in self.class_map.classes)
            write_geojson(path, self.class_map, self.objects() if are_counted else None)
        elif kind == "composite":
            write_composite(path, self.class_map, self.hidden)
        elif kind == "ora":
            write_ora(path, self.class_map, self.hidden)
        elif kind == "segmented":
            pictures.write_segmented(path, self.class_map, self.false_colors)
        elif kind == "animation":
            from core.export.gif import Sheet

            Sheet(
                Comparison.of(self.runs, clean_up=self.clean_up), self.false_colors, self.slide
            ).write_animation(path)
        else:
            {
                "layers": layers.write_layers,
                "soft": write_soft_layers,
                "tiff": layers.write_tiff,
                "masks": layers.write_masks,
                "labels": pictures.write_labels,
                "overlay": pictures.write_overlay,
            }[kind](path, self.class_map)

    def _visible_colors(self) -> list[tuple[int, Rgb]]:
        """Of the layers that have pixels, by label, from the bottom."""
        class_map, colors = self.class_map, self.class_map.layer_colors.round()
        shown = (one for one in class_map.stack if class_map.counts[one] and one not in self.hidden)
        return [(label, as_rgb(colors[label])) for label in shown]

    def _write_vectors(self, path: Path, cut_out: bool) -> None:
        from core.export.svg import SvgLayer, write_svg

        class_map = self.class_map
        shapes = [
            SvgLayer(label, class_map.classes[label].title, color)
            for label, color in self._visible_colors()
        ]
        if remark := write_svg(
            path, class_map.blends, shapes, cut_out, class_map.scale.pixel_size_um
        ):
            self.remarks.append(f"{path.name}: {remark}")


def outdated(folder: Path, needed: Collection[str] = ()) -> list[Path]:
    """The files of the earlier export in `folder`, but for those whose names are `needed` again."""
    if (folder / EXPORT_RECORD).exists():
        return recorded_files(folder / EXPORT_RECORD, needed)
    return version_1_files(folder, needed)


def expected_names(kinds: Iterable[str], class_names: Sequence[str]) -> list[str]:
    """The files that an export will write, as far as they are known before there is a result."""
    per_class = layers.class_file_names(class_names)
    return [
        name
        for kind in kinds
        for name in (
            [f"{kind}/{one}" for one in per_class] if kind in _FOLDERS else KINDS[kind].targets
        )
    ]
