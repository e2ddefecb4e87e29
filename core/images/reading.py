"""The one decoder, for the window, the command line, batches and masks."""

import errno
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from core.base.arrays import Array, Bytes
from core.errors import UserError
from core.images.formats.depth import composite_range, full_range, has_open_range
from core.images.formats.orientation import upright
from core.images.formats.stored import StoredImage, Unreadable, check_plane
from core.images.image import Image
from core.images.read_options import ReadOptions

IMAGE_SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    *(".tif", ".tiff", ".btf", ".tf8", ".svs", ".ndpi", ".qptiff"),
    *(".bmp", ".gif", ".webp", ".heic", ".heif", ".hif", ".avif"),
)
PAGES_AS_CHANNELS = "pages of this file are read as channels."


@dataclass(frozen=True, eq=False)
class RawImage:
    """An upright image with the file's own values, as a mask needs."""

    values: Array
    """(height, width) or (height, width, 3), of the file's dtype; indices if there is a palette."""
    palette: Bytes | None
    """(colors, 3)."""
    alpha: Array | None
    """(height, width), or None if the file has none."""
    text: dict[str, str]
    """A PNG's text chunks."""
    lossy: bool
    """Whether compression may have changed the values."""
    planes: tuple[str, ...] = ()
    """Names of all the file's pages, frames or channels."""


def read_image(path: Path, plane: int | None = None) -> Image:
    """One page, frame or channel of the file, upright. Raises UserError."""
    return read_image_as(path, ReadOptions(plane))


def read_image_as(path: Path, options: ReadOptions) -> Image:
    from core.images.formats.to_image import to_image

    stored = _decode(path, options)
    try:
        image = to_image(stored, options)
    except Unreadable as error:
        raise UserError(f"{path.name}: {error}") from error
    planes, pages = (names if len(names) > 1 else () for names in (stored.planes, stored.pages))
    return replace(
        image,
        pixel_size_um=stored.pixel_size_um,
        downsample=stored.downsample,
        path=path,
        planes=planes,
        plane=stored.plane or 0,
        pages=pages,
        page=stored.page or 0,
        channel_names=stored.channel_names or tuple(channel.name for channel in image.channels),
        notes=(*image.notes, *_choice_notes(stored)),
    )


def _choice_notes(stored: StoredImage) -> list[str]:
    count = len(stored.pages)
    if stored.page is None:
        return [f"The {count} {PAGES_AS_CHANNELS}"]
    chosen = stored.pages[stored.page] if count > 1 else ""
    return [f"This file has {count} pages or frames. This one is “{chosen}”."] * (count > 1)


def read_raw(path: Path, plane: int = 0) -> RawImage:
    """One plane of the file, without color conversion or rescaling. Raises UserError."""
    stored = _decode(path, ReadOptions(plane))
    values = stored.samples
    if values.shape[2] == 1:
        values = values[..., 0]
    elif values.shape[2] != 3:  # Inks or channels, which can only be given as their mixture.
        from core.images.formats.color import plain_rgb

        value_range = composite_range(stored) if has_open_range(stored) else None
        values = plain_rgb(full_range(stored, value_range))
    alpha = None if stored.alpha is None else stored.alpha[..., 0]
    return RawImage(values, stored.palette, alpha, stored.text, stored.lossy, stored.planes)


def find_images(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by the images directly in it."""
    return [file for path in paths for file in (_images_in(path) if path.is_dir() else [path])]


def _images_in(folder: Path) -> list[Path]:
    name = folder.name or folder
    try:
        images = [path for path in folder.iterdir() if _is_listed(path)]
    except OSError as error:
        raise UserError(f"{name}: {_cause(error)}") from error
    if not images:
        raise UserError(f"{name}: there are no images in this folder.")
    return sorted(images, key=natural_order)


def _is_listed(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "." and not path.is_dir()


def natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], path.name


def _decode(path: Path, options: ReadOptions) -> StoredImage:
    try:
        if path.is_dir():
            raise Unreadable("this is a folder, not an image.")
        if path.suffix.lower() == ".mrxs":  # By its contents, it would pass for a JPEG.
            raise Unreadable(
                f"this is only a preview. The slide itself is in the folder “{path.stem}”, and "
                "MRXS slides cannot be read yet. Export it as a TIFF or SVS."
            )
        with path.open("rb") as file:
            stored = _read(file, options)
        if not stored.samples.size:
            raise Unreadable("the image has no pixels.")
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # On a damaged file, the libraries raise nearly anything.
        raise UserError(f"{path.name or path}: {_cause(error)}") from error
    return upright(stored)


def _cause(error: Exception) -> str:
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, FileNotFoundError):
        return "there is no such file."
    # A seek to a damaged offset is an invalid argument.
    if isinstance(error, OSError) and error.strerror and error.errno != errno.EINVAL:
        return f"{error.strerror.lower()}."
    return "the file is damaged or cut short, or is of a kind that is not supported."


def _read(file: BinaryIO, options: ReadOptions) -> StoredImage:
    start = file.read(64)
    file.seek(0)
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        from core.images.formats import tiff

        return tiff.read(file, options)
    frame = (options.plane or 0) if options.page is None else options.page
    stored = _frame_reader(start)(file, frame)
    check_plane(frame, len(stored.planes) or 1)
    return replace(stored, plane=frame, pages=stored.planes, page=frame)


def _frame_reader(start: bytes) -> Callable[[BinaryIO, int], StoredImage]:
    """Chosen by the file's first bytes, and imported only now, for a quick start."""
    if not start:
        raise Unreadable("the file is empty.")
    if start.startswith(b"\xff\xd8\xff"):
        from core.images.formats import jpeg

        return jpeg.read
    if start.startswith(b"\x89PNG\r\n\x1a\n"):
        from core.images.formats import png

        return png.read
    if re.match(rb"BM|GIF8|RIFF....WEBP|....ftyp(....)*avi[fs]", start, re.DOTALL):
        from core.images.formats import pillow

        return pillow.read_bmp if start.startswith(b"BM") else pillow.read
    if re.match(rb"....ftyp(....)*(hei[cxms]|hev[cx]|mif1|msf1)", start, re.DOTALL):
        from core.images.formats import heif

        return heif.read
    raise Unreadable("this is not a PNG, JPEG, TIFF, BMP, WebP, GIF, HEIC or AVIF image.")
