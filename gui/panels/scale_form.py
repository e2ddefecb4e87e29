"""The size of a pixel."""

from dataclasses import replace

from PySide6.QtCore import Qt

from core.pipeline.editing import with_typed_scale
from core.project.project import Project
from core.project.scale import (
    LENGTH_UNITS,
    MAX_PIXEL_SIZE,
    MIN_PIXEL_SIZE,
    Scale,
    fitting_unit,
    reduction,
    scale_of,
)
from gui.canvas.tools.toolbox import Toolbox
from gui.commands.context import Context
from gui.panels.form import Form, canvas_tool_button
from gui.widgets.basic import label
from gui.widgets.numbers import ShortNumberBox, unit_choice

_SCALE_SOURCES = {
    "file": "From the file.",
    "typed": "Typed for this image.",
    "project": "Typed on another image.",
}


class ScaleForm(Form):
    def __init__(self, context: Context, tools: Toolbox) -> None:
        super().__init__(document := context.document)
        self._typed: Project | None = None
        self.pixel_size = ShortNumberBox(maximum=1e9, decimals=9, singleStep=0.1)
        self.pixel_size.setButtonSymbols(ShortNumberBox.ButtonSymbols.NoButtons)
        self.pixel_size.setSpecialValueText("Unknown")
        self.pixel_size.setToolTip("The width of a full-resolution pixel. 0 removes a typed size.")
        self.unit, self.scale_source = unit_choice(), label(role="faint", wrap=True)
        self.unit.activated.connect(self._set_unit)
        self.add_number("Pixel size", self.pixel_size, self._pixel_size, self._set_size, self.unit)
        self.rows.addRow(self.scale_source)
        document.opened.connect(self._fit_unit)
        self.scale = canvas_tool_button(tools, tools.scale, "Measure a scale bar", "B", "ruler")
        self.scale.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.rows.addRow(self.scale)

    def sync(self) -> None:
        super().sync()
        scale = self._scale()
        conflict = f" It is {scale.conflict}." if scale.conflict else ""
        self.scale_source.setText(_SCALE_SOURCES.get(scale.source, "") + conflict)
        self.rows.setRowVisible(self.scale_source, bool(scale.source))

    def _scale(self) -> Scale:
        """Of a full-resolution pixel."""
        document = self.document
        if not (document.shows_its_image and document.result):
            return Scale()
        image = document.result.analysis.loaded.decoded
        scale = scale_of(image, document.entry.scale, document.project.typed_scales)
        return replace(scale, pixel_size_um=(scale.pixel_size_um or 0) / reduction(image))

    def _pixel_size(self) -> float:
        return round((self._scale().pixel_size_um or 0) / LENGTH_UNITS[self.unit.currentData()], 9)

    def _fit_unit(self) -> None:
        self.unit.setCurrentText(fitting_unit(self._scale().pixel_size_um or 1))

    def _set_unit(self) -> None:
        """A size that was just typed is in the new unit; any other is only shown in it."""
        if self._typed is not None and self._typed is self.document.project:
            self._set_size(self.pixel_size.value())
        self.sync()

    def _set_size(self, size: float) -> None:
        document, micrometers = self.document, size * LENGTH_UNITS[self.unit.currentData()]
        if document.shows_its_image and document.result:
            image = document.result.analysis.loaded.decoded
            typed = min(max(micrometers, MIN_PIXEL_SIZE), MAX_PIXEL_SIZE) if size else None
            document.edit(with_typed_scale(document.project, image, typed))
            self._typed = document.project if typed else None
