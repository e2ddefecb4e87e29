"""The layers as an SVG: a named group of paths for each class."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from core.artwork.blends import Blends
from core.export.names import identifiers, one_line
from core.images.srgb import Rgb, hex_color
from core.tracing.limits import MAX_EDGES, MAX_SHAPES
from core.tracing.path_data import path_data
from core.tracing.shapes import Tracing, trace

_NAMESPACES = (
    'xmlns="http://www.w3.org/2000/svg" '
    'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
)


@dataclass(frozen=True)
class SvgLayer:
    label: int
    name: str
    color: Rgb


def write_svg(
    path: Path,
    blends: Blends,
    layers: Sequence[SvgLayer],
    cut_out: bool = False,
    pixel_size_um: float | None = None,
) -> str:
    """`layers` go from bottom to top, and other labels stay empty.

    Returns a sentence for the user if the result was simplified, and otherwise nothing.
    """
    tracing = trace(blends, [layer.label for layer in layers], cut_out)
    width, height = blends.image.width, blends.image.height
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    lines = [f"<svg {_NAMESPACES} {size}>"]
    if pixel_size_um:
        lines.append(f"<desc>One unit is {pixel_size_um:g} µm.</desc>")
    ids = identifiers((layer.name for layer in layers), "layer")
    for layer, identifier, opacity, shapes in zip(
        layers, ids, tracing.opacities, _shapes(tracing), strict=True
    ):
        name = escape(one_line(layer.name) or identifier)
        naming = f'id="{identifier}" inkscape:label="{name}" inkscape:groupmode="layer"'
        translucency = f' opacity="{opacity:.3g}"' if opacity < 1 else ""
        lines.append(f'<g {naming} fill="{hex_color(layer.color)}"{translucency}>')
        lines += [*(f'<path d="{shape}"/>' for shape in shapes), "</g>"]
    path.write_bytes("\n".join([*lines, "</svg>", ""]).encode())
    if tracing.least_area == 1:
        return ""
    return (
        f"The SVG was simplified to at most {MAX_SHAPES:,} shapes and {MAX_EDGES:,} pixel sides "
        f"of outline: patches under {tracing.least_area:,} pixels were absorbed. "
        "Smoothing gives a cleaner result."
    )


def _shapes(tracing: Tracing) -> list[list[str]]:
    """For each layer, the path data of each shape with its holes."""
    outlines = defaultdict(list)
    for outline, data in path_data(tracing.nodes).items():
        outlines[int(tracing.shape_of[outline])].append(data)
    shapes: list[list[str]] = [[] for _ in tracing.opacities]
    for outer, parts in outlines.items():
        shapes[tracing.layer_of[outer]].append("".join(parts))
    return shapes
