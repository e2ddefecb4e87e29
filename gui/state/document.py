"""The open project and its result. This is the only place where they change."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from core.base.lazy import lazy
from core.clustering.settings import Settings
from core.evaluation.judgment import Judgment
from core.images.truth import Truth
from core.pipeline.analysis import Analysis, analyze
from core.pipeline.editing import settled
from core.pipeline.summary import ImageSet
from core.project.images import ProjectImage
from core.project.project import Project
from core.render.animation import Animation
from core.render.point_cloud import PointCloud
from gui.state.jobs import Job, Workers

_UNDO_STEPS = 500


@dataclass(frozen=True, eq=False)
class Result:
    """An analysis, with what the window needs to show it."""

    analysis: Analysis
    cloud: PointCloud
    animation: Animation | None
    truths: tuple[Truth, ...]

    @classmethod
    def of(
        cls, project: Project, index: int, earlier: "Result | None", image_set: ImageSet | None
    ) -> "Result":
        before = earlier.analysis if earlier else None
        analysis = analyze(project, index, before, image_set)
        segmentation, sampled = analysis.segmentation, analysis.loaded.sampled
        cloud = (
            earlier.cloud
            if earlier and earlier.cloud.sampled is sampled
            else PointCloud.of(sampled)
        )
        if earlier and earlier.analysis.segmentation is segmentation:
            animation = earlier.animation
        else:
            animation = Animation.of_segmentation(segmentation, cloud) if segmentation else None
        if earlier and earlier.analysis.truth_inputs == analysis.truth_inputs:
            truths = earlier.truths
        else:
            truths = tuple(analysis.read_truths())
        return cls(analysis, cloud, animation, truths)

    @lazy
    def judgment(self) -> Judgment:
        return Judgment(self.analysis, self.truths)


@dataclass(frozen=True, eq=False)
class _Opening:
    """One opening of images or of a project, which all its later states share."""

    path: Path | None = None
    saved: Project = field(default_factory=Project)
    image_set: ImageSet | None = None
    then: Callable[[], object] | None = None


@dataclass(frozen=True)
class _State:
    project: Project = field(default_factory=Project)
    index: int = 0
    past: tuple[Project, ...] = ()
    future: tuple[Project, ...] = ()
    gesture: Hashable = None
    """Edits that share one, such as the steps of a slider, are undone together."""
    opening: _Opening = field(default_factory=_Opening)


class Document(QObject):
    """`project` is what the user has asked for, and `result` the last thing worked out.

    When work fails or is canceled, `project` goes back to the result's, so that they agree.
    """

    projectChanged = Signal()
    resultChanged = Signal()
    opened = Signal()
    """Comes just before the first `resultChanged` of other images."""
    playRequested = Signal()

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers)
        self.workers = workers
        self.result: Result | None = None
        self.path: Path | None = None
        self._wanted = self._shown = _State()
        self._saved = Project()
        self._waiting: list[Callable[[], object]] = []

    @property
    def project(self) -> Project:
        return self._wanted.project

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def index(self) -> int:
        return self._wanted.index

    @property
    def entry(self) -> ProjectImage:
        return self.project.images[self.index]

    @property
    def files(self) -> list[Path]:
        """Those that nothing may be written over."""
        return [*self.project.files, *filter(None, [self.path])]

    @property
    def current(self) -> Result | None:
        """The result, unless another is on its way."""
        return self.result if self._wanted is self._shown else None

    @property
    def shows_its_image(self) -> bool:
        """Whether the image on screen is the one that edits go to."""
        same = (self._wanted.opening, self.index) == (self._shown.opening, self._shown.index)
        return same and self.result is not None

    @property
    def can_undo(self) -> bool:
        return bool(self._wanted.past)

    @property
    def can_redo(self) -> bool:
        return bool(self._wanted.future)

    @property
    def has_unsaved_work(self) -> bool:
        """In a saved project, any change. Otherwise, whatever would take effort to make again."""
        if self.path:
            return self.open_project != self._saved
        work = _handiwork(self.open_project)
        return any(work) and work != _handiwork(self._saved)

    @property
    def open_project(self) -> Project:
        """`project`, except while another is still opening."""
        is_opening = self._wanted.opening is not self._shown.opening
        return self._shown.project if is_opening else self.project

    def open(
        self,
        project: Project,
        path: Path | None = None,
        then: Callable[[], object] | None = None,
        image_set: ImageSet | None = None,
        saved: Project | None = None,
    ) -> None:
        """`saved` is what the file holds, if that is not `project`."""
        self._want(_State(project, opening=_Opening(path, saved or project, image_set, then)))

    def when_current(self, then: Callable[[], object]) -> None:
        """Now or, if a result is on its way, once that has come."""
        if self._wanted is self._shown:
            then()
        else:
            self._waiting.append(then)

    def saving(self, path: Path) -> Callable[[], None]:
        """What to call once the project, as it is now, has been written."""
        state = self._wanted

        def mark_saved() -> None:
            if self._shown.opening is state.opening:
                self.path, self._saved = path, state.project
                self.projectChanged.emit()

        return mark_saved

    def edit(self, project: Project, gesture: Hashable = None, play: bool = False) -> None:
        state = self._wanted
        if project != state.project:
            continued = gesture is not None and gesture == state.gesture
            past = state.past if continued else (*state.past, state.project)[-_UNDO_STEPS:]
            self._want(replace(state, project=project, past=past, future=(), gesture=gesture), play)
        elif play:
            self._want(replace(state), play)

    def change(self, settings: Settings, gesture: Hashable = None) -> None:
        """A start by hand goes on waiting for Run; any other runs at once."""
        paused = self.project.paused and settings.start == self.settings.start
        self.edit(self.project.edited(settings=settings, paused=paused), gesture)

    def change_exclusions(
        self, edit: Callable[[Project], Project], gesture: Hashable = None
    ) -> None:
        """Classes that the user has made stay as they are."""
        if self.result and edit(self.project) != self.project:
            self.edit(edit(settled(self.result.analysis, self.project)), gesture)

    def show_image(self, index: int) -> None:
        if index != self.index:
            self._want(replace(self._wanted, index=index))

    def undo(self) -> None:
        if (state := self._wanted).past:
            self._travel(state.past[-1], state.past[:-1], (state.project, *state.future))

    def redo(self) -> None:
        if (state := self._wanted).future:
            self._travel(state.future[0], (*state.past, state.project), state.future[1:])

    def _travel(self, to: Project, past: tuple[Project, ...], future: tuple[Project, ...]) -> None:
        self._want(replace(self._wanted, project=to, past=past, future=future, gesture=None))

    def _want(self, state: _State, play: bool = False) -> None:
        images = state.project.images
        self._wanted = state = replace(state, index=min(state.index, max(len(images) - 1, 0)))
        if images:
            earlier = self.result if state.opening is self._shown.opening else None
            job = Job(
                "analysis",
                "Segmenting" if earlier else f"Opening {images[0].path.name}",
                lambda: Result.of(state.project, state.index, earlier, state.opening.image_set),
                lambda result: self._arrive(state, result, play),
                abandoned=self._go_back,
            )
            self.workers.interactive.submit(job)
        else:
            self._shown = state
        self.projectChanged.emit()

    def _arrive(self, state: _State, result: Result, play: bool) -> None:
        is_new, then = state.opening is not self._shown.opening, None
        self._shown, self.result = state, result
        if is_new:
            self.path, self._saved, then = (
                state.opening.path,
                state.opening.saved,
                state.opening.then,
            )
            self.opened.emit()
        self.resultChanged.emit()
        self.projectChanged.emit()
        if play:
            self.playRequested.emit()
        if then:
            then()
        waiting, self._waiting = self._waiting, []
        for one in waiting:
            self.when_current(one)

    def _go_back(self) -> None:
        self._wanted, self._waiting = self._shown, []
        self.resultChanged.emit()
        self.projectChanged.emit()


def _handiwork(project: Project) -> tuple[object, ...]:
    drawn = [part for one in project.images for part in (one.regions, one.truth, one.scale) if part]
    chosen = project.excluded_colors, project.settings.placed, project.channel_display
    return project.grouping.classes, drawn, *chosen
