"""The user's edits to what is taught, as changes of the document."""

from PySide6.QtCore import QObject

from core.errors import UserError
from core.models.teaching import Use
from core.pipeline import teaching_edits as edits
from core.render.views import View
from core.render.warm_up import load_for_teaching
from gui.state.brush import Brush, BrushMode
from gui.state.display import Display, Workspace
from gui.state.document import Document
from gui.state.jobs import Job

_VIEWS_TO_PAINT_ON = View.ORIGINAL, View.OVERLAY, View.OUTLINES, View.DOUBT, View.WRONG


class TeachingEditor(QObject):
    def __init__(self, document: Document, display: Display, brush: Brush) -> None:
        super().__init__(document)
        self._document, self._display, self._brush = document, display, brush
        document.resultChanged.connect(self._follow_result)
        brush.changed.connect(self._follow_brush)

    def toggle_brush(self, mode: BrushMode) -> None:
        """The first teaching brush makes classes: those that the user has made, or else two."""
        if self._brush.mode is mode:
            self._brush.take(None)
            return
        project = self._document.project
        if mode is BrushMode.TEACH and not project.teaching:
            if any(one.name for one in project.grouping.classes):
                self.seed()
                return
            self._document.edit(edits.with_first_classes(project, self._use))
            self._brush.choose(0)
        self._brush.take(mode)

    def choose(self, label: int) -> None:
        if label < len(self._brush.classes):
            self._brush.choose(label)
            if self._brush.mode is not BrushMode.REPAINT and self._document.project.teaching:
                self._brush.take(BrushMode.TEACH)

    def add_class(self) -> None:
        try:
            self._document.edit(edits.with_new_class(self._document.project, self._use))
        except UserError as error:
            self._display.tell(str(error))
        self._brush.choose(len(self._brush.classes) - 1)
        self._brush.take(BrushMode.TEACH)

    def seed(self) -> None:
        use, brush = self._use, self._brush
        self._document.edit_later(
            "Seeding the classes",
            lambda analysis: edits.seeded_by_clusters(analysis, use),
            then=lambda: brush.take(BrushMode.TEACH),
        )

    def learn_from_masks(self) -> None:
        self._document.edit_later("Reading the masks", edits.with_mask_classes)

    def set_use(self, use: Use) -> None:
        self._document.edit(edits.with_use(self._document.project, use))

    def stop(self) -> None:
        self._document.edit(edits.without_teaching(self._document.project))

    @property
    def _use(self) -> Use:
        return "cut out" if self._display.workspace is Workspace.LAYERS else "teach"

    def _follow_brush(self) -> None:
        if self._brush.mode and self._display.options.view not in _VIEWS_TO_PAINT_ON:
            self._display.set(view=View.OVERLAY)
        self._prepare()

    def _follow_result(self) -> None:
        result = self._document.current
        if result and not result.analysis.project.teaching and self._brush.mode is BrushMode.TEACH:
            self._brush.take(None)
        self._prepare()

    def _prepare(self) -> None:
        """While the user aims the first stroke, get ready what it would wait for."""
        result = self._document.current
        taught = result.analysis.taught if result and self._brush.mode is BrushMode.TEACH else None
        if taught:

            def work() -> None:
                load_for_teaching(taught.images.teaching.use)
                taught.prepare()

            self._document.workers.background.submit(Job("prepare brush", "", work))
