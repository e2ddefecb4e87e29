"""The playback as a GIF, of one run or several side by side."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from core.base.arrays import Floats
from core.base.parallel import map_items, progress
from core.images.viewport import Viewport
from core.models.false_colors import FALSE_COLORS
from core.render.animation import Animation, RunState, fanned_out
from core.render.views import DisplayOptions, compose, palette
from core.render.visible_labels import LabeledViewport

_FRAME_MS, _FIRST_MS, _LAST_MS = 60, 1000, 2500
_MOST_FRAMES = 90
_GAP, _HEADING, _CAPTION = 12, 28, 26
_SMOOTH = 2  # Plots are drawn this much larger, then shrunk, since Pillow does not antialias.
_PAPER, _PLOT, _INK, _FAINT, _ALARM = "white", "#eef0f4", "#1d2129", "#667085", "#c81e3c"


def write_animation(
    path: Path, animations: Mapping[str, Animation], false_colors: bool = False
) -> None:
    """`animations` are by title."""
    size = 420 if len(animations) == 1 else 280
    panes = [
        _Pane(title, animation, size, len(animations) == 1, false_colors)
        for title, animation in animations.items()
    ]
    longest = max(animation.run.iterations for animation in animations.values())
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
    def __init__(
        self, title: str, animation: Animation, size: int, wide: bool, false_colors: bool
    ) -> None:
        image = animation.sampled.image
        self._title, self._animation, self._size, self._wide = title, animation, size, wide
        self._options = DisplayOptions(false_colors=false_colors)
        self._visible = LabeledViewport(image, Viewport.whole(image, size))
        self._height = max(self._visible.viewport.height, size // 2)
        self._plot_axes = animation.cloud.axes
        self._axes = list(self._plot_axes.default[:2])
        self._low, self._high = animation.extent()[:, self._axes]
        self._plot_size = np.array([size, self._height if wide else size * 3 // 4]) * _SMOOTH
        (left, bottom), (right, top), (width, height) = self._low, self._high, self._plot_size
        cloud = animation.cloud.picture(
            (self._axes[0], self._axes[1]), ((left, right), (bottom, top)), (width, height), 4
        )
        self._plot = PIL.Image.new("RGB", (width, height), _PLOT)
        self._plot.paste(dots := PIL.Image.fromarray(cloud), mask=dots)
        across, up = (self._plot_axes.names[axis] for axis in self._axes)
        draw = ImageDraw.Draw(self._plot)
        draw.text((width / 2, height - 8), across, _FAINT, _font(13 * _SMOOTH), "md")
        draw.text((10, height / 2), up, _FAINT, _font(13 * _SMOOTH), "lm")

    def at(self, time: float) -> PIL.Image.Image:
        run_state, size = self._animation.at(time), self._size
        canvas, plot = self._canvas(run_state), self._color_plot(run_state)
        corner = (size + 2 * _GAP, _HEADING) if self._wide else (_GAP, _HEADING + self._height + 8)
        pane = PIL.Image.new("RGB", (corner[0] + size, corner[1] + plot.height + _CAPTION), _PAPER)
        offset = (size - canvas.width) // 2, (self._height - canvas.height) // 2
        pane.paste(canvas, (_GAP + offset[0], _HEADING + offset[1]), canvas)
        pane.paste(plot, corner)
        frame, draw = run_state.frame, ImageDraw.Draw(pane)
        draw.text((_GAP, 6), self._title, _INK, _font(16))
        caption = f"Iteration {run_state.index}, error {frame.error:,.1f}"
        draw.text((_GAP, pane.height - 21), caption, _FAINT, _font(13))
        if frame.empty:
            draw.text(
                (pane.width, pane.height - 21), f"{frame.empty} empty", _ALARM, _font(13), "ra"
            )
        return pane

    def _canvas(self, run_state: RunState) -> PIL.Image.Image:
        labels = self._visible.labels(self._animation.model(run_state))
        rows = palette(self._options, run_state.mean_colors)
        return PIL.Image.fromarray(compose(self._visible.photo, labels, rows))

    def _on_plot(self, prototypes: Floats) -> Floats:
        unit = (self._plot_axes.project(prototypes)[..., self._axes] - self._low) / (
            self._high - self._low
        )
        return np.asarray((unit * (1, -1) + (0, 1)) * self._plot_size)

    def _color_plot(self, run_state: RunState) -> PIL.Image.Image:
        plot = self._plot.copy()
        draw, radius = ImageDraw.Draw(plot), 9 * _SMOOTH
        trails = self._on_plot(
            np.r_[self._animation.path[: run_state.index + 1], run_state.prototypes[None]]
        )
        for k in range(self._animation.run.k):
            draw.line(trails[:, k].ravel().tolist(), tuple(FALSE_COLORS[k]), 2 * _SMOOTH, "curve")
        font = _font(math.floor(radius * 1.15))
        for k, center in enumerate(fanned_out(trails[-1], 2 * radius).tolist()):
            color, empty = tuple(FALSE_COLORS[k]), not run_state.frame.counts[k]
            draw.circle(center, radius, _PLOT if empty else color, color if empty else _PAPER, 3)
            draw.text(center, str(k + 1), color if empty else _PAPER, font, "mm")
        return plot.reduce(_SMOOTH)
