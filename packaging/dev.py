"""Run, test, lint or build Chromaseg, after installing whatever that needs and is missing."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

_COMMANDS = {
    "run": "open the app, or pass ARGS to its command line",
    "test": "run pytest with ARGS",
    "lint": "run ruff, mypy and import-linter",
    "build": "freeze the app and pack it into dist/",
    "smoke": "unpack what `build` made, and try it",
}
_QT_PACKAGES = (
    *("fonts-dejavu-core", "libdbus-1-3", "libegl1", "libfontconfig1", "libgl1", "libglib2.0-0"),
    *("libxcb-cursor0", "libxcb-icccm4", "libxcb-keysyms1", "libxcb-randr0", "libxcb-shape0"),
    *("libx11-xcb1", "libxcb-sync1", "libxcb-xfixes0", "libxkbcommon-x11-0"),
)


def main() -> None:
    options = _parse_arguments()
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Chromaseg needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    _install_system_packages(_system_packages(options.command))
    _install_requirements(with_tools=options.command != "run")
    if options.command == "run":
        _call(PYTHON, ROOT / "main.py", *options.arguments, folder=Path.cwd())
    elif options.command == "test":
        _call(PYTHON, "-m", "pytest", *options.arguments)
    elif options.command == "lint":
        _call(PYTHON, "-m", "ruff", "check")
        _call(PYTHON, "-m", "ruff", "format", "--check")
        _call(PYTHON, "-m", "mypy")
        _call(PYTHON.with_name("lint-imports"), "--no-cache", "--no-logo")
    elif options.command == "build":
        _call(PYTHON, "packaging/freeze.py")
    else:
        screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24"]
        _call(*(screen if sys.platform == "linux" else []), PYTHON, "packaging/smoke.py")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    own = 2 if sys.argv[1:2] in (["run"], ["test"]) else len(sys.argv)
    return parser.parse_args(sys.argv[1:own], argparse.Namespace(arguments=sys.argv[own:]))


def _system_packages(command: str) -> list[str]:
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    packages = [] if command == "lint" else list(_QT_PACKAGES)
    if sys.base_prefix == "/usr":  # Debian splits its Python into several packages.
        packages += [] if find_spec("ensurepip") else [f"python{version}-venv"]
        packages += [f"libpython{version}"] if command == "build" else []
    return packages + {"build": ["binutils"], "smoke": ["xauth", "xvfb"]}.get(command, [])


def _install_system_packages(packages: Sequence[str]) -> None:
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    listing = subprocess.check_output(query, text=True).splitlines()
    # Newer releases add "t64" to some names, and apt accepts the old ones.
    present = {line.removesuffix("t64") for line in listing}
    if missing := [name for name in packages if f"installed {name}" not in present]:
        _note(f"Installing {' '.join(missing)}")
        if os.geteuid() and not shutil.which("sudo"):
            sys.exit(f"There is no sudo. As root, run: apt-get install {' '.join(missing)}")
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive"]
        apt += ["apt-get", "-qq"]
        # One unreachable third-party source fails the update, but not the installation.
        subprocess.call([*apt, "update"], stdout=sys.stderr)
        _call(*apt, "install", "--no-install-recommends", *missing, set_up=True)


def _install_requirements(with_tools: bool) -> None:
    import tomllib  # Only after the version check, since older Pythons lack it.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    tools = project["optional-dependencies"]["dev"] if with_tools else []
    wanted = [*project["dependencies"], *tools]
    record = VENV / "installed-requirements.txt"
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        _call(sys.executable, "-m", "venv", "--clear", VENV, set_up=True)
    if not (record.exists() and set(wanted) <= set(record.read_text("utf-8").splitlines())):
        _note(f"Installing the dependencies into {VENV}")
        _call(PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *wanted, set_up=True)
        record.write_text("\n".join(wanted), "utf-8")


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _call(*command: object, folder: Path = ROOT, set_up: bool = False) -> None:
    """Exits if the command fails. Set-up stays off standard output, which may be read as JSON."""
    output = sys.stderr if set_up else None
    if status := subprocess.call(list(map(str, command)), cwd=folder, stdout=output):
        sys.exit(status)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the child, which decides.
    main()
