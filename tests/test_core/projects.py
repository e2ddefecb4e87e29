"""What tests of projects share."""

from core.pipeline.analysis import analyze
from core.pipeline.editing import with_classes


def regrouped(analysis, change):
    return analyze(with_classes(analysis, change), 0, analysis)


def shares(class_map):
    return [round(100 * one.share, 1) for one in class_map.measures()]
