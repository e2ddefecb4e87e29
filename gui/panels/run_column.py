"""One run of several."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from core.evaluation.verdict import Standing
from gui.canvas.camera import Camera
from gui.commands.context import Context
from gui.panels.pane import SidePane
from gui.state.playback import Playback
from gui.widgets.basic import column, label, set_role


class RunColumn(QWidget):
    """One run: its name, image, color space and figures."""

    def __init__(self, context: Context, playback: Playback, camera: Camera | None = None) -> None:
        super().__init__()
        self.pane = pane = SidePane(context, playback, camera)
        self.standing: Standing | None = None
        """Shown once the run has ended."""
        self.title = label(role="heading", shrinks=True)
        self.figures, self.outcome = label(role="faint", shrinks=True), label(shrinks=True)
        layout = column(self.title, pane.canvas, pane.plot, self.figures, self.outcome, spacing=3)
        for part, share in ((pane.canvas, 4), (pane.plot, 5)):
            layout.setStretchFactor(part, share)
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(layout)
        pane.refreshed.connect(self._describe)

    def set_type_size(self, points: float | None) -> None:
        """None for the usual size."""
        for part, share in (
            (self.title, 1),
            (self.pane.plot, 0.8),
            (self.figures, 0.8),
            (self.outcome, 0.8),
        ):
            part.setStyleSheet(f"QWidget {{ font-size: {share * points:.0f}pt }}" if points else "")

    def clear(self) -> None:
        self.pane.clear()
        self.standing = None
        for text in (self.figures, self.outcome):
            text.setText(" ")

    def _describe(self) -> None:
        if not ((state := self.pane.run_state()) and (animation := self.pane.animation)):
            return
        frame, ended = state.frame, state.index == animation.run.iterations
        stage = ("Converged at" if frame.converged else "Stopped at") if ended else "Iteration"
        stage = "Swap at" if frame.step == "swap" and not ended else stage
        self.figures.setText(f"{stage} {state.index} · error {frame.error:,.1f}")
        empty = f"{frame.empty} empty" if frame.empty else ""
        standing = self.standing if ended else None
        self.outcome.setText(
            " · ".join(filter(None, [standing.label if standing else "", empty])) or " "
        )
        is_bad = standing.outcome == "stuck" if standing else bool(empty)
        set_role(self.outcome, "alarm" if is_bad else "")
