"""The open project and its result. This is the only place where they change."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from core.base.lazy import lazy
from core.clustering.settings import Settings
from core.evaluation.judgment import Judgment
from core.images.truth import Truth
from core.models.classes import MappedClass
from core.models.marked import MarkedModel
from core.pipeline.analysis import Analysis, analyze
from core.pipeline.class_map import ClassMap
from core.pipeline.editing import settled
from core.pipeline.planes import Plane
from core.pipeline.summary import ImageSet
from core.pipeline.teaching import ShowDraft
from core.pipeline.visiting import visited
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
        cls, state: "_State", earlier: "Result | None", clusters_only: bool, show_draft: ShowDraft
    ) -> "Result":
        before, image_set = earlier.analysis if earlier else None, state.opening.image_set
        draft = None if state.visiting else show_draft
        analysis = analyze(state.project, state.index, before, image_set, clusters_only, draft)
        if state.visiting:
            analysis = visited(analysis, state.visiting, before, state.plane)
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


class Draft(NamedTuple):
    model: MarkedModel
    classes: tuple[MappedClass, ...]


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
    visiting: Path | None = None
    """An image of the study that is shown in place of the one at `index`."""
    plane: Plane | None = None


class Document(QObject):
    """`project` is what the user has asked for, and `result` the last thing worked out.

    When work fails or is canceled, `project` goes back to the result's, so that they agree.
    """

    projectChanged = Signal()
    resultChanged = Signal()
    opened = Signal()
    """Comes just before the first `resultChanged` of other images."""
    playRequested = Signal()
    drafted = Signal()

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers)
        self.workers = workers
        self.result: Result | None = None
        self.draft: Draft | None = None
        """What the result that is on its way will about look like."""
        self.path: Path | None = None
        self._clusters_only = True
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
        """Of the image that edits go to."""
        visiting = self._wanted.visiting
        return self.project.entry_of(visiting) if visiting else self.project.images[self.index]

    @property
    def files(self) -> list[Path]:
        """Those that nothing may be written over."""
        return [*self.project.files, *filter(None, [self.path])]

    @property
    def current(self) -> Result | None:
        """The result, unless another is on its way."""
        return self.result if self._wanted is self._shown else None

    @property
    def class_map(self) -> ClassMap | None:
        """Of the result on screen."""
        return self.result.analysis.class_map if self.result else None

    @property
    def shows_its_image(self) -> bool:
        """Whether the image on screen is the one that edits go to."""
        is_open = self.result and self._wanted.opening is self._shown.opening
        return bool(is_open and self.result and self.entry.path == self.result.analysis.entry.path)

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

    def edit_later(
        self,
        title: str,
        edit: Callable[[Analysis], Project],
        gesture: Hashable = None,
        then: Callable[[], object] = lambda: None,
        retries: bool = False,
    ) -> None:
        """An edit that takes time to work out. If another comes first, it is dropped or retried."""

        def start() -> None:
            if result := self.result:
                job = Job("edit", title, lambda: edit(result.analysis), partial(done, self._wanted))
                job.ended = ended
                self.workers.interactive.submit(job)

        def done(state: _State, project: Project) -> None:
            if self._wanted.project is state.project:
                self.edit(project, gesture)
                then()
            elif retries and self._wanted.opening is state.opening:
                self.when_current(start)

        def ended() -> None:
            """If it changed nothing, the control that asked for it goes back."""
            if not any(job.key == "edit" for job in self.workers.interactive.jobs):
                self.projectChanged.emit()

        self.when_current(start)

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
        if index != self.index or self._wanted.visiting:
            self._want(replace(self._wanted, index=index, visiting=None))

    def visit(self, path: Path, plane: Plane | None = None) -> None:
        """Show any image, as a study with this project measures it."""
        same = (one.path for one in self.project.entries if one.path.resolve() == path.resolve())
        self._want(replace(self._wanted, visiting=next(same, path), plane=plane))

    def show_clusters(self, only: bool) -> None:
        """Explore shows the run, even where taught classes have taken its place."""
        changed, self._clusters_only, state = only != self._clusters_only, only, self._wanted
        if changed and (state.project.teaching or state.visiting):
            self._want(replace(state, visiting=None))

    def undo(self) -> None:
        if (state := self._wanted).past:
            self._travel(state.past[-1], state.past[:-1], (state.project, *state.future))

    def redo(self) -> None:
        if (state := self._wanted).future:
            self._travel(state.future[0], (*state.past, state.project), state.future[1:])

    def _travel(self, to: Project, past: tuple[Project, ...], future: tuple[Project, ...]) -> None:
        self._want(replace(self._wanted, project=to, past=past, future=future, gesture=None))

    def _want(self, state: _State, play: bool = False) -> None:
        project, images = state.project, state.project.images
        if (
            project is not self.project
            and project.teaching
            and not project.teaches_for_other_images
        ):
            state = replace(state, visiting=None)  # Or the visit's failure would undo the edit.
        self._wanted = state = replace(state, index=min(state.index, max(len(images) - 1, 0)))
        if state.visiting in (paths := [one.path for one in images]):
            self._wanted = state = replace(state, index=paths.index(state.visiting), visiting=None)
        if images:
            clusters_only = self._clusters_only
            earlier = self.result if state.opening is self._shown.opening else None
            doing = "Learning" if state.project.teaching and not clusters_only else "Segmenting"
            job = Job(
                "analysis",
                doing if earlier else f"Opening {images[0].path.name}",
                lambda send: Result.of(
                    state, earlier, clusters_only, lambda *one: send(Draft(*one))
                ),
                lambda result: self._arrive(state, result, play),
                each=self._show_draft,
                abandoned=self._go_back,
            )
            self.workers.interactive.submit(job)
        else:
            self._shown = state
        self.projectChanged.emit()

    def _show_draft(self, draft: Draft) -> None:
        if self.shows_its_image:
            self.draft = draft
            self.drafted.emit()

    def _arrive(self, state: _State, result: Result, play: bool) -> None:
        is_new, then = state.opening is not self._shown.opening, None
        self._shown, self.result, self.draft = state, result, None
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
        lost, shown = self._wanted, self._shown
        if lost.opening is shown.opening and _strokes_in(lost.project) > _strokes_in(shown.project):
            self._shown = replace(shown, future=(lost.project, *lost.future))  # Redo has them.
        self._wanted, self._waiting, self.draft = self._shown, [], None
        self.resultChanged.emit()
        self.projectChanged.emit()


def _strokes_in(project: Project) -> int:
    return sum(len(one.strokes) + len(one.repaints) for one in project.entries)


def _handiwork(project: Project) -> tuple[object, ...]:
    drawn = [one for one in project.entries if one != ProjectImage(one.path)]
    chosen = project.excluded_colors, project.settings.placed, project.channel_display
    return (
        project.grouping.classes,
        project.teaching and project.teaching.mask_values,
        drawn,
        *chosen,
    )
