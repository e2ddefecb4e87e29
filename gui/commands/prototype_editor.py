"""The user's edits to prototypes, as changes of the document."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject

from core.clustering.settings import BY_HAND, MAX_K, TRAP, Settings
from core.features.placement import Placement
from core.render.views import View
from gui.state.display import Display, Workspace
from gui.state.document import Document
from gui.state.playback import Playback

_SWITCHED = "Switched from Robust to K-Means, as Robust would repair the start. Compare shows both."


class PrototypeEditor(QObject):
    def __init__(self, document: Document, display: Display, playback: Playback) -> None:
        super().__init__(document)
        self._document, self._display, self._playback = document, display, playback
        self._view_before: View | None = None
        playback.runWanted.connect(self.run)
        document.projectChanged.connect(self._follow_project)
        display.workspaceChanged.connect(self._stop_placing)

    @property
    def placing(self) -> bool:
        """Whether a click adds a prototype."""
        by_hand = self._document.settings.start == BY_HAND
        return by_hand and (self._document.project.paused or self._playback.time == 0)

    def run(self) -> None:
        if self._document.settings.k:
            self._document.edit(self._document.project.edited(paused=False), play=True)

    def start_by_hand(self) -> None:
        self._hold(())
        if (view := self._display.options.view) is not View.ORIGINAL:
            self._display.set(view=View.ORIGINAL)  # A click takes the color that is seen.
            self._view_before = view

    def throw_far(self) -> None:
        self._start_badly(self._document.settings.with_start("far"), paused=False)

    def find_trap(self) -> None:
        """Asked again, it searches with the next seed."""
        settings = self._document.settings
        seed = (settings.seed + (settings.start == TRAP)) % 2**31
        self._start_badly(replace(settings.with_start(TRAP), seed=seed), paused=False)

    def start_from(self, placed: tuple[Placement, ...]) -> None:
        self._start_badly(self._document.settings.by_hand(placed), paused=False)

    def stack(self, index: int) -> None:
        """One more, exactly where this one is."""
        if index < len(placed := self._shown()):
            self.add(replace(placed[index], locked=False))

    def add(self, placement: Placement) -> None:
        if len(placed := self._shown()) < MAX_K:
            self._hold((*placed, placement))
        else:
            self._display.tell(f"{MAX_K} prototypes is the most there can be.")

    def move(self, index: int, placement: Placement) -> None:
        placed = list(self._shown())
        if index < len(placed):
            placed[index] = replace(placement, locked=placed[index].locked)
            self._hold(tuple(placed))

    def remove(self, indices: Sequence[int]) -> None:
        if indices:
            self._hold(tuple(one for i, one in enumerate(self._shown()) if i not in indices))

    def toggle_lock(self, indices: Sequence[int]) -> None:
        """Keep these prototypes where they are now, through every later run."""
        settings, shown = self._document.settings, self._shown()
        indices = [index for index in indices if index < len(shown)]
        lock = not all(shown[index].locked for index in indices)
        placed = [replace(one, locked=lock) if i in indices else one for i, one in enumerate(shown)]
        if settings.start == BY_HAND:
            self._document.change(settings.by_hand(tuple(placed)))
        else:
            locked = tuple(one for one in placed if one.locked)[: settings.k]
            self._document.change(replace(settings, placed=locked))

    def _stop_placing(self) -> None:
        """Only Explore has the controls for a start that waits."""
        project, settings = self._document.project, self._document.settings
        if project.paused and self._display.workspace is not Workspace.EXPLORE:
            settings = settings if settings.k else settings.with_start(Settings.start)
            self._document.edit(project.edited(settings=settings, paused=False))

    def _follow_project(self) -> None:
        if self._document.project.paused:
            self._display.switch_to(Workspace.EXPLORE)
        elif self._view_before:
            view, self._view_before = self._view_before, None
            if self._display.options.view is View.ORIGINAL:
                self._display.set(view=view)

    def _shown(self) -> tuple[Placement, ...]:
        """The prototypes on screen, as a start."""
        result = self._document.result
        if self.placing or not (result and result.animation):
            return self._document.settings.placed
        animation = result.animation
        prototypes = animation.at(self._playback.time).prototypes
        return tuple(
            map(animation.sampled.space.placement, prototypes, animation.run.locked.tolist())
        )

    def _hold(self, placed: tuple[Placement, ...]) -> None:
        if self._document.shows_its_image:
            self._start_badly(self._document.settings.by_hand(placed), paused=True)

    def _start_badly(self, settings: Settings, paused: bool) -> None:
        """Robust gives way, unless the user chose it for this very start by hand."""
        document = self._document
        switches = settings.algorithm == "robust" and not (
            paused and document.settings.start == BY_HAND
        )
        settings = replace(settings, algorithm="kmeans") if switches else settings
        document.edit(document.project.edited(settings=settings, paused=paused), play=not paused)
        if switches and settings.start != TRAP:  # A trap has a sentence of its own.
            self._display.tell(_SWITCHED)
