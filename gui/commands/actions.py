"""Every command of the window: its name, its keys, its menu, and when it is available."""

from collections.abc import Callable
from functools import partial
from typing import Literal, Protocol

from PySide6.QtCore import QObject, QSettings
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar

from core.export.report import judgment_report
from core.export.tables import Row, class_table
from core.features.placement import color_placement
from core.render.views import View
from gui.commands.brush_actions import BrushActions
from gui.commands.context import Context
from gui.commands.files import Files
from gui.commands.layer_actions import LayerActions
from gui.commands.masks import Masks
from gui.commands.playback_actions import Command, playback_actions
from gui.state.display import Workspace
from gui.state.jobs import Job
from gui.widgets.basic import action
from gui.widgets.prompts import pick_color
from gui.widgets.tables import copy_rows
from gui.widgets.theme import CHOICES, apply_theme
from resources import SAMPLES

Keys = QKeySequence.StandardKey
_VIEW_KEYS = {View.COMPOSITE: "Ctrl+Shift+2", View.DOUBT: "Ctrl+D"}


class WindowCommands(Protocol):
    """What the commands need of the main window, which is built after them."""

    context: Context
    files: Files
    masks: Masks

    def drive(self, command: Command) -> None: ...
    def close(self) -> bool: ...
    def escape(self) -> None: ...
    def zoom(self, factor: float | Literal["fit", "pixels"]) -> None: ...
    def rename_class(self) -> None: ...
    def toggle_compare(self) -> None: ...
    def toggle_failure_map(self) -> None: ...
    def toggle_present(self) -> None: ...
    def show_runs_table(self) -> None: ...
    def demonstrate(self) -> None: ...
    def fill_plot_menu(self, menu: QMenu) -> None: ...
    def show_export(self) -> None: ...
    def measure_folder(self) -> None: ...
    def show_stress_test(self) -> None: ...
    def show_noise_plot(self) -> None: ...
    def show_guide(self) -> None: ...
    def show_shortcuts(self) -> None: ...
    def show_about(self) -> None: ...


class Actions(QObject):
    def __init__(self, parent: QMainWindow, window: WindowCommands) -> None:
        super().__init__(parent)
        self._parent, self._window, self._context = parent, window, window.context
        self._conditions: list[tuple[QAction, str]] = []
        bar = parent.menuBar()
        self._add_file_menu(bar)
        self._add_edit_menu(bar)
        self.brush = BrushActions(self._adder(menu := bar.addMenu("&Classes")), menu, self._context)
        self.layers = LayerActions(self._adder(bar.addMenu("&Layer")), self._context)
        self._add_view_menu(bar)
        self._add_run_menu(bar)
        add = self._adder(bar.addMenu("&Help"))
        add("&Guide to the Algorithms", window.show_guide, Keys.HelpContents)
        add("&Keyboard Shortcuts", window.show_shortcuts)
        add("&About Chromaseg", window.show_about)
        self._context.document.projectChanged.connect(self.sync)
        self._context.display.optionsChanged.connect(self.sync)
        self.sync()

    def sync(self) -> None:
        document, options = self._context.document, self._context.display.options
        result, ready = document.result, document.shows_its_image
        class_map = result.analysis.class_map if result and ready else None
        classes = class_map.classes if class_map else ()
        chosen = [one for index, one in enumerate(classes) if index in options.selected]
        workspace, teaching = self._context.display.workspace, document.project.teaching
        images = document.project.images
        is_taught = bool(class_map and class_map.is_taught)
        may_paint = class_map is not None and workspace is not Workspace.EXPLORE
        holds = {
            "": True,
            "image": ready,
            "prototypes": class_map is not None and document.settings.k > 0,
            "truth": bool(ready and result and result.truths),
            "masks": may_paint and any(one.truth for one in document.project.images),
            "selection": bool(chosen),
            "several": len(chosen) > 1,
            "class": any(one.is_class for one in chosen),
            "fixed": ready and document.project.model is not None,
            "group": any(len(one.clusters) > 1 for one in chosen),
            "clusters": bool(chosen) and not is_taught,
            "painting": may_paint,
            "measuring": may_paint and workspace is Workspace.MEASURE,
            "taught": may_paint and teaching is not None,
            "untaught": may_paint and teaching is None,
            "doubt": bool(ready and result and result.analysis.doubting_model),
            "layer": bool(chosen) and workspace is Workspace.LAYERS,
            "images": ready and len(images) > 1 and document.entry in images,
            "undo": document.can_undo,
            "redo": document.can_redo,
        }
        for one, condition in self._conditions:
            one.setEnabled(holds[condition])
        for view in self.views:
            view.setChecked(view.data() == options.view)
        self.false_colors.setChecked(options.false_colors)
        self.workspaces[self._context.display.workspace].setChecked(True)
        self.by_hand.setChecked(document.project.paused)

    def _adder(self, menu: QMenu) -> Callable[..., QAction]:
        def add(
            text: str,
            run: Callable[[], object],
            keys: str | Keys = "",
            needs: str = "",
            tip: str = "",
            icon: str = "",
        ) -> QAction:
            menu.addAction(made := action(self, text, run, keys, tip, icon))
            self._parent.addAction(made)  # Or its keys would go when Present hides the menus.
            self._conditions.append((made, needs))
            return made

        return add

    def _add_file_menu(self, bar: QMenuBar) -> None:
        window, files = self._window, self._window.files
        add = self._adder(menu := bar.addMenu("&File"))
        self.open = add(
            "&Open…", files.ask_to_open, Keys.Open, tip="Open images or a project", icon="folder"
        )
        self.recent = menu.addMenu("Open &Recent")
        self.recent.aboutToShow.connect(lambda: files.fill_recent(self.recent))
        samples = self._adder(menu.addMenu("Open Sa&mple"))
        for sample in SAMPLES:
            samples(sample.title, partial(files.open_sample, sample))
        add(
            "A&dd Images…",
            files.ask_to_add,
            "Ctrl+Shift+O",
            "image",
            "Learn from more images",
            "add",
        )
        add("Remove This &Image", files.remove_image, needs="images")
        menu.addSeparator()
        self.open_masks = add(
            "Open Mas&ks…", window.masks.ask_to_open, "Ctrl+M", "image", "Score against truth"
        )
        add("Match Masks from a Folder…", window.masks.ask_to_match, needs="image")
        add("Remove Masks", lambda: window.masks.use([]), needs="truth")
        menu.addSeparator()
        self.save = add("&Save Project", files.save, Keys.Save, "image", icon="save")
        add("Save Project &As…", files.save_as, "Ctrl+Shift+S", "image")
        menu.addSeparator()
        self.export = add(
            "&Export…",
            lambda: self._context.document.when_current(window.show_export),
            "Ctrl+E",
            "prototypes",
            "Save layers, pictures and tables",
        )
        plots = menu.addMenu("Save &Plot")
        plots.aboutToShow.connect(lambda: window.fill_plot_menu(plots))
        self.batch = add(
            "Measure a &Folder…",
            window.measure_folder,
            "Ctrl+B",
            "prototypes",
            "Apply these classes to many images",
        )
        menu.addSeparator()
        add("&Quit", window.close, "Ctrl+Q")

    def _add_edit_menu(self, bar: QMenuBar) -> None:
        window, document = self._window, self._context.document
        prototypes, classes = self._context.prototypes, self._context.classes
        add = self._adder(menu := bar.addMenu("&Edit"))
        self.undo = add("&Undo", document.undo, Keys.Undo, "undo", icon="undo")
        self.redo = add("&Redo", document.redo, Keys.Redo, "redo", icon="redo")
        menu.addSeparator()
        self.paste = add("&Paste Image", window.files.paste, Keys.Paste)
        self.copy = add("&Copy Table or Layer", self._copy, Keys.Copy, "prototypes")
        menu.addSeparator()
        add("&Add Prototype by Color…", self._add_color, "Ctrl+K", "image")
        add(
            "Remove Prototype",
            lambda: prototypes.remove(classes.selected_clusters),
            Keys.Delete,
            "clusters",
        )
        menu.addSeparator()
        self.for_classes = {
            name: add(text, run, keys, needs, tip, name)
            for name, text, run, keys, needs, tip in (
                (
                    "name",
                    "&Name Class",
                    window.rename_class,
                    "F2",
                    "selection",
                    "Name the selected cluster",
                ),
                (
                    "color",
                    "Class Colo&r…",
                    self._color_class,
                    "",
                    "selection",
                    "Choose its color in overlays, outlines and false colors",
                ),
                (
                    "group",
                    "&Group",
                    classes.group,
                    "Ctrl+G",
                    "several",
                    "Make the selected clusters one class",
                ),
                (
                    "ungroup",
                    "Ungr&oup",
                    classes.ungroup,
                    "Ctrl+Shift+G",
                    "group",
                    "Split the selected class",
                ),
                (
                    "background",
                    "Mark as &Background",
                    classes.toggle_background,
                    "",
                    "selection",
                    "Mark or unmark the selected class as background",
                ),
                (
                    "lock",
                    "&Lock Prototype",
                    lambda: prototypes.toggle_lock(classes.selected_clusters),
                    "Ctrl+L",
                    "clusters",
                    "Lock the selected prototypes where they are, or unlock them",
                ),
                (
                    "delete",
                    "&Delete Class",
                    classes.delete,
                    "",
                    "class",
                    "Delete the class. Its clusters stay, and its strokes go",
                ),
            )
        }

    def _add_view_menu(self, bar: QMenuBar) -> None:
        window, display = self._window, self._context.display
        add = self._adder(menu := bar.addMenu("&View"))
        self.workspaces, group = {}, QActionGroup(self)
        for number, workspace in enumerate(Workspace, 1):
            switch = partial(display.switch_to, workspace)
            one = add(workspace.title, switch, f"Alt+{number}", "", workspace.description)
            self.workspaces[workspace] = group.addAction(one)
            one.setCheckable(True)
        self.present = add(
            "P&resent",
            window.toggle_present,
            "F5",
            "prototypes",
            "Compare algorithms on the full screen, in large type",
            "present",
        )
        self.panels = {
            "left": add(
                "&Controls", self.sync, "Ctrl+[", "image", "Show or hide the controls", "left panel"
            ),
            "right": add(
                "&Metrics", self.sync, "Ctrl+]", "image", "Show or hide the metrics", "right panel"
            ),
        }
        for one in self.panels.values():
            one.setCheckable(True)
            one.setChecked(True)
        menu.addSeparator()
        self.views, group = [], QActionGroup(self)
        for number, view in enumerate(View, 1):
            needs, show = "truth" if view.needs_truth else "image", partial(display.set, view=view)
            needs, keys = (
                "doubt" if view is View.DOUBT else needs,
                _VIEW_KEYS.get(view, f"Ctrl+{number}"),
            )
            self.views.append(one := add(view.title, show, keys, needs, view.description))
            one.setData(view)
            group.addAction(one).setCheckable(True)
        self.false_colors = add(
            "&False Colors",
            lambda: display.set(false_colors=not display.options.false_colors),
            "Ctrl+F",
            "image",
        )
        self.false_colors.setCheckable(True)
        menu.addSeparator()
        add("Zoom &In", lambda: window.zoom(1.5), Keys.ZoomIn, "image")
        add("Zoom &Out", lambda: window.zoom(1 / 1.5), Keys.ZoomOut, "image")
        add("Fit to &Window", lambda: window.zoom("fit"), "Ctrl+0", "image")
        add("Actual &Pixels", lambda: window.zoom("pixels"), "Ctrl+9", "image")
        menu.addSeparator()
        add, group = self._adder(menu.addMenu("&Theme")), QActionGroup(self)
        for choice in CHOICES:
            one = group.addAction(add(choice.capitalize(), partial(_choose_theme, choice)))
            one.setCheckable(True)
            one.setChecked(choice == QSettings().value("theme", CHOICES[0]))

    def _add_run_menu(self, bar: QMenuBar) -> None:
        window, prototypes = self._window, self._context.prototypes
        add = self._adder(menu := bar.addMenu("&Run"))
        self.run = add(
            "&Run", prototypes.run, "Ctrl+R", "prototypes", "Run from the start, and play it"
        )
        self.fit_again = add(
            "&Fit Again",
            self._context.classes.fit_again,
            "",
            "fixed",
            "Let the prototypes move again, to suit the images as they are now",
        )
        self.by_hand = add(
            "Start by &Hand",
            prototypes.start_by_hand,
            "Ctrl+Shift+H",
            "image",
            "Clear the start and place the prototypes yourself",
            "place",
        )
        self.by_hand.setCheckable(True)
        self.by_hand.triggered.connect(self.sync)
        self.far = add(
            "Start F&ar Away",
            prototypes.throw_far,
            "Ctrl+Shift+F",
            "image",
            "Throw the prototypes far from every color",
            "far",
        )
        self.trap = add(
            "Find a Tra&p",
            prototypes.find_trap,
            "Ctrl+Shift+T",
            "image",
            "Search for a start from which K-Means fails and Inverse Weighted K-Means does not",
            "search",
        )
        self.cancel = add("Cance&l", window.escape, "Esc", tip="Stop the work in progress")
        menu.addSeparator()
        self.playing = playback_actions(self._parent, window.drive)
        self._parent.addActions(list(self.playing.values()))
        menu.addActions(list(self.playing.values()))
        menu.addSeparator()
        self.compare = add(
            "&Compare",
            window.toggle_compare,
            "Ctrl+Shift+C",
            "prototypes",
            "Play every algorithm from this start, side by side",
            "compare",
        )
        self.failure_map = add(
            "Failure &Map",
            window.toggle_failure_map,
            "Ctrl+Shift+M",
            "prototypes",
            "See from where each algorithm fails",
            "map",
        )
        for one in (self.compare, self.failure_map):
            one.setCheckable(True)
        self.runs_table = add(
            "Table of R&uns…",
            window.show_runs_table,
            "",
            "prototypes",
            "Judge every algorithm, color space and K",
            "table",
        )
        self.stress = add(
            "Stress &Test…",
            window.show_stress_test,
            "Ctrl+T",
            "prototypes",
            "Run every algorithm from many starts",
            "scatter",
        )
        self.noise_plot = add(
            "Agreement under &Noise…",
            window.show_noise_plot,
            "",
            "prototypes",
            "Plot agreement with the clean result against the noise level",
        )
        self.demonstrate = add(
            "Bad-Start &Demonstration",
            window.demonstrate,
            tip="See K-Means fail where the others recover",
        )

    def _copy(self) -> None:
        def rows() -> list[Row]:
            assert result
            return class_table(result.analysis.result()[1], judgment_report(result.judgment))

        if self.layers.copy.isEnabled():
            self._context.layers.copy()
        elif (result := self._context.document.result) and result.analysis.class_map:
            self._context.workers.interactive.submit(
                Job("copy", "Copying the table", rows, copy_rows)
            )

    def _add_color(self) -> None:
        if (rgb := pick_color(self._parent, "Add a Prototype")) and (
            result := self._context.document.result
        ):
            self._context.prototypes.add(color_placement(result.analysis.loaded.decoded, rgb))

    def _color_class(self) -> None:
        one = self._context.classes.selected[0]
        if rgb := pick_color(self._parent, f"Color of {one.title}", one.color):
            self._context.classes.recolor(rgb)


def _choose_theme(choice: str) -> None:
    QSettings().setValue("theme", choice)
    apply_theme(choice)
