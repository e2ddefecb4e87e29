"""The parts of a photograph's pixels along the borders of its classes.

The pure colors are read a few pixels to either side, in the direction in which they differ most.
"""

import numpy as np

from core.artwork.parts import CLASS, COLOR, FIELDS, SHARE, UNMIXED, WHOLE
from core.base.arrays import Array, Bytes, read_only
from core.base.jit import inlined, kernel
from core.images.image import Image

_REACH = 3
_FAINT = 12.0
"""Levels of contrast, below which a pixel's color says less about its shares than its place."""

Color = tuple[float, float, float]


def photo_parts(image: Image, labels: Bytes, rows: slice, slots: Array) -> Array:
    """Fill in these rows of `slots`, and return their parts."""
    top, bottom = max(rows.start - _REACH, 0), min(rows.stop + _REACH, image.height)
    margins = (_REACH - (rows.start - top), _REACH - (bottom - rows.stop)), (_REACH, _REACH)
    pixels = read_only(np.pad(image.pixels[top:bottom], (*margins, (0, 0)), "edge"))
    classes = labels[top:bottom].astype(np.int16)
    if image.alpha is not None:  # What cannot be seen has no color to mix.
        classes[image.alpha[top:bottom] == 0] = -1
    classes = np.pad(classes, margins, "edge")
    _count_others(classes, slots[rows])
    parts = np.empty((np.count_nonzero(slots[rows]), 2, FIELDS), pixels.dtype)
    count = _unmix(pixels.reshape(-1), classes.reshape(-1), image.white, slots[rows], parts)
    return parts[:count].copy()


@kernel
def _count_others(classes: Array, out: Array) -> None:
    """In sixteenths, how much of each pixel's 3×3 has another class, doubled; plus 1 if any
    pixel two steps away has."""
    for y in range(len(out)):
        at = y + _REACH
        far_above, above, row = classes[at - 2, 1:], classes[at - 1, 1:], classes[at, 1:]
        below, far_below, line = classes[at + 1, 1:], classes[at + 2, 1:], out[y]
        for x in range(len(line)):
            own = row[x + 2]
            sides = np.int16(above[x + 2] != own) + np.int16(below[x + 2] != own)
            sides += np.int16(row[x + 1] != own) + np.int16(row[x + 3] != own)
            corners = np.int16(above[x + 1] != own) + np.int16(above[x + 3] != own)
            corners += np.int16(below[x + 1] != own) + np.int16(below[x + 3] != own)
            far = (far_above[x + 2] != own) | (far_below[x + 2] != own)
            far |= (row[x] != own) | (row[x + 4] != own)
            line[x] = (4 * sides + 2 * corners + far) * (own >= 0)


@inlined
def _color(pixels: Array, at: int) -> Color:
    first = np.uint64(3 * at)
    second, third = first + np.uint64(1), first + np.uint64(2)
    return float(pixels[first]), float(pixels[second]), float(pixels[third])


@inlined
def _minus(a: Color, b: Color) -> Color:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def _dot(a: Color, b: Color) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _sides(pixels: Array, classes: Array, at: int, stride: int) -> tuple[int, int]:
    """The step to a pixel of another class, with one of a different class as far behind; and how
    many steps away they are. It is 0 if this pixel is between no two such."""
    color, own = _color(pixels, at), classes[at]
    most, direction = -1.0, 0
    for reach in (_REACH, 1):
        for step in (1, stride, stride + 1, stride - 1):
            a, b = at - reach * step, at + reach * step
            of_a, of_b = classes[np.uint64(a)], classes[np.uint64(b)]
            if of_a == of_b or (of_a | of_b) < 0:
                continue
            to_a, to_b = _minus(_color(pixels, a), color), _minus(_color(pixels, b), color)
            aa, bb, ab = _dot(to_a, to_a), _dot(to_b, to_b), _dot(to_a, to_b)
            contrast = aa + bb - 2 * ab
            # A sliver of a third class along an edge is only a blend of its two sides.
            is_between = ab < 0 and ab * ab > 0.85 * aa * bb
            is_on_side = (own == of_a) | (own == of_b)
            toward = -step if own == of_b else step
            if is_on_side:  # The other class has to begin within two pixels.
                is_on_side = classes[at + min(reach, 2) * toward] == classes[at + reach * toward]
            if contrast > most and (is_on_side or (is_between and own != of_a and own != of_b)):
                most, direction = contrast, toward
        if direction:
            return direction, reach
    return 0, 0


@kernel
def _unmix(pixels: Array, classes: Array, white: int, slots: Array, parts: Array) -> int:
    count, stride, faint = 0, slots.shape[1] + 2 * _REACH, (_FAINT * white / 255) ** 2
    for y in range(len(slots)):
        line = slots[y]
        for x in range(len(line)):
            others, at = line[x], (y + _REACH) * stride + x + _REACH
            line[x] = UNMIXED
            if others == 0:
                continue
            step, reach = _sides(pixels, classes, at, stride)
            if reach == 0:
                continue
            near, far = at - reach * step, at + reach * step
            color, start = _color(pixels, at), _color(pixels, near)
            across = _minus(_color(pixels, far), start)
            contrast = _dot(across, across) + 1e-9
            by_color = max(_dot(_minus(color, start), across) / contrast, 0.0)
            if classes[near] != classes[at]:
                share = int(WHOLE * by_color + 0.5) * (contrast > 9 * faint)
            elif others > 1:
                trust = contrast * contrast / (contrast * contrast + faint * faint)
                by_place = min((others >> 1) / 16, 0.45)
                share = int(WHOLE * (trust * min(by_color, 0.75) + (1 - trust) * by_place) + 0.5)
            else:  # Further from the border, only the tail of a slope is mixed.
                rise = _dot(_minus(_color(pixels, at + step), color), across) / contrast
                is_tail = contrast > 9 * faint and rise > 0.08
                share = int(WHOLE * min(by_color, 0.3) + 0.5) * is_tail
            if share < 8 or share >= WHOLE:
                continue
            if share > WHOLE // 2:
                near, far, share = far, near, WHOLE - share
            greater, lesser, pure = parts[count, 0], parts[count, 1], _color(pixels, far)
            greater[CLASS], greater[SHARE] = classes[near], WHOLE - share
            lesser[CLASS], lesser[SHARE] = classes[far], share
            per_greater, per_lesser = 1 / (WHOLE - share), 1 / share
            for c in range(3):  # The two mix to just the pixel's color.
                rest = min(max((WHOLE * color[c] - share * pure[c]) * per_greater, 0), white)
                greater[COLOR + c] = int(rest + 0.5)
                lesser[COLOR + c] = int(
                    (WHOLE * color[c] - (WHOLE - share) * rest) * per_lesser + 0.5
                )
            line[x] = count
            count += 1
    return count
