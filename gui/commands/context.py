"""The objects that every part of the window works with."""

from PySide6.QtCore import QObject

from gui.commands.class_editor import ClassEditor
from gui.commands.prototype_editor import PrototypeEditor
from gui.state.display import Display
from gui.state.document import Document
from gui.state.evaluator import Evaluator
from gui.state.jobs import Workers
from gui.state.playback import Playback


class Context:
    def __init__(self, parent: QObject) -> None:
        self.workers = Workers(parent)
        self.document = Document(self.workers)
        self.display = Display(self.document)
        self.evaluator = Evaluator(self.document, self.display)
        self.playback = Playback(parent)
        self.prototypes = PrototypeEditor(self.document, self.display, self.playback)
        self.classes = ClassEditor(self.document, self.display)
