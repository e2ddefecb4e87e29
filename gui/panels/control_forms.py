"""The forms of the control dock."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSlider, QSpinBox, QWidget

from core.clustering.settings import (
    BY_HAND,
    MAX_ITERATIONS,
    MAX_K,
    MAX_POSITION,
    MAX_POWER,
    MAX_TEXTURE,
    MIN_TEXTURE,
    SHORT_TITLES,
    STARTS,
    TRAP,
    Settings,
)
from core.features.color_spaces import SPACES
from core.features.denoise import FILTERS
from core.features.noise import Noise
from core.pipeline.editing import with_page
from core.regions.smoothing import MAX_SMOOTH
from core.regions.specks import MAX_SPECK
from gui.canvas.tools.toolbox import Toolbox
from gui.commands.actions import Actions
from gui.commands.context import Context
from gui.panels.form import Form, canvas_tool_button
from gui.state.display import Workspace
from gui.widgets.basic import action_button, button, choice, column, having, label, row
from gui.widgets.numbers import ShortNumberBox

FILTER_TITLES = {name: name.capitalize() for name in FILTERS}
NOISE_TITLES = {"speckle": "Speckle", "gaussian": "Gaussian", "salt-pepper": "Salt and pepper"}
_NOISE_RANGES = {"speckle": (0.06, 0.5), "gaussian": (0.01, 0.1), "salt-pepper": (0.05, 0.5)}
_NOISE_STEPS = 100
_RADII = (*range(11), 12, 14, 16, 20, 25, 30, 40, MAX_SMOOTH)
_USUAL_TEXTURE = 16


class MainForm(Form):
    def __init__(self, context: Context, actions: Actions) -> None:
        super().__init__(context.document)
        self._prototypes, self._display = context.prototypes, context.display
        self._display.workspaceChanged.connect(self.sync)
        self.page = choice({}, "The page, frame, slice or time point that is read of every image")
        self.page.activated.connect(self._set_page)
        self.page.setPlaceholderText("All, as channels")
        self.rows.addRow("Page", self.page)
        self._artwork = context.artwork
        self.flat = having(
            QCheckBox("Flat artwork"),
            toolTip="For logos and drawings: exact fills, and clean edges",
        )
        self.flat.clicked.connect(self._artwork.switch)
        self.rows.addRow(self.flat)
        self.k = having(QSpinBox(), minimum=1, maximum=MAX_K, toolTip="K, the number of clusters")
        self.add_number("Clusters", self.k, "k", self._set_k)
        self.algorithm = self.add_choice(
            "Algorithm",
            "algorithm",
            SHORT_TITLES,
            "Robust finds the best result from any start. The others show what a start does.",
        )
        spaces = {name: space.title for name, space in SPACES.items()}
        self.space = self.add_choice("Color space", "space", spaces, "Where distances are measured")
        starts = STARTS | {"far": "Far", TRAP: "A trap", BY_HAND: "By hand"}
        self.start = self.add_choice(
            "Start", "start", starts, "The first prototypes", self._set_start
        )
        self.by_hand = action_button(actions.by_hand, "Place")
        self.trap = action_button(actions.trap, "Find a trap")
        self.far = action_button(actions.far, "Far")
        self.run = action_button(actions.run, "Run", primary=True)
        self._starting = column(row(self.by_hand, self.far), self.trap, self.run, spacing=5)
        self.rows.addRow(self._starting)
        self.fit_again = action_button(actions.fit_again, "Fit again")
        self.rows.addRow(self.fit_again)

    def sync(self) -> None:
        with QSignalBlocker(self.k):
            self.k.setMinimum(min(self.document.settings.k, 1))
        super().sync()
        result = self.document.result
        image = result.analysis.loaded.decoded if result else None
        pages = image.pages if image else ()
        self.rows.setRowVisible(self.page, bool(pages))
        project, workspace = self.document.project, self._display.workspace
        has_clusters = workspace is Workspace.EXPLORE or not project.teaching
        is_fitted = has_clusters and (workspace is Workspace.EXPLORE or not project.fills)
        is_offered = workspace is Workspace.LAYERS and not (image and image.channels)
        self.flat.setChecked(bool(project.fills))
        self.rows.setRowVisible(self.flat, has_clusters and (is_offered or bool(project.fills)))
        self.rows.setRowVisible(self.k, has_clusters)
        self.rows.labelForField(self.k).setProperty(
            "text", "Fills" if project.fills else "Clusters"
        )
        self.rows.setRowVisible(self.space, is_fitted and not (image and image.channels))
        self.rows.setRowVisible(self._starting, workspace is Workspace.EXPLORE)
        # What a lesson has changed stays in sight, since it still decides the result.
        for box, name in ((self.algorithm, "algorithm"), (self.start, "start")):
            is_usual = getattr(project.settings, name) == getattr(Settings, name)
            self.rows.setRowVisible(
                box, workspace is Workspace.EXPLORE or (is_fitted and not is_usual)
            )
        is_held = is_fitted and project.model is not None and project.model.learned is None
        self.rows.setRowVisible(self.fit_again, is_held)
        if image and pages:
            if pages != self.page.property("pages"):
                self.page.clear()
                self.page.addItems(pages)
                self.page.setProperty("pages", pages)
            are_channels = image.channels and image.read_as.page is None
            self.page.setCurrentIndex(-1 if are_channels else image.page)

    def _set_page(self, page: int) -> None:
        if self.document.shows_its_image and (result := self.document.result):
            self.document.edit(with_page(result.analysis, page, self.document.project))

    def _set_k(self, k: int) -> None:
        if self.document.project.fills:
            self._artwork.switch(True, k)
        else:
            self.document.change(self.document.settings.with_k(k))

    def _set_start(self, start: str) -> None:
        if start == BY_HAND:
            self._prototypes.start_by_hand()
        else:
            self.document.change(self.document.settings.with_start(start))


class ExperimentButtons(QWidget):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.compare = action_button(actions.compare, " Compare")
        self.failure_map = action_button(actions.failure_map, " Failure map")
        self.stress = action_button(actions.stress, " Stress test…")
        self.runs_table = action_button(actions.runs_table, " Table of runs…")
        buttons = self.compare, self.failure_map, self.stress, self.runs_table
        for one in buttons:
            one.setProperty("listed", True)
        self.setLayout(column(*buttons, spacing=5))


class NoiseForm(Form):
    def __init__(self, context: Context, actions: Actions) -> None:
        super().__init__(context.document)
        self._evaluator, self._display = context.evaluator, context.display
        self.kind = choice({"": "None", **NOISE_TITLES}, "Noise to add. The file is never altered.")
        self.kind.currentIndexChanged.connect(self._set_kind)
        self.amount = having(QSlider(Qt.Orientation.Horizontal), minimum=1, maximum=_NOISE_STEPS)
        self.amount.setToolTip("The variance or, for salt and pepper, the share of values")
        self.amount.valueChanged.connect(self._set_amount)
        self._value = label()
        self._value.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.000"))
        self.agreement = label(role="faint", wrap=True)
        self.rows.addRow("Add", self.kind)
        self.rows.addRow("Amount", row(self.amount, self._value))
        tip = "Filter before clustering. Auto judges the noise, and leaves a clean image as it is."
        self.denoise = self.add_choice("Denoise", "denoise", FILTER_TITLES, tip)
        self.rows.addRow(self.agreement)
        self.rows.addRow(action_button(actions.noise_plot, "Plot agreement…"))
        self._evaluator.changed.connect(self._show_agreement)

    def sync(self) -> None:
        super().sync()
        noise = self.document.settings.noise
        with QSignalBlocker(self.kind), QSignalBlocker(self.amount):
            self.kind.setCurrentIndex(self.kind.findData(noise.kind if noise else ""))
            share = noise.amount / _NOISE_RANGES[noise.kind][1] if noise else 0
            self.amount.setValue(round(share * _NOISE_STEPS))
        self.amount.setEnabled(noise is not None)
        self._value.setText(f"{noise.amount:g}" if noise else "")
        self._show_agreement()

    def _show_agreement(self) -> None:
        result, agreement = self.document.result, self._evaluator.evaluation.agreement
        lines = [] if agreement is None else [f"{agreement:.1%} agrees with the clean result."]
        if result and result.analysis.project.settings.denoise != "off":
            lines.append(f"Filter: {result.analysis.loaded.prepared.filter_note}.")
        self.agreement.setText(" ".join(lines))
        self.rows.setRowVisible(self.agreement, bool(lines or self.document.settings.noise))

    def _set_kind(self) -> None:
        kind = self.kind.currentData()
        noise = Noise(kind, _NOISE_RANGES[kind][0]) if kind else None
        self.document.change(replace(self.document.settings, noise=noise))

    def _set_amount(self, step: int) -> None:
        if noise := self.document.settings.noise:
            amount = round(step / _NOISE_STEPS * _NOISE_RANGES[noise.kind][1], 4)
            settings = replace(self.document.settings, noise=Noise(noise.kind, amount))
            self.document.change(settings, "noise amount")


class ExcludeForm(Form):
    def __init__(self, context: Context, tools: Toolbox) -> None:
        super().__init__(context.document)
        self.side = choice(
            {"inside": "Inside", "outside": "Outside"}, "What a new region leaves out"
        )
        self.side.currentIndexChanged.connect(lambda index: tools.set_keep_inside(bool(index)))
        self.rectangle = canvas_tool_button(
            tools, tools.rectangle, "Draw a rectangle", "R", "rectangle"
        )
        self.polygon = canvas_tool_button(tools, tools.polygon, "Draw a polygon", "P", "polygon")
        self.color = canvas_tool_button(
            tools, tools.color, "Leave out a color everywhere", "I", "dropper"
        )
        self.clear = button("Clear", "Bring back all that is left out", self._clear)
        self.rows.addRow(row(self.rectangle, self.polygon, self.color, None, self.clear))
        self.rows.addRow("Which side", self.side)
        self.tolerance = QDoubleSpinBox(maximum=100, decimals=0, suffix=" ΔE")
        self.tolerance.setToolTip("How far from the last picked color, in L*a*b*, is left out too")

        def tolerance() -> float:
            colors = self.document.project.excluded_colors
            return colors[-1].tolerance if colors else tools.color.tolerance

        self.add_number("Tolerance", self.tolerance, tolerance, tools.color.set_tolerance)
        self._tools = tools
        tools.changed.connect(self.sync)

    def sync(self) -> None:
        super().sync()
        project = self.document.project
        regions = project.images and self.document.entry.regions
        self.clear.setEnabled(bool(regions or project.excluded_colors))
        tools = self._tools
        self.rows.setRowVisible(self.side, tools.active in (tools.rectangle, tools.polygon))
        self.rows.setRowVisible(
            self.tolerance, tools.active is tools.color or bool(project.excluded_colors)
        )

    def _clear(self) -> None:
        path = self.document.entry.path
        self.document.change_exclusions(
            lambda project: project.with_entry(path, regions=()).edited(excluded_colors=())
        )


class FeaturesForm(Form):
    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self._display = context.display
        self.position = ShortNumberBox(maximum=MAX_POSITION, singleStep=0.1)
        self.position.setToolTip("The weight of x and y. 0 uses color alone.")
        self.add_number("Position", self.position, "position")
        self.texture = choice(
            {"off": "Off", "auto": "Auto", "given": "Given size"},
            "Tell regions apart by their grain or pattern as well as by their color",
        )
        self.texture.activated.connect(self._choose_texture)
        self.rows.addRow("Texture", self.texture)
        self.texture_size = ShortNumberBox(minimum=MIN_TEXTURE, maximum=MAX_TEXTURE, suffix=" px")
        self.texture_size.setValue(_USUAL_TEXTURE)
        self.texture_size.setToolTip("How large a patch shows the whole pattern")
        self.add_number("Size", self.texture_size, self._texture_size, self._writer("texture"))
        self.document.resultChanged.connect(self._show_found_size)

    def sync(self) -> None:
        super().sync()
        texture = self.document.settings.texture
        kind = texture if isinstance(texture, str) else "given"
        self.texture.setCurrentIndex(self.texture.findData(kind))
        self.rows.setRowVisible(self.texture_size, kind == "given")

    def _texture_size(self) -> float:
        texture = self.document.settings.texture
        return self.texture_size.value() if isinstance(texture, str) else texture

    def _show_found_size(self) -> None:
        analysis = self.document.result.analysis if self.document.result else None
        is_auto = analysis and analysis.project.settings.texture == "auto"
        size = f" ({analysis.sampled.space.texture_size:g} px)" if analysis and is_auto else ""
        self.texture.setItemText(self.texture.findData("auto"), f"Auto{size}")

    def _choose_texture(self) -> None:
        kind = self.texture.currentData()
        if kind != "off" and self.document.settings.texture == "off":
            self._display.set(false_colors=True)  # Textures may well have one mean color.
        self._writer("texture")(self.texture_size.value() if kind == "given" else kind)


class CleanUpForm(Form):
    def __init__(self, context: Context) -> None:
        super().__init__(document := context.document)
        self.smooth = having(QSlider(Qt.Orientation.Horizontal), maximum=len(_RADII) - 1)
        self.smooth.setToolTip("Merge confetti into regions. Borders stay on the image's edges.")
        self.smooth.valueChanged.connect(self._set_smoothing)
        self._radius = label()
        self._radius.setMinimumWidth(self.fontMetrics().horizontalAdvance("00 px"))
        self.rows.addRow("Smooth", row(self.smooth, self._radius))
        self.size_box = having(
            QSpinBox(), maximum=MAX_SPECK, singleStep=5, suffix=" px", specialValueText="Keep all"
        )
        self.size_box.setToolTip("Absorb patches smaller than this into their surroundings")
        self.add_number(
            "Specks",
            self.size_box,
            lambda: document.project.min_speck,
            lambda size: document.edit(document.project.edited(min_speck=size)),
        )

    def sync(self) -> None:
        super().sync()
        radius = self.document.project.smooth
        with QSignalBlocker(self.smooth):
            self.smooth.setValue(
                min(range(len(_RADII)), key=lambda step: abs(_RADII[step] - radius))
            )
        self._radius.setText(f"{radius:g} px" if radius else "Off")

    def _set_smoothing(self, step: int) -> None:
        self.document.edit(self.document.project.edited(smooth=_RADII[step]), "smooth")


class AdvancedForm(Form):
    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        tol = ShortNumberBox(maximum=1, decimals=6, singleStep=0.001)
        for title, name, box, tip in (
            ("Seed", "seed", QSpinBox(maximum=2**31 - 1), "For random starts, nudges and noise"),
            ("Iterations", "max_iter", QSpinBox(minimum=1, maximum=MAX_ITERATIONS), "At most"),
            ("Tolerance", "tol", tol, "Stop below this relative movement. 0 never stops early."),
            ("Power", "power", QSpinBox(minimum=1, maximum=MAX_POWER), "p of Inverse Weighted"),
        ):
            box.setToolTip(tip)
            self.add_number(title, box, name)
