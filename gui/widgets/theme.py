"""The light and dark themes."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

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
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 3px 2px }}
QToolButton:hover, QToolButton:focus {{ border-color: {line} }}
QToolButton:pressed, QToolButton:checked {{ background: {tint} }}
QToolButton[heading="true"] {{ background: none; font-weight: bold }}
QLabel[role="faint"] {{ color: {faint} }}
QLabel[role="heading"] {{ font-weight: bold }}
QLabel[role="alarm"] {{ color: {alarm} }}
QLabel[role="notice"] {{ background: {tint}; border-radius: 5px }}
QCheckBox::indicator:unchecked, QTableView::indicator:unchecked {{ background: {panel};
    border: 1px solid {faint}; border-radius: 2px; width: 12px; height: 12px }}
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
QMainWindow::separator, QSplitter::handle {{ background: {window}; width: 4px; height: 6px }}
"""

_current = LIGHT


def theme() -> Theme:
    return _current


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
    application.setStyleSheet(_STYLE.format(**{k: v.name() for k, v in vars(colors).items()}))
