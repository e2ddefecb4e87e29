"""Keeping a project with its files: finding those that moved, and copying those that will go."""

import filecmp
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

from core.base.files import whole_file
from core.errors import UserError
from core.project.project import Project

_LEVELS = 4


class Relocation:
    """Two of the project's files never become one, however alike their names are."""

    def __init__(self, files: Sequence[Path], project_folder: Path) -> None:
        self.moved: dict[Path, Path] = {}
        self._files = list(dict.fromkeys(files))
        self._folders = [project_folder]
        self._search()

    def is_missing(self, file: Path) -> bool:
        return file not in self.moved and not file.is_file()

    def locate(self, file: Path, place: Path) -> None:
        """The user says where one file is. The others are looked for around it."""
        if other := self._claimed().get(place.resolve()):
            raise UserError(f"{place} is already this project's {other}. Choose another file.")
        self.moved[file] = place.resolve()
        # A folder higher up is tried only as far as the old and the new path end alike.
        pairs = zip(file.parent.parts[::-1], place.resolve().parent.parts[::-1], strict=False)
        alike = len(list(takewhile(lambda names: names[0] == names[1], pairs)))
        self._folders = [*place.resolve().parents[: alike + 1], *self._folders]
        self._search()

    def _claimed(self) -> dict[Path, Path]:
        return {self.moved.get(one, one): one for one in self._files if not self.is_missing(one)}

    def _search(self) -> None:
        claimed = self._claimed()
        for file in filter(self.is_missing, self._files):
            places = (place.resolve() for place in self._places(file) if place.is_file())
            if place := next((one for one in places if one not in claimed), None):
                self.moved[file], claimed[place] = place, file

    def _places(self, file: Path) -> Iterator[Path]:
        """In each folder, by as much of its old path as tells it from its namesakes, or more."""
        namesakes = [one for one in self._files if one != file and one.name == file.name]
        for depth in range(min(len(file.parts) - 1, _LEVELS), 0, -1):
            ending = file.parts[-depth:]
            if not any(other.parts[-depth:] == ending for other in namesakes):
                yield from (folder.joinpath(*ending) for folder in self._folders)


def with_own_copies(project: Project, path: Path, is_temporary: Callable[[Path], bool]) -> Project:
    """For a project at `path`, with copies beside it of the files that will not last."""

    def kept(file: Path) -> Path:
        return _copy_beside(file, path) if is_temporary(file) else file

    images = (
        replace(image, path=kept(image.path), truth=tuple(map(kept, image.truth)))
        for image in project.images
    )
    return replace(project, images=tuple(images))


def _copy_beside(file: Path, project: Path) -> Path:
    for number in count(1):
        copy = project.with_name(f"{project.stem}-{number}{file.suffix}")
        if not copy.exists():
            with whole_file(copy) as unfinished:
                shutil.copyfile(file, unfinished)
        if filecmp.cmp(file, copy, shallow=False):
            break
    return copy
