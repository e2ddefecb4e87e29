"""The Help menu's windows."""

import html

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QTextBrowser, QWidget

from core import __version__
from gui.widgets.basic import button, column, row
from resources import GUIDE, ICON, LICENSES, SAMPLES

_GESTURES = {
    "Scroll": "Zoom",
    "Drag, or the arrow keys": "Pan",
    "Click, Ctrl-click": "Select a cluster, or add it to the selection",
    "Drag a prototype": "Move it",
    "Right-click a prototype": "Remove it",
    "Drag, Shift-drag in 3D": "Turn, or pan, the color space",
    "Right-click a plot": "Save its picture, or take its numbers",
}


def show_guide(parent: QWidget) -> None:
    _show(parent, "Guide to the Algorithms", GUIDE.read_text("utf-8"))


def show_shortcuts(window: QMainWindow) -> None:
    groups = {
        menu.title().replace("&", ""): {
            action.shortcut().toString(QKeySequence.SequenceFormat.NativeText): action.text()
            for action in menu.actions()
            if not action.shortcut().isEmpty()
        }
        for menu in window.menuBar().findChildren(
            QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly
        )
    }
    rows = "".join(
        f"<tr><td colspan=2><h3>{title}</h3></td></tr>"
        + "".join(
            f"<tr><td width=220>{html.escape(keys)}</td><td>{text.replace('&', '')}</td></tr>"
            for keys, text in entries.items()
        )
        for title, entries in {"On the image": _GESTURES, **groups}.items()
        if entries
    )
    _show(window, "Keyboard Shortcuts", f"<table cellspacing=4>{rows}</table>")


def show_about(parent: QWidget) -> None:
    credits = "".join(f"<li>{one.title}: {html.escape(one.credit)}</li>" for one in SAMPLES)
    licenses = (
        f"Their licenses are in <a href='{LICENSES.as_uri()}'>{LICENSES.name}</a>."
        if LICENSES.exists()
        else "Each is installed with its own license."
    )
    _show(
        parent,
        "About Chromaseg",
        f"<p><img src='{ICON.as_uri()}' width=64 height=64></p><h2>Chromaseg {__version__}</h2>"
        "<p>Splits an image into its colors, and shows how it got there.</p>"
        "<p>Built on Qt for Python (LGPL 3), pyqtgraph, NumPy, Numba, SciPy, scikit-image, "
        "scikit-learn, Pillow, tifffile, imagecodecs, roifile, simplejpeg, pi-heif "
        "(with libheif, LGPL 3), python-isal, msgspec and XlsxWriter. "
        f"{licenses}</p>"
        f"<h3>Sample images</h3><ul>{credits}</ul>",
    )


def _show(parent: QWidget, title: str, page: str) -> None:
    dialog, text = QDialog(parent), QTextBrowser(openExternalLinks=True)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text.document().setDocumentMargin(16)
    text.setHtml(page)

    def keep_line_breaks(link: QUrl) -> None:
        if link.fileName() == LICENSES.name:  # The browser takes every file for HTML.
            text.setPlainText(LICENSES.read_text("utf-8"))

    text.sourceChanged.connect(keep_line_breaks)
    dialog.setLayout(
        column(text, row(None, button("Close", "Close (Esc)", dialog.close)), margin=10)
    )
    dialog.resize(660, 580)
    dialog.show()
