"""The rules for a class's objects, and the tools that correct them."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox

from core.base.arrays import Array
from core.objects.intensity import STAIN_TITLES, intensity_columns
from core.objects.rules import Threshold
from gui.canvas.tools.toolbox import Toolbox
from gui.commands.context import Context
from gui.panels.form import Form, canvas_tool_button
from gui.plots.object_histogram import column_title
from gui.widgets.basic import button, choice, having, holding, row
from gui.widgets.numbers import ShortNumberBox

_TOOLS = {
    "delete": ("Delete objects", "D"),
    "split": ("Split an object along a line", "X"),
    "join": ("Join objects", "J"),
}
_NAME_WIDTH = 120


class ObjectsForm(Form):
    def __init__(self, context: Context, tools: Toolbox) -> None:
        super().__init__(context.document)
        self._shown, self._tools = (shown := context.objects), tools
        self.count = having(QCheckBox(), toolTip="Count and measure the selected class's objects")
        self.count.clicked.connect(shown.count)
        self.split = having(QCheckBox("Split"), toolTip="Part touching objects at their necks")
        self.split.clicked.connect(lambda on: shown.change_rules(split=on))
        self.fill_holes = having(QCheckBox("Fill holes"), toolTip="A hole is part of its object")
        self.fill_holes.clicked.connect(lambda on: shown.change_rules(fill_holes=on))
        self._options = holding(row(self.split, self.fill_holes, None))
        self.rows.addRow(self.count)
        self.rows.addRow(self._options)
        self.diameter = ShortNumberBox(maximum=1e12, decimals=6)
        self.diameter.setToolTip(
            "The usual diameter of one object. At 0, it is found in each image."
        )
        self.add_number(
            "Size", self.diameter, self._size, lambda size: shown.change_rules(size=size or None)
        )
        self.stains = choice(STAIN_TITLES, "Also measure these stains' optical densities")
        self.stains.activated.connect(lambda: shown.set_stains(self.stains.currentData()))
        self._add("Stains", self.stains, lambda: None)
        self.positive = choice({}, "What makes an object positive")
        self.positive.activated.connect(self._choose_column)
        self._add("Positive", self.positive, lambda: None)
        self.threshold = ShortNumberBox(maximum=1e12, decimals=6)
        self.threshold.setToolTip(
            "Objects with a higher mean are positive, and outlined in magenta"
        )
        self.add_number("Above", self.threshold, self._level, self._set_level)
        self.tools = {
            kind: canvas_tool_button(tools, tool, *_TOOLS[kind], f"{kind} object")
            for kind, tool in tools.objects.items()
        }
        self.clear = button(
            "Clear", "Undo all of this image's edits of objects", lambda: shown.set_edits(())
        )
        self._tool_row = holding(row(*self.tools.values(), None, self.clear, spacing=4))
        self.rows.addRow(self._tool_row)
        for signal in (shown.changed, shown.selectionChanged, context.display.optionsChanged):
            signal.connect(self.sync)

    def sync(self) -> None:
        shown, document = self._shown, self.document
        class_map, label, rules = shown.class_map, shown.label, shown.rules
        if class_map and not document.current:
            return  # The controls keep what the user has set, until its result comes.
        super().sync()
        name = class_map.names[label] if class_map and label is not None else ""
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _NAME_WIDTH)
        self.count.setText(f"Count “{name.replace('&', '&&')}”" if name else "Count")
        self.count.setEnabled(label is not None)
        self.count.setChecked(rules is not None)
        self.stains.setCurrentIndex(self.stains.findData(document.project.stains))
        is_counting = bool(class_map and any(one.objects for one in class_map.classes))
        for part, is_shown in (
            (self._options, rules),
            (self.diameter, rules),
            (self.stains, class_map and not class_map.image.channels),
            (self.positive, rules),
            (self.threshold, rules and rules.positive),
            (self._tool_row, is_counting),
        ):
            self.rows.setRowVisible(part, bool(is_shown))
        if not is_counting and self._tools.active in self._tools.objects.values():
            self._tools.choose()
        self.clear.setEnabled(is_counting and bool(document.entry.object_edits))
        if not (rules and class_map):
            return
        self.split.setChecked(rules.split)
        self.fill_holes.setChecked(rules.fill_holes)
        unit = "px" if class_map.scale.pixel_size_um is None else "µm"
        size = shown.objects.candidates.sizes.get(label or 0) if shown.objects is not None else None
        with QSignalBlocker(self.diameter):
            self.diameter.setSuffix(f" {unit}")
            self.diameter.setSpecialValueText(
                f"Auto: {size:.3g} {unit}" if size and not rules.size else "Auto"
            )
        columns = intensity_columns(class_map.image, document.project.stains)
        if columns != [self.positive.itemData(n) for n in range(1, self.positive.count())]:
            self.positive.clear()
            for column in ("", *columns):
                self.positive.addItem(column_title(column, unit) or "None", column)
        chosen = rules.positive.column if rules.positive else ""
        self.positive.setCurrentIndex(self.positive.findData(chosen))
        self.threshold.setSingleStep(0.005 if chosen.startswith("od_") else 1)

    def _size(self) -> float:
        return round(((rules := self._shown.rules) and rules.size) or 0, 6)

    def _level(self) -> float:
        rules = self._shown.rules
        return rules.positive.above if rules and rules.positive else 0

    def _set_level(self, level: float) -> None:
        if column := self.positive.currentData():
            self._shown.change_rules(positive=Threshold(column, level))

    def _choose_column(self) -> None:
        """It starts at Otsu's threshold, between the pale objects and the strong ones."""
        column, objects, level = self.positive.currentData(), self._shown.objects, 0.0
        if (rules := self._shown.rules) and rules.positive and rules.positive.column == column:
            return
        if objects is not None and column in objects.columns:
            level = _between_groups(objects.columns[column][objects.classes == self._shown.label])
        self._shown.change_rules(positive=Threshold(column, level) if column else None)


def _between_groups(values: Array) -> float:
    if len(values) < 2:
        return 0
    ordered, below = np.sort(values), np.arange(1, len(values))
    spreads = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    return round(float(f"{ordered[spreads.argmax() :][:2].mean():.3g}"), 6)
