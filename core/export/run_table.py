"""The tables that describe runs."""

from core.evaluation.judgment import Judgment
from core.evaluation.scores import mean_and_range
from core.export.tables import SCORE_COLUMNS, Row
from core.render.animation import Animation

_RUN = "algorithm", "space", "k", "iterations", "empty", "error", "error_share"
_SILHOUETTE = "silhouette", "silhouette_squared"


def run_columns(has_truth: bool) -> Row:
    return *_RUN, *_SILHOUETTE, *(SCORE_COLUMNS if has_truth else ())


def run_row(one: Judgment) -> Row:
    """`error_share` is of the variance, which makes errors in different spaces comparable."""
    segmentation, silhouette = one.analysis.result()[0], one.silhouette
    run, sampled = segmentation.run, segmentation.sampled
    means = mean_and_range(scores.summary() for scores in one.scores)
    return (
        *(segmentation.settings.algorithm, sampled.space.name, run.k, run.iterations),
        *(run.last.empty, run.last.error, run.last.error / (sampled.fitted.sigma**2 or 1)),
        *((silhouette.euclidean.mean, silhouette.squared.mean) if silhouette else (None, None)),
        *((spread := means[name]) and spread[0] for name in SCORE_COLUMNS if means),
    )


def path_table(animation: Animation) -> list[Row]:
    """Every prototype at every iteration."""
    axes = (axis for part in animation.sampled.space.parts for axis in part.axes)
    return [
        ("iteration", "prototype", *axes, "pixels"),
        *(
            (iteration, index + 1, *prototype, int(frame.counts[index]))
            for iteration, frame in enumerate(animation.run.frames)
            for index, prototype in enumerate(frame.prototypes.tolist())
        ),
    ]
