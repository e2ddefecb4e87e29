"""Version 2 of the project file, as types that msgspec checks. See docs/project-format.md.

These mirror the program's own types, and are kept apart so that a rename cannot change the format.
A key that is added later gets a default here.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Level = Annotated[float, Meta(ge=0, le=255)]
Light = Annotated[float, Meta(gt=0, le=255)]
Rgb = tuple[Level, Level, Level]
Pair = tuple[float, float]
Matrix = tuple[tuple[float, ...], ...]
Index = Annotated[int, Meta(ge=0)]


class Header(Struct):
    format: Literal["chromaseg"]
    version: Annotated[int, Meta(ge=1)]
    requires: tuple[str, ...] = ()


class Region(Struct):
    points: tuple[Pair, ...]
    keep: bool


class Scale(Struct):
    pixel_size_um: float
    declared_um: Annotated[float, Meta(gt=0)] | None


class Stroke(Struct, omit_defaults=True):
    class_id: int | None
    points: tuple[Pair, ...] = ()
    radius: float = 0.5
    pixels: bytes = b""
    is_seed: bool = False


class ObjectEdit(Struct):
    kind: Literal["delete", "split", "join"]
    points: tuple[Pair, ...]


class Image(Struct):
    path: str
    truth: tuple[str, ...]
    regions: tuple[Region, ...]
    scale: Scale | None
    strokes: tuple[Stroke, ...] = ()
    repaints: tuple[Stroke, ...] = ()
    is_left_out: bool = False
    object_edits: tuple[ObjectEdit, ...] = ()


class Reading(Struct):
    plane: Index | None
    page: Index | None
    kind: Literal["auto", "color", "channels", "composite"]
    channels: tuple[str, ...]
    composite_colors: tuple[Rgb, ...]
    value_range: Pair | None


class Channel(Struct):
    name: str
    color: Rgb
    low: float
    high: float


class TexturePlace(Struct):
    pixels: tuple[tuple[Index, Index], ...]
    offset: tuple[float, ...]


class Placement(Struct):
    space: str
    color: tuple[float, ...]
    position: Pair | None
    locked: bool
    channels: tuple[str, ...] = ()
    texture: TexturePlace | None = None


class Noise(Struct):
    kind: str
    amount: float


class Settings(Struct):
    k: int
    algorithm: str
    space: str
    position: float
    start: str
    placed: tuple[Placement, ...]
    seed: int
    max_iter: int
    tol: float
    power: int
    noise: Noise | None
    denoise: str
    texture: Literal["off", "auto"] | float = "off"


class ExcludedColor(Struct):
    color: Placement
    tolerance: float
    channel_unit: float


class Recolor(Struct):
    color: Rgb
    keeps_shading: bool


class Limits(Struct):
    column: str
    low: float | None
    high: float | None


class Threshold(Struct):
    column: str
    above: float


class ObjectRules(Struct):
    split: bool
    size: float | None
    fill_holes: bool
    limits: tuple[Limits, ...]
    positive: Threshold | None
    pixel_size_um: float | None


class PixelClass(Struct):
    id: int
    name: str
    color: Rgb | None
    role: Literal["foreground", "background"]
    recolor: Recolor | None = None
    depth: int | None = None
    objects: ObjectRules | None = None


class Anchor(Struct):
    place: Placement
    class_id: int | None


class Grouping(Struct):
    classes: tuple[PixelClass, ...]
    anchors: tuple[Anchor, ...]


class MaskOptions(Struct, frozen=True):
    read_as: Literal["auto", "classes", "objects"] = "auto"
    ignore: tuple[str, ...] = ()


class Decisions(Struct):
    reading: Reading
    channel_display: tuple[Channel, ...]
    settings: Settings
    paused: bool
    excluded_colors: tuple[ExcludedColor, ...]
    grouping: Grouping
    min_speck: int
    mask_options: MaskOptions = MaskOptions()
    smooth: float = 0
    fills: tuple[Rgb, ...] = ()
    stains: Literal["none", "h&e", "h-dab"] = "none"


class KnownValues(Struct):
    color_cells: bytes
    channel_ranges: tuple[Pair, ...]


class Lighting(Struct):
    brightest: Annotated[float, Meta(gt=0)]
    histogram: bytes
    fingerprints: tuple[int, ...]
    required_background: Rgb | None


class LearnedValues(Struct):
    known: KnownValues
    class_means: Matrix
    lighting: Lighting | None


class PrototypeModel(Struct, tag="prototypes", tag_field="kind"):
    prototypes: Matrix
    tie_order: tuple[int, ...]
    learned: LearnedValues | None
    is_tuned: bool = False


class Planes(Struct):
    channel_peaks: tuple[Annotated[float, Meta(gt=0)], ...]


class Network(Struct):
    units: int
    hidden: bytes
    output: bytes


class TaughtWeights(Struct, tag="neighborhoods", tag_field="kind"):
    class_ids: tuple[int, ...]
    planes: Planes
    pixel_size_um: Annotated[float, Meta(gt=0)] | None
    first: Network
    second: Network
    known: KnownValues
    whites: tuple[tuple[Light, Light, Light], ...]
    example_means: Matrix
    example_pixels: tuple[float, ...]
    lighting: Lighting | None


class Teaching(Struct):
    use: Literal["cut out", "teach"]
    classes: tuple[PixelClass, ...]
    mask_values: tuple[tuple[str, int], ...]
    weights: TaughtWeights | None


class Study(Struct, frozen=True):
    folder: str | None = None
    out: str | None = None
    recursive: bool = True
    planes: Literal["learned", "all", "max"] = "learned"
    denominator: Literal["all", "foreground"] | tuple[int | str, ...] = "all"
    group_level: Index = 1
    balance: bool = True
    pixel_size_um: Annotated[float, Meta(gt=0)] | None = None
    exports: tuple[str, ...] = ("labels", "overlay")


class Document(Struct):
    decisions: Decisions
    images: Annotated[tuple[Image, ...], Meta(min_length=1)]
    model: PrototypeModel | None
    teaching: Teaching | None = None
    study: Study = Study()
    corrected: tuple[Image, ...] = ()
