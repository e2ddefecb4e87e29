"""The objects that every part of the window works with."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject

from core.base.files import whole_file
from gui.commands.class_editor import ClassEditor
from gui.commands.flat_artwork import FlatArtwork
from gui.commands.layer_editor import LayerEditor
from gui.commands.prototype_editor import PrototypeEditor
from gui.commands.teaching_editor import TeachingEditor
from gui.state.brush import Brush
from gui.state.display import Display
from gui.state.document import Document
from gui.state.evaluator import Evaluator
from gui.state.jobs import Job, Workers
from gui.state.objects import ShownObjects
from gui.state.plane_camera import PlaneCamera
from gui.state.playback import Playback
from gui.state.study import StudyState


class Context:
    def __init__(self, parent: QObject) -> None:
        self.workers = Workers(parent)
        self.document = Document(self.workers)
        self.display = Display(self.document)
        self.evaluator = Evaluator(self.document, self.display)
        self.brush = Brush(self.document, self.display)
        self.study = StudyState(self.document, self.display)
        self.objects = ShownObjects(self.document, self.display)
        self.playback = Playback(parent)
        self.plane_camera = PlaneCamera(parent)
        self.prototypes = PrototypeEditor(self.document, self.display, self.playback)
        self.classes = ClassEditor(self.document, self.display)
        self.teaching = TeachingEditor(self.document, self.display, self.brush)
        self.layers = LayerEditor(self.document, self.display, self.classes)
        self.artwork = FlatArtwork(self.document, self.display)

    def save_file(self, path: Path, write: Callable[[Path], object]) -> None:
        """In the background. `write` gets a path that takes the file's place once it is whole."""

        def work() -> None:
            with whole_file(path) as partial:
                write(partial)

        def done(_: None) -> None:
            self.display.saved.emit(f"Saved {path}")

        self.workers.background.submit(
            Job(("save", path), f"Saving {path.name}", work, done, writes=True)
        )
