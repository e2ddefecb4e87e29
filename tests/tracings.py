"""Tracing drawings to SVG, and comparing what resvg makes of the result with the source."""

import io

import numpy as np
import PIL.Image

from core.artwork.blends import Blends
from core.artwork.fills import find_fills
from core.artwork.flat_model import FlatModel
from core.export.svg import SvgLayer, write_svg
from core.models.model import label_image
from tests.drawings import as_image, delta_e, render


def flat_blends(image, fills=None):
    """The blends of flat artwork, and a layer for each fill, the commonest at the bottom."""
    fills = find_fills(image) if fills is None else np.asarray(fills, float)
    labels = label_image(FlatModel(fills), image)[0]
    layers = [SvgLayer(i, f"Color {i + 1}", tuple(fill)) for i, fill in enumerate(fills)]
    return Blends.of(image, labels, fills), layers


def traced(folder, picture, fills=None, cut_out=False):
    """The SVG of a Pillow picture."""
    path = folder / "layers.svg"
    write_svg(path, *flat_blends(as_image(picture), fills), cut_out)
    return path.read_text("utf-8")


def traced_by_vtracer(picture):
    import vtracer

    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return vtracer.convert_raw_image_to_svg(file.getvalue(), "png")


def mean_delta_e(svg, picture):
    """Both are seen on white."""
    white = PIL.Image.new("RGBA", picture.size, "white")
    source = np.asarray(PIL.Image.alpha_composite(white, picture.convert("RGBA")))
    result = np.asarray(render(svg, picture.width))
    differs = source.view(np.uint32)[..., 0] != result.view(np.uint32)[..., 0]
    if not differs.any():
        return 0.0
    return float(delta_e(source[differs, :3], result[differs, :3]).sum() / differs.size)


AWKWARD_NAMES = (
    'Say "cheese" & <b>smile</b>',
    "*/ body { color: red } /*",
    "</style><script>",
    "two\r\nlines\u2028or three",
    "bell\x07 and null\x00",
    "👩‍🎨 Künstler 藍",
    "half \ud83d \uffff",
    "",
    "",
    "Sky",
    "Sky",
    "sky",
    "Sky 2",
    "2nd ª² µ",
    "--",
    "long " * 20_000,
)
