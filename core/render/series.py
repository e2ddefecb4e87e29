"""How figures look. Runs are told apart never by color alone, nor by a cluster's color."""

from typing import NamedTuple

SLIDE = (1920, 1080)


class SeriesStyle(NamedTuple):
    color: str
    dashes: tuple[float, ...]
    """Lengths of line and gap, in line widths; empty for a solid line."""
    symbol: str


SERIES = (
    SeriesStyle("#c026b4", (), "o"),
    SeriesStyle("#8a9400", (3.5, 1.5), "s"),
    SeriesStyle("#00a0a8", (), "t1"),
    SeriesStyle("#7c8594", (1, 1.6), "d"),
    SeriesStyle("#8560f0", (5, 1.5, 1, 1.5), "star"),
)
_ALGORITHMS = ("kmeans", "weighted", "inverse", "robust")


def algorithm_style(algorithm: str) -> SeriesStyle:
    return SERIES[_ALGORITHMS.index(algorithm)]
