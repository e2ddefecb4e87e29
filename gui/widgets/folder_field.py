"""A folder, typed or chosen."""

import os
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from gui.widgets.basic import button, having, row
from gui.widgets.prompts import last_folder, pick_folder


class FolderField(QWidget):
    changed = Signal()
    entered = Signal()
    """The user has chosen a folder, or finished typing one."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self.text = having(QLineEdit(), toolTip=title, accessibleName=title)
        self.text.textChanged.connect(self.changed)
        self.text.editingFinished.connect(self._finish_typing)
        self.choose = button("Choose…", title, self._choose)
        self.setLayout(row(self.text, self.choose))

    @property
    def path(self) -> Path | None:
        typed = self.text.text().strip().strip('"')  # Windows copies a path with quotes.
        return last_folder() / os.path.expanduser(typed) if typed else None  # noqa: PTH111

    def set_path(self, path: Path) -> None:
        self.text.setText(str(path))

    def show_path(self, path: Path | None) -> None:
        """Unless the user is typing."""
        if not self.text.isModified() and self.text.text() != str(path or ""):
            self.text.setText(str(path or ""))

    def _choose(self) -> None:
        if folder := pick_folder(self, self._title):
            self.set_path(folder)
            self.entered.emit()

    def _finish_typing(self) -> None:
        if self.text.isModified():
            self.text.setModified(False)
            self.entered.emit()
