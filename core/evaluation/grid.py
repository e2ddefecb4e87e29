"""One table of many runs: algorithm × color space × K, each judged in every way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.base.parallel import progress
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import segment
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
    """Space by space, so that one set of features is in memory at a time. Channels have one."""
    own = analysis.project.settings
    spaces = [own.space] if analysis.channels else spaces
    done, total = 0, len(spaces) * len(ks) * len(algorithms)
    for space in spaces:
        settings = replace(own, space=space)
        sampled = analysis.sampled
        sampled = sampled if space == own.space else SampledImage.of(sampled.image, settings)
        for k in ks:
            for algorithm in algorithms:
                progress(done, total)
                chosen = replace(settings.with_k(k), algorithm=algorithm)
                # Of the clusters alone, since the user's classes belong to another run.
                project = replace(
                    analysis.project, settings=chosen, grouping=Grouping(), model=None
                )
                result = classified(replace(analysis, project=project), segment(sampled, chosen))
                yield Judgment(result, truths)
                done += 1
