"""The decoder on the public test images, against Pillow wherever Pillow can read them."""

from io import BytesIO

import numpy as np
import pi_heif
import PIL.Image
import PIL.ImageCms
import PIL.ImageOps
import pytest
import tifffile
from numpy.testing import assert_allclose

from core.errors import UserError
from core.images.reading import IMAGE_SUFFIXES, read_image
from tests.shared_data import DATA, needs_data

pytestmark = needs_data

FILES = sorted(
    path
    for pattern in ("formats/*/*", "photos/*")
    for path in DATA.glob(pattern)
    if path.suffix in IMAGE_SUFFIXES
)
TWINS = {"rgb32bf.bmp": "rgb24.bmp", "shapes_lzw_12bps.tif": "shapes_uncompressed.tif"}
BEYOND_PILLOW = {"gradient-3c-32b-float.tiff", "OS-1-detail.ome.tif", "minisblack-2c-8b-alpha.tiff"}
COMPOSITE = "Neuron-composite.tif"


def reference(path, plane):
    """8-bit sRGB with alpha."""
    if (path.name, plane) == ("shapes_multi_color.tif", 3):  # Its 12-bit page.
        plane = 0
    if path.name in BEYOND_PILLOW:
        data = tifffile.imread(path)
        if data.dtype.kind == "f":
            data = (data * 255).round().astype(np.uint8)
        elif len(data) == 2:
            gray, alpha = data
            return PIL.Image.fromarray(np.dstack([gray, gray, gray, alpha]), "RGBa").convert("RGBA")
        return PIL.Image.fromarray(data).convert("RGBA")
    if path.parent.name == "heic":
        pictures = sorted(pi_heif.open_heif(path), key=lambda each: not each.info["primary"])
        picture = pictures[plane].to_pillow()
    else:
        with PIL.Image.open(path.with_name(TWINS.get(path.name, path.name))) as file:
            file.seek(plane)
            picture = PIL.ImageOps.exif_transpose(file)
    if picture.mode.startswith("I;16"):
        picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.mode == "LAB":
        return picture.convert("RGB").convert("RGBA")
    profile = picture.info.get("icc_profile")
    if profile and picture.mode == "CMYK":
        return in_srgb(picture, profile, "RGB").convert("RGBA")
    picture = picture.convert("RGBA")
    return in_srgb(picture, profile, "RGBA") if profile and profile[16:19] == b"RGB" else picture


def in_srgb(picture, profile, mode):
    srgb = PIL.ImageCms.createProfile("sRGB")
    return PIL.ImageCms.profileToProfile(picture, BytesIO(profile), srgb, outputMode=mode)


@pytest.mark.parametrize("path", [p for p in FILES if p.name != COMPOSITE], ids=lambda p: p.name)
def test_matches_the_reference(path):
    first = read_image(path)
    for plane in range(len(first.planes[:5]) or 1):
        image = read_image(path, plane) if plane else first
        expected = np.asarray(reference(path, plane))
        assert image.pixels.shape[:2] == expected.shape[:2]
        grid = np.s_[:: image.height // 300 or 1, :: image.width // 300 or 1]
        expected, scale = expected[grid], 255 / image.white
        alpha = 255 if image.alpha is None else image.alpha[grid] * scale
        assert_allclose(expected[..., 3], alpha, atol=1)
        # Pillow divides by alpha at 8 bits, so its faint pixels are coarse.
        errors = np.abs(image.pixels[grid] * scale - expected[..., :3]) * expected[..., 3:] / 255
        # It also approximates Lab, and the YUV of deep AVIFs.
        coarse = "Lab" in path.name or (path.suffix == ".avif" and image.white > 255)
        assert errors.mean() < (1.5 if coarse else 0.75)
        assert errors.max() <= (10 if coarse else 4)


def test_the_channels_of_a_composite():
    path = DATA / "formats" / "tiff_calibrated" / COMPOSITE
    channels = tifffile.imread(path)
    image = read_image(path)
    assert len(image.planes) == 5
    assert np.array_equal(image.values, channels.transpose(1, 2, 0))
    colors = [channel.color for channel in image.channels]
    assert colors == [(255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 255, 255)]
    assert (image.channels[0].low, image.channels[0].high) == (472, 2436)
    assert np.array_equal(read_image(path, 4).values[..., 0], channels[3])


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("OS-1-detail.ome.tif", 0.2271),
        ("Neuron-RGB.tif", 0.16),
        (COMPOSITE, 0.16),
        ("he_CMU-1-Small-Region.svs", 0.499),
    ],
)
def test_pixel_sizes(name, size):
    image = read_image(next(path for path in FILES if path.name == name))
    assert image.pixel_size_um == pytest.approx(size, rel=1e-3)
    assert bool(image.planes) == (name == COMPOSITE)


def test_truncated_heic(tmp_path):
    data = (DATA / "formats" / "heic" / "zPug_3.heic").read_bytes()
    (tmp_path / "cut.heic").write_bytes(data[: len(data) // 4])
    with pytest.raises(UserError, match="cut short"):
        read_image(tmp_path / "cut.heic")


@pytest.mark.parametrize(
    ("pattern", "size", "left_out"),
    [
        ("*.ndpi", 0.2282, 0),
        ("*component_data*", 0.497, 0),
        ("FEI*", 3.3724, 29 / 471),
        ("*Zeiss_SEM*", 2.615, 0),
        ("*with_DM*", 0.1687, 0),
        ("rgb1.tif", None, 0.317),
        ("float_raster*", None, 0.372),
    ],
)
def test_instruments(pattern, size, left_out):
    image = read_image(next((DATA / "instruments").glob(pattern)))
    assert image.pixel_size_um == (size and pytest.approx(size, rel=1e-3))
    assert (0 if image.included is None else 1 - image.included.mean()) == pytest.approx(
        left_out, abs=1e-3
    )
    assert not image.pages
