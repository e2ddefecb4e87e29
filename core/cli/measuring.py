"""`chromaseg learn`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.base.arrays import EXCLUDED, Array, Floats
from core.base.files import guard, inputs_at
from core.base.parallel import map_items
from core.cli.console import Console, table
from core.cli.counting import with_typed_rules
from core.cli.inputs import entry_of, images_of, load_images, strokes_of
from core.errors import UserError
from core.evaluation.held_out import held_out
from core.export.report import model_name, run_report
from core.images.srgb import hex_color
from core.images.truth import lists_image
from core.models.classes import class_sums
from core.pipeline.analysis import Analysis, analyze
from core.pipeline.class_map import ClassMap
from core.pipeline.classifier import Classifier
from core.pipeline.color_teaching import taught_by_color
from core.pipeline.fitting import fitted_project
from core.pipeline.naming import with_typed_classes
from core.pipeline.stroke_files import with_stroke_file
from core.pipeline.teaching_edits import with_mask_classes
from core.project.file import write_project
from core.project.images import ProjectImage
from core.project.project import Project


def learn(options: Namespace, console: Console) -> None:
    images = images_of(options, console)
    settings = options.project.settings
    given = {"--position": settings.position, "--texture": settings.texture != "off"}
    if flags := " and ".join(flag for flag, is_given in given.items() if is_given):
        options.parser.error(f"Clusters carry over to other images by color alone: drop {flags}.")
    if len(options.truth) == 1 and any(lists_image(options.truth[0], one) for one in images):
        options.truth = options.truth * len(images)
    if len(images) > 1 and len(options.truth) not in (0, len(images)):
        options.parser.error("Give one --truth for each image, in order, or use --truth-dir.")
    entries = [entry_of(image, options) for image in images]
    if len(images) > 1 and options.truth:
        entries = [replace(e, truth=(t,)) for e, t in zip(entries, options.truth, strict=True)]
    if console.failed or not entries:
        raise UserError("Nothing was learned.")
    strokes = strokes_of(images, options)
    files = [*Project(tuple(entries)).files, *strokes.values()]
    guard([options.save], inputs_at(files), options.overwrite)
    analysis = _learned(load_images(entries, options, console), list(strokes.values()), options)
    analysis = analyze(with_typed_classes(analysis, options.name, options.background), 0, analysis)
    analysis = with_typed_rules(analysis, options)
    project = fitted_project(analysis)
    write_project(options.save, project)
    _report_classes(analysis, project, options, console)


def _learned(start: Analysis, strokes: Sequence[Path], options: Namespace) -> Analysis:
    project = start.project
    if options.truth or options.truth_dir:
        project = project if options.color_only else with_mask_classes(start)
    elif not strokes:
        return analyze(project, 0, start)
    for index, path in enumerate(strokes):
        project = with_stroke_file(start, project, index, path, "teach")
    analysis = analyze(project, 0, start, clusters_only=options.color_only)
    if options.color_only:
        return analyze(taught_by_color(analysis), 0, analysis)
    if not (analysis.taught and analysis.taught.weights):
        raise UserError("Only one class is marked. Mark another too, such as the background.")
    return analysis


def _report_classes(
    analysis: Analysis, project: Project, options: Namespace, console: Console
) -> None:
    segmentation, class_map = analysis.result()
    if analysis.taught and class_map.is_taught:
        counts, (pixels, means) = (
            np.rint(segmentation.run.last.counts),
            _over_all_images(class_map, project),
        )
        checked = held_out(analysis.taught)
        accuracy = {"held_out_accuracy": checked and checked.mean}
        outcome = "taught by color and neighborhood"
        outcome += f", {checked.mean:.1%} right on held-out {checked.unit}" if checked else ""
    else:
        assert project.model and project.model.learned
        counts = analysis.cluster_counts()
        for index in range(1, len(project.images)):
            counts = counts + analyze(analysis.project, index, analysis).cluster_counts()
        pixels, means = (
            class_sums(class_map.classes, counts),
            np.array(project.model.learned.class_means),
        )
        accuracy, outcome = {}, segmentation.run.outcome()
    colors = replace(class_map, mean_values=means, counts=pixels).colors
    classes = [
        {"name": one.title, "color": hex_color(rgb), "share": share, "background": one.background}
        | {"clusters": () if class_map.is_taught else one.clusters}
        for one, rgb, share in zip(
            class_map.classes, colors, (pixels / pixels.sum()).tolist(), strict=False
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
    report: dict[str, object] = {
        "project": str(options.save),
        "images": [str(one.path) for one in project.images],
    }
    report |= {"model": model_name(analysis), **accuracy, **run_report(segmentation, counts)}
    console.result(
        {**report, "classes": classes},
        f"Saved {options.save}: {outcome}\n" + table([("class", "color", "share", ""), *rows]),
    )


def _over_all_images(first: ClassMap, project: Project) -> tuple[Array, Floats]:
    """Each label's pixels, and each taught class's mean value."""
    classifier, count = Classifier(project), len(first.classes)

    def measured(image: ProjectImage) -> tuple[Array, Floats]:
        is_first = image is project.images[0]
        one = first if is_first else classifier.classify(classifier.read(image.path))[0]
        return one.counts[:EXCLUDED], one.mean_values * one.counts[:count, None]

    pixels, sums = (
        np.sum(part, axis=0) for part in zip(*map_items(measured, project.images), strict=True)
    )
    return pixels, sums / np.maximum(pixels[:count, None], 1)
