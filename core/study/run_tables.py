"""Saving the tables of a run over many images, so that no finished row is lost."""

import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from core.base.claims import writing_to
from core.base.files import Inputs, Staging, guard, whole_file
from core.base.wording import listed
from core.errors import UserError
from core.evaluation.object_scores import OBJECT_SCORES
from core.export.records import Record, commit_recorded, recorded_files
from core.export.report import Report
from core.export.tables import SCORE_COLUMNS, Row, write_table

AREAS, RESULTS, SCORES, SCORES_WORKBOOK = "areas.csv", "results.xlsx", "scores.csv", "scores.xlsx"
IMAGES, GROUPS, OBJECTS, REPORT = "images.csv", "groups.csv", "objects.csv", "report.html"
PROJECT, PROJECT_USED = "project.chromaseg", "project-used.chromaseg"
TABLE_FILES = (
    *(AREAS, RESULTS, SCORES, SCORES_WORKBOOK),
    *(IMAGES, GROUPS, OBJECTS, REPORT, PROJECT, PROJECT_USED),
)

Content = Sequence[Row] | Callable[[Path], None]
"""A table, or what writes the file."""
Tables = Mapping[str, Content]
"""By file name."""


@dataclass(frozen=True)
class ScoreRow:
    image: str
    k: int
    scores: Report
    silhouette: float | None

    @classmethod
    def of(cls, image: str, k: int, truth: Report, silhouette: float | None = None) -> "ScoreRow":
        names = *SCORE_COLUMNS, *(name for name in OBJECT_SCORES if name in truth)
        return cls(image, k, {name: truth[name] for name in names}, silhouette)


def score_table(rows: Sequence[ScoreRow]) -> list[Row]:
    more = OBJECT_SCORES if any(OBJECT_SCORES[0] in one.scores for one in rows) else ()
    return [
        ("image", "k", *SCORE_COLUMNS, "silhouette", *more),
        *(
            (
                one.image,
                one.k,
                *map(one.scores.get, SCORE_COLUMNS),
                one.silhouette,
                *map(one.scores.get, more),
            )
            for one in rows
        ),
    ]


@dataclass(frozen=True)
class SavedTables:
    paths: tuple[Path, ...]
    """The files that were really written."""
    complete: bool
    """Whether they hold every image."""
    in_place: bool = True
    """Whether they have their usual names. If not, any earlier tables are as they were."""
    problem: str = ""
    """What went wrong, if anything did."""

    def summary(self) -> str:
        files = ", ".join(map(str, self.paths))
        if self.problem:
            kept = f"The figures are in {files} instead." if files else "No table was written."
            return f"{self.problem} {kept}"
        if self.complete:
            return f"Wrote {files}"
        earlier = "" if self.in_place else " The earlier run's tables are unchanged."
        return f"The finished images are in {files}.{earlier}"


@dataclass(frozen=True)
class RunTables:
    staging: Staging
    record_name: str
    inputs: Inputs
    overwrite: bool
    covers: tuple[str, ...] = ()
    """For the `Record`."""

    def save(
        self,
        tables: Tables,
        complete: bool,
        remove: Sequence[Path] = (),
        edited: Collection[Path] = (),
    ) -> SavedTables:
        """In place of the earlier tables and of `remove` if that can be, or else beside them.

        The files that the user has `edited` stay, and their successors go beside them.
        """
        folder = self.staging.folder
        targets = tuple(folder / name for name in tables)
        kept = {name: tables[name] for name in tables if folder / name in edited}
        try:
            with writing_to(folder):
                earlier = recorded_files(folder / self.record_name, tables)
                earlier = [file for file in earlier if file not in self.inputs]
                if not complete and (earlier or any(map(Path.exists, targets))):
                    return _save_beside(folder, tables, complete)
                guard(
                    [*(one for one in targets if one not in edited), *earlier],
                    self.inputs,
                    self.overwrite,
                )
                self._replace({n: tables[n] for n in tables if n not in kept}, [*earlier, *remove])
        except UserError as error:
            return _save_beside(folder, tables, complete, str(error))
        if kept:
            problem = f"{listed(list(kept))}: changed by hand since the last run, so not replaced."
            return replace(_save_beside(folder, kept, complete, problem), in_place=True)
        return SavedTables(targets, complete)

    def _replace(self, tables: Tables, remove: list[Path]) -> None:
        for name, rows in tables.items():
            _write(self.staging.new / name, rows)
        if list(tables) == [AREAS]:  # Every batch replaces this one, so it needs no record.
            record = self.staging.folder / self.record_name
            self.staging.commit([*remove, record] if record.exists() else remove)
        else:
            commit_recorded(self.staging, self.record_name, Record(covers=self.covers), remove)


def _write(path: Path, content: Content) -> None:
    if callable(content):
        content(path)
    else:
        write_table(path, content)


def _save_beside(folder: Path, tables: Tables, complete: bool, problem: str = "") -> SavedTables:
    """Under names that are free, and in the system's temporary folder as a last resort."""
    written = []
    for name, rows in tables.items():
        for place in (folder, Path(tempfile.gettempdir())):
            try:
                with writing_to(place):
                    path = _free_name(place / name, "new" if complete else "partial")
                with whole_file(path) as unfinished:
                    _write(unfinished, rows)
            except UserError as error:
                problem = problem or str(error)
            else:
                written.append(path)
                break
    return SavedTables(tuple(written), complete, False, problem)


def _free_name(path: Path, word: str) -> Path:
    endings = (f"-{word}" if number == 1 else f"-{word}-{number}" for number in count(1))
    candidates = (path.with_stem(path.stem + ending) for ending in endings)
    return next(one for one in candidates if not (one.exists() or one.is_symlink()))
