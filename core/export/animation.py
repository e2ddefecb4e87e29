"""The playback as a GIF, of one run or several side by side."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from core.arrays import Floats
from core.clustering.spaces import SPACES
from core.display.reel import Moment, Reel, fanned_out
from core.display.viewport import Glimpse, Viewport
from core.display.views import FALSE_COLORS, Look, compose, palette
from core.parallel import map_items, progress

_FRAME_MS, _FIRST_MS, _LAST_MS = 60, 1000, 2500
_MOST_FRAMES = 90
_GAP, _HEADING, _CAPTION = 12, 28, 26
_SMOOTH = 2  # Plots are drawn this much larger, then shrunk, since Pillow does not antialias.
_PAPER, _PLOT, _INK, _FAINT, _ALARM = "white", "#eef0f4", "#1d2129", "#667085", "#c81e3c"


def write_animation(path: Path, reels: Mapping[str, Reel], false_colors: bool = False) -> None:
    """`reels` are by title."""
    size = 420 if len(reels) == 1 else 280
    panes = [
        _Pane(title, reel, size, len(reels) == 1, false_colors) for title, reel in reels.items()
    ]
    longest = max(reel.run.iterations for reel in reels.values())
    # Most of the movement comes early, so that is where the frames go.
    times = longest * np.linspace(0, 1, min(6 * longest, _MOST_FRAMES) + 1) ** (1 + (longest > 15))

    def picture(time: float) -> PIL.Image.Image:
        parts = [pane.at(time) for pane in panes]
        sheet = PIL.Image.new("RGB", (len(parts) * parts[0].width + _GAP, parts[0].height), _PAPER)
        for index, part in enumerate(parts):
            sheet.paste(part, (index * part.width, 0))
        return sheet.quantize(method=PIL.Image.Quantize.FASTOCTREE)

    frames = []
    for start in range(0, len(times), 8):
        progress(start, len(times))
        frames += map_items(picture, times[start : start + 8].tolist())
    durations = [_FIRST_MS, *[_FRAME_MS] * (len(frames) - 2), _LAST_MS][: len(frames)]
    frames[0].save(
        path,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=durations if len(frames) > 1 else _LAST_MS,
        loop=0,
        optimize=False,
    )


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class _Pane:
    def __init__(self, title: str, reel: Reel, size: int, wide: bool, false_colors: bool) -> None:
        image = reel.scene.image
        self._title, self._reel, self._size, self._wide = title, reel, size, wide
        self._look = Look(false_colors=false_colors)
        self._glimpse = Glimpse(image, Viewport.whole(image, size))
        self._height = max(self._glimpse.viewport.height, size // 2)
        space = SPACES[reel.scene.space.space]
        self._axes = list(space.plotted[:2])
        self._low, self._high = reel.extent()[:, self._axes]
        self._plot_size = np.array([size, self._height if wide else size * 3 // 4]) * _SMOOTH
        (left, bottom), (right, top), (width, height) = self._low, self._high, self._plot_size
        cloud = reel.cloud.picture(
            (self._axes[0], self._axes[1]), ((left, right), (bottom, top)), (width, height), 4
        )
        self._plot = PIL.Image.new("RGB", (width, height), _PLOT)
        self._plot.paste(dots := PIL.Image.fromarray(cloud), mask=dots)
        across, up = (space.axes[axis] for axis in self._axes)
        draw = ImageDraw.Draw(self._plot)
        draw.text((width / 2, height - 8), across, _FAINT, _font(13 * _SMOOTH), "md")
        draw.text((10, height / 2), up, _FAINT, _font(13 * _SMOOTH), "lm")

    def at(self, time: float) -> PIL.Image.Image:
        moment, size = self._reel.at(time), self._size
        canvas, plot = self._canvas(moment), self._color_plot(moment)
        corner = (size + 2 * _GAP, _HEADING) if self._wide else (_GAP, _HEADING + self._height + 8)
        pane = PIL.Image.new("RGB", (corner[0] + size, corner[1] + plot.height + _CAPTION), _PAPER)
        offset = (size - canvas.width) // 2, (self._height - canvas.height) // 2
        pane.paste(canvas, (_GAP + offset[0], _HEADING + offset[1]), canvas)
        pane.paste(plot, corner)
        frame, draw = moment.frame, ImageDraw.Draw(pane)
        draw.text((_GAP, 6), self._title, _INK, _font(16))
        caption = f"Iteration {moment.index}, error {frame.error:,.1f}"
        draw.text((_GAP, pane.height - 21), caption, _FAINT, _font(13))
        if frame.empty:
            draw.text(
                (pane.width, pane.height - 21), f"{frame.empty} empty", _ALARM, _font(13), "ra"
            )
        return pane

    def _canvas(self, moment: Moment) -> PIL.Image.Image:
        reel = self._reel
        labels = self._glimpse.labels(reel.scene.space, moment.prototypes, reel.run.tie_order)
        rows = palette(self._look, moment.mean_colors)
        return PIL.Image.fromarray(compose(self._glimpse.photo, labels, rows))

    def _on_plot(self, prototypes: Floats) -> Floats:
        unit = (prototypes[..., self._axes] - self._low) / (self._high - self._low)
        return np.asarray((unit * (1, -1) + (0, 1)) * self._plot_size)

    def _color_plot(self, moment: Moment) -> PIL.Image.Image:
        plot = self._plot.copy()
        draw, radius = ImageDraw.Draw(plot), 9 * _SMOOTH
        trails = self._on_plot(np.r_[self._reel.path[: moment.index + 1], moment.prototypes[None]])
        for k in range(self._reel.run.k):
            draw.line(trails[:, k].ravel().tolist(), tuple(FALSE_COLORS[k]), 2 * _SMOOTH, "curve")
        font = _font(math.floor(radius * 1.15))
        for k, center in enumerate(fanned_out(trails[-1], 2 * radius).tolist()):
            color, empty = tuple(FALSE_COLORS[k]), not moment.frame.counts[k]
            draw.circle(center, radius, _PLOT if empty else color, color if empty else _PAPER, 3)
            draw.text(center, str(k + 1), color if empty else _PAPER, font, "mm")
        return plot.reduce(_SMOOTH)
