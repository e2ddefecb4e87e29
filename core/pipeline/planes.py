"""The slices and time points of a stack, and their maximum projection."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.file_names import safe_name
from core.images.image import Image
from core.images.projection import brighter
from core.images.reading import read_image_as
from core.project.project import Project

MAXIMUM = "max"

_POSITION = re.compile(r"(Time|Frame|Slice|Page) (\d+)")
_CHOICE_NOTE = re.compile(r"This file has \d+ pages or frames")


@dataclass(frozen=True)
class Plane:
    """Where in its file a picture lies. A file with one picture has none of these."""

    series: str | None = None
    time: int | None = None
    slice: int | str | None = None
    """A number from 1, as `time` is, or MAXIMUM."""

    @classmethod
    def named(cls, page: str) -> "Plane":
        """Frames count as time points, and pages that the file does not describe as slices."""
        numbers, others = dict[str, int](), []
        for part in page.split(", "):
            if (match := _POSITION.fullmatch(part)) and match[1] not in numbers:
                numbers[match[1]] = int(match[2])
            else:
                others.append(part)
        if "Slice" in numbers and "Page" in numbers:
            others.append(f"Page {numbers['Page']}")
        time = numbers.get("Time") or numbers.get("Frame")
        return cls(", ".join(others) or None, time, numbers.get("Slice") or numbers.get("Page"))

    @property
    def title(self) -> str:
        return ", ".join(self._parts("time ", "slice ", "maximum"))

    def folder_in(self, image_folder: str) -> str:
        name = "-".join(self._parts("t", "z", MAXIMUM))
        return f"{image_folder}/{safe_name(name)}" if name else image_folder

    def _parts(self, time: str, depth: str, maximum: str) -> list[str]:
        parts = [self.series] if self.series else []
        parts += [f"{time}{self.time}"] if self.time else []
        if self.slice:
            parts.append(maximum if self.slice == MAXIMUM else f"{depth}{self.slice}")
        return parts


def read_planes(
    path: Path, project: Project, only: Plane | None = None
) -> Iterator[tuple[Plane, Image]]:
    """The pictures that the project's study measures in this file, one at a time."""
    reading, choice = project.reading, project.study.planes

    def read(page: int) -> Image:
        image = read_image_as(path, replace(reading, page=page, plane=None))
        notes = tuple(note for note in image.notes if not is_about_pages(note))
        return replace(image, notes=notes).shown_with(project.channel_display)

    first = read(0)
    pages_are_channels = first.channels and first.read_as.page is None
    if pages_are_channels or not first.pages:
        yield Plane(), first
        return
    pages_of: dict[Plane, list[int]] = defaultdict(list)
    for page, name in enumerate(first.pages):
        plane = Plane.named(name)
        if choice == "max" and plane.slice:
            plane = replace(plane, slice=MAXIMUM)
        elif plane in pages_of:  # Two series can have one name.
            plane = replace(plane, series=f"{plane.series or 'Page'} ({page + 1})")
        pages_of[plane].append(page)
    for plane, (page, *others) in pages_of.items():
        if only and only != plane:
            continue
        image = read(page) if page else first
        for other in others:
            image = brighter(image, read(other))
        yield plane, replace(image, projected_pages=(page, *others)) if others else image


def read_plane(path: Path, project: Project, plane: Plane) -> Image:
    """The first, if the study no longer has this one."""
    return (next(read_planes(path, project, plane), None) or next(read_planes(path, project)))[1]


def is_about_pages(note: str) -> bool:
    """Whether it says that one page of several was read."""
    return bool(_CHOICE_NOTE.match(note))
