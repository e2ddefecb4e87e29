"""The commands that work on the selected layers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction

from gui.commands.context import Context


class LayerActions:
    def __init__(self, add: Callable[..., QAction], context: Context) -> None:
        layers = context.layers
        self.solo = add(
            "&Solo", layers.toggle_solo, "O", "layer", "Show only this layer, or all again", "solo"
        )
        self.up = add(
            "Move &Up", partial(layers.step, True), "Ctrl+Up", "layer", "Move the layer up", "up"
        )
        self.down = add(
            "Move &Down",
            partial(layers.step, False),
            "Ctrl+Down",
            "layer",
            "Move the layer down",
            "down",
        )
        self.copy = add(
            "&Copy",
            layers.copy,
            "",
            "layer",
            "Copy the layer, to paste it in another program",
            "copy",
        )
