"""The open project and its result. This is the only place where they change."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from core.clustering.settings import Settings
from core.images.truth import Truth, read_truths
from core.pipeline.analysis import Analysis, Summaries, analyze
from core.project.project import Project, ProjectImage
from core.render.animation import Animation, PointCloud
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
        cls, project: Project, index: int, earlier: "Result | None", known: Summaries
    ) -> "Result":
        analysis = analyze(project, index, earlier.analysis if earlier else None, known)
        found, image = analysis.segmentation, analysis.loaded.decoded
        if earlier and earlier.analysis.loaded.sampled is analysis.loaded.sampled:
            cloud = earlier.cloud
        else:
            cloud = PointCloud.of(analysis.loaded.sampled)
        if earlier and found and earlier.analysis.segmentation is found:
            animation = earlier.animation
        else:
            animation = Animation.of(cloud, found.run, found.colors) if found else None
        masks = project.sources[index].truth
        if earlier and earlier.analysis.loaded.decoded is image and earlier.source.truth == masks:
            truths = earlier.truths
        else:
            truths = tuple(read_truths(masks, image.height, image.width))
        return cls(analysis, cloud, animation, truths)

    @property
    def source(self) -> ProjectImage:
        return self.analysis.project.sources[self.analysis.index]


@dataclass(frozen=True, eq=False)
class _Opening:
    """One opening of images or of a project, which all its later states share."""

    path: Path | None = None
    saved: Project = field(default_factory=Project)
    summaries: Summaries = field(default_factory=dict)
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
    def source(self) -> ProjectImage:
        return self.project.sources[self.index]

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
        work = _handiwork(self._shown.project if not self.shows_its_image else self.project)
        return any(work) and work != _handiwork(self._saved)

    def open(
        self,
        project: Project,
        path: Path | None = None,
        then: Callable[[], object] | None = None,
        summaries: Summaries | None = None,
    ) -> None:
        opening = _Opening(path, project if path else Project(), summaries or {}, then)
        self._want(_State(project, opening=opening))

    def mark_saved(self, path: Path, project: Project) -> None:
        self.path, self._saved = path, project
        self.projectChanged.emit()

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
        sources = state.project.sources
        self._wanted = state = replace(state, index=min(state.index, max(len(sources) - 1, 0)))
        if sources:
            earlier = self.result if state.opening is self._shown.opening else None
            job = Job(
                "analysis",
                "Segmenting" if earlier else f"Opening {sources[0].path.name}",
                lambda: Result.of(state.project, state.index, earlier, state.opening.summaries),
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

    def _go_back(self) -> None:
        self._wanted = self._shown
        self.resultChanged.emit()
        self.projectChanged.emit()


def _handiwork(project: Project) -> tuple[object, ...]:
    """What would take effort to make again."""
    classes = [(one.name, one.clusters, one.background) for one in project.grouping.classes]
    regions = [region for source in project.sources for region in source.regions]
    return classes, regions, project.excluded_colors, project.pixel_size_um
