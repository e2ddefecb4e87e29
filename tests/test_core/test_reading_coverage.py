"""What a file holds that is not the picture, and slides whose colors need care."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from core.errors import UserError
from core.images.formats import stored
from core.images.read_options import ReadOptions
from core.images.reading import find_images, read_image, read_image_as, read_raw

RGB = np.random.default_rng(0).integers(1, 256, (40, 56, 3), np.uint8)
SCANNED = np.ones((40, 56), bool)
SCANNED[32:, 16:32] = SCANNED[:16, 48:] = False


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture.tif"


def tiles(plane, scanned=SCANNED):
    for top in range(0, 40, 16):
        for left in range(0, 56, 16):
            yield plane[top : top + 16, left : left + 16] if scanned[top, left] else None


def no_data(value):
    return [(42113, "s", 0, value, False)]


@pytest.mark.parametrize("compression", [None, "zlib", "jpeg"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1)])
def test_unscanned_tiles_are_left_out_and_turn_with_the_picture(
    path, compression, orientation, turns
):
    options = {"compression": compression, "extratags": [(274, "H", 1, orientation, False)]}
    tifffile.imwrite(path, tiles(RGB), shape=RGB.shape, dtype="u1", tile=(16, 16), **options)
    image = read_image(path)
    assert_array_equal(image.included, np.rot90(SCANNED, turns))
    assert image.notes == ("Tiles that were never scanned are left out.",)


@pytest.mark.parametrize("options", [{"photometric": "rgb", "planarconfig": 2}, {"ome": True}])
def test_a_tile_that_one_channel_has_is_kept(path, options):
    nowhere = np.zeros_like(SCANNED)
    data = [*tiles(RGB[..., 0]), *tiles(RGB[..., 1], nowhere), *tiles(RGB[..., 2], nowhere)]
    options = {"photometric": "minisblack", "compression": "zlib", **options}
    tifffile.imwrite(path, iter(data), shape=(3, 40, 56), dtype="u1", tile=(16, 16), **options)
    assert_array_equal(read_image(path).included, SCANNED)


@pytest.mark.parametrize(
    ("dtype", "text"),
    [("f4", "-32767"), ("f4", "-3.4e+38"), ("f4", "-0,1"), ("f4", "nan"), ("i2", "-9999")],
)
@pytest.mark.filterwarnings("error")
def test_no_data_values_leave_the_contrast_alone(path, dtype, text):
    data = RGB[..., 0].astype(dtype)
    data[~SCANNED] = float(text.replace(",", "."))
    tifffile.imwrite(path, data, extratags=no_data(text))
    image = read_image(path)
    assert_array_equal(image.included, SCANNED)
    assert (image.channels[0].low, image.channels[0].high, len(image.notes)) == (0, 255, 1)
    assert image.values.min() == 0
    assert_array_equal(read_raw(path).values, data)


@pytest.mark.parametrize(
    ("dtype", "value", "included"),
    [("u1", 0, True), ("u1", 255, True), ("u2", 65535, True), ("i2", -9999, False)],
)
def test_no_data_in_one_band_counts_only_if_no_color_has_it(path, dtype, value, included):
    data = np.array([[[value] * 3, [value, 9, 9], [9, 9, 9]]], dtype)
    tifffile.imwrite(path, data, photometric="rgb", extratags=no_data(str(value)))
    assert read_image(path).included.tolist() == [[False, included, True]]


def test_no_data_neither_widens_the_range_nor_lies_outside_it(path):
    data = np.where(SCANNED[..., None], RGB * np.uint16(16), 65535).astype(np.uint16)
    tifffile.imwrite(path, data, extratags=no_data("65535"))
    options = read_image(path).read_as
    assert options.value_range == (0, 4095)
    assert read_image_as(path, options).out_of_range is None


def test_a_composite_keeps_the_range_that_projects_were_fitted_to(path):
    tifffile.imwrite(path, np.array([[-100, 0, 100]], "f4"), extratags=no_data("-100"))
    image = read_image_as(path, ReadOptions(kind="composite"))
    assert image.pixels[0, :, 0].tolist() == [0, 32768, 65535]
    assert image.included.tolist() == [[False, True, True]]


def test_a_small_scanned_area_still_sets_the_contrast(path):
    data = np.full((1024, 1024), -1, "f4")
    data[1:3, 1:3] = [[100, 150], [200, 250]]
    tifffile.imwrite(path, data, extratags=no_data("-1"))
    assert read_image(path).channels[0].high == 255


def write_mask(tiff, mask, reduced=False):
    tiff.write(mask, photometric="mask", subfiletype=4 + reduced, metadata=None)


def test_each_level_has_its_mask(path, monkeypatch):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(RGB, metadata=None)
        write_mask(tiff, SCANNED)
        tiff.write(RGB[::2, ::2], subfiletype=1, metadata=None)
        write_mask(tiff, SCANNED[::2, ::2], reduced=True)
    image = read_image(path)
    assert_array_equal(image.included, SCANNED)
    assert (image.planes, image.notes) == ((), ("Pixels outside the file’s mask are left out.",))
    monkeypatch.setattr(stored, "MAX_PIXELS", 1000)
    assert_array_equal(read_image(path).included, SCANNED[::2, ::2])


def test_a_mask_serves_only_the_page_before_it(path):
    with tifffile.TiffWriter(path) as tiff:
        for page in range(3):
            tiff.write(RGB, metadata=None)
            if page == 1:
                write_mask(tiff, SCANNED)
    assert [read_image(path, n).included is None for n in range(3)] == [True, False, True]


def write_jpeg2000(path, tile, **options):
    layout = {"shape": (16, 16, 3), "dtype": "u1", "tile": (16, 16), "metadata": None}
    tifffile.imwrite(path, iter([tile]), **layout, **options)


def test_aperio_s_ycbcr_is_converted_once(path):
    ycbcr = np.full((16, 16, 3), (76, 85, 255), np.uint8)
    tile = imagecodecs.jpeg2k_encode(ycbcr, codecformat="j2k", mct=False, resolutions=1)
    write_jpeg2000(path, tile, compression=33003, photometric="rgb")
    assert_allclose(read_image(path).pixels[8, 8], (255, 0, 0), atol=1)
    write_jpeg2000(path, tile, compression=33005, photometric="rgb")
    assert_array_equal(read_image(path).pixels, ycbcr)

    # Scanners halve the chroma, and the decoder then gives RGB by itself.
    halved = tile.replace(b"\7\1\1" * 3, b"\7\1\1" + b"\7\2\1" * 2)
    assert halved != tile
    write_jpeg2000(path, halved, compression=33003, photometric="rgb")
    assert_array_equal(read_image(path).pixels, imagecodecs.jpeg2k_decode(halved))


@pytest.mark.parametrize("has_folder", [False, True])
def test_the_preview_of_an_mrxs_slide_is_refused(tmp_path, has_folder):
    (path := tmp_path / "Case 1.2.MRXS").write_bytes(imagecodecs.jpeg8_encode(RGB))
    if has_folder:
        (tmp_path / "Case 1.2").mkdir()
    with pytest.raises(UserError, match=r"folder “Case 1\.2”.*cannot be read yet"):
        read_image(path)


def test_slides_are_listed(tmp_path):
    for name in ("a.ndpi", "b.QPTIFF"):
        (tmp_path / name).touch()
    assert len(find_images([tmp_path])) == 2
