"""Strokes that were painted in another program, and come as a label image or as shapes."""

from pathlib import Path

import numpy as np

from core.errors import UserError
from core.images.truth.marks import read_marks
from core.models.teaching import Use
from core.pipeline.analysis import Analysis
from core.pipeline.teaching_edits import with_named_classes, with_strokes
from core.project.project import Project
from core.regions.strokes import Stroke, runs_of

_MOST_PER_CLASS = 12


def with_stroke_file(
    analysis: Analysis, project: Project, index: int, path: Path, use: Use
) -> Project:
    """Each connected mark is a stroke, so that some can be held out."""
    from skimage.measure import label as connected

    summary = analysis.summaries()[index]
    marks, names = read_marks(path, *summary.size, summary.origin)
    if not names:
        raise UserError(f"{path.name}: nothing is marked. Every pixel is 0.")
    project, ids = with_named_classes(project, use, names)
    runs, values = runs_of(marks)
    patches = connected(marks)[runs[:, 0], runs[:, 1]]
    across, down = summary.downsample
    runs = np.c_[(runs[:, 0] + 0.5) * down, np.rint(runs[:, 1:] * across)]
    strokes = []
    for value, class_id in enumerate(ids, 1):
        own = runs[values == value]
        groups = np.unique(patches[values == value], return_inverse=True)[1] % _MOST_PER_CLASS
        strokes += [Stroke.of_runs(class_id, own[groups == group]) for group in np.unique(groups)]
    return with_strokes(project, index, strokes)
