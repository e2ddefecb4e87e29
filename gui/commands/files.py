"""Opening images and projects, and saving projects."""

import base64
import itertools
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QSettings, QUrl
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMenu, QWidget

from core.clustering.settings import Settings
from core.errors import UserError
from core.features.placement import pixel_placement
from core.images.listing import Listing, list_images
from core.images.reading import IMAGE_SUFFIXES, read_image
from core.pipeline.analysis import Analysis, analyze
from core.pipeline.editing import new_project, with_images, without_image
from core.pipeline.fitting import fitted_project
from core.pipeline.summary import ImageSet, usable_images
from core.project.file import SUFFIX, is_project, read_project, write_project
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.relocation import Relocation, with_own_copies
from gui.commands.context import Context
from gui.commands.recovery import Recovery
from gui.state.display import Workspace
from gui.state.document import Document
from gui.state.jobs import Job
from gui.widgets.prompts import ask, pick_files, pick_new_file
from resources import DEMONSTRATION, SAMPLES, Sample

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
        self.recovery = Recovery(window, context.document, Path(self._pasted.name))

    def close(self) -> None:
        self.recovery.close()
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
            self._start(lambda: read_project(project), lambda p: self._open_project(p, project))
        elif paths:
            self._start(
                lambda: list_images(paths).without_masks(),
                lambda listing: self._open_images(listing, paths),
            )

    @property
    def adds_dropped_images(self) -> bool:
        """In Measure, once there are classes that another image could join or would replace."""
        project = self._document.project
        is_measuring = self._context.display.workspace is Workspace.MEASURE
        return is_measuring and bool(project.teaching or project.grouping.classes)

    def measures_dropped(self, paths: Sequence[Path]) -> bool:
        """In Measure, a folder that is dropped on a project is its study."""
        is_measuring = self._context.display.workspace is Workspace.MEASURE
        return (
            is_measuring and bool(self._document.result) and len(paths) == 1 and paths[0].is_dir()
        )

    def measure(self, folder: Path) -> None:
        self._context.study.measure(folder.absolute())

    def ask_to_add(self) -> None:
        self.add(
            pick_files(self._window, "Add Images", f"Images ({IMAGE_PATTERNS});;All files (*)")
        )

    def add(self, paths: Sequence[Path]) -> None:
        """To the images that the project learns from. The first of them is shown."""
        added: list[Path] = []

        def extended(analysis: Analysis) -> Project:
            added[:] = list_images([path.absolute() for path in paths]).without_masks().images
            return with_images(analysis.project, added)

        if paths:
            self._document.edit_later(
                "Adding images", extended, then=lambda: self._document.visit(added[0]), retries=True
            )

    def remove_image(self) -> None:
        document, had_strokes = self._document, bool(self._document.entry.strokes)
        document.edit(without_image(document.project, document.index))
        if had_strokes:
            news = "The image's strokes went with it. Undo brings both back."
            document.when_current(lambda: self._context.display.tell(news))

    def open_sample(self, sample: Sample) -> None:
        self._start(lambda: _sample_project(sample, Settings(sample.k)), self._document.open)

    def open_demonstration(self, then: Callable[[], object]) -> None:
        def project() -> Project:
            sample, clicks = DEMONSTRATION.sample, DEMONSTRATION.clicks
            image = read_image(sample.path)
            placed = tuple(pixel_placement(image, x, y) for x, y in clicks)
            return _sample_project(sample, Settings(algorithm="kmeans").by_hand(placed))

        self._start(project, lambda made: self._document.open(made, then=then))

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

        def store() -> Listing:
            if encoded or ";base64," in address:
                path.write_bytes(encoded or base64.b64decode(address.partition(",")[2] + "=="))
            elif not image.save(str(path), quality=85):  # For PNG, this means a quick, light zip.
                raise UserError("There is no image in that. Copy or drag an image, or its file.")
            return Listing((path,))

        self._start(store, lambda listing: self._open_images(listing, []))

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
        path = self._document.path
        question = (
            f"Save the changes to {path.name} first?"
            if path
            else "Save your work as a project first?"
        )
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
        name = (self._document.path or self._document.entry.path).stem
        if path := pick_new_file(self._window, "Save Project", name, {SUFFIX: "Chromaseg project"}):
            self._write(path, then)

    def _start(self, work: Callable[[], object], done: Callable[..., None]) -> None:
        self.if_work_is_safe(lambda: self._submit(work, done))

    def _submit(self, work: Callable[[], object], done: Callable[..., None]) -> None:
        # In the drawing lane, so that it need not wait for the run that it is about to replace.
        self._context.workers.interactive.drop("images")
        self._context.workers.drawing.submit(Job("open", "", work, done))

    def _open_images(self, listing: Listing, given: Sequence[Path]) -> None:
        images = listing.images
        project = new_project(images, self._document.settings)

        def opened() -> None:
            _remember(given[:_MOST_RECENT])
            self._context.display.tell(listing.summary())

        def open_usable(usable: Project, image_set: ImageSet | None, failures: list[str]) -> None:
            self._document.open(usable, then=opened, image_set=image_set)
            if failures:
                heading = f"{len(failures)} of the {len(images)} files could not be opened."
                self._context.workers.failed.emit("\n".join([heading, "", *failures[:8]]))

        if len(images) == 1:
            open_usable(project, None, [])
        else:
            title = f"Opening {len(images)} images"
            job = Job("images", title, lambda: usable_images(project), lambda r: open_usable(*r))
            self._context.workers.interactive.submit(job)

    def _open_project(self, saved: Project, path: Path) -> None:
        relocation = Relocation(saved.files, path.resolve().parent)
        if not all(self._locate(image.path, relocation) for image in saved.images):
            return
        lost = list(filter(relocation.is_missing, saved.files))
        if lost and not ask(
            self._window, f"The mask {lost[0].name} is missing.", "Open Without It"
        ):
            return

        def relocated() -> Project:
            project = read_project(path, relocation.moved) if relocation.moved else saved
            masks = (tuple(filter(Path.exists, image.truth)) for image in project.images)
            images = (replace(i, truth=m) for i, m in zip(project.images, masks, strict=True))
            return replace(project, images=tuple(images))

        def show(project: Project) -> None:
            self._document.open(project, path, lambda: _remember([path]), saved=saved)

        self._submit(relocated, show)

    def _locate(self, image: Path, relocation: Relocation) -> bool:
        """Ask where an image went, unless finding another has answered that."""
        question = f"This project's image is no longer at {image}."
        while relocation.is_missing(image):
            kinds = f"Images ({IMAGE_PATTERNS});;All files (*)"
            if not ask(self._window, question, "Locate…"):
                return False
            if not (chosen := pick_files(self._window, f"Locate {image.name}", kinds)):
                return False
            try:
                relocation.locate(image, chosen[0])
            except UserError as error:
                question = str(error)
        return True

    def _write(self, path: Path, then: Callable[[], object] | None) -> None:
        document = self._document
        project, index, earlier = document.project, document.index, document.result
        mark_saved = document.saving(path)

        def write() -> None:
            fitted = fitted_project(analyze(project, index, earlier.analysis if earlier else None))
            write_project(path, with_own_copies(fitted, path, lambda file: not self.is_users(file)))

        def written(_: None) -> None:
            mark_saved()
            _remember([path])
            self._context.display.tell(f"Saved {path}")
            if then:
                then()

        document.workers.interactive.submit(
            Job(("save", path), "Saving", write, written, writes=True)
        )


def _sample_project(sample: Sample, settings: Settings) -> Project:
    return Project(
        (ProjectImage(sample.path, truth=(sample.truth,) if sample.truth else ()),), settings
    )


def _recent() -> list[str]:
    return list(QSettings().value("recent", [], list))  # type: ignore[call-overload,no-any-return]


def _remember(paths: Sequence[Path]) -> None:
    if paths:
        recent = dict.fromkeys([*map(str, paths), *_recent()])
        QSettings().setValue("recent", list(recent)[:_MOST_RECENT])
        QSettings().setValue("folder", str(paths[0].parent))
