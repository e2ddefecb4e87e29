"""Asking the user a question, or for a file or a color."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QColorDialog, QFileDialog, QMessageBox, QWidget

from core.images.srgb import Rgb, as_rgb
from gui.widgets.basic import q_color


def message_box(parent: QWidget | None, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "Chromaseg", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.finished.connect(box.deleteLater)
    return box


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """The answer chosen, or None for Cancel."""
    box = message_box(parent, QMessageBox.Icon.Question, question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    return next(
        (a for a, b in zip(answers, buttons, strict=True) if b is box.clickedButton()), None
    )


def last_folder() -> Path:
    return Path(str(QSettings().value("folder", str(Path.home()))))


def pick_files(parent: QWidget, title: str, kinds: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(last_folder()), kinds)
    return [Path(name) for name in names]


def pick_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(last_folder()))
    return Path(name) if name else None


def pick_new_file(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` are titles by suffix. The path always has one of those suffixes."""
    filters = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    start = str(last_folder() / f"{name}{next(iter(kinds))}")
    chosen, kind = QFileDialog.getSaveFileName(parent, title, start, ";;".join(filters))
    if not chosen or Path(chosen).suffix.lower() in kinds:
        return Path(chosen) if chosen else None
    path = Path(chosen + filters.get(kind, next(iter(kinds))))  # The dialog did not check this one.
    if path.exists() and not ask(parent, f"{path.name} exists already.", "Replace"):
        return None
    return path


def pick_color(parent: QWidget, title: str, initial: Rgb = (255, 255, 255)) -> Rgb | None:
    color = QColorDialog.getColor(q_color(initial), parent, title)
    return as_rgb((color.red(), color.green(), color.blue())) if color.isValid() else None
