"""`chromaseg apply`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from core.base.checks import require_range
from core.base.wording import listed
from core.cli.console import Console, figure, table
from core.cli.counting import counts_text
from core.cli.inputs import images_of, mask_options, masks_of
from core.cli.scoring import print_means, report_tables, truth_text
from core.errors import UserError
from core.models.classes import MappedClass
from core.pipeline.classifier import Classifier
from core.pipeline.warm_up import load_for_commands
from core.project.file import read_project
from core.project.study import Denominator, denominator_of
from core.study.run_tables import ScoreRow

if TYPE_CHECKING:
    from core.study.figures import Figures, Outcome
    from core.study.results import StudyResults


def apply(options: Namespace, console: Console) -> None:
    from core.study.batch import Batch  # Only now, so that no other command waits for it.
    from core.study.results import StudyResults, StudyRow

    load_for_commands()
    classifier = _classifier(options)
    study = classifier.project.study
    options.recursive = study.recursive
    if not (images := images_of(options, console)):
        return
    if options.group_by is not None:
        require_range(
            "With these images' subfolders, --group-by", options.group_by, 0, images.depth
        )
    batch = Batch(
        classifier,
        images,
        options.out,
        options.overwrite,
        masks_of=(lambda image: masks_of(image, options)) if options.truth_dir else None,
        table_alone=set(options.export or ()) == {"table"},
        other_inputs=[options.project],
    )
    scores: list[ScoreRow] = []
    reused: list[bool] = []

    def finished(outcome: "Outcome") -> None:
        path = outcome.image.path
        rows = StudyRow.all_of(outcome, entry := batch.method.entry_of(path))
        reused.append(outcome.is_reused)
        if entry.is_left_out:
            console.note(f"{path}: The project leaves it out, so it is listed and not counted.")
            return
        if outcome.error:
            console.fail(outcome.error, path)
        results = StudyResults(classifier.classes, study, rows)
        scores.extend(results.scores(classifier.k))
        for figures in outcome.planes:
            report = {"image": str(path), **results.report(figures), "seconds": outcome.seconds}
            report |= {"corrections": entry.corrections, "reused": outcome.is_reused}
            title = f"{path} ({figures.plane.title})".removesuffix(" ()")
            console.result(report, "" if console.json else _text(title, results, figures))

    saved = batch.run(finished, lambda tables: report_tables(tables, console))
    print_means(scores, console)
    if any(reused):
        console.summary(f"Measured {reused.count(False):,} new or changed, of {len(reused):,}.")
    if saved.in_place and not saved.problem:
        console.summary(saved.summary())


def _classifier(options: Namespace) -> Classifier:
    """Of the project, with the options in place of its own choices."""
    project = read_project(options.project)
    given = {
        "recursive": options.recursive,
        "balance": options.balance,
        "planes": options.planes,
        "group_level": options.group_by,
        "pixel_size_um": options.pixel_size,
        "exports": options.export and tuple(kind for kind in options.export if kind != "table"),
    }
    # Until a project has had a folder, nobody has chosen to include subfolders.
    study = replace(project.study, recursive=bool(project.study.folder) and project.study.recursive)
    study = replace(study, **{name: value for name, value in given.items() if value is not None})
    masks = mask_options(options, project.mask_options)
    classifier = Classifier(replace(project, study=study, mask_options=masks))
    if not options.denominator:
        return classifier
    study = replace(study, denominator=_denominator(options.denominator, classifier.classes))
    return Classifier(replace(classifier.project, study=study))


def _denominator(given: Sequence[str], classes: Sequence[MappedClass]) -> Denominator:
    by_title = {one.title.casefold(): one for one in classes}
    names = [
        name.strip()
        for text in given
        for name in ([text] if text.casefold() in by_title else text.split(","))
    ]
    if names == ["all"] and "all" not in by_title:
        return "all"
    if names == ["foreground"] and "foreground" not in by_title:
        return "foreground"
    for name in names:
        if name.casefold() not in by_title:
            titles = listed([f"“{one.title}”" for one in classes])
            raise UserError(f"--denominator: there is no class “{name}”, only {titles}.")
    return denominator_of([by_title[name.casefold()] for name in names])


def _text(title: str, results: "StudyResults", figures: "Figures") -> str:
    rows: list[list[object]] = [
        ["class", "pixels", "share", "of foreground", "µm²", f"of {results.denominator_title}"]
    ]
    for label, one in enumerate(results.measures(figures)):
        rows.append(
            [
                one.name,
                f"{one.pixels:,}",
                f"{one.share:.1%}",
                figure(one.share_of_foreground, ".1%"),
                figure(one.area, ",.6g"),
                figure(results.value("share", label, figures), ".1%"),
            ]
        )
    is_usual = results.study.denominator in ("all", "foreground")
    lines = [title, table([row[:-1] for row in rows] if is_usual else rows)]
    if figures.counts:
        lines.append(counts_text(results.report(figures)["objects"]))
    if figures.truth:
        lines.append(truth_text(figures.truth))
    return "\n".join([*lines, *(f"  Check this image: {flag}." for flag in figures.flags)])
