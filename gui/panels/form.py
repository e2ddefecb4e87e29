"""Rows of controls that stay in step with the document."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QSpinBox,
    QToolButton,
    QWidget,
)

from gui.canvas.tools.tool import Tool
from gui.canvas.tools.toolbox import Toolbox
from gui.state.document import Document
from gui.widgets.basic import action, choice, column, having, holding, row, tool_button
from gui.widgets.icons import icon


class Form(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setVerticalSpacing(5)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._readers: list[tuple[QWidget, Callable[[], None]]] = []
        document.projectChanged.connect(self.sync)

    def showEvent(self, event: QShowEvent) -> None:
        """The fields of all forms line up."""
        for index in range(self.rows.rowCount()):
            item = self.rows.itemAt(index, QFormLayout.ItemRole.LabelRole)
            if item and (title := item.widget()):
                title.setMinimumWidth(self.fontMetrics().horizontalAdvance("Color space"))

    def sync(self) -> None:
        for widget, read in self._readers:
            with QSignalBlocker(widget):
                read()

    def add_choice(
        self,
        title: str,
        name: str,
        titles: Mapping[str, str],
        tip: str,
        write: Callable[[str], None] | None = None,
    ) -> QComboBox:
        """For the setting `name`."""
        box, write = choice(titles, tip), write or self._writer(name)
        box.currentIndexChanged.connect(lambda: write(box.currentData()))
        read = lambda: box.setCurrentIndex(box.findData(getattr(self.document.settings, name)))  # noqa: E731
        self._add(title, box, read)
        return box

    def add_number(
        self,
        title: str,
        box: QSpinBox | QDoubleSpinBox,
        read: Callable[[], Any] | str,
        write: Callable[[Any], None] | None = None,
        unit: QWidget | None = None,
    ) -> None:
        """`read` may be the name of a setting, which then needs no `write`."""
        if isinstance(name := read, str):
            write = write or self._writer(name)

        def show() -> None:
            value = getattr(self.document.settings, read) if isinstance(read, str) else read()
            if value != box.value():  # Or what is being typed would be wiped.
                box.setValue(value)

        box.setKeyboardTracking(False)
        box.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        box.setMinimumWidth(60)
        box.valueChanged.connect(write)
        self._add(title, box, show, unit)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the dock must not change whichever setting passes under the cursor."""
        passing = isinstance(watched, QWidget) and not watched.hasFocus()
        if passing and event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False

    def _add(
        self, title: str, widget: QWidget, read: Callable[[], None], beside: QWidget | None = None
    ) -> None:
        self.rows.addRow(title, holding(row(widget, beside, spacing=2)) if beside else widget)
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        widget.installEventFilter(self)
        self._readers.append((widget, read))

    def _writer(self, name: str) -> Callable[[Any], None]:
        return lambda value: self.document.change(replace(self.document.settings, **{name: value}))


class Section(QWidget):
    """A heading that folds its form away."""

    def __init__(self, title: str, form: QWidget, unfolded: bool = False) -> None:
        super().__init__()
        self.heading = having(
            QToolButton(),
            text=title,
            checkable=True,
            focusPolicy=Qt.FocusPolicy.TabFocus,
            icon=icon("closed"),
        )
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.heading.setToolTip(f"Show or hide the {title.lower()} controls")
        self.heading.setProperty("heading", True)
        self.heading.toggled.connect(form.setVisible)
        self.heading.toggled.connect(
            lambda on: self.heading.setIcon(icon("open" if on else "closed"))
        )
        self.setLayout(column(self.heading, form, spacing=2))
        form.hide()
        self.heading.setChecked(unfolded)


def canvas_tool_button(
    tools: Toolbox, tool: Tool, tip: str, key: str, icon_name: str
) -> QToolButton:
    """Its key works while it can be seen."""
    choose = action(tools, tip, lambda: tools.choose(tool), key, icon_name=icon_name)
    choose.setCheckable(True)
    tools.changed.connect(lambda: choose.setChecked(tools.active is tool))
    made = tool_button(choose)
    made.setProperty("framed", True)
    return made
