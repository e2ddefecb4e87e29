"""The files that sum up a study: which they are, and what goes into each."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TextIO

from core.base.files import Inputs, real_path
from core.base.lazy import lazy
from core.export.tables import Row, write_csv, write_sheets
from core.project.file import project_text
from core.study.image_list import ImageList
from core.study.method import Method
from core.study.results import StudyResults
from core.study.run_tables import (
    AREAS,
    GROUPS,
    IMAGES,
    OBJECTS,
    PROJECT,
    PROJECT_USED,
    REPORT,
    RESULTS,
    SCORES,
    SCORES_WORKBOOK,
    Content,
    score_table,
)

_TEXT_OF_OBJECTS = ("class", "units")


@dataclass(frozen=True)
class ResultFiles:
    method: Method
    images: ImageList
    out: Path
    has_scores: bool
    inputs: Inputs

    @lazy
    def names(self) -> list[str]:
        if self.method.table_alone:
            return [AREAS, *[SCORES] * self.has_scores]
        names = [AREAS, RESULTS, *[SCORES, SCORES_WORKBOOK] * self.has_scores, IMAGES, GROUPS]
        return [*names, *[OBJECTS] * ("objects" in self.method.exports), REPORT, self._project_name]

    def contents(self, results: StudyResults, complete: bool) -> dict[str, Content]:
        """An unfinished study gets only its plain rows, which cannot pass for a summary."""
        areas, scores = results.areas_table(), results.scores(self.method.classifier.k)
        contents: dict[str, Content] = {AREAS: areas, RESULTS: areas}
        if scores:
            contents |= dict.fromkeys((SCORES, SCORES_WORKBOOK), score_table(scores))
        if complete and not self.method.table_alone:
            from core.study.groups import Groups
            from core.study.report_page import ReportPage

            groups = Groups(results, results.quantities)
            tables = {"Areas": areas, "Images": results.images_table(), "Groups": groups.table()}
            page = ReportPage(self.method.project, groups, self.images, self._project_name)
            contents |= {
                RESULTS: partial(write_sheets, tables=tables),
                IMAGES: tables["Images"],
                GROUPS: tables["Groups"],
                OBJECTS: lambda path: write_csv(path, self._all_objects(results)),
                REPORT: page.write,
                self._project_name: self._write_project,
            }
        return {name: contents[name] for name in self.names if name in contents}

    @lazy
    def _project_name(self) -> str:
        """The project that is being applied is never written over."""
        return PROJECT_USED if self.out / PROJECT in self.inputs else PROJECT

    def _write_project(self, path: Path) -> None:
        project = self.method.project
        study = replace(project.study, folder=self.images.root, out=self.out)
        path.write_text(project_text(replace(project, study=study), real_path(self.out)), "ascii")

    def _all_objects(self, results: StudyResults) -> Iterator[Row]:
        """From each image's own table, one at a time, since there may be millions."""
        tables = {
            row: self.out / figures.plane.folder_in(row.image.folder) / OBJECTS
            for row in results.rows
            if (figures := row.counted) and not row.error
        }
        headings: dict[str, None] = {}  # Files may differ in their channels.
        for table in tables.values():
            with _opened(table) as file:
                headings |= dict.fromkeys(next(csv.reader(file), ()))
        yield "image", *results.level_columns, *results.plane_columns, *headings
        for row, table in tables.items():
            place = row.image.name, *results.place_cells(row)
            with _opened(table) as file:
                for one in csv.DictReader(file):
                    yield *place, *(_typed(name, one.get(name)) for name in headings)


def _opened(table: Path) -> TextIO:
    return table.open(encoding="utf-8-sig", errors="replace", newline="")


def _typed(heading: str, text: str | None) -> object:
    try:
        return (text if heading in _TEXT_OF_OBJECTS else float(text)) if text else None
    except ValueError:
        return text
