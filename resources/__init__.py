"""The icon and the sample images. `packaging/draw_resources.py` draws the files in this folder."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

_FOLDER = Path(__file__).parent

ICON = _FOLDER / "icon.png"
STYLE_IMAGES = _FOLDER / "style"
GUIDE = _FOLDER / "guide.html"
LICENSES = _FOLDER / "THIRD-PARTY-LICENSES.txt"
"""Only the built app has it."""


@dataclass(frozen=True)
class Sample:
    title: str
    path: Path
    thumbnail: Path
    k: int
    """A number of clusters that suits the image: with `truth`, its number of classes."""
    truth: Path | None
    credit: str


@dataclass(frozen=True)
class Demonstration:
    sample: Sample
    clicks: tuple[tuple[int, int], ...]
    """Pixels (x, y) on one object, from which only K-Means gets stuck."""


def _thumbnail(name: str) -> Path:
    return _FOLDER / "thumbnails" / f"{Path(name).stem}.jpg"


def _photograph(title: str, name: str, k: int, credit: str) -> Sample:
    package = find_spec("skimage")  # Importing it would slow the start.
    assert package and package.submodule_search_locations, "scikit-image is not installed"
    path = Path(package.submodule_search_locations[0], "data", name)
    return Sample(title, path, _thumbnail(name), k, None, credit)


def _synthetic(title: str, name: str, k: int) -> Sample:
    path, truth = _FOLDER / "samples" / name, _FOLDER / "truth" / name
    credit = "Drawn by a program for Chromaseg; not a real measurement."
    return Sample(f"{title} (synthetic)", path, _thumbnail(name), k, truth, credit)


SAMPLES = (
    _photograph(
        "Stained tissue",
        "ihc.png",
        3,
        "Center for Microscopy And Molecular Imaging (CMMI). No known copyright restrictions.",
    ),
    _photograph(
        "Coffee", "coffee.png", 5, "Rachel Michetti, courtesy of Pikolo Espresso Bar. CC0."
    ),
    _photograph("Cat", "chelsea.png", 4, "Stefan van der Walt. CC0."),
    _photograph("Retina", "retina.jpg", 4, "Mikael Häggström, WikiJournal of Medicine, 2014. CC0."),
    _synthetic("Blood smear", "blood_smear.png", 4),
    _synthetic("Thermal scene", "thermal_scene.png", 5),
    _synthetic("Balloons", "balloons.png", 5),
)
DEMONSTRATION = Demonstration(
    SAMPLES[-1], ((372, 230), (460, 305), (425, 420), (320, 420), (285, 320))
)
