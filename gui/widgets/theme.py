"""The light and dark themes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from resources import STYLE_IMAGES

CHOICES = ("system", "light", "dark")


@dataclass(frozen=True)
class Theme:
    window: QColor
    panel: QColor
    stage: QColor
    """Behind the image."""
    button: QColor
    line: QColor
    text: QColor
    faint: QColor
    accent: QColor
    tint: QColor
    """The accent as a background for text."""
    alarm: QColor


def _theme(colors: str) -> Theme:
    return Theme(*map(QColor, colors.split()))


LIGHT = _theme("#f5f6f8 #ffffff #e4e7ec #ffffff #cfd4dc #1d2129 #626b7b #2468e3 #dfeafd #c81e3c")
DARK = _theme("#22252b #191b20 #121317 #31353d #464c57 #e7e9ee #9ca4b2 #3f81f5 #253a5e #ff7085")

_STYLE = """
QPushButton {{ background: {button}; border: 1px solid {line}; border-radius: 5px;
    padding: 4px 9px }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent} }}
QPushButton:pressed, QPushButton:checked {{ background: {tint}; border-color: {accent} }}
QPushButton[primary="true"] {{ background: {accent}; border-color: {accent}; color: white }}
QPushButton[primary="true"]:hover, QPushButton[primary="true"]:focus {{ border-color: {text} }}
QPushButton:disabled {{ background: {window}; border-color: {line}; color: {faint} }}
QPushButton[listed="true"] {{ text-align: left }}
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 3px 2px }}
QToolButton[framed="true"] {{ background: {button}; border-color: {line}; padding: 3px 5px }}
QToolButton:hover, QToolButton:focus {{ border-color: {line}; background: {button} }}
QToolButton:pressed, QToolButton:checked, QToolButton[framed="true"]:checked {{
    background: {tint}; border-color: {accent} }}
QToolButton[quiet="true"]:checked {{ background: none; border-color: transparent }}
QToolButton[quiet="true"]:checked:hover {{ border-color: {line} }}
QToolButton[heading="true"] {{ background: none; border-color: transparent; font-weight: bold }}
QToolButton[heading="true"]:focus {{ border-color: {line} }}
#segments {{ background: {stage}; border: 1px solid {line}; border-radius: 6px }}
#segments QToolButton {{ padding: 2px 1px }}
#segments QToolButton:checked {{ background: {button}; border-color: {accent} }}
#workspaces QToolButton {{ padding: 3px 14px; font-weight: bold }}
#bar {{ border: none; border-bottom: 1px solid {line} }}
QComboBox, QAbstractSpinBox, QLineEdit {{ background: {panel}; border: 1px solid {line};
    border-radius: 5px; padding: 3px 2px 3px 5px }}
QComboBox:hover, QComboBox:focus, QAbstractSpinBox:focus, QLineEdit:focus {{
    border-color: {accent} }}
QComboBox::drop-down, QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{
    border: none; width: 18px }}
QComboBox::down-arrow, QAbstractSpinBox::down-arrow {{ image: url("{images}/down.svg");
    width: 12px; height: 12px }}
QAbstractSpinBox::up-arrow {{ image: url("{images}/up.svg"); width: 12px; height: 12px }}
QScrollBar {{ background: transparent; border: none; margin: 0 }}
QScrollBar:vertical {{ width: 9px }}
QScrollBar:horizontal {{ height: 9px }}
QScrollBar::handle {{ background: {line}; border-radius: 3px; margin: 1px; min-height: 24px }}
QScrollBar::handle:horizontal {{ min-height: 0; min-width: 24px }}
QScrollBar::handle:hover {{ background: {faint} }}
QScrollBar::add-line, QScrollBar::sub-line {{ border: none; width: 0; height: 0 }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none }}
QLabel[role="faint"] {{ color: {faint} }}
QLabel[role="heading"] {{ font-weight: bold }}
QLabel[role="alarm"] {{ color: {alarm} }}
QLabel[role="notice"] {{ background: {tint}; border-radius: 5px }}
QCheckBox::indicator, QAbstractItemView::indicator {{ background: {panel};
    border: 1px solid {faint}; border-radius: 3px; width: 12px; height: 12px }}
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{ background: {accent};
    border-color: {accent}; image: url("{images}/tick.svg") }}
QCheckBox::indicator:checked:disabled {{ background: {faint}; border-color: {faint} }}
QTabWidget::pane {{ border: none; border-top: 1px solid {line} }}
QTabBar::tab {{ padding: 5px 6px; color: {faint}; border-bottom: 2px solid transparent }}
QTabBar::tab:selected {{ color: {text}; border-color: {accent} }}
QTableView, QListView, QTreeView, QTextBrowser {{ border: 1px solid {line}; border-radius: 5px }}
QHeaderView::section {{ background: {panel}; color: {faint}; border: none; padding: 3px 5px;
    border-bottom: 1px solid {line} }}
QSlider::groove:horizontal {{ height: 4px; background: {line}; border-radius: 2px }}
QSlider::sub-page:horizontal {{ background: {accent}; border-radius: 2px }}
QSlider::handle:horizontal {{ background: {accent}; width: 14px; margin: -5px 0;
    border-radius: 7px }}
QSlider::handle:horizontal:focus {{ background: {text} }}
QSlider::sub-page:horizontal:disabled, QSlider::handle:horizontal:disabled {{ background: {line} }}
QProgressBar {{ border: none; background: {line}; border-radius: 3px; max-height: 6px }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px }}
QStatusBar {{ border-top: 1px solid {line} }}
QStatusBar::item {{ border: none }}
QSplitter::handle {{ background: {window}; width: 5px; height: 5px }}
QSplitter::handle:hover {{ background: {tint} }}
"""

_current = LIGHT


def theme() -> Theme:
    return _current


@contextmanager
def as_if_light() -> Iterator[None]:
    """For drawing a figure that is saved."""
    global _current
    chosen, _current = _current, LIGHT
    try:
        yield
    finally:
        _current = chosen


def apply_theme(choice: str) -> None:
    global _current
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    colors, role = _current, QPalette.ColorRole
    palette = QPalette(colors.button, colors.window)
    for color, roles in (
        (colors.panel, (role.Base, role.ToolTipBase, role.AlternateBase)),
        (colors.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colors.text, (role.HighlightedText,)),
        (colors.tint, (role.Highlight,)),
        (colors.accent, (role.Accent, role.Link)),
        (colors.faint, (role.PlaceholderText,)),
    ):
        for one in roles:
            palette.setColor(one, color)
    dimmed = QColor(colors.faint)
    dimmed.setAlpha(150)
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, dimmed)
    QApplication.setPalette(palette)
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    names = {name: color.name() for name, color in vars(colors).items()}
    application.setStyleSheet(_STYLE.format(images=STYLE_IMAGES.as_posix(), **names))
