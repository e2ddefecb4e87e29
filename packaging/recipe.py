"""What goes into the built app. PyInstaller calls `assemble` through chromaseg.spec."""

import hashlib
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from layout import APP, PACKAGING, ROOT, VERSION, WORK
from licenses import collect_licenses
from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.depend.bindepend import get_imports

from core.images.reading import IMAGE_SUFFIXES
from resources import ICON, LICENSES, SAMPLES

Entry = tuple[str, str, str]
"""A file's place in the bundle, its source, and its kind."""

# imagecodecs loads each of these by name when it is first used, for us or for tifffile.
_CODECS = (
    *("shared", "shared_cython", "imcd", "cms", "avif", "bmp", "ccitt", "deflate", "jpeg2k"),
    *("jpeg8", "jpegsof3", "jpegxl", "jpegxr", "lerc", "ljpeg", "lzma", "png", "webp", "zlib"),
    "zstd",
)
_HIDDEN_IMPORTS = ("kernel_cache", "isal.igzip_lib", *(f"imagecodecs._{one}" for one in _CODECS))
_UNUSED_MODULES = (
    *("_pytest", "cv2", "faiss", "hypothesis", "mypy", "pytest", "setuptools"),
    *("imageio", "matplotlib", "networkx", "skimage.data", "skimage.io", "readline", "tkinter"),
    *("numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool", "PySide6.QtNetwork", "yaml"),
    *(f"sklearn.{one}" for one in ("_loss", "cluster", "datasets", "decomposition", "ensemble")),
    *(f"sklearn.{one}" for one in ("linear_model", "manifold", "neighbors", "svm", "tree")),
    *(f"skimage.{one}" for one in ("feature", "filters", "graph", "morphology", "restoration")),
)
_UNUSED_QT_FILES = re.compile(
    r"PySide6/(Qt/)?(translations/|opengl32sw|plugins/(egldevice|generic/|"
    r".*q(eglfs|gtk3|linuxfb|minimal|pdf|tvirtualkeyboard|vkkhr|vnc)))"
)
# Every Linux desktop has these, and its graphics drivers and fonts need its own versions.
_DESKTOP_LIBRARIES = re.compile(r"lib(fontconfig|stdc\+\+|X11|X11-xcb)\.so")


def assemble() -> None:
    analysis = Analysis(
        [str(PACKAGING / "launcher.py")],
        pathex=[str(ROOT), str(PACKAGING)],
        datas=_data_files(),
        hiddenimports=list(_HIDDEN_IMPORTS),
        excludes=list(_UNUSED_MODULES),
    )
    files = _needed([*analysis.binaries, *analysis.datas])
    sources = [Path(source) for _, source, _ in [*files, *analysis.pure]]
    files += [
        _generated(f"resources/{LICENSES.name}", collect_licenses(sources)),
        _generated("core.sha256", _core_digest()),
    ]
    program = PYZ(analysis.pure), analysis.scripts
    executables = [_executable(program, "chromaseg", console=sys.platform == "linux")]
    if sys.platform == "win32":
        executables.append(_executable(program, "chromaseg-cli", console=True))
    folder = COLLECT(*executables, files, name="chromaseg")
    if sys.platform == "darwin":
        BUNDLE(
            folder,
            name=APP,
            icon=str(ICON),
            version=VERSION,
            bundle_identifier="app.chromaseg.Chromaseg",
            info_plist=_macos_properties(),
        )


def _data_files() -> list[tuple[str, str]]:
    own = [
        (str(path), str(path.parent.relative_to(ROOT)))
        for path in (ROOT / "resources").rglob("*.*")
        if path.suffix not in (".py", ".pyc")
    ]
    photographs = [one.path for one in SAMPLES if one.path.match("skimage/data/*")]
    return own + [(str(path), "skimage/data") for path in photographs]


def _generated(name: str, text: str) -> Entry:
    path = WORK / Path(name).name
    path.write_text(text, "utf-8")
    return str(Path(name)), str(path), "DATA"


def _core_digest() -> str:
    """Tells this build's kernels from those that another build of the same version cached."""
    sources = sorted((ROOT / "core").rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def _needed(files: list[Entry]) -> list[Entry]:
    files = [one for one in files if not _UNUSED_QT_FILES.match(Path(one[0]).as_posix())]
    if sys.platform != "linux":
        return files
    binaries = {name: source for name, source, kind in files if kind in ("BINARY", "EXTENSION")}
    shared = {name for name in binaries if re.match(r"PySide6/Qt/lib/|lib(?!python)[^/]*$", name)}
    desktop = set(filter(_DESKTOP_LIBRARIES.match, shared))
    used = _linked_by(source for name, source in binaries.items() if name not in shared)
    used -= desktop | _linked_by(binaries[name] for name in desktop)
    unused = {Path(name).name for name in shared} - used
    return [one for one in files if Path(one[0]).name not in unused]


def _linked_by(binaries: Iterable[str]) -> set[str]:
    return {Path(name).name for binary in binaries for name, _ in get_imports(binary)}


def _executable(program: tuple[Any, Any], name: str, console: bool) -> Any:
    details = {"icon": str(ICON), "version": _windows_version()} if sys.platform == "win32" else {}
    return EXE(*program, name=name, console=console, exclude_binaries=True, **details)


def _windows_version() -> Any:
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")[:3]), 0)
    texts = dict.fromkeys(("ProductName", "FileDescription"), "Chromaseg")
    texts |= dict.fromkeys(("ProductVersion", "FileVersion"), VERSION)
    english_unicode = info.StringTable("040904B0", [info.StringStruct(*t) for t in texts.items()])
    translation = info.VarStruct("Translation", [0x0409, 0x04B0])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers),
        [info.StringFileInfo([english_unicode]), info.VarFileInfo([translation])],
    )


def _macos_properties() -> dict[str, object]:
    def document(name: str, role: str, rank: str, suffixes: Iterable[str]) -> dict[str, object]:
        return {
            "CFBundleTypeName": name,
            "CFBundleTypeRole": role,
            "LSHandlerRank": rank,
            "CFBundleTypeExtensions": [suffix.removeprefix(".") for suffix in suffixes],
        }

    return {
        "CFBundleVersion": VERSION,
        "NSHighResolutionCapable": True,
        "CFBundleDocumentTypes": [
            document("Chromaseg project", "Editor", "Owner", [".chromaseg"]),
            document("Image", "Viewer", "Alternate", IMAGE_SUFFIXES),
        ],
    }
