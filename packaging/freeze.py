"""Freezes the app into dist/, and packs it as one archive."""

import shutil
import sys
import tarfile

from layout import APP, ARCHIVE, DIST, PACKAGING, ROOT, WORK
from PyInstaller.__main__ import run as run_pyinstaller

_MOST_MEGABYTES = 220


def main() -> None:
    sys.path.insert(1, str(ROOT))
    folders = [f"--distpath={DIST}", f"--workpath={WORK}"]
    run_pyinstaller([str(PACKAGING / "chromaseg.spec"), "-y", "--log-level=WARN", *folders])
    if sys.platform == "linux":
        shutil.copytree(PACKAGING / "linux", DIST / APP, dirs_exist_ok=True)
    _pack()
    megabytes = ARCHIVE.stat().st_size / 1e6
    print(f"{ARCHIVE}: {megabytes:.0f} MB")
    if megabytes > _MOST_MEGABYTES:
        sys.exit(f"The archive may be at most {_MOST_MEGABYTES} MB.")


def _pack() -> None:
    if ARCHIVE.suffix == ".zip":
        shutil.make_archive(str(ARCHIVE.with_suffix("")), "zip", DIST, APP)
    else:
        with tarfile.open(ARCHIVE, "w:gz", compresslevel=6) as archive:
            archive.add(DIST / APP, APP, filter=_without_owner)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    main()
