"""`chromaseg learn` and `chromaseg apply`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.base.files import guard, inputs_at
from core.cli.console import Console, figure, table
from core.cli.inputs import images_of, load, masks_of, source_of
from core.cli.scoring import SCORES, ScoreSheet, scores_text
from core.clustering.kernels import nearest_labels
from core.errors import UserError
from core.export.report import run_report
from core.features.color_spaces import from_rgb
from core.images.srgb import hex_color
from core.models.classes import Grouping, MappedClass, renamed
from core.pipeline.analysis import Analysis, analyze
from core.pipeline.class_map import class_sums
from core.pipeline.fitting import freeze
from core.pipeline.teaching import taught
from core.project.file import read_project, write_project
from core.render.warm_up import load_for_commands
from core.study.batch import AREAS, CHECK_IMAGES, Batch, Outcome


def learn(options: Namespace, console: Console) -> None:
    images = images_of(options, console)
    if options.project.settings.position:
        options.parser.error("Classes carry over to other images by color alone: drop --position.")
    if len(images) > 1 and len(options.truth) not in (0, len(images)):
        options.parser.error("Give one --truth for each image, in order, or use --truth-dir.")
    sources = [source_of(image, options) for image in images]
    if len(images) > 1 and options.truth:
        sources = [replace(s, truth=(t,)) for s, t in zip(sources, options.truth, strict=True)]
    if console.failed or not sources:
        raise UserError("Nothing was learned.")
    guard(
        [options.save],
        inputs_at(path for source in sources for path in source.files),
        options.overwrite,
    )
    project, analysis = load(sources, options, console)
    analysis = analyze(project, 0, analysis)
    if options.truth or options.truth_dir:
        analysis = analyze(taught(analysis), 0, analysis)
    analysis = analyze(
        replace(analysis.project, grouping=_grouping(analysis, options)), 0, analysis
    )
    frozen = freeze(analysis)
    write_project(options.save, frozen)

    found, _ = analysis.result()
    counts = found.run.last.counts
    shares = class_sums(frozen.classes, counts) / counts.sum()
    classes = [
        {"name": one.title, "color": hex_color(rgb), "share": share, "background": one.background}
        | {"clusters": one.clusters}
        for one, rgb, share in zip(
            frozen.classes, frozen.require_reference().colors, shares.tolist(), strict=True
        )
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
        {**report, **run_report(found, counts), "classes": classes},
        f"Saved {options.save}: {found.run.outcome()}\n"
        + table([("class", "color", "share", ""), *rows]),
    )


def _grouping(analysis: Analysis, options: Namespace) -> Grouping:
    found, class_map = analysis.result()

    def class_of(rgb: Sequence[float], classes: Sequence[MappedClass]) -> int:
        features = from_rgb(np.array([rgb]), found.settings.space).T.astype(np.float32)
        cluster = nearest_labels(features, found.run.last.prototypes)[0]
        return next(index for index, one in enumerate(classes) if cluster in one.clusters)

    classes = list(class_map.classes)
    for rgb, name in options.name:
        index = class_of(rgb, classes)
        if classes[index].name != name and classes[index].name in (n for _, n in options.name):
            raise UserError(f"“{name}” and “{classes[index].name}” fall in one class. Raise -k.")
        classes = renamed(classes, index, name)
    for rgb in options.background:
        index = class_of(rgb, classes)
        classes[index] = replace(classes[index], background=True)
    return Grouping.of(classes, found.prototype_rgb)


def apply(options: Namespace, console: Console) -> None:
    frozen = read_project(options.project)
    reference = frozen.require_reference()
    size = options.pixel_size or reference.pixel_size_um
    frozen = replace(frozen, reference=replace(reference, pixel_size_um=size))
    images, sheet = images_of(options, console), ScoreSheet()
    if not images:
        return
    if options.truth_dir:
        guard([options.out / SCORES], inputs_at(images), options.overwrite)

    def finished(outcome: Outcome) -> None:
        if outcome.report is None:
            console.fail(outcome.error, outcome.path)
            return
        if options.truth_dir:
            sheet.add(outcome.path, frozen.project.settings.k, outcome.report["truth"])
        console.result({**outcome.report, "image": str(outcome.path)}, _text(outcome))

    load_for_commands()
    exports = [kind for kind in options.export or CHECK_IMAGES if kind != "table"]
    Batch(
        frozen,
        images,
        options.out,
        exports,
        balance=not options.no_balance,
        overwrite=options.overwrite,
        masks_of=lambda image: masks_of(image, options),
    ).run(finished)
    sheet.finish(options.out, console)
    console.summary(f"Wrote {options.out / AREAS}")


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
        lines.append(scores_text(outcome.report["truth"]))
    return "\n".join([*lines, *(f"  Check this image: {flag}." for flag in outcome.flags)])
