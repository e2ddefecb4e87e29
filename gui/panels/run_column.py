"""One run of several."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from gui.canvas.camera import Camera
from gui.commands.context import Context
from gui.panels.pane import SidePane
from gui.state.playback import Playback
from gui.widgets.basic import column, label, set_role


class RunColumn(QWidget):
    """One run: its name, canvas, color plot and figures."""

    def __init__(self, context: Context, playback: Playback, camera: Camera | None = None) -> None:
        super().__init__()
        self.pane = SidePane(context.workers, context.display, playback, camera)
        self.title = label(role="heading", shrinks=True)
        self.figures, self.emptiness = label(shrinks=True), label(shrinks=True)
        layout = column(
            self.title, self.pane.canvas, self.pane.plot, self.figures, self.emptiness, spacing=3
        )
        layout.setStretchFactor(self.pane.canvas, 1)
        layout.setStretchFactor(self.pane.plot, 1)
        self.pane.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(layout)
        self.pane.refreshed.connect(self._describe)

    def _describe(self) -> None:
        if not ((run_state := self.pane.run_state()) and (animation := self.pane.animation)):
            return
        frame, k = run_state.frame, animation.run.k
        ended = run_state.index == animation.run.iterations
        state = ("Converged at" if frame.converged else "Stopped at") if ended else "Iteration"
        state = "Swap at" if frame.step == "swap" and not ended else state
        self.figures.setText(f"{state} {run_state.index} · error {frame.error:,.1f}")
        self.emptiness.setText(
            f"{frame.empty} of {k} clusters empty" if frame.empty else "No empty cluster"
        )
        set_role(self.emptiness, "alarm" if frame.empty else "faint")
