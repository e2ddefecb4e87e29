"""The count of a class's objects, their histogram and their table."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from core.objects.rules import FILTERED_COLUMNS
from gui.commands.context import Context
from gui.panels.object_table import ObjectTable
from gui.plots.object_histogram import ObjectHistogram
from gui.widgets.basic import action, choice, column, label, row, tool_button

_INVITATION = "To count a class, select it and tick Count, under Objects on the left."


class ObjectsTab(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._shown = shown = context.objects
        self._label: int | None = None
        self.summary, self.notice = label(role="heading", wrap=True), label(role="faint", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.histogram, self.table = ObjectHistogram(context), ObjectTable(context)
        titles = {name: name.replace("_", " ").capitalize() for name in FILTERED_COLUMNS}
        self.measure = choice(titles, "What the histogram shows, and its limits filter by")
        self.measure.currentIndexChanged.connect(self._choose_measure)
        self.reset = action(self, "Reset", shown.remove_limits, tip="Remove all the limits")
        self.limits = label(role="faint", shrinks=True)
        buttons = map(tool_button, (self.reset, self.table.copy, self.table.save))
        self._parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for part in (self.histogram, self.table):
            self._parts.addWidget(part)
        self._parts.setSizes([1000, 1100])
        bar = row(self.measure, self.limits, *buttons, spacing=4)
        bar.setStretch(1, 1)
        self._counted = QWidget()
        self._counted.setLayout(column(self.summary, bar, self._parts, spacing=4, grow=self._parts))
        self.setLayout(column(self._counted, self.notice, margin=4))
        shown.changed.connect(self._refresh)
        shown.selectionChanged.connect(self._show_class)
        context.display.optionsChanged.connect(self._follow_class)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        self.table.refresh()
        self._show_class()

    def _follow_class(self) -> None:
        if self._shown.counted_label != self._label:
            self._show_class()

    def _show_class(self) -> None:
        shown = self._shown
        objects, self._label = shown.objects, shown.counted_label
        self._counted.setVisible(objects is not None)
        self.notice.setVisible(objects is None)
        self.notice.setText(shown.problem or ("Counting…" if shown.rules else _INVITATION))
        if objects is None or self._label is None or not self.isVisible():
            return
        self.histogram.refresh()
        name, count = objects.class_map.names[self._label][:40], objects.per_class()[self._label]
        text = f"{name}: {count.count:,} counted"
        if count.labelling_index is not None:
            text += f", {count.positive:,} positive ({count.labelling_index:.1%})"
        self.summary.setText(text)
        self.reset.setEnabled(bool(objects.rules[self._label].limits))
        left_out = len(objects.candidates.of_class(self._label)) - count.count
        self.limits.setText(f"{left_out:,} left out" if left_out else "")
        self.limits.setToolTip("Specks, and objects beyond any of the limits")

    def _choose_measure(self) -> None:
        self.histogram.column = self.measure.currentData()
        self.histogram.refresh()
