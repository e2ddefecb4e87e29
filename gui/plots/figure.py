"""What can be done with anything that is plotted: saving its picture, and taking its numbers."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol, cast

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QWidget

from core.export.tables import Row, write_table
from core.render.series import SLIDE
from gui.commands.context import Context
from gui.plots.svg import drawn_as_svg, png_of
from gui.widgets.prompts import pick_new_file
from gui.widgets.tables import TABLE_KINDS, copy_rows
from gui.widgets.theme import as_if_light

DETAIL = 2.5
"""A saved figure is laid out this much smaller than a slide, which makes its type large."""
_PICTURE_KINDS = {".png": "PNG image, 1920 × 1080", ".svg": "SVG drawing"}


class Figure(Protocol):
    title: str

    def numbers(self) -> list[Row]:
        """The headings, then the rows."""

    def draw_figure(self, painter: QPainter, box: QRectF) -> None: ...


class FigureCommands(QObject):
    def __init__(self, widget: QWidget, context: Context) -> None:
        """`widget` is a Figure."""
        super().__init__(widget)
        self.widget, self.figure, self._context = widget, cast(Figure, widget), context

    def fill(self, menu: QMenu) -> None:
        menu.addAction("Save Picture…", self.ask_to_save_picture)
        has_numbers = len(self.figure.numbers()) > 1
        menu.addAction("Save Numbers…", self.ask_to_save_numbers).setEnabled(has_numbers)
        menu.addAction("Copy Numbers", self.copy_numbers).setEnabled(has_numbers)

    def popup(self, at: QPoint) -> None:
        menu = QMenu(self.widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill(menu)
        menu.popup(at)

    def copy_numbers(self) -> None:
        copy_rows(self.figure.numbers())

    def ask_to_save_numbers(self) -> None:
        if path := self._pick("Save Numbers", TABLE_KINDS):
            rows = self.figure.numbers()
            self._context.save_file(path, lambda partial: write_table(partial, rows))

    def ask_to_save_picture(self) -> None:
        if path := self._pick("Save Picture", _PICTURE_KINDS):
            self._context.save_file(path, self._picture_writer(path.suffix.lower()))

    def _picture_writer(self, suffix: str) -> Callable[[Path], object]:
        with as_if_light():
            size, resolution = QSize(*SLIDE) / DETAIL, self.widget.logicalDpiX()
            svg = drawn_as_svg(self.figure.draw_figure, self.figure.title, size, resolution)
        self.widget.changeEvent(QEvent(QEvent.Type.PaletteChange))
        return lambda path: path.write_bytes(
            svg if suffix == ".svg" else png_of(svg, QSize(*SLIDE))
        )

    def _pick(self, title: str, kinds: dict[str, str]) -> Path | None:
        name = "-".join(self.figure.title.lower().replace(",", "").replace("*", "").split())
        return pick_new_file(self.widget, title, name, kinds)
