"""Agreement with the clean result, against the noise level, for each algorithm."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from core.clustering.settings import ALGORITHMS
from core.evaluation.experiments import COMPARED_ALGORITHMS, NOISE_LEVELS, noise_curves
from gui.commands.context import Context
from gui.dialogs.base import WorkDialog
from gui.panels.control_forms import FILTER_TITLES, NOISE_TITLES
from gui.plots.plot import SERIES_COLORS, Plot, add_legend, dots, line_pen
from gui.state.jobs import Job
from gui.widgets.basic import choice, column, label, row

_EXPLANATION = (
    "Agreement is the share of pixels that keep the cluster they have in the clean image. "
    "A large image is measured on tiles spread over it."
)


class NoiseDialog(WorkDialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, context, "Agreement under Noise")
        assert context.document.result
        analysis = context.document.result.analysis
        self._image, self._settings = analysis.loaded.prepared.original, analysis.project.settings
        self.levels: list[tuple[float, dict[str, float]]] = []
        self.kind = choice(NOISE_TITLES, "The kind of noise")
        self.kind.setMinimumContentsLength(13)
        self.denoise = choice(FILTER_TITLES, "The filter")
        if self._settings.noise:
            self.kind.setCurrentIndex(self.kind.findData(self._settings.noise.kind))
        self.denoise.setCurrentIndex(self.denoise.findData(self._settings.denoise))
        self.plot = Plot("Agreement under noise")
        self._panel = self.plot.add_panel("", "Agreement with the clean result")
        add_legend(self.plot, self._panel, (10, -10))
        heading = row(label("Noise"), self.kind, label("Denoise"), self.denoise, None)
        ending = self.footer(_EXPLANATION, self.plot)
        self.setLayout(column(heading, self.plot, ending, spacing=10, margin=12))
        self.resize(760, 520)
        for box in (self.kind, self.denoise):
            box.currentIndexChanged.connect(self._measure)
        self._measure()

    def _measure(self) -> None:
        image, kind = self._image, self.kind.currentData()
        settings = replace(self._settings, denoise=self.denoise.currentData())
        self.levels = []
        self._panel.clear()
        unit = "share of values" if kind == "salt-pepper" else "variance"
        self._panel.setLabel("bottom", f"{NOISE_TITLES[kind]} noise ({unit})")
        self._panel.setRange(xRange=(0, NOISE_LEVELS[kind][-1]), yRange=(0, 1), padding=0.03)
        job = Job(
            "noise",
            "Adding noise",
            lambda send: [send(level) for level in noise_curves(image, settings, kind)],
            each=self._add,
        )
        self.submit(self.context.workers.background, job)

    def _add(self, level: tuple[float, dict[str, float]]) -> None:
        self.levels.append(level)
        self._panel.clear()
        amounts = [amount for amount, _ in self.levels]
        for name, color, symbol in zip(COMPARED_ALGORITHMS, SERIES_COLORS, "ostd", strict=False):
            agreements = [by_name[name] for _, by_name in self.levels]
            style = {"pen": line_pen(color), "name": ALGORITHMS[name], **dots(color, 8, symbol)}
            self._panel.plot(amounts, agreements, **style)
