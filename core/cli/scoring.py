"""Collecting the scores of a folder."""

from pathlib import Path

from core.base.files import whole_file
from core.cli.console import Console, figure, table
from core.evaluation.scores import CLASS_SCORES, mean_and_range
from core.export.report import Report
from core.export.tables import write_csv

SCORES = "scores.csv"
_NAMES = ("accuracy", *CLASS_SCORES, "adjusted_rand", "variation_of_information")


def scores_text(scores: Report) -> str:
    return table([_NAMES, [figure(scores[name]) for name in _NAMES]])


class ScoreSheet:
    def __init__(self) -> None:
        self._rows: list[tuple[str, int, Report]] = []

    def add(self, image: Path, k: int, truth: Report) -> None:
        self._rows.append((str(image), k, {name: truth[name] for name in _NAMES}))

    def finish(self, out: Path | None, console: Console) -> None:
        for k in sorted({k for _, k, _ in self._rows}):
            rows = [scores for _, row_k, scores in self._rows if row_k == k]
            means = {name: spread and spread[0] for name, spread in mean_and_range(rows).items()}
            console.summary(f"Means over {len(rows)} images at K = {k}:\n{scores_text(means)}")
        if out and self._rows:
            lines = [(image, k, *scores.values()) for image, k, scores in self._rows]
            with whole_file(out / SCORES) as partial:
                write_csv(partial, [("image", "k", *_NAMES), *lines])
        elif self._rows:
            console.summary(f"Add --out DIR to get each image's scores in DIR/{SCORES}.")
