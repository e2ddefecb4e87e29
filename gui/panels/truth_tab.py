"""Scores against ground truth."""

import html
import itertools
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QLabel, QStackedLayout, QStackedWidget, QWidget

from core.base.arrays import UNCLASSIFIED
from core.clustering.settings import ALGORITHMS
from core.evaluation.scores import (
    CLASS_SCORES,
    JOINED_NOTE,
    Scores,
    extra_clusters_note,
    joined_spread,
    mean_and_range,
)
from core.export.tables import Row
from core.images.srgb import hex_color
from core.images.truth import Truth
from core.pipeline.analysis import Analysis
from gui.commands.context import Context
from gui.plots.truth_plots import ConfusionPlot, PrecisionRecallPlot
from gui.widgets.basic import action_button, button, choice, column, having, holding, label, row
from gui.widgets.tables import TextTable

_PAGES = {
    "confusion": "Confusion",
    "scores": "Scores",
    "classes": "Scores by class",
    "graph": "Precision–recall",
}
_SCORE_TITLES = {
    "iou": "IoU",
    "adjusted_rand": "Adjusted Rand index",
    "variation_of_information": "Variation of information, bits",
}
_READINGS = {"auto": "As detected", "classes": "As classes", "objects": "As objects"}
_MOST_SWATCHES = 8


class TruthTab(QWidget):
    def __init__(self, context: Context, open_masks: QAction) -> None:
        super().__init__()
        self._evaluator, self._document = context.evaluator, context.document
        self.kept: dict[str, tuple[float, float]] = {}
        self._kept_for: object = None
        self.page = choice(_PAGES, "What to show")
        self.page.setMinimumContentsLength(11)
        self.which = choice({}, "Which of the image's segmentations")
        self.which.activated.connect(lambda index: self._evaluator.choose(truth_index=index))
        self.percent = having(
            QCheckBox("%"), checked=True, toolTip="Percent of the pixels, or counts"
        )
        self.keep = button("Keep", "Keep this run's point, to compare with later runs", self._keep)
        self.accuracy = label(role="heading", shrinks=True)
        self.notes = label(role="faint", wrap=True)
        self.read_as = choice(
            _READINGS, "Whether a mask's values are classes, or the numbers of objects"
        )
        self.read_as.activated.connect(self._set_reading)
        self.legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.legend.setToolTip("The classes that were read from the mask")
        self.confusion, self.graph = ConfusionPlot(context), PrecisionRecallPlot(context)
        self.scores, self.by_class = TextTable(), TextTable()
        pages = QStackedWidget()
        for page in (self.confusion, self.scores, self.by_class, self.graph):
            pages.addWidget(page)
        self.page.currentIndexChanged.connect(pages.setCurrentIndex)
        heading = row(self.page, self.percent, self.keep, None)
        invitation = label(
            "Drop masks on this panel to score the result against them.", "faint", True
        )
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        opener = row(None, action_button(open_masks, "Open masks…"), None)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(holding(column(None, invitation, opener, None, margin=12)))
        first = row(self.accuracy, self.read_as)
        first.setStretch(0, 1)
        parts = first, self.notes, heading, self.which, self.legend, pages
        self._stack.addWidget(holding(column(*parts, spacing=4, margin=4, grow=pages)))
        for signal in (
            self._evaluator.changed,
            self.page.currentIndexChanged,
            self.percent.toggled,
        ):
            signal.connect(self._sync)

    def showEvent(self, event: object) -> None:
        self._sync()

    def _sync(self) -> None:
        result, scores = self._document.result, self._evaluator.evaluation.scores
        truths, index = result.truths if result else (), self._evaluator.truth_index
        if truths is not self._kept_for:
            self._kept_for, self.kept = truths, {}
            with QSignalBlocker(self.which):
                self.which.clear()
                self.which.addItems([truth.source for truth in truths])
        self._stack.setCurrentIndex(int(bool(truths)))
        if not (result and truths and self.isVisible()):
            return
        self.which.setVisible(len(truths) > 1)
        self.which.setCurrentIndex(index)
        self.legend.setText(_legend(truths[index]))
        self.read_as.setCurrentIndex(
            self.read_as.findData(self._document.project.mask_options.read_as)
        )
        self.notes.setText(notes := " ".join([*truths[index].notes, _joined_note(scores)]).strip())
        self.notes.setVisible(bool(notes))
        page = self.page.currentData()
        self.percent.setVisible(page == "confusion")
        self.keep.setVisible(page == "graph")
        self.keep.setEnabled(bool(scores))
        if not (scores and (class_map := result.analysis.class_map)):
            self.accuracy.clear()
            self.confusion.clear_data()
            for table in (self.scores, self.by_class):
                table.set_rows([[]])
            return
        spread = mean_and_range(one.summary() for one in scores)
        accuracy = spread["accuracy"]
        self.accuracy.setText(f"Accuracy {accuracy[0]:.3f}" if accuracy else "Nothing to score")
        shown = scores[index]
        if page == "confusion":
            names = [one.title.removeprefix("Cluster ") for one in class_map.classes]
            rows = ["none" if group == UNCLASSIFIED else names[group] for group in shown.rows]
            self.confusion.show_matrix(
                shown.confusion, rows, truths[index].names, self.percent.isChecked()
            )
        elif page == "scores":
            self.scores.set_rows(_score_rows(scores))
        elif page == "classes":
            self.by_class.set_rows(_class_rows(truths[index], shown))
        else:
            points = self.kept | self._point()
            self.graph.show_points([(text, *point) for text, point in points.items()])

    def _point(self) -> dict[str, tuple[float, float]]:
        result = self._document.result
        spread = mean_and_range(one.summary() for one in self._evaluator.evaluation.scores)
        recall, precision = spread.get("sensitivity"), spread.get("precision")
        if not (result and recall and precision):
            return {}
        text, point = _run_title(result.analysis), (recall[0], precision[0])
        titles = (f"{text} ({count})" if count > 1 else text for count in itertools.count(1))
        return {next(one for one in titles if self.kept.get(one, point) == point): point}

    def _set_reading(self) -> None:
        project = self._document.project
        options = replace(project.mask_options, read_as=self.read_as.currentData())
        self._document.edit(project.edited(mask_options=options))

    def _keep(self) -> None:
        self.kept |= self._point()
        self._sync()


def _title(score: str) -> str:
    return _SCORE_TITLES.get(score, score.capitalize())


def _run_title(analysis: Analysis) -> str:
    settings, space = analysis.project.settings, analysis.sampled.space.value_feature
    extras = [f"position {settings.position:g}"] if settings.position else []
    extras += [f"texture at {size:g} px"] if (size := analysis.sampled.space.texture_size) else []
    features = f" with {' and '.join(extras)}" if extras else ""
    algorithm = "" if settings.algorithm == "robust" else f", {ALGORITHMS[settings.algorithm]}"
    return f"{space.title}{features}, K = {settings.k}{algorithm}"


def _joined_note(scores: Sequence[Scores]) -> str:
    if not ((joined := joined_spread(scores)) and (accuracy := joined["accuracy"])):
        return ""
    extra = extra_clusters_note(max(one.extra_clusters for one in scores))
    return f"{extra} {JOINED_NOTE}, accuracy is {accuracy[0]:.3f}."


def _score_rows(scores: Sequence[Scores]) -> list[Row]:
    spread, joined = mean_and_range(one.summary() for one in scores), joined_spread(scores)
    heads = ("Mean", "Least", "Most") if len(scores) > 1 else ("Value",)
    rows: list[Row] = [("Score", *heads, *["Joined"] * bool(joined))]
    for name, values in spread.items():
        after = [(joined[name] or [None])[0]] if joined else []
        rows.append((_title(name), *(values or (None,) * 3)[: len(heads)], *after))
    return rows


def _class_rows(truth: Truth, scores: Scores) -> list[Row]:
    columns = [scores.per_class[name] for name in CLASS_SCORES]
    return [
        ("Class", *map(_title, CLASS_SCORES)),
        ("Mean", *(scores.averages[name] for name in CLASS_SCORES)),
        *list(zip(truth.names, *columns, strict=True))[:UNCLASSIFIED],
    ]


def _legend(truth: Truth) -> str:
    swatches = [
        f"<span style='color:{hex_color(color)}'>■</span>&nbsp;{html.escape(name[:24])}"
        for name, color in zip(truth.names[:_MOST_SWATCHES], truth.colors, strict=False)
    ]
    more = len(truth.names) - _MOST_SWATCHES
    return " &nbsp;".join(swatches) + (f" and {more} more" if more > 0 else "")
