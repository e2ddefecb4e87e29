"""Choosing which two axes the color plot shows, where there are many."""

from PySide6.QtWidgets import QWidget

from gui.commands.context import Context
from gui.widgets.basic import choice, label, row


class AxesChoice(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document, self._display = context.document, context.display
        self._names: tuple[str, ...] = ()
        self.across = choice({}, "A channel or a principal component, from left to right")
        self.up = choice({}, "A channel or a principal component, from bottom to top")
        layout = row(label("Across", "faint"), self.across, label("Up", "faint"), self.up)
        for box in (self.across, self.up):
            box.activated.connect(self._choose)
            layout.setStretchFactor(box, 1)
        self.setLayout(layout)
        self._document.resultChanged.connect(self._sync)
        self._display.optionsChanged.connect(self._sync)
        self.hide()

    def _choose(self) -> None:
        self._display.set(plot_axes=(self.across.currentIndex(), self.up.currentIndex()))

    def _sync(self) -> None:
        if not (result := self._document.result):
            return
        axes = result.cloud.axes
        self.setVisible(len(result.analysis.channels) > 2)
        shown = self._display.options.plot_axes or axes.default
        for box, index in zip((self.across, self.up), shown, strict=False):
            if axes.names != self._names:
                box.clear()
                box.addItems(axes.names)
            box.setCurrentIndex(index)
        self._names = axes.names
