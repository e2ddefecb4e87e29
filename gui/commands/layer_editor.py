"""What a designer does with layers: show, order, recolor and copy them."""

import tempfile
from collections.abc import Callable, Collection, Hashable
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QUrl
from PySide6.QtGui import QGuiApplication, QImage

from core.artwork.recoloring import Recolor
from core.export.layers import class_layers
from core.export.soft_layers import write_soft_layer
from core.images.srgb import hex_color
from core.models.class_edits import stacked, with_new_color
from core.pipeline.class_map import ClassMap
from core.render.views import View
from gui.commands.class_editor import ClassEditor
from gui.state.display import Display
from gui.state.document import Document
from gui.state.jobs import Job


class LayerEditor(QObject):
    def __init__(self, document: Document, display: Display, classes: ClassEditor) -> None:
        super().__init__(document)
        self._document, self._display, self._classes = document, display, classes
        self._copies: tempfile.TemporaryDirectory[str] | None = None

    def close(self) -> None:
        if self._copies:
            self._copies.cleanup()

    @property
    def class_map(self) -> ClassMap | None:
        return self._document.class_map

    def toggle_hidden(self, label: int) -> None:
        self._show(self._display.options.hidden ^ {label})

    def toggle_solo(self, labels: Collection[int] | None = None) -> None:
        """Show only these, or the selected ones. If that is so already, show all."""
        if class_map := self.class_map:
            others = frozenset(range(len(class_map.classes))).difference(
                labels or self._display.options.selected
            )
            self._show(frozenset() if others == self._display.options.hidden else others)

    def move(self, labels: Collection[int], depth: int) -> None:
        """To below the layer that is now at `depth`, counted from the bottom."""
        if class_map := self.class_map:
            stack = class_map.stack
            below, above = (
                [one for one in part if one not in labels]
                for part in (stack[:depth], stack[depth:])
            )
            if (order := [*below, *(one for one in stack if one in labels), *above]) != stack:
                self._classes.change(lambda classes: stacked(classes, order))

    def step(self, up: bool) -> None:
        if (class_map := self.class_map) and (selected := self._display.options.selected):
            depths = list(map(class_map.stack.index, selected))
            self.move(selected, max(depths) + 2 if up else max(min(depths) - 1, 0))

    def recolor(self, recolor: Recolor | None, gesture: Hashable = None) -> None:
        chosen = self._display.options.selected
        self._classes.change(lambda classes: with_new_color(classes, chosen, recolor), gesture)
        self._display.set(view=View.COMPOSITE)

    def copy_hex(self, label: int) -> None:
        if class_map := self.class_map:
            QGuiApplication.clipboard().setText(code := hex_color(class_map.layer_colors[label]))
            self._display.tell(f"Copied {code}")

    def copy(self) -> None:
        def put(mime: QMimeData) -> None:
            QGuiApplication.clipboard().setMimeData(mime)
            self._display.tell("Copied the layer, with soft edges, at full size.")

        if selected := self._display.options.selected:
            self.prepare(min(selected), put)

    def prepare(
        self, label: int, then: Callable[[QMimeData], None], with_file: bool = False
    ) -> None:
        """A soft layer as other programs take it: as a picture or, `with_file`, as a file too."""
        if not (class_map := self.class_map):
            return
        self._copies = self._copies or tempfile.TemporaryDirectory(prefix="chromaseg-")
        path = Path(
            tempfile.mkdtemp(dir=self._copies.name), class_layers(class_map)[label].file_name
        )

        def work() -> tuple[bytes, QImage]:
            write_soft_layer(path, class_map, label)
            return path.read_bytes(), QImage(str(path))

        def done(picture: tuple[bytes, QImage]) -> None:
            mime = QMimeData()
            mime.setData("image/png", picture[0])
            if not picture[1].isNull():
                mime.setImageData(picture[1])
            if with_file:
                mime.setUrls([QUrl.fromLocalFile(path)])
            then(mime)

        self._document.workers.interactive.submit(Job("copy", "Copying the layer", work, done))

    def _show(self, hidden: frozenset[int]) -> None:
        view = self._display.options.view
        self._display.set(hidden=hidden, view=View.COMPOSITE if view is View.ORIGINAL else view)
