"""Results as JSON values, for `run.json` and the command line."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from core import __version__
from core.base.arrays import Array
from core.clustering.segmentation import Segmentation
from core.clustering.traps import Trap
from core.evaluation.judgment import Judgment
from core.evaluation.object_scores import score_objects
from core.evaluation.scores import Scores, joined_spread, mean_and_range
from core.evaluation.silhouette import Silhouette, band
from core.images.srgb import hex_color
from core.images.truth import Truth
from core.models.fitted import FittedModel
from core.pipeline.analysis import Analysis
from core.pipeline.class_map import ClassMap
from core.pipeline.fitting import fitted_teaching
from core.pipeline.objects import Objects, class_intensities, counts_objects
from core.pipeline.teaching_edits import without_teaching
from core.project.file import project_json

Report = dict[str, Any]


def image_report(class_map: ClassMap) -> Report:
    image = class_map.image
    return {
        "image": image.path.name if image.path else None,
        "width": image.width,
        "height": image.height,
        "pixel_size_um": class_map.scale.pixel_size_um,
        "pixel_size_source": class_map.scale.source or None,
    }


def classes_report(class_map: ClassMap) -> Report:
    *measures, unclassified = class_map.measures()
    return {"classes": [dict(vars(one)) for one in measures], "unclassified": unclassified.share}


def run_report(segmentation: Segmentation, counts: Array) -> Report:
    """`counts` are the clusters' pixels."""
    run, sampled = segmentation.run, segmentation.sampled
    return {
        "k": run.k,
        "algorithm": segmentation.settings.algorithm,
        "space": sampled.space.name,
        **({"channels": sampled.image.used_channels} if sampled.image.channels else {}),
        "texture_size": sampled.space.texture_size,
        **({"trap": _trap_report(trap)} if (trap := segmentation.trap) else {}),
        "iterations": run.iterations,
        "converged": run.last.converged,
        "error": run.last.error,
        "empty": run.last.empty,
        "clusters": [
            {
                "prototype": prototype.tolist(),
                "color": hex_color(color),
                "pixels": int(count),
                "share": float(count / max(counts.sum(), 1)),
            }
            for prototype, color, count in zip(
                run.last.prototypes, segmentation.colors, counts, strict=True
            )
        ],
    }


def _trap_report(trap: Trap) -> Report:
    return {name: value for name, value in vars(trap).items() if name != "placed"}


def model_name(analysis: Analysis) -> str:
    if analysis.is_taught and analysis.project.teaching:
        return {"teach": "taught", "cut out": "cut out"}[analysis.project.teaching.use]
    return "flat artwork" if analysis.project.fills else "clusters"


def _taught_report(class_map: ClassMap) -> Report:
    """The classes stand where the clusters would, so that one reader serves both."""
    clusters = [
        {"name": one.name, "prototype": None, "color": hex_color(color)}
        | {"pixels": one.pixels, "share": one.share}
        for one, color in zip(class_map.measures(), class_map.colors, strict=False)
    ]
    unfitted = dict.fromkeys(("iterations", "converged", "error"))
    return {"k": len(clusters), **unfitted, "clusters": clusters}


def analysis_report(analysis: Analysis) -> Report:
    segmentation, class_map = analysis.result()
    report: Report = image_report(class_map) | {"model": model_name(analysis)}
    if class_map.is_taught:
        report |= _taught_report(class_map)
    else:
        report |= run_report(segmentation, analysis.cluster_counts())
    size = class_map.scale.pixel_size_um
    for cluster in report["clusters"]:
        cluster["area"] = None if size is None else cluster["pixels"] * size**2
    return report


def repeatable_report(analysis: Analysis) -> Report:
    """The result, with a project that gives it again when it is saved beside the images."""
    segmentation, class_map = analysis.result()
    model = FittedModel.of(segmentation.run)
    project = replace(analysis.project, reading=analysis.reading, model=model)
    if class_map.is_taught:
        project = replace(project, teaching=fitted_teaching(analysis))
    else:
        project = without_teaching(project)
    document = project_json(project, lambda path: path.name)
    decisions = document["decisions"]
    return {
        "version": __version__,
        **analysis_report(analysis),
        **classes_report(class_map),
        "plane": class_map.image.plane,
        "learned_from": [image.path.name for image in project.images],
        "regions": msgspec.to_builtins(analysis.entry.regions),
        **{key: decisions[key] for key in ("settings", "excluded_colors", "min_speck", "smooth")},
        "grouping": [
            {"id": one.id, "name": one.name, "clusters": one.clusters, "background": one.background}
            for one in class_map.classes
        ],
        "project": document,
    }


def judgment_report(judgment: Judgment) -> Report:
    report = {"silhouette": silhouette_report(judgment.silhouette)} | objects_report(judgment)
    if judgment.truths:
        report["truth"] = truth_report(judgment.truths, judgment.scores, lambda: judgment.objects)
    return report


def objects_report(judgment: Judgment, is_asked: bool = False) -> Report:
    """The counts if a class has rules, and the classes' intensities if there are stains."""
    project, class_map = judgment.analysis.project, judgment.analysis.result()[1]
    report: Report = {}
    if is_asked or counts_objects(project):
        counts = judgment.objects.per_class().items()
        report["objects"] = [{"class": class_map.names[n], **vars(one)} for n, one in counts]
    if report or project.stains != "none":
        columns = class_intensities(class_map, project).items()
        report["intensities"] = [
            {"class": name}
            | {column: None if np.isnan(means[n]) else float(means[n]) for column, means in columns}
            for n, name in enumerate(class_map.names)
        ]
    return report


def silhouette_report(silhouette: Silhouette | None) -> Report | None:
    if silhouette is None:
        return None
    values = silhouette.euclidean
    mean, margin = values.mean, values.margin
    return {
        "euclidean": mean,
        "squared": silhouette.squared.mean,
        "exact": margin is None,
        "interval": None if margin is None else [mean - margin, mean + margin],
        "band": band(mean),
        "clusters": [None if np.isnan(one) else float(one) for one in values.cluster_means],
    }


def truth_report(
    truths: Sequence[Truth],
    scores: Sequence[Scores],
    objects: Callable[[], Objects | None] = lambda: None,
) -> Report:
    """Means over the segmentations, with the first one's confusion matrix."""
    spread, joined = mean_and_range([one.summary() for one in scores]), joined_spread(scores)
    numbered = [pair for pair in zip(truths, scores, strict=True) if pair[0].objects is not None]
    if numbered and (ours := objects()) is not None:
        matches = (score_objects(ours, truth, one.class_of_group) for truth, one in numbered)
        spread |= mean_and_range(one.summary() for one in matches)
    return {
        **{name: values and values[0] for name, values in spread.items()},
        "confusion": scores[0].confusion.tolist(),
        "extra_clusters": max(one.extra_clusters for one in scores),
        "joined": joined and {name: values and values[0] for name, values in joined.items()},
        "range": {name: values and values[1:] for name, values in spread.items()},
        "each": [
            {
                "source": truth.source,
                "classes": truth.names,
                "notes": truth.notes,
                **one.summary(),
                "per_class": one.per_class,
                "rows": [int(row) for row in one.rows],
                "confusion": one.confusion.tolist(),
            }
            for truth, one in zip(truths, scores, strict=True)
        ],
    }
