"""The table of clusters or classes, with the columns that each workspace needs."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHeaderView, QTableView

from core.pipeline.class_map import Measure
from gui.commands.context import Context
from gui.panels.class_model import ClassModel, Column, cell_text
from gui.panels.class_pictures import PICTURE_SIZE
from gui.state.display import Workspace


class ClassTable(QTableView):
    def __init__(self, context: Context, actions: Iterable[QAction]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._display = context.display
        self._model = ClassModel(context)
        self.setModel(self._model)
        self.setAccessibleName("Clusters")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setEditTriggers(self.EditTrigger.DoubleClicked | self.EditTrigger.EditKeyPressed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions(list(actions))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionResizeMode(Column.NAME, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().selectionChanged.connect(self._share_selection)
        self._display.optionsChanged.connect(self._show_selection)
        context.document.resultChanged.connect(self._fit_columns)
        context.document.resultChanged.connect(self._show_selection)
        self._display.workspaceChanged.connect(self._fit_columns)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and isinstance(
            model := self.model(), ClassModel
        ):
            model.redraw()
        super().changeEvent(event)

    def height_for_all(self) -> int:
        rows = max(self._model.rowCount(), 1) * self.verticalHeader().defaultSectionSize()
        return rows + self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth() + 2

    def rename_selected(self) -> None:
        if selected := self._display.options.selected:
            self.setFocus()
            self.edit(self._model.index(min(selected), Column.NAME))

    def _fit_columns(self) -> None:
        workspace = self._display.workspace
        self.setIconSize(picture := PICTURE_SIZE)
        self.verticalHeader().setDefaultSectionSize(
            max(picture.height(), self.fontMetrics().height()) + 4
        )
        if not (class_map := self._model.class_map):
            return
        has_background, size = (
            any(c.background for c in class_map.classes),
            class_map.scale.pixel_size_um,
        )
        shown = {Column.SHARE, Column.PIXELS}
        if workspace is Workspace.MEASURE:
            shown = {Column.SHARE, Column.AREA if size else Column.PIXELS}
            shown |= {Column.FOREGROUND} if has_background else set()
        self._model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, Column.AREA)
        pixels = class_map.image.width * class_map.image.height
        widest = Measure("", pixels, 1, None, pixels * (size or 0) ** 2)
        for column in list(Column)[1:]:
            texts = (
                cell_text(widest, column, self._model.unit),
                self._model.headerData(column, Qt.Orientation.Horizontal),
            )
            self.setColumnHidden(column, column not in shown)
            self.setColumnWidth(column, max(map(self.fontMetrics().horizontalAdvance, texts)) + 12)

    def _selected_rows(self) -> frozenset[int]:
        return frozenset(index.row() for index in self.selectionModel().selectedRows())

    def _share_selection(self) -> None:
        self._display.set(selected=self._selected_rows())

    def _show_selection(self) -> None:
        if (rows := self._display.options.selected) != self._selected_rows():
            selection = QItemSelection()
            for row in rows:
                selection.select(self._model.index(row, 0), self._model.index(row, Column.AREA))
            self.selectionModel().select(
                selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
            )
            if rows:
                self.scrollTo(self._model.index(min(rows), 0))
