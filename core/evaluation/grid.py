"""One table of many runs: algorithm × color space × K, each judged in every way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.evaluation.experiments import segment_each
from core.evaluation.judgment import Judgment
from core.images.truth import Truth
from core.models.classes import Grouping
from core.pipeline.analysis import Analysis, classified


def grid_runs(
    analysis: Analysis,
    algorithms: Sequence[str],
    spaces: Sequence[str],
    ks: Sequence[int],
    truths: Sequence[Truth] = (),
) -> Iterator[Judgment]:
    """Of the clusters alone, since the user's classes belong to another run."""
    for run in segment_each(analysis.sampled, analysis.project.settings, algorithms, spaces, ks):
        project = analysis.project.edited(
            settings=run.settings, grouping=Grouping(), model=None, fills=()
        )
        yield Judgment(classified(replace(analysis, project=project), run), truths)
