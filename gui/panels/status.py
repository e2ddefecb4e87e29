"""The status line: how the run ended, what is being worked on, and the pixel under the cursor."""

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QStatusBar

from core.base.arrays import EXCLUDED
from core.base.wording import counted
from core.evaluation.silhouette import BIN_VALUES
from core.images.srgb import hex_color
from core.render.views import DOUBT_LEVELS, View
from gui.canvas.canvas import Canvas
from gui.commands.context import Context
from gui.widgets.basic import action_button, having, holding, label, row, set_role

_POLL_MS = 150  # Also how long work may take before it is shown at all.


class StatusLine(QStatusBar):
    def __init__(self, context: Context, cancel: QAction) -> None:
        super().__init__(sizeGripEnabled=False)
        self._context = context
        self.preparing = False
        self.about_page = ""
        """Stands instead of the outcome while a page shows other runs than the document's."""
        self._hovered: tuple[Canvas, QPoint] | None = None
        self.outcome = label(shrinks=True)
        self.outcome.setIndent(6)
        self.readout = label(role="faint")
        self.readout.setIndent(6)
        self.task = label()
        self._bar = having(QProgressBar(), textVisible=False, maximumWidth=120)
        self.cancel = action_button(cancel, "Cancel")
        self.cancel.setStyleSheet("padding: 0 8px")
        self._busy = holding(row(self.task, self._bar, self.cancel))
        self._busy.hide()
        self.addWidget(self.outcome, 1)
        self.addPermanentWidget(self._busy)
        self.addPermanentWidget(self.readout)
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._show_work)
        workers = context.workers
        for queue in (workers.interactive, workers.background, workers.study):
            queue.changed.connect(self._watch_work)
        context.document.resultChanged.connect(self.show_outcome)
        context.display.saved.connect(self.tell)

    def follow(self, canvas: Canvas) -> None:
        def show(pixel: QPoint | None) -> None:
            self._hovered = None if pixel is None else (canvas, pixel)
            self.readout.setText(_readout(canvas, pixel))

        def refresh() -> None:
            if self._hovered and self._hovered[0] is canvas:
                show(self._hovered[1])

        canvas.hovered.connect(show)
        canvas.rendered.connect(refresh)

    def tell(self, sentence: str) -> None:
        self.outcome.setText(sentence)
        set_role(self.outcome, "")

    def show_outcome(self) -> None:
        if not (result := self._context.document.result):
            return
        analysis, run = result.analysis, result.animation.run if result.animation else None
        if self.about_page:
            self.tell(self.about_page)
            return
        if not run:
            text = "No prototypes yet"
        elif analysis.is_taught and (teaching := analysis.project.teaching):
            marks = sum(
                one.class_id is not None and not one.is_seed
                for image in analysis.project.images
                for one in image.strokes
            )
            how = "Cut out" if teaching.use == "cut out" else "Taught by color and neighborhood"
            text, run = (
                f"{how} · {'masks and ' * bool(teaching.mask_values)}{counted(marks, 'stroke')}",
                None,
            )
        elif analysis.project.fills:
            text, run = f"Flat artwork · {counted(run.k, 'exact fill')}", None
        elif analysis.project.paused:
            text = f"Waiting at the start · {run.k} placed, {run.last.empty} empty · press Run"
        else:
            text = (
                f"{run.outcome()} · error {run.last.error:,.1f} · {analysis.seconds * 1e3:,.0f} ms"
            )
        images = len(analysis.project.images)
        self.outcome.setText(text + f" · fitted to {images} images" * (images > 1))
        set_role(self.outcome, "alarm" if run and run.last.empty else "")

    def _watch_work(self) -> None:
        if not (self.preparing or self._context.workers.visible_jobs()):
            self._timer.stop()
            self._busy.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _show_work(self) -> None:
        jobs = self._context.workers.visible_jobs()
        fraction = jobs[0].fraction if jobs and not self.preparing else None
        preparing = "Getting ready (compiling, on the first launch only)"
        self.task.setText(f"{jobs[0].title[:60] if jobs and not self.preparing else preparing}…")
        self._bar.setMaximum(0 if fraction is None else 100)
        self._bar.setValue(round(100 * (fraction or 0)))
        self.cancel.setVisible(bool(jobs))
        self._busy.show()


def _readout(canvas: Canvas, pixel: QPoint | None) -> str:
    if pixel is None or not canvas.rendering or not canvas.picture:
        return ""
    image, shown, value = (
        canvas.picture.image,
        canvas.rendering.picture,
        canvas.label_at(pixel) or 0,
    )
    if not (pixel.x() < image.width and pixel.y() < image.height):
        return ""
    values = image.values[pixel.y(), pixel.x()]
    if image.channels:
        named = [
            f"{name[:16]}: {v:.5g}" for name, v in zip(image.used_channels, values, strict=True)
        ]
        color = ", ".join(named[:5]) + ", …" * (len(named) > 5)
    else:
        color = hex_color(image.on_common_scale(values))
    if value == EXCLUDED:
        meaning = "excluded"
    elif shown.options.view is View.SILHOUETTE:
        meaning = f"silhouette {BIN_VALUES[value]:.2f}"
    elif shown.options.view is View.DOUBT:
        meaning = f"doubt {value / (DOUBT_LEVELS - 1):.0%}"
    elif shown.options.view is View.WRONG:
        meaning = "wrong" if value else "right"
    else:
        meaning = shown.classes[value].title[:40] if value < len(shown.classes) else ""
    return " · ".join(filter(None, [f"x {pixel.x()}, y {pixel.y()}", color, meaning])) + " "
