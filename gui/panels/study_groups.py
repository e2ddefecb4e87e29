"""The study's groups: one measure as a table, and beside it as a dot plot."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QTableView, QWidget

from core.study.groups import Groups
from gui.commands.context import Context
from gui.plots.dot_plot import GroupPlot
from gui.widgets.basic import choice, column, holding, label, row

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_HEADINGS = "Group", "n", "Mean", "SD"
_NO_PARENT = QModelIndex()


class _Model(QAbstractTableModel):
    groups: Groups | None = None
    column = 0

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return len(self.groups.all) if self.groups else 0

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return len(_HEADINGS)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole or not self.groups:
            return None
        group, text = self.groups.all[index.row()], self.groups.quantities[self.column].text
        one = group.summary(self.column)
        return (group.title, f"{one.n:,}", text(one.mean), text(one.sd))[index.column()]

    def headerData(self, section: int, way: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        is_heading = role == Role.DisplayRole and way is Qt.Orientation.Horizontal
        return _HEADINGS[section] if is_heading else None


class GroupsView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._study, self._model = context.study, _Model(self)
        self.level = choice({}, "The level of subfolders that makes the groups")
        self.level.activated.connect(lambda index: self._study.change(group_level=index))
        self.measure = choice({}, "What is summed up")
        self.measure.activated.connect(self._follow)
        self.units = label(role="faint", shrinks=True)
        self.table, self.plot = QTableView(), GroupPlot(context)
        self.table.setModel(self._model)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for index, sample in enumerate(("0,000", "0,000,000", "0,000,000"), 1):
            header.resizeSection(index, self.fontMetrics().horizontalAdvance(sample) + 12)
        left = column(row(self.level, self.measure), self.table, self.units, spacing=4)
        self.setLayout(layout := row(holding(left), self.plot))
        layout.setStretch(0, 4)
        layout.setStretch(1, 5)
        self._study.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        """Nothing is shown of an outdated study."""
        study = self._study
        if not (self.isVisible() and study.snapshot):
            return
        groups = study.snapshot.groups
        levels = [f"By level {number}" for number in range(1, groups.results.depth + 1)]
        _offer(self.level, ["One group", *levels])
        self.level.setCurrentIndex(min(study.settings.group_level, len(levels)))
        _offer(self.measure, [one.title for one in groups.quantities])
        shown = groups if study.is_current and groups.quantities else None
        chosen = max(self.measure.currentIndex(), 0)
        if (shown, chosen) != (self._model.groups, self._model.column):
            self._model.beginResetModel()
            self._model.groups, self._model.column = shown, chosen
            self._model.endResetModel()
            self.plot.show_groups(shown, chosen)
        so_far = ", of those measured so far" * bool(study.snapshot.waiting)
        self.units.setText(f"n counts the {groups.unit_title}{so_far}.")


def _offer(box: QComboBox, titles: list[str]) -> None:
    if titles != list(map(box.itemText, range(box.count()))):
        chosen = box.currentText()
        box.clear()
        box.addItems(titles)
        box.setCurrentText(chosen)
