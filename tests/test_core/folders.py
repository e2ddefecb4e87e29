"""Looking at what a run left in a folder."""

from pathlib import Path

from tests.pictures import save, slide

SUMMARIES = ["images.csv", "groups.csv", "report.html", "project.chromaseg"]


def contents(folder):
    """Everything below the folder, hidden or not: a file's bytes, or None for a folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in Path(folder).rglob("*")
    }


def names(folder):
    """The same, less the records."""
    return sorted(name for name in contents(folder) if not Path(name).match(".chromaseg-*.json"))


def study(cli, count=3):
    """`slides`, their `masks` and `p.chromaseg`, in the working folder."""
    for index in range(count):
        pixels = slide(seed=index)
        save(Path(f"slides/s{index}.png"), pixels)
        save(Path(f"masks/s{index}.png"), (pixels[..., 1] > 200).astype("uint8"))
    cli("learn slides/s0.png -k 3 --save p.chromaseg")
