"""Seeded flat drawings with known fills, and the ways in which people save them."""

import io
import math
import re

import numpy as np
import PIL.Image
import PIL.ImageFont
import resvg_py

from core.features.color_spaces import from_rgb
from core.images.image import Image
from core.images.srgb import hex_color

SIDE = 512
WORDS = "Harbor Coffee Roasters", "Quarterly figures, 2031", "Fresh bread daily", "Mind the gap"


def svg_of(*shapes, side=SIDE):
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {side}">'
    return opening + "".join(shapes) + "</svg>"


def circle(x, y, radius, color):
    return f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{radius:.2f}" fill="{color}"/>'


def box(x, y, width, height, color):
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{color}"/>'


def line(x1, y1, x2, y2, color, width):
    stroke = f'stroke="{color}" stroke-width="{width:.2f}"'
    return f'<path d="M{x1:.2f} {y1:.2f}L{x2:.2f} {y2:.2f}" {stroke}/>'


def distinct_colors(rng, count, apart=12):
    """Hex colors, at least this ΔE from each other and from white."""
    colors = [np.full(3, 255)]
    while len(colors) <= count:
        color = rng.integers(0, 256, 3)
        if delta_e(np.array(colors), color[None]).min() >= apart:
            colors.append(color)
    return [hex_color(color) for color in colors[1:]]


def shape(rng, color, x, y, radius):
    kind = rng.integers(5)
    turn = f'transform="rotate({rng.choice([0, rng.uniform(0, 90)]):.1f} {x:.2f} {y:.2f})"'
    if kind == 0:
        return circle(x, y, radius, color)
    if kind == 1:
        place = f'x="{x - radius:.2f}" y="{y - radius / 2:.2f}" width="{2 * radius:.2f}"'
        return f'<rect {place} height="{radius:.2f}" fill="{color}" {turn}/>'
    if kind == 2:
        ring = f'cx="{x:.2f}" cy="{y:.2f}" rx="{radius:.2f}" ry="{0.7 * radius:.2f}" fill="none"'
        return f'<ellipse {ring} stroke="{color}" stroke-width="{radius / 3:.2f}" {turn}/>'
    corners = 10 if kind == 3 else rng.integers(3, 7)
    points = []
    for i in range(corners):
        reach, angle = radius * (0.5 if kind == 3 and i % 2 else 1), math.tau * i / corners
        points.append(f"{x + reach * math.cos(angle):.2f},{y + reach * math.sin(angle):.2f}")
    return f'<polygon points="{" ".join(points)}" fill="{color}" {turn}/>'


def lettering(words, color, x, y, size):
    """As paths, so that no font need be installed."""
    font = PIL.ImageFont.load_default(96)
    mask = font.getmask(words, "1")
    ink = np.array(mask).reshape(mask.size[::-1]) > 0
    steps = np.diff(np.pad(ink, ((0, 0), (1, 1))).astype(int))
    runs = zip(*np.nonzero(steps > 0), np.nonzero(steps < 0)[1], strict=True)
    path = "".join(f"M{left} {row}H{right}v1H{left}z" for row, left, right in runs)
    place = f"translate({x:.2f} {y:.2f}) scale({size / 96:.4f})"
    return f'<path d="{path}" fill="{color}" transform="{place}"/>'


def drawing(seed, text=False, hairlines=False):
    """An SVG of 3 to 7 overlapping shapes of different colors. Text and lines reuse the darkest,
    except for a heading of its own color."""
    rng = np.random.default_rng(seed)
    heading, *colors = distinct_colors(rng, rng.integers(4, 9))
    radii = np.sort(rng.uniform(25, 130, len(colors)))[::-1]
    shapes = [
        shape(rng, color, rng.uniform(110, 400), rng.uniform(110, 300), radius)
        for color, radius in zip(colors, radii, strict=True)
    ]
    ink = min(colors, key=lambda color: rgb_of(color).sum())
    if text:
        shapes.append(lettering(rng.choice(WORDS), heading, 30, 425, rng.uniform(18, 36)))
        shapes.append(lettering(rng.choice(WORDS), ink, 30, 470, rng.uniform(9, 14)))
        shapes.append(lettering(rng.choice(WORDS), ink, 180, 200, rng.uniform(9, 14)))
    for _ in range(3 * hairlines):
        shapes.append(line(*rng.uniform(10, 410, 4), ink, rng.uniform(0.5, 1.2)))
    return svg_of(*shapes)


def render(svg, size=SIDE, background="#ffffff", **options):
    """A Pillow picture, RGBA. Without a background it is transparent."""
    png = resvg_py.svg_to_bytes(
        svg, background=background, width=size, skip_system_fonts=True, **options
    )
    return PIL.Image.open(io.BytesIO(bytes(png))).convert("RGBA")


def visible_fills(svg, background="#ffffff", size=1024):
    """The colors that show, and the share of the picture that each covers. They are counted in a
    rendering without anti-aliasing."""
    crisp = re.sub(r'shape-rendering="\w+"', "", svg)
    picture = render(crisp, size, background, shape_rendering="crisp_edges")
    counted = sorted(picture.getcolors(size * size), reverse=True)
    counts, colors = map(np.array, zip(*(one for one in counted if one[1][3] > 0), strict=True))
    return colors[:, :3].astype(float), counts / size**2


def as_image(picture):
    """What `read_image` makes of a Pillow picture."""
    pixels = np.asarray(picture.convert("RGBA"))
    alpha = np.ascontiguousarray(pixels[..., 3])
    included = None if alpha.all() else alpha > 0
    return Image(pixels[..., :3], included, None if alpha.min() == 255 else alpha)


def as_jpeg(picture, quality=80, subsampling="4:2:0"):
    file = io.BytesIO()
    picture.convert("RGB").save(file, "JPEG", quality=quality, subsampling=subsampling)
    return PIL.Image.open(file)


def pixel_art(seed, side=32, zoom=1):
    """A sprite with ramps of shades and lone pixels, and its colors."""
    rng = np.random.default_rng(seed)
    ends = np.array([rgb_of(color) for color in distinct_colors(rng, 4, 30)])
    colors = np.rint(np.vstack([ends, (ends[:2] + ends[2:]) / 2]))
    cells = rng.integers(0, 4, (side // 4, side // 4)).repeat(4, 0).repeat(4, 1)
    cells = np.where(rng.random(cells.shape) < 0.2, rng.integers(0, 6, cells.shape), cells)
    pixels = colors[cells].astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1)
    return PIL.Image.fromarray(pixels), colors[np.unique(cells)]


def rgb_of(color):
    return np.array(list(bytes.fromhex(color[1:])), float)


def delta_e(colors, others):
    """CIE76, between rows of sRGB from 0 to 255."""
    return np.linalg.norm(from_rgb(colors, "lab") - from_rgb(others, "lab"), axis=1)


def true_coverage(svg, color, size=SIDE):
    """How much of each pixel one fill covers, where colors are written as #rrggbb."""
    alone = re.sub("#[0-9a-f]{6}", lambda one: "white" if one[0] == color else "black", svg)
    return np.asarray(render(alone, size, "white" if color == "#ffffff" else "black"))[..., 0] / 255


def stacked(layers):
    """RGBA layers, the lowest first, in normal blending over nothing. From 0 to 255."""
    color = alpha = 0
    for layer in layers:
        levels = layer / np.iinfo(layer.dtype).max
        opacity = levels[..., 3:]
        color = color * (1 - opacity) + levels[..., :3] * opacity
        alpha = alpha * (1 - opacity) + opacity
    return 255 * np.dstack([color / np.maximum(alpha, 1e-9), alpha])
