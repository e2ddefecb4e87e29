"""The right panel of Layers: the list, its buttons, and the selected layer's new color."""

from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtGui import QColor, QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from core.artwork.recoloring import Recolor
from core.images.srgb import Rgb, as_rgb, hex_color
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.panels.layer_list import LayerList
from gui.widgets.basic import button, column, having, holding, label, row, tool_button
from gui.widgets.color_picker import ColorPicker

_HEX = r"\s*#?([0-9a-fA-F]{3}){1,2}\s*"


class LayersPanel(QWidget):
    def __init__(self, context: Context, actions: Actions) -> None:
        super().__init__()
        self._context, self._gesture = context, object()
        commands = {name: actions.for_classes[name] for name in ("name", "group", "ungroup")}
        commands |= vars(actions.layers) | {"delete": actions.for_classes["delete"]}
        self.buttons = {name: tool_button(one) for name, one in commands.items()}
        self.list = LayerList(context, [*commands.values(), actions.for_classes["background"]])
        self.picker = ColorPicker()
        self.picker.pressed.connect(self._begin_gesture)
        self.picker.picked.connect(self._recolor)
        self.hex = having(QLineEdit(), toolTip="The layer's new color", placeholderText="#rrggbb")
        self.hex.setValidator(QRegularExpressionValidator(QRegularExpression(_HEX), self))
        self.hex.editingFinished.connect(self._type_color)
        self.shading = having(
            QCheckBox("Keep shading"), toolTip="Keep its light and dark, or fill it flat"
        )
        self.shading.clicked.connect(self._switch_shading)
        self.reset = button(
            "Reset", "Give the layer its own colors back", lambda: context.layers.recolor(None)
        )
        self._heading = label(role="heading", shrinks=True)
        self._controls = holding(column(self.picker, row(self.hex, self.reset), self.shading))
        buttons = row(*self.buttons.values(), None, spacing=2)
        self.setLayout(column(buttons, self.list, self._heading, self._controls, grow=self.list))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        context.display.optionsChanged.connect(self._sync)
        context.document.resultChanged.connect(self._sync)
        self._sync()

    def _shown(self) -> Recolor | None:
        """The first selected layer's color, and how it is or would be recolored."""
        class_map, selected = self._context.layers.class_map, self._context.display.options.selected
        if not (class_map and selected and min(selected) < len(class_map.classes)):
            return None
        own = Recolor(as_rgb(class_map.colors[min(selected)].round()), not class_map.fills)
        return class_map.classes[min(selected)].recolor or own

    def _sync(self) -> None:
        shown, selected = self._shown(), self._context.classes.selected
        self._controls.setEnabled(shown is not None)
        self._heading.setText(
            f"Recolor {selected[0].title}"
            if len(selected) == 1
            else "Recolor"
            if selected
            else "Select a layer to recolor it"
        )
        self.reset.setEnabled(any(one.recolor for one in selected))
        if not self.hex.isModified():
            self.hex.setText(hex_color(shown.color) if shown else "")
        if shown:
            self.picker.show_color(shown.color)
            self.shading.setChecked(shown.keeps_shading)

    def _begin_gesture(self) -> None:
        """Each drag, typed color or switch is one step to undo."""
        self._gesture = object()

    def _recolor(self, color: Rgb) -> None:
        self._context.layers.recolor(Recolor(color, self.shading.isChecked()), self._gesture)

    def _type_color(self) -> None:
        if self.hex.isModified():
            self.hex.setModified(False)
            color = QColor("#" + self.hex.text().strip().lstrip("#"))
            self._begin_gesture()
            self._recolor(as_rgb((color.red(), color.green(), color.blue())))

    def _switch_shading(self) -> None:
        if shown := self._shown():
            self._begin_gesture()
            self._recolor(shown.color)
