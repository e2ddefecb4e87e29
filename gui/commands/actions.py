"""Every command of the window: its name, its keys, its menu, and when it is available."""

from collections.abc import Callable
from functools import partial
from typing import Literal, Protocol

from PySide6.QtCore import QObject, QSettings
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar

from core.export.tables import class_table
from core.features.placement import color_placement
from core.render.views import View
from gui.commands.context import Context
from gui.commands.files import Files
from gui.commands.masks import Masks
from gui.commands.playback_actions import playback_actions
from gui.state.playback import Playback
from gui.widgets.basic import action
from gui.widgets.prompts import pick_color
from gui.widgets.tables import copy_rows
from gui.widgets.theme import CHOICES, apply_theme
from resources import SAMPLES

Keys = QKeySequence.StandardKey


class WindowCommands(Protocol):
    """What the commands need of the main window, which is built after them."""

    context: Context
    files: Files
    masks: Masks

    @property
    def front_playback(self) -> Playback: ...
    def close(self) -> bool: ...
    def escape(self) -> None: ...
    def zoom(self, factor: float | Literal["fit", "pixels"]) -> None: ...
    def rename_class(self) -> None: ...
    def toggle_compare(self) -> None: ...
    def demonstrate(self) -> None: ...
    def fill_plot_menu(self, menu: QMenu) -> None: ...
    def show_export(self) -> None: ...
    def show_batch(self) -> None: ...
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
        holds = {
            "": True,
            "image": ready,
            "prototypes": class_map is not None and document.settings.k > 0,
            "truth": bool(ready and result and result.truths),
            "masks": class_map is not None and any(one.truth for one in document.project.images),
            "selection": bool(chosen),
            "several": len(chosen) > 1,
            "class": any(one.is_class for one in chosen),
            "fixed": ready and document.project.model is not None,
            "group": any(len(one.clusters) > 1 for one in chosen),
            "undo": document.can_undo,
            "redo": document.can_redo,
        }
        for one, condition in self._conditions:
            one.setEnabled(holds[condition])
        for view in self.views:
            view.setChecked(view.data() == options.view)
        self._false_colors.setChecked(options.false_colors)

    def _adder(self, menu: QMenu) -> Callable[..., QAction]:
        def add(
            text: str,
            run: Callable[[], object],
            keys: str | Keys = "",
            needs: str = "",
            tip: str = "",
            short: str = "",
        ) -> QAction:
            menu.addAction(made := action(self, text, run, keys, tip))
            made.setIconText(short)
            self._conditions.append((made, needs))
            return made

        return add

    def _add_file_menu(self, bar: QMenuBar) -> None:
        window, files = self._window, self._window.files
        add = self._adder(menu := bar.addMenu("&File"))
        self.open = add("&Open…", files.ask_to_open, Keys.Open, tip="Open images or a project")
        self.recent = menu.addMenu("Open &Recent")
        self.recent.aboutToShow.connect(lambda: files.fill_recent(self.recent))
        samples = self._adder(menu.addMenu("Open Sa&mple"))
        for sample in SAMPLES:
            samples(sample.title, partial(files.open_sample, sample))
        menu.addSeparator()
        self.open_masks = add(
            "Open Mas&ks…", window.masks.ask_to_open, "Ctrl+M", "image", "Score against truth"
        )
        add("Match Masks from a Fol&der…", window.masks.ask_to_match, needs="image")
        add("Remove Masks", lambda: window.masks.use([]), needs="truth")
        menu.addSeparator()
        self.save = add("&Save Project", files.save, Keys.Save, "image")
        add("Save Project &As…", files.save_as, "Ctrl+Shift+S", "image")
        menu.addSeparator()
        self.export = add(
            "&Export…",
            window.show_export,
            "Ctrl+E",
            "prototypes",
            "Save layers, pictures and tables",
        )
        plots = menu.addMenu("Save &Plot")
        plots.aboutToShow.connect(lambda: window.fill_plot_menu(plots))
        self.batch = add(
            "Measure a &Folder…",
            window.show_batch,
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
        self.undo = add("&Undo", document.undo, Keys.Undo, "undo")
        self.redo = add("&Redo", document.redo, Keys.Redo, "redo")
        menu.addSeparator()
        self.paste = add("&Paste Image", window.files.paste, Keys.Paste)
        self.copy = add("&Copy Table", self._copy_table, Keys.Copy, "prototypes")
        menu.addSeparator()
        add("&Add Prototype by Color…", self._add_color, "Ctrl+K", "image")
        add(
            "Remove Prototype",
            lambda: prototypes.remove(classes.selected_clusters),
            Keys.Delete,
            "selection",
        )
        menu.addSeparator()
        self.for_classes = [
            add(
                "&Name Class",
                window.rename_class,
                "F2",
                "selection",
                "Name the selected cluster",
                "Name",
            ),
            add(
                "Class Colo&r…",
                self._color_class,
                "",
                "selection",
                "Choose its color in overlays, outlines and false colors",
                "Color",
            ),
            add(
                "&Group", classes.group, "Ctrl+G", "several", "Make the selected clusters one class"
            ),
            add("Ungr&oup", classes.ungroup, "Ctrl+Shift+G", "group", "Split the selected class"),
            add(
                "Mark as &Background",
                classes.toggle_background,
                "",
                "selection",
                "Mark or unmark the selected class as background",
                "Background",
            ),
            add(
                "&Lock Prototype",
                lambda: prototypes.toggle_lock(classes.selected_clusters),
                "Ctrl+L",
                "selection",
                "Lock the selected prototypes where they are, or unlock them",
                "Lock",
            ),
            add(
                "&Delete Class",
                classes.delete,
                "",
                "class",
                "Delete the class; its clusters stay",
                "Delete",
            ),
        ]
        self.teach = add("Learn Classes from &Masks", window.masks.teach, needs="masks")

    def _add_view_menu(self, bar: QMenuBar) -> None:
        window, display = self._window, self._context.display
        add = self._adder(menu := bar.addMenu("&View"))
        self.views, group = [], QActionGroup(self)
        for number, view in enumerate(View, 1):
            needs, show = "truth" if view.needs_truth else "image", partial(display.set, view=view)
            self.views.append(
                one := add(view.title, show, f"Ctrl+{number}", needs, view.description)
            )
            one.setData(view)
            group.addAction(one).setCheckable(True)
        self._false_colors = add(
            "&False Colors",
            lambda: display.set(false_colors=not display.options.false_colors),
            "Ctrl+F",
            "image",
        )
        self._false_colors.setCheckable(True)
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
        )
        self.far = add(
            "Start F&ar Away",
            prototypes.throw_far,
            "Ctrl+Shift+F",
            "image",
            "Throw the prototypes far from every color",
        )
        self.cancel = add("Cance&l", window.escape, "Esc", tip="Stop the work in progress")
        menu.addSeparator()
        self.playing = playback_actions(self._parent, lambda: window.front_playback)
        menu.addActions(list(self.playing.values()))
        menu.addSeparator()
        self.compare = add(
            "&Compare",
            window.toggle_compare,
            "Ctrl+Shift+C",
            "prototypes",
            "Play every algorithm from this start, side by side",
        )
        self.stress = add(
            "Stress &Test…",
            window.show_stress_test,
            "Ctrl+T",
            "prototypes",
            "Run every algorithm from many starts",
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

    def _copy_table(self) -> None:
        if (result := self._context.document.result) and result.analysis.class_map:
            copy_rows(class_table(result.analysis.class_map))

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
