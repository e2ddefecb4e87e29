"""Printing scores, and where tables went."""

from collections.abc import Sequence

from core.cli.console import Console, figure, table
from core.evaluation.scores import JOINED_NOTE, extra_clusters_note, mean_and_range
from core.export.report import Report
from core.export.tables import SCORE_COLUMNS
from core.study.run_tables import SavedTables, ScoreRow


def scores_text(scores: Report) -> str:
    text = table([SCORE_COLUMNS, [figure(scores[name]) for name in SCORE_COLUMNS]])
    if "object_f1" in scores:
        text += f"\n  {scores['count']:,.0f} objects, of {scores['true_count']:,.0f} true ones"
        text += f": F1 {figure(scores['object_f1'])} at an IoU of 0.5"
    return text


def truth_text(truth: Report) -> str:
    """How each mask was read, and the scores."""
    lines = [
        f"  Truth {one['source']}: classes {', '.join(one['classes'][:12])}"
        + ", …" * (len(one["classes"]) > 12)
        + "".join(f"\n    {note}" for note in one["notes"])
        for one in truth["each"]
    ]
    lines.append(scores_text(truth))
    if truth["joined"]:
        lines += [
            f"  {extra_clusters_note(truth['extra_clusters'])} {JOINED_NOTE}:",
            scores_text(truth["joined"]),
        ]
    return "\n".join(lines)


def print_means(score_rows: Sequence[ScoreRow], console: Console) -> None:
    for k in sorted({row.k for row in score_rows}):
        rows = [row.scores for row in score_rows if row.k == k]
        means = {name: spread and spread[0] for name, spread in mean_and_range(rows).items()}
        console.summary(
            f"Means over {len(rows)} image{'s' * (len(rows) > 1)} at K = {k}:\n{scores_text(means)}"
        )


def report_tables(saved: SavedTables, console: Console) -> None:
    """Says so if they are not whole and in their usual place."""
    if saved.problem:
        console.fail(saved.summary())
    elif not saved.complete:
        console.note(saved.summary())
