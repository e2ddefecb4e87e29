"""`chromaseg apply`."""

from argparse import Namespace
from dataclasses import replace

from core.cli.console import Console, figure, table
from core.cli.inputs import images_of, mask_options, masks_of
from core.cli.scoring import print_means, report_tables, truth_text
from core.pipeline.classifier import Classifier
from core.pipeline.warm_up import load_for_commands
from core.project.file import read_project
from core.study.batch import CHECK_IMAGES, Batch, Outcome
from core.study.run_tables import ScoreRow


def apply(options: Namespace, console: Console) -> None:
    load_for_commands()
    project = read_project(options.project)
    project = replace(project, mask_options=mask_options(options, project.mask_options))
    classifier = Classifier(project, not options.no_balance, options.pixel_size)
    images = images_of(options, console)
    if not images:
        return
    scores: list[ScoreRow] = []

    def finished(outcome: Outcome) -> None:
        if outcome.error:
            console.fail(outcome.error, outcome.path)
        if outcome.report:
            scores.extend(outcome.scores(classifier.k))
            console.result({**outcome.report, "image": str(outcome.path)}, _text(outcome))

    exports = [kind for kind in options.export or CHECK_IMAGES if kind != "table"]
    saved = Batch(
        classifier,
        images,
        options.out,
        exports,
        overwrite=options.overwrite,
        masks_of=(lambda image: masks_of(image, options)) if options.truth_dir else None,
        workbook=bool(exports),
        other_inputs=[options.project],
    ).run(finished, lambda tables: report_tables(tables, console))
    print_means(scores, console)
    if saved.in_place:
        console.summary(saved.summary())


def _text(outcome: Outcome) -> str:
    rows = [
        (
            one.name,
            f"{one.pixels:,}",
            f"{one.share:.1%}",
            figure(one.share_of_foreground, ".1%"),
            figure(one.area, ",.6g"),
        )
        for one in outcome.measures
    ]
    lines = [
        str(outcome.path),
        table([("class", "pixels", "share", "of foreground", "µm²"), *rows]),
    ]
    if outcome.report and "truth" in outcome.report:
        lines.append(truth_text(outcome.report["truth"]))
    return "\n".join([*lines, *(f"  Check this image: {flag}." for flag in outcome.flags)])
