"""Agreement with the clean result, against the noise level, for each algorithm."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from core.clustering.settings import ALGORITHMS
from core.evaluation.experiments import COMPARED_ALGORITHMS, NOISE_LEVELS, noise_curves
from core.export.tables import Row
from core.render.series import algorithm_style
from gui.commands.context import Context
from gui.dialogs.base import WorkDialog
from gui.panels.control_forms import FILTER_TITLES, NOISE_TITLES
from gui.plots.plot import Plot, series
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
        self.plot = Plot("Agreement under noise", context)
        self._panel = self.plot.add_panel("", "Agreement with the clean result")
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
        self.plot.show_data(self._draw, self._rows)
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
        self.plot.show_data(self._draw, self._rows)

    def _rows(self) -> list[Row]:
        levels = (
            (amount, *map(by_name.get, COMPARED_ALGORITHMS)) for amount, by_name in self.levels
        )
        return [("noise", *COMPARED_ALGORITHMS), *levels]

    def _draw(self) -> None:
        amounts = [amount for amount, _ in self.levels]
        looks = {name: series(algorithm_style(name)) for name in COMPARED_ALGORITHMS}
        for name, look in looks.items():
            self._panel.plot(amounts, [by_name[name] for _, by_name in self.levels], **look)
        self.plot.legend.show_entries([(ALGORITHMS[name], look) for name, look in looks.items()])
