"""The licenses of whatever the files of a build came from."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from layout import PACKAGING

_LICENSE_NAME = re.compile(r"(LICEN[CS]E|COPYING|NOTICE|PATENTS)(?!.*\.pyc?$)", re.IGNORECASE)
_PREFACE = """\
Chromaseg includes the software below. Qt, Qt for Python, libheif and libde265 are used under the
GNU LGPL 3, whose text is at the end. They are unmodified shared libraries, which you may replace.
Qt's source is at https://download.qt.io/official_releases/, and the notices of the code that it
includes are at https://doc.qt.io/qt-6/licenses-used-in-qt.html.
"""


def collect_licenses(sources: Iterable[Path]) -> str:
    bundled = set(sources)
    sections = [
        (f"Python {platform.python_version()}", _python_license()),
        *sorted(_python_packages(bundled)),
        *_debian_packages(bundled),
        *((path.stem, _read(path)) for path in sorted((PACKAGING / "license_texts").iterdir())),
    ]
    rule = "=" * 100
    return _PREFACE + "".join(f"\n{rule}\n{title}\n{rule}\n\n{text}\n" for title, text in sections)


def _python_license() -> str:
    folders = sysconfig.get_path("stdlib"), sys.base_prefix
    return _read(next(path for one in folders if (path := Path(one, "LICENSE.txt")).exists()))


def _python_packages(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    for package in distributions(path=[sysconfig.get_path("purelib")]):
        files = [Path(str(package.locate_file(file))) for file in package.files or ()]
        if not bundled.isdisjoint(files):
            texts = [f"--- {f.name}\n\n{_read(f)}" for f in files if _LICENSE_NAME.match(f.name)]
            yield f"{package.name} {package.version}", "\n".join(texts) or _declared(package)


def _declared(package: Distribution) -> str:
    for field in ("License-Expression", "License"):
        if values := package.metadata.get_all(field):
            return str(values[0])
    sys.exit(f"{package.name} would be bundled, but names no license.")


def _debian_packages(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    system = [
        path for path in bundled if path.is_relative_to("/usr") or path.is_relative_to("/lib")
    ]
    patterns = [f"*/{path.name}" for path in system if ".so." in path.name]
    if patterns and shutil.which("dpkg-query"):
        owners = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True)
        for name in sorted({line.partition(":")[0] for line in owners.stdout.splitlines()}):
            if (notice := Path("/usr/share/doc", name, "copyright")).exists():
                yield name, _read(notice)
        for name in ("Apache-2.0", "LGPL-2.1"):  # Debian's notices only point to these.
            yield name, _read(Path("/usr/share/common-licenses", name))


def _read(path: Path) -> str:
    return path.read_text("utf-8", "replace")
