"""The strip of a project's images."""

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from core.images.viewport import thumbnail
from gui.state.document import Document
from gui.widgets.basic import plain_tip, q_icon


class Filmstrip(QListWidget):
    """The images that share one set of prototypes."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: tuple[object, ...] = ()
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(QSize(84, 56))
        self.setGridSize(QSize(104, 80))
        self.setFixedHeight(100)
        self.hide()
        self.currentRowChanged.connect(document.show_image)
        document.resultChanged.connect(self._sync)

    def _sync(self) -> None:
        if not (result := self._document.result):
            return
        analysis = result.analysis
        summaries = analysis.image_set.summaries if analysis.image_set else ()
        with QSignalBlocker(self):
            if self._shown != (summaries, analysis.channels):
                self._shown = summaries, analysis.channels
                self.clear()
                for image, summary in zip(analysis.project.images, summaries, strict=False):
                    small = thumbnail(summary.thumbnail.shown_with(analysis.channels), 160)
                    item = QListWidgetItem(q_icon(small), image.path.name, self)
                    item.setToolTip(plain_tip(image.path.name))
            self.setCurrentRow(analysis.index)
        self.setVisible(bool(summaries))
