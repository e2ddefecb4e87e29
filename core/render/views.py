"""The ways of drawing labels over a photograph."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Array, Bytes, read_only
from core.base.jit import kernel
from core.base.label_maps import look_up
from core.base.parallel import map_bands
from core.evaluation.silhouette import BIN_VALUES
from core.images.truth import Truth
from core.models.classes import MappedClass
from core.models.false_colors import FALSE_COLORS

UNCLASSIFIED_COLOR = (255, 0, 255)
EXCLUDED_COLOR = (128, 128, 128)
SILHOUETTE_STOPS = {
    -0.5: (178, 24, 43),
    0.0: (250, 160, 70),
    0.3: (250, 245, 200),
    1: (25, 90, 170),
}
WRONG_COLOR = (235, 40, 60)
DOUBT_LEVELS = 64
_SURE_SHADE, _DOUBT_GLOW = (20, 24, 36, 110), (255, 190, 20, 235)

_MIX, _ALPHA, _EDGE = 3, 4, 5  # A palette row: color, these, then the outline's color.
_ROW = 9
_DIMMED_LEVEL, _DIMMED_SHARE = 30, 48  # Unlit pixels keep this much of 256, over that gray.


class View(Enum):
    ORIGINAL = "Original", "The image as it is clustered, with any added noise"
    SEGMENTS = "Segments", "Each pixel in its cluster's color"
    OVERLAY = "Overlay", "False colors over the image"
    OUTLINES = "Outlines", "The borders between clusters"
    LAYERS = "Layers", "One layer per cluster"
    SILHOUETTE = "Silhouette", "How firmly each pixel belongs to its cluster"
    TRUTH = "Truth", "The classes that were read from the mask"
    WRONG = "Wrong", "The pixels that disagree with the truth"
    COMPOSITE = "Composite", "The visible layers together, in any new colors"
    DOUBT = "Doubt", "Where the model is unsure, and a stroke would help most"

    def __init__(self, title: str, description: str) -> None:
        self.title, self.description = title, description

    @property
    def needs_truth(self) -> bool:
        return self in (View.TRUTH, View.WRONG)

    @property
    def shows_classes(self) -> bool:
        """Whether any moment of any run can be shown this way."""
        return not self.needs_truth and self not in (View.SILHOUETTE, View.DOUBT)


@dataclass(frozen=True)
class DisplayOptions:
    """Display choices, none of which changes a result."""

    view: View = View.SEGMENTS
    false_colors: bool = False
    opacity: float = 0.4
    hidden: frozenset[int] = frozenset()
    selected: frozenset[int] = frozenset()


def false_colors(classes: Sequence[MappedClass]) -> Bytes:
    return np.array([one.color for one in classes], np.uint8).reshape(-1, 3)


def palette(options: DisplayOptions, means: Array, classes: Sequence[MappedClass] = ()) -> Bytes:
    """How `compose` draws each label, for classes with these mean colors."""
    rows, k, view = _clear_palette(), len(means), options.view
    if view is View.SILHOUETTE:
        stops = np.array(list(SILHOUETTE_STOPS.values()))
        ramp = [np.interp(BIN_VALUES, list(SILHOUETTE_STOPS), channel) for channel in stops.T]
        rows[: len(BIN_VALUES), : _MIX + 1] = np.c_[*ramp, np.full(len(BIN_VALUES), 255)]
        return rows
    if view is View.DOUBT:
        rows[:DOUBT_LEVELS, : _MIX + 1] = np.linspace(_SURE_SHADE, _DOUBT_GLOW, DOUBT_LEVELS)
        return rows
    if view is View.WRONG:
        rows[:2, : _MIX + 1] = (255, 255, 255, 110), (*WRONG_COLOR, 230)
        return rows
    # Mean colors over the photograph that they come from would show nothing.
    in_means = view is View.SEGMENTS and not options.false_colors
    contrasting = false_colors(classes) if classes else FALSE_COLORS[:k]
    rows[:k, :_MIX] = np.rint(means) if in_means else contrasting
    rows[:k, _MIX] = {View.SEGMENTS: 255, View.OVERLAY: round(255 * options.opacity)}.get(view, 0)
    rows[:k, _EDGE] = view is View.OUTLINES
    rows[:k, _EDGE + 1 :] = contrasting
    for index, one in enumerate(classes if view is View.OVERLAY else ()):
        rows[index, _MIX] *= not one.background
    for index in options.selected & set(range(k)) if view in (View.SEGMENTS, View.OVERLAY) else ():
        rows[index, _EDGE:] = 1, 255, 255, 255
    for index in options.hidden & set(range(k)):
        rows[index, [_MIX, _EDGE]] = 0
        rows[index, _ALPHA] = 0 if view is View.SEGMENTS else 255
    return rows


def draw_strokes(picture: Bytes, marks: Bytes, classes: Sequence[MappedClass]) -> Bytes:
    """The picture under marks in their classes' colors, edged in white. UNCLASSIFIED is no mark."""
    rows = np.zeros((256, _ROW), np.uint8)
    rows[:, _ALPHA] = 255
    rows[: len(classes), :_MIX] = false_colors(classes)
    rows[: len(classes), [_MIX, _EDGE, _EDGE + 1, _EDGE + 2, _EDGE + 3]] = 255
    return compose(picture, marks, rows)


def truth_labels(truth: Truth) -> Bytes:
    """For `compose`, which has fewer labels than a truth may have classes."""
    labels = (truth.labels % UNCLASSIFIED).astype(np.uint8, copy=False)
    return labels if truth.included is None else labels | ~truth.included * np.uint8(EXCLUDED)


def grid_shape(count: int, aspect: float) -> tuple[int, int]:
    """The rows and columns that show tiles largest, in a space `aspect` times as wide as one."""
    columns = max(range(1, count + 1), key=lambda c: min(aspect / c, 1 / math.ceil(count / c)))
    rows = math.ceil(count / columns)
    return rows, math.ceil(count / rows)


def layer_palette(shown: Collection[int]) -> Bytes:
    rows = np.zeros((256, _ROW), np.uint8)
    rows[list(shown), _ALPHA] = 255
    return rows


def compose(photo: Bytes, labels: Bytes, rows: Bytes) -> Bytes:
    """RGBA, of the photograph's shape."""
    out, labels = np.empty_like(photo), read_only(labels)
    map_bands(lambda band: _compose(photo, labels, rows, band.start, band.stop, out), photo)
    return out


def selection_light(labels: Bytes, selected: Collection[int]) -> Bytes:
    table = np.zeros(256, np.uint8)
    table[list(selected)] = 255
    return look_up(table, labels)


def dim(picture: Bytes, light: Bytes) -> None:
    """Darken an RGBA picture in place, except as far as `light`, from 0 to 255, falls on it."""
    light = read_only(light)
    map_bands(lambda band: _dim(picture[band], light[band]), picture)


@kernel
def _dim(picture: Bytes, light: Bytes) -> None:
    for y in range(len(picture)):
        line, lights = picture[y], light[y]
        for x in range(len(line)):
            share = _DIMMED_SHARE + (256 - _DIMMED_SHARE) * np.int64(lights[x]) // 255
            for c in range(3):
                line[x, c] = (line[x, c] * share + _DIMMED_LEVEL * (256 - share)) >> 8


def _clear_palette() -> Bytes:
    rows = np.zeros((256, _ROW), np.uint8)
    rows[:, _ALPHA] = 255
    rows[UNCLASSIFIED, : _MIX + 1] = *UNCLASSIFIED_COLOR, 255
    rows[EXCLUDED, : _MIX + 1] = *EXCLUDED_COLOR, 200
    return rows


@kernel
def _compose(photo: Bytes, labels: Bytes, rows: Bytes, top: int, bottom: int, out: Bytes) -> None:
    height, width = labels.shape
    for y in range(top, bottom):
        line, below = labels[y], labels[min(y + 1, height - 1)]
        source, target = photo[y], out[y]
        for x in range(width):
            label = line[x]
            mix = np.int64(rows[label, _MIX])
            for c in range(3):
                target[x, c] = (source[x, c] * (255 - mix) + rows[label, c] * mix + 127) // 255
            target[x, 3] = min(source[x, 3], rows[label, _ALPHA])
            beside = line[min(x + 1, width - 1)]
            other = beside if beside != label else below[x]
            if rows[label, _EDGE] | rows[other, _EDGE] and other != label:
                outlined = (
                    min(label, other) if rows[min(label, other), _EDGE] else max(label, other)
                )
                for c in range(3):
                    target[x, c] = rows[outlined, _EDGE + 1 + c]
