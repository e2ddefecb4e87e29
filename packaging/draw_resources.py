"""Draw the icon, the synthetic samples with their truth, and the thumbnails, into `resources`.

Run it from the project's folder: PYTHONPATH=. python packaging/draw_resources.py
"""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageOps
from PIL.PngImagePlugin import PngInfo
from scipy import ndimage

from core.base.arrays import Array, Floats, Mask
from resources import ICON, SAMPLES

WIDTH, HEIGHT = 640, 480
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(float)
THUMBNAIL_SIZE = (240, 180)
IRON = ("#00000c", "#1c0078", "#7a009c", "#c2158a", "#e8501c", "#f99400", "#ffd51e", "#fffff0")


def rgb(color: str) -> Floats:
    return np.array(ImageColor.getrgb(color), float)


def mix(first: str, second: str, share: Floats) -> Floats:
    return rgb(first) + (rgb(second) - rgb(first)) * share[..., None]


def clouds(random: np.random.Generator, size: float | tuple[float, float]) -> Floats:
    """Smooth noise of unit spread, with features of about `size` pixels."""
    field = ndimage.gaussian_filter(random.standard_normal((HEIGHT, WIDTH)), size)
    return np.asarray((field - field.mean()) / field.std())


def blob(random: np.random.Generator, x: float, y: float, radius: float, wobble: float) -> Floats:
    """Distance from the center of an uneven disc: 1 on its outline."""
    angle = np.arctan2(Y - y, X - x)
    waves = sum(
        random.normal(0, 2 * wobble / n**2) * np.cos(n * angle + random.uniform(0, 7))
        for n in (2, 3, 4, 5)
    )
    return np.asarray(np.hypot(X - x, Y - y) / (radius * (1 + waves)))


def box(left: int, top: int, right: int, bottom: int) -> Mask:
    return polygon((left, top), (right, top), (right, bottom), (left, bottom))


def polygon(*corners: tuple[int, int]) -> Mask:
    canvas = Image.new("1", (WIDTH, HEIGHT))
    ImageDraw.Draw(canvas).polygon(corners, fill=1)
    return np.array(canvas)


def to_image(values: Array) -> Image.Image:
    return Image.fromarray(np.rint(values).clip(0, 255).astype(np.uint8))


class Scene:
    """A picture and its truth, painted together so that they cannot disagree."""

    def __init__(self, background: Floats, *classes: str) -> None:
        self.values = background
        self.classes = classes
        self.labels = np.zeros(background.shape[:2], np.uint8)

    def paint(self, name: str, shape: Mask, values: Floats | float) -> None:
        self.values[shape] = np.broadcast_to(values, self.values.shape)[shape]
        self.labels[shape] = self.classes.index(name)

    def save(self, picture: Image.Image, path: Path, truth_path: Path) -> None:
        picture.save(path, optimize=True)
        pixels = np.asarray(picture)
        means = [pixels[self.labels == index].mean(axis=0) for index in range(len(self.classes))]
        truth = Image.fromarray(self.labels)
        truth.putpalette(np.array(means, np.uint8).tobytes())
        names = PngInfo()
        names.add_text("Chromaseg", json.dumps(self.classes))
        truth.save(truth_path, pnginfo=names, optimize=True)


def blood_smear() -> tuple[Scene, Image.Image]:
    random = np.random.default_rng(3)
    plasma = rgb("#f5eee8") + clouds(random, 40)[..., None]
    scene = Scene(plasma, "Background", "Red cell", "Cytoplasm", "Nucleus")
    white_cells = [(170, 150, 58, 4), (455, 305, 62, 3), (500, 95, 46, 1), (185, 375, 54, 2)]

    taken = [(float(x), float(y), radius + 3.0) for x, y, radius, _ in white_cells]
    mottle = clouds(random, 4)
    for x, y, radius in random.uniform((-10, -10, 22), (WIDTH + 10, HEIGHT + 10, 27), (900, 3)):
        if all(np.hypot(x - u, y - v) > radius + other - 1 for u, v, other in taken):
            taken.append((x, y, radius))
            distance = blob(random, x, y, radius, 0.07)
            center = blob(
                random, x + random.normal(0, 1.5), y + random.normal(0, 1.5), radius, 0.12
            )
            pallor = random.uniform(0.4, 0.8) * np.exp(-((center / 0.47) ** 3))
            rim = 0.22 * distance.clip(0, 1) ** 10
            light = (X - x + Y - y) / radius * -0.05 + random.normal(0.1, 0.04) + 0.02 * mottle
            scene.paint("Red cell", distance < 1, mix("#d4707c", "#f7e2de", pallor + rim + light))

    cytoplasm = mix("#a592d2", "#d3c6ea", 0.5 + 0.2 * clouds(random, 1) + 0.1 * clouds(random, 6))
    chromatin = mix("#3c1a74", "#7a45a8", 0.45 + 0.2 * clouds(random, 2))
    for x, y, radius, lobes in white_cells:
        scene.paint("Cytoplasm", blob(random, x, y, radius, 0.06) < 1, cytoplasm)
        angles = random.uniform(0, 7) + np.arange(lobes) * (0.5 + 3.2 / lobes)
        orbit, size = (0.12, 0.7) if lobes == 1 else (0.29 + 0.06 * lobes, 0.49 - 0.055 * lobes)
        centers = [(x + orbit * radius * np.cos(a), y + orbit * radius * np.sin(a)) for a in angles]
        nucleus = np.any([blob(random, u, v, size * radius, 0.16) < 1 for u, v in centers], axis=0)
        turned = (np.arctan2(Y - y, X - x) - angles[0]) % (2 * np.pi)
        strand = (abs(np.hypot(X - x, Y - y) - orbit * radius) < 4) & (turned < np.ptp(angles))
        rounded = ndimage.gaussian_filter((nucleus | strand).astype(float), 2.5) > 0.5
        scene.paint("Nucleus", rounded, chromatin)

    vignette = 1 - 0.07 * (np.hypot(X - WIDTH / 2, Y - HEIGHT / 2) / 400) ** 2
    focused = ndimage.gaussian_filter(scene.values, (0.9, 0.9, 0)) * vignette[..., None]
    return scene, to_image(focused + random.normal(0, 1.0, (HEIGHT, WIDTH, 1)))


def thermal_scene() -> tuple[Scene, Image.Image]:
    """A house on a winter night, in temperatures from 0 to 1."""
    random = np.random.default_rng(5)
    sky = 0.02 + 0.06 * Y / HEIGHT + 0.008 * clouds(random, (12, 60))
    scene = Scene(sky, "Sky", "Ground and trees", "Roof", "Wall", "Heat leak")
    drift, leaves = clouds(random, 18), clouds(random, 2.5)

    horizon = Y - 6 * np.sin(X / 90) > 352
    glow = 0.07 * np.exp(-(((X - 330) / 230) ** 2) - ((Y - 400) / 35) ** 2)
    scene.paint("Ground and trees", horizon, 0.23 + glow + 0.012 * clouds(random, (1.5, 9)))
    for x, y, radius in ((52, 235, 62), (598, 262, 52)):
        crown = blob(random, x, y, radius, 0.2) + 0.06 * leaves < 1
        scene.paint("Ground and trees", box(x - 6, y, x + 6, 375), 0.27 + 0.005 * leaves)
        scene.paint("Ground and trees", crown, 0.24 + 0.022 * leaves)

    windows = [(x, y, x + 50, y + 52) for x in (160, 245, 330) for y in (212, 306)]
    windows[3:4] = [(445, 312, 515, 356), (247, 306, 293, 398)]
    leaks = np.any([box(*window) for window in windows], axis=0)
    halo = 0.12 * ndimage.gaussian_filter(leaks.astype(float), 9)
    bricks = (Y % 9 < 1) | ((X + Y // 9 * 11) % 22 < 1)
    wall = 0.62 + halo + 0.012 * drift + 0.018 * bricks + 0.04 * np.exp(-(((Y - 283) / 5) ** 2))
    scene.paint("Wall", box(132, 190, 408, 400) | box(408, 285, 545, 400), wall)

    tiles = 0.42 + 0.014 * drift + 0.03 * ((Y + 2 * abs(np.sin(X / 5))) % 11 / 11 - 0.5)
    scene.paint("Roof", polygon((108, 194), (178, 88), (362, 88), (432, 194)), tiles)
    scene.paint("Roof", polygon((409, 238), (520, 238), (562, 290), (409, 290)), tiles)
    scene.paint("Wall", box(312, 62, 340, 122), 0.67 - 0.0009 * (Y - 62) + 0.018 * bricks)
    scene.paint("Heat leak", box(308, 52, 344, 62), 0.92)
    scene.paint("Heat leak", box(212, 125, 250, 158), 0.88 + 0.015 * drift)
    for left, top, right, bottom in windows:
        frame = ~box(left + 4, top + 4, right - 4, bottom - 4)
        if bottom < 390:  # The door has no glazing bars.
            frame |= (abs(X - (left + right) / 2) < 2) | (abs(Y - (top + bottom) / 2) < 2)
        pane = random.uniform(0.88, 0.92) - 0.07 * (Y - top) / (bottom - top)
        scene.paint("Heat leak", box(left, top, right, bottom), np.where(frame, 0.96, pane))

    seen = ndimage.gaussian_filter(scene.values, 1.2) + random.normal(0, 0.004, (HEIGHT, WIDTH))
    levels = np.rint(seen * 255) / 255  # A thermal camera's palette has 256 entries.
    stops, colors = np.linspace(0, 1, len(IRON)), np.array([rgb(color) for color in IRON])
    return scene, to_image(np.dstack([np.interp(levels, stops, channel) for channel in colors.T]))


def balloons() -> tuple[Scene, Image.Image]:
    """Five colors that hold K-Means back from clicks on any one, and let the weighted forms go.

    Few palettes do. After any change, run `python -m tests.benchmarks.traps sample`.
    """
    y, x = np.mgrid[:640, :960].astype(float)
    drawn = (  # From back to front: name, color, depth of shade, center, radius and tilt.
        ("Orange balloon", "#f99019", 0.19, (165, 235), 132, -0.2),
        ("Green balloon", "#15a957", 0.28, (590, 195), 132, 0.07),
        ("Blue balloon", "#4cbaf9", 0.2, (372, 335), 140, -0.07),
        ("Magenta balloon", "#ce2a96", 0.28, (795, 305), 134, 0.2),
    )
    wall = mix("#f6f0e0", "#fff2d0", y / len(y))
    scene = Scene(wall, "Background", *(name for name, *_ in drawn))
    for name, color, shade, center, radius, tilt in drawn:
        offset = (x - center[0] + 1j * (y - center[1])) * np.exp(-1j * tilt) / radius
        cover, light, gloss = balloon(offset.real, offset.imag, radius, tilt)
        rubber = rgb(color) * (1 - shade * (1 - light))[..., None]
        rubber += (255 - rubber) * 0.62 * gloss[..., None]
        scene.values += (rubber - scene.values) * cover[..., None]
        scene.labels[cover > 0.5] = scene.classes.index(name)
    return scene, to_image(scene.values)


def balloon(across: Floats, down: Floats, radius: float, tilt: float) -> tuple[Floats, ...]:
    """How much of each pixel it covers, how well lit it is, and its highlight, all up to 1.

    `across` and `down` are counted in radii from its center, along its own axes.
    """
    v = down / 1.2
    u = across / (1 - 0.14 * v.clip(-1, 1) - 0.05 * v.clip(0, 1) ** 4)
    distance, below = np.hypot(u, v), down - 1.3
    knot = np.minimum.reduce([0.02 + 0.55 * (down - 1.17) - abs(across), -below, down - 1.15])
    sway = 0.06 * np.sin(5 * below) + 0.25 * tilt * below**2
    string = np.minimum(1.5 / radius - abs(across - sway), below + 0.02)
    cover = (np.maximum.reduce([1 - distance, knot, string]) * radius + 0.5).clip(0, 1)
    facing = np.sqrt((1 - distance**2).clip(0))
    light = np.where(distance < 1.02, 0.77 * facing - 0.4 * u - 0.5 * v, 0.3)
    gloss = np.exp(-(np.hypot((u + 0.4 + 0.45 * (v + 0.5)) / 0.13, (v + 0.5) / 0.19) ** 3))
    return cover, light, gloss


def icon() -> Image.Image:
    """A rounded square, cut into the cells of three prototypes."""
    size = 2048  # Drawn large, then reduced for smooth edges.
    y, x = np.mgrid[:size, :size] / size
    prototypes = ((0.31, 0.33), (0.72, 0.39), (0.45, 0.73))
    distances = np.array([np.hypot(x - u, y - v) for u, v in prototypes])
    colors = np.array([rgb("#f0485f"), rgb("#ffb020"), rgb("#1f8fe8")])
    picture = colors[distances.argmin(axis=0)] * (1.05 - 0.12 * y)[..., None]
    nearest, second, _ = np.sort(distances, axis=0)
    picture[second**2 - nearest**2 < 0.011] = rgb("#1d2440")
    picture[nearest < 0.075] = 255
    inside = abs(x - 0.5) ** 5 + abs(y - 0.5) ** 5 < 0.46**5
    return to_image(np.dstack([picture, 255 * inside])).reduce(size // 512)


def main() -> None:
    icon().save(ICON, optimize=True)
    drawings = {"blood_smear": blood_smear, "thermal_scene": thermal_scene, "balloons": balloons}
    for sample in SAMPLES:
        if sample.truth:
            scene, picture = drawings[sample.path.stem]()
            scene.save(picture, sample.path, sample.truth)
        with Image.open(sample.path) as full:
            thumbnail = ImageOps.fit(full.convert("RGB"), THUMBNAIL_SIZE, Image.Resampling.LANCZOS)
        thumbnail.save(sample.thumbnail, quality=88, optimize=True)


if __name__ == "__main__":
    main()
