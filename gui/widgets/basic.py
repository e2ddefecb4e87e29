"""Short ways to make ordinary widgets."""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QBrush, QColor, QIcon, QImage, QKeySequence, QPainter, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from core.base.arrays import Array, Bytes
from gui.widgets.icons import icon

Widget = TypeVar("Widget", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)
Part = QWidget | QLayout | None
"""None is a stretch."""


def having(widget: Widget, **properties: object) -> Widget:
    """Set Qt properties by name. PySide's constructors can too, but their type stubs deny it."""
    for name, value in properties.items():
        if not widget.setProperty(name, value):
            raise AttributeError(f"{type(widget).__name__} takes no {name} of {value!r}")
    return widget


def row(*parts: Part, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 6, margin: int = 0, grow: Part = None) -> QVBoxLayout:
    layout = _filled(QVBoxLayout(), parts, spacing, margin)
    if grow is not None:
        layout.setStretch(parts.index(grow), 1)
    return layout


def _filled(layout: Box, parts: tuple[Part, ...], spacing: int, margin: int) -> Box:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False, shrinks: bool = False) -> QLabel:
    """Always plain text, since it may show a user's names. If it `shrinks`, it widens nothing."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    if shrinks:
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def plain_tip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>"


def button(text: str, tip: str, run: Callable[[], object], primary: bool = False) -> QPushButton:
    made = having(QPushButton(text), toolTip=tip, autoDefault=False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, Space still plays and pauses.
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: run())
    return made


def action(
    parent: QObject,
    text: str,
    run: Callable[[], object],
    keys: str | QKeySequence.StandardKey = "",
    tip: str = "",
    icon_name: str = "",
) -> QAction:
    made = QAction(text, parent)
    if icon_name:
        made.setIcon(icon(icon_name))
        made.setIconVisibleInMenu(False)
    made.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
    shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip((tip or made.toolTip()) + (f" ({shortcut})" if shortcut else ""))
    made.triggered.connect(lambda: run())
    return made


def action_button(source: QAction, text: str, primary: bool = False) -> QPushButton:
    made = button(text, source.toolTip(), source.trigger, primary)
    made.setIcon(source.icon())
    made.setCheckable(source.isCheckable())

    def follow() -> None:
        made.setEnabled(source.isEnabled())
        made.setChecked(source.isChecked())

    made.clicked.connect(follow)
    source.enabledChanged.connect(made.setEnabled)
    source.toggled.connect(made.setChecked)
    follow()
    return made


def tool_button(source: QAction) -> QToolButton:
    """Its icon or, if it has none, its short text."""
    made = having(QToolButton(), accessibleName=source.iconText())
    made.setDefaultAction(source)
    return made


def segments(*buttons: QToolButton) -> QFrame:
    """Choices that belong together, in one frame."""
    frame = having(QFrame(), objectName="segments")
    frame.setLayout(row(*buttons, spacing=0, margin=1))
    return frame


def choice(titles: Mapping[str, str], tip: str) -> QComboBox:
    """Each item's data is its key."""
    made = having(QComboBox(), toolTip=tip, minimumContentsLength=8, maxVisibleItems=24)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for key, title in titles.items():
        made.addItem(title, key)
    return made


def q_color(rgb: Array | tuple[float, ...]) -> QColor:
    return QColor(*(round(float(level)) for level in rgb))


def q_image(rgba: Bytes, premultiplied: bool = False) -> QImage:
    """A copy, in the format that Qt draws fastest."""
    pixels, formats = np.ascontiguousarray(rgba), QImage.Format
    layout = formats.Format_RGBA8888_Premultiplied if premultiplied else formats.Format_RGBA8888
    view = QImage(pixels.data, pixels.shape[1], pixels.shape[0], layout)
    return view.convertToFormat(formats.Format_ARGB32_Premultiplied)


def checkers(side: int = 8) -> QBrush:
    """The usual sign of transparency. It is light in both themes, so that dark layers show."""
    pattern = QImage(2 * side, 2 * side, QImage.Format.Format_RGB32)
    pattern.fill("#f4f4f4")
    with QPainter(pattern) as painter:
        for corner in (0, side):
            painter.fillRect(corner, corner, side, side, "#d8d8d8")
    return QBrush(pattern)


def untinted(pixmap: QPixmap) -> QIcon:
    """An icon that keeps its colors in a selected row."""
    made = QIcon()
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
        made.addPixmap(pixmap, mode)
    return made


def q_icon(rgba: Bytes) -> QIcon:
    return untinted(QPixmap.fromImage(q_image(rgba)))


def swatch(rgb: Array | tuple[float, ...], side: int = 12) -> QIcon:
    pixmap = QPixmap(side, side)
    pixmap.fill(q_color(rgb))
    return untinted(pixmap)
