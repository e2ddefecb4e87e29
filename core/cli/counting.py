"""The options and the text about objects, for `segment` and `learn`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from core.cli.console import figure, table
from core.errors import UserError
from core.export.report import Report
from core.images.srgb import Rgb
from core.models.classes import MappedClass
from core.objects.intensity import intensity_columns
from core.objects.rules import Limits, ObjectRules, Threshold
from core.pipeline.analysis import Analysis, analyze
from core.pipeline.editing import with_classes
from core.pipeline.naming import class_of_color
from core.pipeline.objects import rules_as_stored


def typed_limits(text: str) -> Limits:
    column, _, limits = text.partition(":")
    low, high = (float(one) if one.strip() else None for one in limits.split(","))
    return Limits(column.strip(), low, high)


def typed_threshold(text: str) -> Threshold:
    column, level = text.rsplit(":", 1)
    return Threshold(column.strip(), float(level))


def with_typed_rules(analysis: Analysis, options: Namespace) -> Analysis:
    """They go to the classes of `--count`, or those with rules, or all but the background."""
    rules = ObjectRules(not options.no_split, options.object_size, not options.keep_holes)
    rules = reduce(ObjectRules.with_limits, options.object_filter, rules)
    if options.positive:
        rules = replace(rules, positive=_completed(options.positive, analysis))
    if rules == ObjectRules() and not options.count:
        return analysis
    class_map = analysis.result()[1]
    rules, classes = rules_as_stored(rules, class_map), dict(enumerate(class_map.classes))
    chosen = (
        [_label_of(one, analysis) for one in options.count]
        or [label for label, one in classes.items() if one.objects]
        or [label for label, one in classes.items() if not one.background]
    )

    def edit(mapped: Sequence[MappedClass]) -> list[MappedClass]:
        return [
            replace(one, objects=rules if n in chosen else None) for n, one in enumerate(mapped)
        ]

    return analyze(with_classes(analysis, edit), analysis.index, analysis)


def _completed(threshold: Threshold, analysis: Analysis) -> Threshold:
    """`DAB` stands for `od_dab`, and `GFP` for `mean_GFP`."""
    columns = intensity_columns(analysis.loaded.decoded, analysis.project.stains)
    for column in columns:
        if threshold.column.casefold() in (column.casefold(), column.casefold().split("_", 1)[1]):
            return replace(threshold, column=column)
    hint = "" if analysis.channels else " For a stain, add --stains."
    raise UserError(f"--positive takes one of {', '.join(columns)}, not {threshold.column}.{hint}")


def _label_of(typed: str | Rgb, analysis: Analysis) -> int:
    if not isinstance(typed, str):
        return class_of_color(analysis, typed)
    names = analysis.result()[1].names
    for name in (typed, f"Cluster {typed}"):
        if name in names:
            return names.index(name)
    raise UserError(f"--count takes a color or one of {', '.join(names)}, not {typed}.")


def counts_text(counts: Sequence[Report]) -> str:
    rows: list[Sequence[object]] = [("class", "objects", "positive", "labelling index")]
    for one in counts:
        positive = figure(one["positive"], ","), figure(one["labelling_index"], ".1%")
        rows.append((one["class"], f"{one['count']:,}", *positive))
    is_judged = any(one["positive"] is not None for one in counts)
    return table(rows if is_judged else [row[:2] for row in rows])
