"""The empty window."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolButton, QWidget

from gui.commands.actions import Actions
from gui.widgets.basic import action_button, column, having, label, row
from gui.widgets.theme import theme
from resources import ICON, SAMPLES, Sample


class _DropTarget(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme().line, 2, Qt.PenStyle.DashLine))
            painter.setBrush(theme().panel)
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 16, 16)


class Welcome(QWidget):
    def __init__(self, actions: Actions, open_sample: Callable[[Sample], None]) -> None:
        super().__init__()
        logo = label()
        logo.setPixmap(QIcon(str(ICON)).pixmap(QSize(88, 88), self.devicePixelRatioF()))
        title = label("Drop an image here", "heading")
        title.setStyleSheet(f"font-size: {2 * self.font().pointSizeF():.0f}pt")
        subtitle = label(
            "Chromaseg splits it into its colors, and shows how it got there.", "faint"
        )
        self.open = action_button(actions.open, "Open…", primary=True)
        self.demonstrate = action_button(actions.demonstrate, "Watch K-Means fail from a bad start")
        self.open.setMinimumWidth(110)
        centered = [row(None, part, None) for part in (logo, title, subtitle)]
        buttons = row(None, self.open, self.demonstrate, None, spacing=10)
        target = _DropTarget()
        target.setLayout(column(None, *centered, buttons, None, spacing=14, margin=36))
        target.setMaximumHeight(400)
        self.samples = []
        for sample in SAMPLES:
            name, _, remark = sample.title.partition(" (")
            tile = having(
                QToolButton(), text=f"{name}\n{remark.rstrip(')') or ' '}", toolTip=sample.credit
            )
            tile.setIcon(QIcon(str(sample.thumbnail)))
            tile.setIconSize(QSize(136, 102))
            tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tile.clicked.connect(partial(lambda chosen, _=False: open_sample(chosen), sample))
            self.samples.append(tile)
        middle = column(
            None, target, label("Or try a sample", "faint"), row(*self.samples), None, spacing=14
        )
        middle.setStretchFactor(target, 6)
        self.setLayout(row(None, middle, None, margin=16))
