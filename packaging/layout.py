"""The names and places of what a build makes."""

import platform
import sys
from pathlib import Path
from runpy import run_path

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
WORK = ROOT / "build"
DIST = ROOT / "dist"
VERSION: str = run_path(str(ROOT / "core" / "__init__.py"))["__version__"]

_SYSTEM, _SUFFIX, APP, COMMAND_LINE = {
    "linux": ("linux", "tar.gz", "chromaseg", "chromaseg"),
    "win32": ("windows", "zip", "chromaseg", "chromaseg-cli.exe"),
    "darwin": ("macos", "tar.gz", "Chromaseg.app", "Contents/MacOS/chromaseg"),
}[sys.platform]
ARCHIVE = DIST / f"chromaseg-{VERSION}-{_SYSTEM}-{platform.machine().lower()}.{_SUFFIX}"
