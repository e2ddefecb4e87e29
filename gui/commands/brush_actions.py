"""The commands that teach classes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from gui.commands.context import Context
from gui.state.brush import BrushMode

CLASS_KEYS = 9
_SIZE_STEP = 1.3
_TOOLS = {
    BrushMode.TEACH: ("&Brush", "S", "painting", "Teach a class by painting over it", "brush"),
    BrushMode.ERASE: ("&Eraser", "E", "painting", "Erase strokes and repaints", "eraser"),
    BrushMode.REPAINT: (
        "&Repaint",
        "F",
        "painting",
        "Correct this image alone, without teaching",
        "repaint",
    ),
}


class BrushActions:
    def __init__(self, add: Callable[..., QAction], menu: QMenu, context: Context) -> None:
        teaching, self._brush = context.teaching, context.brush
        self.add_class = add(
            "&Add Class", teaching.add_class, "A", "painting", "Add a class to paint", "add"
        )
        self.tools = {
            mode: add(text, partial(teaching.toggle_brush, mode), *details)
            for mode, (text, *details) in _TOOLS.items()
        }
        for tool in self.tools.values():
            tool.setCheckable(True)
            tool.triggered.connect(self._show_mode)
        self._brush.changed.connect(self._show_mode)
        add("&Larger Brush", partial(self._resize, _SIZE_STEP, 1), "]", "painting")
        add("&Smaller Brush", partial(self._resize, 1 / _SIZE_STEP, -1), "[", "painting")
        choices = menu.addMenu("&Paint with Class")
        for label in range(CLASS_KEYS):
            one = add(
                f"Class {label + 1}", partial(teaching.choose, label), str(label + 1), "painting"
            )
            menu.removeAction(one)
            choices.addAction(one)
        menu.addSeparator()
        self.seed = add(
            "Seed Classes from &Clusters",
            teaching.seed,
            needs="untaught",
            tip="Start from the classes that you see, and correct them with the brush",
        )
        self.from_masks = add(
            "Learn Classes from &Masks",
            teaching.learn_from_masks,
            needs="masks",
            tip="Teach the classes with the masks of the open images",
        )
        self.stop = add(
            "Back to Cl&usters",
            teaching.stop,
            needs="taught",
            tip="Remove the taught classes and all their strokes",
        )

    def _resize(self, factor: float, least_step: int) -> None:
        size = self._brush.size
        self._brush.resize(size + max((size * factor - size) * least_step, 1) * least_step)

    def _show_mode(self) -> None:
        for mode, tool in self.tools.items():
            tool.setChecked(mode is self._brush.mode)
