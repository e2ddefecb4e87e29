"""Where the parts of a dot plot go, for the window and the report, and that plot as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Literal, NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.study.groups import Summary
from core.study.results import Quantity

MOST_GROUPS = 40
SLANT = -40

_DOT, _SMALL_DOT, _MANY_DOTS = 7, 3, 60
_LETTER, _LONGEST_TITLE = 6.8, 24
_MARGIN, _NARROWEST, _WIDEST = 10, 30, 150

Line = tuple[float, float, float, float]


class Text(NamedTuple):
    """Of type about 12 high. The point is halfway up it."""

    x: float
    y: float
    anchor: Literal["middle", "end"]
    text: str
    is_slanted: bool = False


@dataclass
class Drawing:
    dot_size: int
    grid: list[Line] = field(default_factory=list)
    dots: list[tuple[float, float]] = field(default_factory=list)
    bars: list[Line] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)


@dataclass(frozen=True)
class DotPlot:
    """A dot for each unit, and each group's mean with one SD either way."""

    quantity: Quantity
    titles: Sequence[str]
    summaries: Sequence[Summary]

    def drawing(self, width: float, height: float) -> Drawing:
        ticks, titles = self._ticks(height), self._short_titles
        longest = _LETTER * max(map(len, titles), default=0)
        left = _MARGIN + 6 + _LETTER * max(len(self._tick_text(tick)) for tick in ticks)
        is_slanted = longest > (width - left - _MARGIN) / max(len(titles), 1) - 4
        left = max(left, is_slanted * 0.7 * longest)
        step = min((width - left - _MARGIN) / max(len(titles), 1), max(_WIDEST, longest + 8))
        bottom = height - 22 - is_slanted * min(0.64 * longest, height / 2.5)

        def y_of(values: Floats) -> Floats:
            return np.interp(values, (ticks[0], ticks[-1]), (bottom, _MARGIN))

        is_crowded = any(one.n > _MANY_DOTS for one in self.summaries)
        drawn = Drawing(_SMALL_DOT if is_crowded else _DOT)
        for tick, y in zip(ticks, y_of(np.array(ticks)).tolist(), strict=True):
            drawn.grid.append((left, y, left + step * len(titles), y))
            drawn.texts.append(Text(left - 6, y, "end", self._tick_text(tick)))
        for index, (title, one) in enumerate(zip(titles, self.summaries, strict=True)):
            x, ys = left + step * (index + 0.5), y_of(one.values)
            xs = x + _offsets(ys, drawn.dot_size + 1, step * 0.38)
            # Dots that would be drawn on one spot are drawn once.
            drawn.dots += dict.fromkeys(zip(xs.round().tolist(), ys.round().tolist(), strict=True))
            if one.mean is not None:
                low, mean, high = y_of(one.mean + (one.sd or 0) * np.arange(-1.0, 2)).tolist()
                half = min(step * 0.42, 18)
                drawn.bars += [(x - half, mean, x + half, mean), (x, low, x, high)]
                drawn.bars += [(x - half / 3, y, x + half / 3, y) for y in (low, high)]
            drawn.texts.append(
                Text(x, bottom + 12, "end" if is_slanted else "middle", title, is_slanted)
            )
        return drawn

    def svg(self, color: str) -> str:
        width, height = max(320, 150 + _NARROWEST * len(self.titles)), 240
        drawn = self.drawing(width, height)
        dots = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in drawn.dots)
        texts = "".join(
            f'<text transform="translate({x:.0f} {y:.0f}) rotate({SLANT * is_slanted})" dy="4" '
            f'text-anchor="{anchor}">{escape(text)}</text>'
            for x, y, anchor, text, is_slanted in drawn.texts
        )
        return (
            f'<svg role="img" aria-label="{escape(self.quantity.title)}" width="{width}" '
            f'viewBox="0 0 {width} {height}"><path class="grid" d="{_path(drawn.grid)}"/>'
            f'<path class="dots" stroke="{color}" stroke-width="{drawn.dot_size}" d="{dots}"/>'
            f'<path class="bars" d="{_path(drawn.bars)}"/>{texts}</svg>'
        )

    @property
    def _short_titles(self) -> list[str]:
        return [
            one if len(one) <= _LONGEST_TITLE else f"…{one[1 - _LONGEST_TITLE :]}"
            for one in self.titles
        ]

    def _ticks(self, height: float) -> list[float]:
        """Round values that span 0, the dots and the bars."""
        ends = [(one.mean or 0) + way * (one.sd or 0) for one in self.summaries for way in (-1, 1)]
        values = np.concatenate([[0], ends, *(one.values for one in self.summaries)])
        low, high = float(values.min()), float(values.max())
        high, count = high if high > low else 1.0, 6 if height > 180 else 4
        power = 10 ** math.floor(math.log10((high - low) / count))
        step = next(n * power for n in (1, 2, 5, 10) if n * power * count >= (high - low) * 0.999)
        return [n * step for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]

    def _tick_text(self, value: float) -> str:
        return f"{100 * value:.6g}%" if self.quantity.is_fraction else f"{value:,.10g}"


def _path(lines: Sequence[Line]) -> str:
    return "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*line) for line in lines)


def _offsets(heights: Floats, dot: float, widest: float) -> Floats:
    """How far aside each dot goes, so that those of about one height do not hide each other."""
    rows = np.floor(heights / dot).astype(int)
    offsets = np.zeros(len(heights))
    for row in np.unique(rows):
        count = np.count_nonzero(rows == row)
        offsets[rows == row] = (np.arange(count) - (count - 1) / 2) * dot
    return offsets * min(1, widest / max(float(np.abs(offsets).max(initial=0)), 1e-9))
