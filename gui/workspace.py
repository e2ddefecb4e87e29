"""The objects that every part of the window works with."""

from PySide6.QtCore import QObject

from gui.display import Display
from gui.document import Document
from gui.editing import ClassEditor, PrototypeEditor
from gui.jobs import Workers
from gui.judge import Judge
from gui.playback import Playback


class Workspace:
    def __init__(self, parent: QObject) -> None:
        self.workers = Workers(parent)
        self.document = Document(self.workers)
        self.display = Display(self.document)
        self.judge = Judge(self.document, self.display)
        self.playback = Playback(parent)
        self.prototypes = PrototypeEditor(self.document, self.display, self.playback)
        self.classes = ClassEditor(self.document, self.display)
