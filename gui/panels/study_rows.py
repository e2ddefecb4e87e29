"""What the study's filmstrip and table share: the rows in their order, and the one that is open."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from core.images.srgb import Rgb
from core.pipeline.planes import Plane
from core.study.live import Snapshot
from core.study.results import Quantity, StudyRow
from core.study.thumbnails import Thumbnail, overlay_colors
from gui.commands.context import Context
from gui.widgets.basic import plain_tip, q_image
from gui.widgets.theme import theme

FADED = 0.35
"""The opacity of what is outdated or left out."""

_MOST_PICTURES = 300
_LEARNED_PLANE = (
    "The classes are learned from this file, so the canvas shows the plane that teaches."
)


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    value: Callable[[StudyRow], Any]
    text: Callable[[Any], str] = lambda value: "" if value is None else str(value)
    color: Rgb | None = None
    """Of its class. Such a column holds numbers."""


class StudyRows(QObject):
    changed = Signal()
    opened = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context.study)
        self._document, self._study = context.document, context.study
        self._display = context.display
        self.rows: list[StudyRow] = []
        self.columns: list[Column] = []
        self.current: int | None = None
        self.order: tuple[str, bool] | None = None
        """A column's title, and whether it descends. Without it, doubtful images come first."""
        self._snapshot: Snapshot | None = None
        self._open: tuple[Path, Plane | None] | None = None
        self._on_canvas: Path | None = None
        self._pictures: OrderedDict[Thumbnail, QImage] = OrderedDict()
        self._study.changed.connect(self._follow)
        self._document.projectChanged.connect(self._follow_canvas)

    @property
    def is_current(self) -> bool:
        return self._study.is_current

    @property
    def open_row(self) -> StudyRow | None:
        return None if self.current is None else self.rows[self.current]

    def open(self, index: int) -> None:
        """A file that could not be read is only selected."""
        if 0 <= index < len(self.rows) and index != self.current:
            row, self.current = self.rows[index], index
            plane = row.figures.plane if row.figures else None
            self._open = row.entry.path, plane
            if not row.error:
                self._on_canvas = row.entry.path
                self._document.visit(row.entry.path, plane)
                is_learned = row.entry.path in [one.path for one in self._document.project.images]
                if is_learned and plane and plane.title:
                    self._display.tell(_LEARNED_PLANE)
            self.opened.emit()
            self.changed.emit()

    def step(self, by: int) -> None:
        self.open(0 if self.current is None else min(max(self.current + by, 0), len(self.rows) - 1))

    def sort_by(self, title: str) -> None:
        """Ascending, then descending, and then as at first."""
        following = {(title, False): (title, True), (title, True): None}
        self.order = following.get(self.order or ("", False), (title, False))
        self._arrange()

    def tip(self, row: StudyRow) -> str:
        return plain_tip(". ".join(filter(None, [row.title, notes_of(row), row.remarks])))

    def paint_picture(self, painter: QPainter, box: QRect, row: StudyRow) -> None:
        if not (row.figures and row.figures.thumbnail):
            painter.fillRect(box, theme().stage)
            painter.setPen(theme().alarm if row.error else theme().faint)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "!" if row.error else "…")
            return
        picture = self._picture(row.figures.thumbnail)
        place = QRect(
            QPoint(), picture.size().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        place.moveCenter(box.center())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if row.entry.is_left_out:
            painter.setOpacity(FADED)
        painter.drawImage(place, picture)
        painter.restore()

    def _picture(self, thumbnail: Thumbnail) -> QImage:
        if thumbnail not in self._pictures:
            self._pictures[thumbnail] = q_image(thumbnail.overlay(self._colors))
            if len(self._pictures) > _MOST_PICTURES:
                self._pictures.popitem(last=False)
        return self._pictures[thumbnail]

    def _follow(self) -> None:
        before, self._snapshot = self._snapshot, self._study.snapshot
        if self._snapshot is before:
            self.changed.emit()
            return
        if snapshot := self._snapshot:
            self.columns = _columns(snapshot)
            if not before or before.results.classes != snapshot.results.classes:
                self._colors = overlay_colors(snapshot.results.classes)
                self._pictures.clear()
        self._arrange()

    def _arrange(self) -> None:
        self.rows = self._snapshot.rows if self._snapshot else []
        title, descends = self.order or ("", False)
        column = next((one for one in self.columns if one.title == title), None)
        if self._snapshot and column is self.columns[0]:
            self.rows = list(self._snapshot.results.rows)[:: -1 if descends else 1]
        elif column:
            values = list(map(column.value, self.rows))
            known = [index for index, value in enumerate(values) if value is not None]
            known.sort(key=values.__getitem__, reverse=descends)
            blank = [index for index, value in enumerate(values) if value is None]
            self.rows = [self.rows[index] for index in known + blank]
        self._find_open()

    def _follow_canvas(self) -> None:
        path = self._document.entry.path if self._document.project.images else None
        if path != self._on_canvas:
            self._on_canvas, self._open = path, (path, None) if path else None
            self._find_open()

    def _find_open(self) -> None:
        path, plane = self._open or (None, None)
        name = path and path.name  # Comparing paths takes ten times as long.
        own = [
            index
            for index, row in enumerate(self.rows)
            if row.entry.path.name == name and row.entry.path == path
        ]
        same = (at for at in own if (figures := self.rows[at].figures) and figures.plane == plane)
        self.current = next(same, own[0] if own else None)
        self.changed.emit()


def notes_of(row: StudyRow) -> str:
    return ", ".join(row.entry.corrections).capitalize()


def _columns(snapshot: Snapshot) -> list[Column]:
    results = snapshot.results

    def level(index: int) -> Column:
        return Column(f"Level {index + 1}", lambda row: "".join(row.image.levels[index:][:1]))

    def number(quantity: Quantity) -> Column:
        def value(row: StudyRow) -> float | None:
            return None if row.counted is None else quantity.of(row.counted)

        name = results.titles[quantity.label]
        title = f"{name}\n{quantity.title.removeprefix(f'{name} ')}"
        return Column(title, value, quantity.text, results.colors[quantity.label])

    return [
        Column("Image", lambda row: row.short_title),
        *map(level, range(results.depth)),
        *map(number, results.main_quantities),
    ]
