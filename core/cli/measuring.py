"""`chromaseg learn` and `chromaseg apply`."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from core.base.files import guard, inputs_at
from core.cli.console import Console, figure, table
from core.cli.inputs import entry_of, images_of, load_images, mask_options, masks_of
from core.cli.scoring import print_means, report_tables, truth_text
from core.errors import UserError
from core.export.report import run_report
from core.images.srgb import hex_color
from core.models.classes import class_sums
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.pipeline.naming import with_typed_classes
from core.pipeline.teaching import taught
from core.pipeline.warm_up import load_for_commands
from core.project.file import read_project, write_project
from core.project.project import Project
from core.study.batch import CHECK_IMAGES, Batch, Outcome
from core.study.run_tables import ScoreRow


def learn(options: Namespace, console: Console) -> None:
    images = images_of(options, console)
    settings = options.project.settings
    given = {"--position": settings.position, "--texture": settings.texture != "off"}
    if flags := " and ".join(flag for flag, is_given in given.items() if is_given):
        options.parser.error(f"Clusters carry over to other images by color alone: drop {flags}.")
    if len(images) > 1 and len(options.truth) not in (0, len(images)):
        options.parser.error("Give one --truth for each image, in order, or use --truth-dir.")
    entries = [entry_of(image, options) for image in images]
    if len(images) > 1 and options.truth:
        entries = [replace(e, truth=(t,)) for e, t in zip(entries, options.truth, strict=True)]
    if console.failed or not entries:
        raise UserError("Nothing was learned.")
    guard([options.save], inputs_at(Project(tuple(entries)).files), options.overwrite)
    analysis = load_images(entries, options, console)
    analysis = analyze(analysis.project, 0, analysis)
    if options.truth or options.truth_dir:
        analysis = analyze(taught(analysis), 0, analysis)
    analysis = analyze(with_typed_classes(analysis, options.name, options.background), 0, analysis)
    project = fitted_project(analysis)
    write_project(options.save, project)

    counts = analysis.cluster_counts()
    for index in range(1, len(entries)):
        counts = counts + analyze(analysis.project, index, analysis).cluster_counts()
    assert project.model and project.model.learned
    segmentation, class_map = analysis.result()
    colors = replace(class_map, mean_values=np.array(project.model.learned.class_means)).colors
    shares = class_sums(class_map.classes, counts) / counts.sum()
    classes = [
        {"name": one.title, "color": hex_color(rgb), "share": share, "background": one.background}
        | {"clusters": one.clusters}
        for one, rgb, share in zip(class_map.classes, colors, shares.tolist(), strict=True)
    ]
    rows = [
        (
            one["name"],
            one["color"],
            f"{one['share']:.1%}",
            "background" if one["background"] else "",
        )
        for one in classes
    ]
    report = {"project": str(options.save), "images": [str(image) for image in images]}
    console.result(
        {**report, **run_report(segmentation, counts), "classes": classes},
        f"Saved {options.save}: {segmentation.run.outcome()}\n"
        + table([("class", "color", "share", ""), *rows]),
    )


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
            scores.extend(outcome.scores(project.settings.k))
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
