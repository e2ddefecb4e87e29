"""The brush, its classes and size, and how well the teaching is going."""

import math
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QSlider, QToolButton

from gui.commands.actions import Actions
from gui.commands.brush_actions import CLASS_KEYS
from gui.commands.context import Context
from gui.panels.form import Form
from gui.state.brush import MAX_SIZE, BrushMode
from gui.state.display import Workspace
from gui.widgets.basic import (
    action_button,
    choice,
    having,
    holding,
    label,
    plain_tip,
    row,
    swatch,
    tool_button,
)

_SIZE_STEPS = 100
_CHIPS_IN_A_ROW = 5
_USES = {"cut out": "Cut out", "teach": "Teach"}


class BrushForm(Form):
    def __init__(self, context: Context, actions: Actions) -> None:
        super().__init__(context.document)
        self._context, self._brush, commands = context, context.brush, actions.brush
        self.tools = {mode: tool_button(one) for mode, one in commands.tools.items()}
        for one in self.tools.values():
            one.setProperty("framed", True)
        self.add_class = action_button(commands.add_class, "Class")
        self.rows.addRow(row(*self.tools.values(), None, self.add_class, spacing=4))
        self.chips: list[QToolButton] = []
        self._chip_grid = QGridLayout()
        self._chip_grid.setSpacing(3)
        self._chip_grid.setContentsMargins(0, 0, 0, 0)
        self._chip_grid.setColumnStretch(_CHIPS_IN_A_ROW, 1)
        self._chip_row = holding(self._chip_grid)
        self.rows.addRow(self._chip_row)
        self.size_slider = having(
            QSlider(Qt.Orientation.Horizontal),
            maximum=_SIZE_STEPS,
            toolTip="The brush's width ([ and ])",
        )
        self.size_slider.valueChanged.connect(
            lambda step: self._brush.resize(MAX_SIZE ** (step / _SIZE_STEPS))
        )
        self._size = label()
        self._size.setMinimumWidth(self.fontMetrics().horizontalAdvance("000 px"))
        self._size_row = holding(row(self.size_slider, self._size))
        self.rows.addRow("Size", self._size_row)
        self.use = choice(
            _USES, "Cut out what is marked on this image, or teach all that is like it, on any"
        )
        self.use.activated.connect(lambda: context.teaching.set_use(self.use.currentData()))
        self.rows.addRow("Strokes", self.use)
        self.progress = label(role="faint", wrap=True)
        self.progress.setToolTip(
            "How much of each class is right, on average, where its marks were hidden from the "
            "learner. Stop when more strokes no longer raise it."
        )
        self.seed = action_button(commands.seed, "Seed from clusters")
        self.from_masks = action_button(commands.from_masks, "Learn from masks")
        self.stop = action_button(commands.stop, "Back to clusters")
        for part in (self.progress, self.seed, self.from_masks, self.stop):
            self.rows.addRow(part)
        for signal in (
            self._brush.changed,
            context.evaluator.changed,
            context.display.workspaceChanged,
        ):
            signal.connect(self.sync)

    def sync(self) -> None:
        project, brush = self.document.project, self._brush
        teaching, is_measuring = (
            project.teaching,
            self._context.display.workspace is Workspace.MEASURE,
        )
        self._show_chips()
        with QSignalBlocker(self.size_slider):
            if not self.size_slider.isSliderDown():
                self.size_slider.setValue(round(_SIZE_STEPS * math.log(brush.size, MAX_SIZE)))
        self._size.setText(f"{brush.size} px")
        self.use.setCurrentIndex(self.use.findData(teaching and teaching.use))
        self.progress.setText(self._progress())
        has_masks = any(one.truth for one in project.images)
        for part, is_shown in (
            (self._size_row, brush.mode),
            (self.use, teaching and (teaching.use == "teach") != is_measuring),
            (self.progress, self.progress.text()),
            (self.seed, not teaching),
            (self.from_masks, is_measuring and has_masks),
            (self.stop, teaching),
        ):
            self.rows.setRowVisible(part, bool(is_shown))

    def _show_chips(self) -> None:
        brush = self._brush
        classes = (
            brush.classes
            if self.document.project.teaching or brush.mode is BrushMode.REPAINT
            else ()
        )
        while len(self.chips) < len(classes):
            number = len(self.chips)
            chip = having(
                QToolButton(),
                text=str(number + 1),
                checkable=True,
                focusPolicy=Qt.FocusPolicy.TabFocus,
            )
            chip.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            chip.setProperty("framed", True)
            chip.clicked.connect(partial(self._choose, number))
            self._chip_grid.addWidget(chip, *divmod(number, _CHIPS_IN_A_ROW))
            self.chips.append(chip)
        is_painting = brush.mode in (BrushMode.TEACH, BrushMode.REPAINT)
        for number, chip in enumerate(self.chips):
            chip.setVisible(number < len(classes))
            chip.setChecked(is_painting and number == brush.label)
            if number < len(classes):
                key = f" ({number + 1})" * (number < CLASS_KEYS)
                chip.setIcon(swatch(classes[number].color))
                chip.setToolTip(plain_tip(f"Paint {classes[number].title}{key}"))
        self.rows.setRowVisible(self._chip_row, bool(classes))

    def _choose(self, number: int) -> None:
        self._context.teaching.choose(number)

    def _progress(self) -> str:
        result, evaluation = self.document.result, self._context.evaluator.evaluation
        if not (result and result.analysis.is_taught) or result.analysis.visit:
            return ""
        if not result.analysis.doubting_model:
            is_cut = (
                self.document.project.teaching and self.document.project.teaching.use == "cut out"
            )
            return "Paint over what to cut out." if is_cut else "Paint over two classes to begin."
        if not (held := evaluation.held_out):
            return (
                "Two strokes of a class give an accuracy."
                if evaluation.held_out_known
                else "Held-out accuracy: …"
            )
        classes = result.analysis.result()[1].classes
        weakest = min(held.accuracy, key=held.accuracy.__getitem__)
        name = classes[weakest].title[:30]
        if len(held.accuracy) == 1:
            return f"Held-out {held.unit}: {held.mean:.0%} right, of {name} alone."
        text = f"Held-out {held.unit}: {held.mean:.0%} right."
        if held.accuracy[weakest] < 0.95:
            text += f" Weakest: {name}, {held.accuracy[weakest]:.0%}."
        return text
