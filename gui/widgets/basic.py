"""Short ways to make ordinary widgets."""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QImage, QKeySequence, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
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
) -> QAction:
    made = QAction(text, parent)
    made.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
    shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip((tip or made.toolTip()) + (f" ({shortcut})" if shortcut else ""))
    made.triggered.connect(lambda: run())
    return made


def action_button(source: QAction, text: str, primary: bool = False) -> QPushButton:
    made = button(text, source.toolTip(), source.trigger, primary)
    made.setEnabled(source.isEnabled())
    source.enabledChanged.connect(made.setEnabled)
    return made


def tool_button(source: QAction, icon: QIcon) -> QToolButton:
    made = having(
        QToolButton(), icon=icon, toolTip=source.toolTip(), accessibleName=source.iconText()
    )
    made.clicked.connect(source.trigger)
    return made


def choice(titles: Mapping[str, str], tip: str) -> QComboBox:
    """Each item's data is its key."""
    made = having(QComboBox(), toolTip=tip, minimumContentsLength=8)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for key, title in titles.items():
        made.addItem(title, key)
    return made


def q_color(rgb: Array | tuple[float, ...]) -> QColor:
    return QColor(*(round(float(level)) for level in rgb))


def q_image(rgba: Bytes) -> QImage:
    """A copy, in the format that Qt draws fastest."""
    pixels = np.ascontiguousarray(rgba)
    view = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888)
    return view.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def q_icon(rgba: Bytes) -> QIcon:
    made, pixmap = QIcon(), QPixmap.fromImage(q_image(rgba))
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):  # Selection would tint it.
        made.addPixmap(pixmap, mode)
    return made


def swatch(rgb: Array | tuple[float, ...], side: int = 12) -> QIcon:
    made, pixmap = QIcon(), QPixmap(side, side)
    pixmap.fill(q_color(rgb))
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
        made.addPixmap(pixmap, mode)
    return made
