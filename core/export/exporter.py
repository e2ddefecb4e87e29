"""Choosing, listing and writing the exports of one result."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from core.base.files import NO_INPUTS, Inputs, guard, whole_files
from core.base.parallel import progress
from core.clustering.segmentation import Segmentation
from core.clustering.settings import ALGORITHMS
from core.export import layers, pictures
from core.export.report import Report, repeatable_report
from core.export.tables import class_table, write_csv
from core.pipeline.analysis import Analysis
from core.pipeline.class_map import ClassMap
from core.render.animation import Animation


@dataclass(frozen=True)
class Kind:
    title: str
    targets: tuple[str, ...]
    """The files, or the folder, that it writes."""


KINDS = {
    "layers": Kind("Layers, as transparent PNGs", ("layers",)),
    "ora": Kind("Layers for GIMP and Krita", ("layers.ora",)),
    "tiff": Kind("Layer stack for Fiji", ("layers.tif",)),
    "masks": Kind("Black and white masks", ("masks",)),
    "labels": Kind("Label image", ("labels.png",)),
    "segmented": Kind("Segmented picture", ("segmented.png",)),
    "overlay": Kind("Outlines on the original", ("overlay.png",)),
    "table": Kind("Table and settings", ("clusters.csv", "run.json")),
    "animation": Kind("Animation of the run", ("run.gif",)),
}
_FOLDERS = {"layers": layers.all_layers, "masks": layers.class_layers}
_LAYER_FILE = re.compile(r"\d{2,3}-.+\.png")


@dataclass(frozen=True, eq=False)
class Exporter:
    class_map: ClassMap
    report: Callable[[], Report]
    """Makes the contents of `run.json`."""
    runs: Mapping[str, Segmentation] = field(default_factory=dict)
    """What the animation plays, by title."""
    false_colors: bool = False

    @classmethod
    def of(cls, analysis: Analysis, false_colors: bool = False) -> "Exporter":
        segmentation, class_map = analysis.result()
        runs = {ALGORITHMS[segmentation.settings.algorithm]: segmentation}
        return cls(class_map, lambda: repeatable_report(analysis), runs, false_colors)

    def files(self, kind: str) -> list[str]:
        if kind in _FOLDERS:
            return [f"{kind}/{layer.file_name}" for layer in _FOLDERS[kind](self.class_map)]
        return list(KINDS[kind].targets)

    def write(
        self,
        folder: Path,
        kinds: Collection[str],
        inputs: Inputs = NO_INPUTS,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write all the files of these kinds, or none, and return them."""
        earlier = replaced_files(folder, kinds)
        guard(earlier, inputs, overwrite)
        ordered = [kind for kind in KINDS if kind in kinds]
        with whole_files(folder) as staging:
            for done, kind in enumerate(ordered):
                progress(done, len(ordered))
                self._write(kind, staging / KINDS[kind].targets[0])
        written = [folder / name for kind in ordered for name in self.files(kind)]
        for stale in earlier:
            if not any(stale.samefile(path) for path in written):
                stale.unlink()
        return written

    def _write(self, kind: str, path: Path) -> None:
        if kind == "table":
            write_csv(path, class_table(self.class_map))
            path.with_name("run.json").write_text(json.dumps(self.report(), indent=1), "ascii")
        elif kind == "segmented":
            pictures.write_segmented(path, self.class_map, self.false_colors)
        elif kind == "animation":
            write_runs(path, self.runs, self.false_colors)
        else:
            {
                "layers": layers.write_layers,
                "ora": layers.write_ora,
                "tiff": layers.write_tiff,
                "masks": layers.write_masks,
                "labels": pictures.write_labels,
                "overlay": pictures.write_overlay,
            }[kind](path, self.class_map)


def write_runs(path: Path, runs: Mapping[str, Segmentation], false_colors: bool = False) -> None:
    from core.export.gif import write_animation

    animations = {title: Animation.of_segmentation(one) for title, one in runs.items()}
    write_animation(path, animations, false_colors)


def replaced_files(folder: Path, kinds: Collection[str]) -> list[Path]:
    """What is left in `folder` from an earlier export of these kinds."""
    earlier: list[Path] = []
    for target in (folder / name for kind in kinds for name in KINDS[kind].targets):
        if target.name in _FOLDERS and target.is_dir():
            earlier += sorted(one for one in target.iterdir() if _LAYER_FILE.fullmatch(one.name))
        elif target.exists():
            earlier.append(target)
    return earlier
