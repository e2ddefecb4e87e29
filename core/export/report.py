"""Results as JSON values, for `run.json` and the command line."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from core import __version__
from core.base.arrays import Array
from core.clustering.segmentation import Segmentation
from core.evaluation.scores import Scores, mean_and_range
from core.evaluation.silhouette import Silhouette, band
from core.images.srgb import hex_color
from core.images.truth import Truth
from core.pipeline.analysis import Analysis
from core.pipeline.class_map import ClassMap

Report = dict[str, Any]


def image_report(class_map: ClassMap) -> Report:
    image = class_map.image
    return {
        "image": image.path.name if image.path else None,
        "width": image.width,
        "height": image.height,
        "pixel_size_um": image.pixel_size_um,
    }


def classes_report(class_map: ClassMap) -> Report:
    *measures, unclassified = class_map.measures()
    return {"classes": [dict(vars(one)) for one in measures], "unclassified": unclassified.share}


def run_report(found: Segmentation, pixels: Array | None = None) -> Report:
    run, counts = found.run, found.pixels if pixels is None else pixels
    return {
        "k": run.k,
        "algorithm": found.settings.algorithm,
        "space": found.settings.space,
        "iterations": run.iterations,
        "converged": run.last.converged,
        "error": run.last.error,
        "empty": run.last.empty,
        "clusters": [
            {
                "prototype": prototype.tolist(),
                "color": hex_color(color),
                "pixels": int(count),
                "share": float(count / counts.sum()),
            }
            for prototype, color, count in zip(
                run.last.prototypes, found.colors, counts, strict=True
            )
        ],
    }


def repeatable_report(analysis: Analysis) -> Report:
    """The result, with all that it takes to get it again."""
    found, class_map = analysis.result()
    project, source = analysis.project, analysis.project.sources[analysis.index]
    return {
        "version": __version__,
        **image_report(class_map),
        "plane": source.plane,
        "learned_from": [one.path.name for one in project.sources],
        "settings": asdict(found.settings),
        "regions": [asdict(region) for region in source.regions],
        "excluded_colors": [asdict(color) for color in project.excluded_colors],
        "min_speck": project.min_speck,
        **run_report(found),
        **classes_report(class_map),
    }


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


def truth_report(truths: Sequence[Truth], scores: Sequence[Scores]) -> Report:
    """Means over the segmentations, with the first one's confusion matrix."""
    spread = mean_and_range([one.summary() for one in scores])
    return {
        **{name: values and values[0] for name, values in spread.items()},
        "confusion": scores[0].confusion.tolist(),
        "range": {name: values and values[1:] for name, values in spread.items()},
        "each": [
            {
                "source": truth.source,
                "classes": truth.names,
                **one.summary(),
                "per_class": one.per_class,
                "rows": [int(row) for row in one.rows],
                "confusion": one.confusion.tolist(),
            }
            for truth, one in zip(truths, scores, strict=True)
        ],
    }
