"""Opening images and projects, and saving projects."""

import base64
import filecmp
import itertools
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QSettings, QUrl
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMenu, QWidget

from core.base.files import whole_file
from core.clustering.settings import BY_HAND, Settings
from core.errors import UserError
from core.images.reading import IMAGE_SUFFIXES, find_images
from core.pipeline.analysis import Summaries, analyze, survey
from core.pipeline.fitting import freeze
from core.project.file import SUFFIX, is_project, read_project, write_project
from core.project.project import Project, ProjectImage
from gui.commands.context import Context
from gui.state.document import Document
from gui.state.jobs import Job
from gui.widgets.basic import ask, pick_files, pick_new_file
from resources import SAMPLES, Sample

IMAGE_PATTERNS = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in IMAGE_SUFFIXES)
_MOST_RECENT = 10
_IMAGE_DATA = ("image/png", "image/jpeg", "image/webp", "image/tiff", "image/gif", "image/bmp")


def local_paths(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


class Files(QObject):
    def __init__(self, window: QWidget, context: Context) -> None:
        super().__init__(window)
        self._window, self._context = window, context
        self._document: Document = context.document
        self._pasted = tempfile.TemporaryDirectory(prefix="chromaseg-")
        self._paste_numbers = itertools.count(1)

    def close(self) -> None:
        self._pasted.cleanup()

    def is_users(self, path: Path) -> bool:
        """Whether it is a file of the user's own, and not a sample or a pasted image."""
        shipped = {file for sample in SAMPLES for file in (sample.path, sample.truth)}
        return path not in shipped and not path.is_relative_to(self._pasted.name)

    def ask_to_open(self) -> None:
        kinds = f"Images and projects ({IMAGE_PATTERNS} *{SUFFIX});;All files (*)"
        self.open(pick_files(self._window, "Open", kinds))

    def open(self, paths: Sequence[Path]) -> None:
        paths = [path.absolute() for path in paths]
        if project := next(filter(is_project, paths), None):
            self._start(
                lambda: read_project(project).project, lambda p: self._open_project(p, project)
            )
        elif paths:
            self._start(lambda: find_images(paths), lambda images: self._open_images(images, paths))

    def open_sample(
        self,
        sample: Sample,
        settings: Settings | None = None,
        then: Callable[[], object] | None = None,
    ) -> None:
        source = ProjectImage(sample.path, truth=(sample.truth,) if sample.truth else ())
        project = Project((source,), settings or Settings(sample.k))
        self._start(lambda: project, lambda _: self._document.open(project, then=then))

    def paste(self) -> None:
        self.open_data(QGuiApplication.clipboard().mimeData())

    def open_data(self, mime: QMimeData) -> None:
        """Files, or an image itself, as a browser or the clipboard gives it."""
        if paths := local_paths(mime):
            self.open(paths)
            return
        encoded = next(
            (mime.data(kind).data() for kind in _IMAGE_DATA if mime.hasFormat(kind)), b""
        )
        image = QImage(mime.imageData()) if not encoded and mime.hasImage() else QImage()
        address = next((url for url in mime.urls() if url.scheme() == "data"), QUrl()).path()
        path = Path(self._pasted.name, f"pasted-{next(self._paste_numbers)}.png")

        def store() -> list[Path]:
            if encoded or ";base64," in address:
                path.write_bytes(encoded or base64.b64decode(address.partition(",")[2] + "=="))
            elif not image.save(str(path), quality=85):  # For PNG, this means a quick, light zip.
                raise UserError("There is no image in that. Copy or drag an image, or its file.")
            return [path]

        self._start(store, lambda images: self._open_images(images, []))

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in map(Path, _recent()):
            menu.addAction(path.name.replace("&", "&&"), partial(self.open, [path]))
        if menu.isEmpty():
            menu.addAction("No recent files").setEnabled(False)

    def if_work_is_safe(self, go_on: Callable[[], object]) -> None:
        if not self._document.has_unsaved_work:
            go_on()
            return
        question = "Save the classes, regions and scale of this project first?"
        answer = ask(self._window, question, "Save", "Don't Save")
        if answer == "Save":
            self.save(go_on)
        elif answer:
            go_on()

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self._document.path:
            self._write(self._document.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        name = (self._document.path or self._document.source.path).stem
        if path := pick_new_file(self._window, "Save Project", name, {SUFFIX: "Chromaseg project"}):
            self._write(path, then)

    def _start(self, work: Callable[[], object], done: Callable[..., None]) -> None:
        # In the drawing lane, so that it need not wait for the run that it is about to replace.
        job = Job("open", "", work, done)

        def submit() -> None:
            self._context.workers.interactive.drop("survey")
            self._context.workers.drawing.submit(job)

        self.if_work_is_safe(submit)

    def _open_images(self, images: Sequence[Path], given: Sequence[Path]) -> None:
        """The settings carry over, except those that were about the last image."""
        settings = replace(self._document.settings, noise=None)
        if settings.start in (BY_HAND, "far"):
            settings = replace(settings.with_start(Settings.start), algorithm=Settings.algorithm)
        settings = replace(settings, placed=(), position=settings.position * (len(images) == 1))
        project = Project(tuple(map(ProjectImage, images)), settings)

        def open_usable(surveyed: tuple[Project, Summaries, list[str]]) -> None:
            usable, summaries, failures = surveyed
            self._document.open(
                usable, then=lambda: _remember(given[:_MOST_RECENT]), summaries=summaries
            )
            if failures:
                heading = f"{len(failures)} of the {len(images)} files could not be opened."
                self._context.workers.failed.emit("\n".join([heading, "", *failures[:8]]))

        if len(images) == 1:
            open_usable((project, {}, []))
        else:
            job = Job(
                "survey", f"Opening {len(images)} images", lambda: survey(project), open_usable
            )
            self._context.workers.interactive.submit(job)

    def _open_project(self, project: Project, path: Path) -> None:
        folders, sources, lost = [path.parent], [], []
        for source in project.sources:
            if not (image := self._locate(source.path, folders)):
                return
            masks = [_near(mask, folders) or mask for mask in source.truth]
            lost += [mask.name for mask in masks if not mask.exists()]
            sources.append(replace(source, path=image, truth=tuple(filter(Path.exists, masks))))
        if lost and not ask(self._window, f"The mask {lost[0]} is missing.", "Open Without It"):
            return
        project = replace(project, sources=tuple(sources))
        self._document.open(project, path, lambda: _remember([path]))

    def _locate(self, image: Path, folders: list[Path]) -> Path | None:
        """Ask once where an image went; its neighbors are then looked for there too."""
        if found := _near(image, folders):
            return found
        if not ask(self._window, f"This project's image is no longer at {image}.", "Locate…"):
            return None
        chosen = pick_files(
            self._window, f"Locate {image.name}", f"Images ({IMAGE_PATTERNS});;All files (*)"
        )
        folders += [path.parent for path in chosen[:1]]
        return chosen[0] if chosen else None

    def _write(self, path: Path, then: Callable[[], object] | None) -> None:
        document = self._document
        project, index, earlier = document.project, document.index, document.result

        def kept(file: Path) -> Path:
            return file if self.is_users(file) else _copy_beside(file, path)

        def write() -> None:
            frozen = freeze(analyze(project, index, earlier.analysis if earlier else None))
            sources = tuple(
                replace(source, path=kept(source.path), truth=tuple(map(kept, source.truth)))
                for source in project.sources
            )
            write_project(path, replace(frozen, project=replace(frozen.project, sources=sources)))

        def written(_: None) -> None:
            if document.project.sources[0].path == project.sources[0].path:
                document.mark_saved(path, project)
            _remember([path])
            self._context.display.tell(f"Saved {path}")
            if then:
                then()

        document.workers.interactive.submit(
            Job(("save", path), "Saving", write, written, writes=True)
        )


def _near(file: Path, folders: Sequence[Path]) -> Path | None:
    places = [file, *(folder / file.name for folder in folders)]
    return next(filter(Path.is_file, places), None)


def _copy_beside(file: Path, project: Path) -> Path:
    """A sample or a pasted image would not outlive the program, so the project gets a copy."""
    for number in itertools.count(1):
        copy = project.with_name(f"{project.stem}-{number}{file.suffix}")
        if not copy.exists():
            with whole_file(copy) as unfinished:
                shutil.copyfile(file, unfinished)
        if filecmp.cmp(file, copy, shallow=False):
            break
    return copy


def _recent() -> list[str]:
    return list(QSettings().value("recent", [], list))  # type: ignore[call-overload,no-any-return]


def _remember(paths: Sequence[Path]) -> None:
    if paths:
        recent = dict.fromkeys([*map(str, paths), *_recent()])
        QSettings().setValue("recent", list(recent)[:_MOST_RECENT])
        QSettings().setValue("folder", str(paths[0].parent))
