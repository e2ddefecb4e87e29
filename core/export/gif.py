"""One run or several side by side, as an animation or as a figure of one moment."""

import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from core.base.arrays import Bytes, Floats
from core.base.parallel import map_items, progress
from core.images.viewport import Viewport
from core.models.false_colors import FALSE_COLORS
from core.render.animation import Animation, RunState
from core.render.comparison import Comparison
from core.render.marker_layout import fanned_out, number_places
from core.render.point_cloud import dots_picture
from core.render.series import SLIDE
from core.render.views import DisplayOptions, compose, palette
from core.render.visible_labels import LabeledViewport

_FRAME_MS, _FIRST_MS, _LAST_MS = 60, 1000, 3500
_MOST_FRAMES = 90
_SMOOTH = 2  # Markers are drawn this much larger, then shrunk, since Pillow does not antialias.
_PAPER, _PLOT, _INK, _FAINT, _ALARM = "#ffffff", "#eef0f4", "#1d2129", "#5b6475", "#c81e3c"


@dataclass(frozen=True)
class Sheet:
    """What is drawn, apart from the time."""

    comparison: Comparison
    false_colors: bool = False
    slide: bool = False
    """Whether it fills SLIDE, and is not just as large as a web page needs."""

    def write_animation(self, path: Path) -> None:
        drawing = _Drawing(self)
        # Most of the movement comes early, so that is where the frames go.
        steps = np.linspace(0, 1, min(8 * drawing.length, _MOST_FRAMES) + 1)
        times = (drawing.length * steps ** (1 + (drawing.length > 11))).tolist()

        def frame_at(time: float) -> PIL.Image.Image:
            return drawing.at(time).quantize(method=PIL.Image.Quantize.FASTOCTREE)

        frames = []
        for start in range(0, len(times), 8):
            progress(start, len(times))
            frames += map_items(frame_at, times[start : start + 8])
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

    def write_figure(self, path: Path, time: float) -> None:
        _Drawing(self).at(time).save(path, "PNG")


@cache
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(round(size))


class _Drawing:
    """A single run has its image beside its plot. Several have theirs above."""

    def __init__(self, sheet: Sheet) -> None:
        animations = sheet.comparison.animations
        count, image = len(animations), next(iter(animations.values())).sampled.image
        self.length = sheet.comparison.length
        self._verdict, self._text = sheet.comparison.sentence, 28 if sheet.slide else 14
        text, gap, across = self._text, self._text, max(count, 2)
        width = (SLIDE[0] - gap) // across - gap if sheet.slide else 420 if count == 1 else 280
        shown = round(width * min(max(image.height / image.width, 0.5), 1))
        margins = round(text * (7.4 if sheet.comparison.sentence else 4.6))
        if count == 1:
            image_height = plot_height = SLIDE[1] - margins if sheet.slide else shown
        elif sheet.slide:
            image_height = min(shown, (SLIDE[1] - margins) // 2)
            plot_height = SLIDE[1] - margins - image_height - gap // 2
        else:
            image_height, plot_height = shown, width * 4 // 5
        top = round(2.4 * text)
        plot_corner = (width + gap, top) if count == 1 else (0, top + image_height + gap // 2)
        self._bottom = plot_corner[1] + plot_height
        self._size = (
            SLIDE if sheet.slide else (across * (width + gap) + gap, self._bottom + margins - top)
        )
        alike = len({one.sampled.space for one in animations.values()}) == 1
        paths = [one.path for one in animations.values()]
        self._panes = [
            (
                (gap + index * (width + gap), title),
                _Canvas(
                    animation,
                    (width, image_height),
                    sheet.false_colors,
                    sheet.comparison.cleaned.get(title),
                ),
                _Plot(animation, paths if alike else [animation.path], (width, plot_height), text),
            )
            for index, (title, animation) in enumerate(animations.items())
        ]
        self._top, self._plot_corner, self._width = top, plot_corner, width

    def at(self, time: float) -> PIL.Image.Image:
        sheet, text = PIL.Image.new("RGB", self._size, _PAPER), self._text
        draw = ImageDraw.Draw(sheet)
        for (left, title), canvas, plot in self._panes:
            state = canvas.animation.at(time)
            picture, (x, y) = canvas.at(state)
            sheet.paste(picture, (left + x, self._top + y), picture)
            sheet.paste(plot.at(state), (left + self._plot_corner[0], self._plot_corner[1]))
            draw.text((left, self._top - text / 2), title, _INK, _font(1.2 * text), "ls")
            line, frame = self._bottom + 1.5 * text, state.frame
            caption = f"Iteration {state.index}, error {frame.error:,.1f}"
            draw.text((left, line), caption, _FAINT, _font(0.88 * text), "ls")
            if frame.empty:
                right = left + self._plot_corner[0] + self._width
                draw.text((right, line), f"{frame.empty} empty", _ALARM, _font(0.88 * text), "rs")
        if self._verdict and time >= self.length:
            lines = textwrap.fill(self._verdict, int(1.85 * self._size[0] / text))
            middle = self._size[0] / 2, self._bottom + 3.5 * text
            draw.multiline_text(middle, lines, _INK, _font(text), "mm", align="center")
        return sheet


class _Canvas:
    def __init__(
        self, animation: Animation, room: tuple[int, int], false_colors: bool, cleaned: Bytes | None
    ) -> None:
        image = animation.sampled.image
        scale = min(room[0] / image.width, room[1] / image.height)
        view = Viewport.whole(image, max(int(scale * max(image.width, image.height)), 1))
        self.animation, self._visible = animation, LabeledViewport(image, view)
        self._options, self._cleaned = DisplayOptions(false_colors=false_colors), cleaned
        self._corner = (room[0] - view.width) // 2, (room[1] - view.height) // 2

    def at(self, state: RunState) -> tuple[PIL.Image.Image, tuple[int, int]]:
        if self._cleaned is not None and state.index == self.animation.run.iterations:
            labels = self._visible.crop(self._cleaned)
        else:
            labels = self._visible.labels(self.animation.model(state))
        picture = compose(self._visible.photo, labels, palette(self._options, state.colors))
        return PIL.Image.fromarray(picture), self._corner


class _Plot:
    def __init__(
        self, animation: Animation, paths: list[Floats], size: tuple[int, int], text: float
    ) -> None:
        """It has room for all of `paths`, so that runs side by side share one scale."""
        cloud, axes = animation.cloud, animation.cloud.axes
        self._animation, self._text = animation, text * _SMOOTH
        self._projection, self._size = axes.flat(*axes.widest), np.array(size) * _SMOOTH
        points = cloud.projected(self._projection)[:, :2]
        moving = (self._projection.project(path)[..., :2].reshape(-1, 2) for path in paths)
        seen = np.vstack([points, *moving])
        self._center = (seen.min(axis=0) + seen.max(axis=0)) / 2
        self._scale = 0.84 / ((np.ptp(seen, axis=0) / self._size).max() or 1)
        width, height = self._size.tolist()
        dots = dots_picture(
            self._place(points)[::-1],
            cloud.colors[::-1],
            (width, height),
            self._text / 11,
            (90, 96, 110),
        )
        self._base = PIL.Image.new("RGB", (width, height), _PLOT)
        layer = PIL.Image.frombuffer("RGBa", (width, height), dots.tobytes()).convert("RGBA")
        self._base.paste(layer, mask=layer)
        draw, font = ImageDraw.Draw(self._base), _font(0.85 * self._text)
        across, up = (axes.names[axis] for axis in axes.widest)
        draw.text((width - self._text / 2, height - self._text / 2), across, _FAINT, font, "rs")
        draw.text((self._text / 2, self._text / 2), up, _FAINT, font, "lt")

    def _place(self, points: Floats) -> Floats:
        return np.asarray((points[..., :2] - self._center) * self._scale * (1, -1) + self._size / 2)

    def at(self, state: RunState) -> PIL.Image.Image:
        plot, radius = self._base.copy(), 0.36 * self._text
        draw, line = ImageDraw.Draw(plot), max(round(self._text / 9), 1)
        path = np.r_[self._animation.path[: state.index + 1], state.prototypes[None]]
        trails = self._place(self._projection.project(path))
        for k in range(self._animation.run.k):
            draw.line(trails[:, k].ravel().tolist(), tuple(FALSE_COLORS[k]), line, "curve")
        font = _font(0.85 * self._text)
        centers = fanned_out(trails[-1], 2.4 * radius)
        for k, (x, y) in enumerate(centers.tolist()):
            fill = tuple(state.colors[k].round().astype(int)) if state.frame.counts[k] else _PLOT
            draw.circle((x, y), radius + line, _PAPER)
            draw.circle((x, y), radius, fill, tuple(FALSE_COLORS[k]), line)
        for k, place in enumerate(number_places(centers, 2.5 * radius).tolist()):
            draw.text(place, str(k + 1), _INK, font, "mm", stroke_width=line, stroke_fill=_PAPER)
        return plot.reduce(_SMOOTH)
