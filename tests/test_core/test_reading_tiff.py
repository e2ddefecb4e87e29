"""The decoder, on generated TIFFs."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from core.errors import UserError
from core.images.formats import stored
from core.images.reading import read_image, read_raw

RGB = np.random.default_rng(0).integers(0, 65536, (64, 96, 3), np.uint16)
STACK = np.random.default_rng(1).integers(0, 4096, (2, 3, 8, 10), np.uint16)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture.tif"


@pytest.fixture
def save(path):
    def save(data, **options):
        tifffile.imwrite(path, data, **options)
        return path

    return save


@pytest.mark.parametrize(
    "options",
    [{}, {"byteorder": ">"}, {"bigtiff": True}, {"tile": (16, 16), "compression": "lzw"}],
)
def test_layouts(save, options):
    assert_array_equal(read_image(save(RGB, **options)).pixels, RGB, strict=True)
    planar = save(RGB.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", **options)
    assert_array_equal(read_image(planar).pixels, RGB, strict=True)


def test_white_is_zero(save):
    path = save(np.array([[0, 55]], np.uint8), photometric="miniswhite")
    assert read_image(path).pixels[0, :, 0].tolist() == [255, 200]
    assert read_raw(path).values.tolist() == [[0, 55]]


def test_12_bits_fill_the_range(save):
    path = save(np.array([[0, 4095]], np.uint16))
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["BitsPerSample"].overwrite(12)
        tiff.filehandle.seek(tiff.pages.first.dataoffsets[0])
        tiff.filehandle.write(b"\x00\x0f\xff")
    assert read_image(path).pixels[0, :, 0].tolist() == [0, 65535]
    assert read_raw(path).values.tolist() == [[0, 4095]]


OTHER_NUMBERS = [
    ([0, 0.25, 0.5], "f4", [0, 16384, 32768]),
    ([0, 0.25, 1], "f2", [0, 16384, 65535]),
    ([0, 0.001, 0.004], "f4", [0, 16384, 65535]),
    ([0, 51, 204], "f4", [0, 13107, 52428]),
    ([10, 20, 40], "f8", [16384, 32768, 65535]),
    ([-1, 0, 3], "f4", [0, 16384, 65535]),
    ([0, 7, 1000], "i4", [0, 448, 64062]),
    ([-32768, 0, 32767], "i2", [0, 32768, 65535]),
    ([0, 2**30, 2**32 - 1], "u4", [0, 16384, 65535]),
]


@pytest.mark.parametrize(("values", "dtype", "levels"), OTHER_NUMBERS)
def test_gray_of_other_number_types_is_one_raw_channel(save, values, dtype, levels):
    data = np.array([values], dtype)
    image = read_image(path := save(data))
    assert_array_equal(image.values[..., 0], data.astype(np.float32), strict=True)
    assert_allclose(image.pixels[0, :, 0], levels, atol=1)
    assert_array_equal(read_raw(path).values, data, strict=True)


@pytest.mark.parametrize(("values", "dtype", "levels"), OTHER_NUMBERS)
def test_color_of_other_number_types_is_spread_over_its_range(save, values, dtype, levels):
    image = read_image(save(np.array([[values]], dtype), photometric="rgb"))
    assert image.pixels[0, 0].tolist() == levels and not image.channels


@pytest.mark.filterwarnings("error")
def test_pixels_that_are_not_numbers_are_excluded(save):
    image = read_image(save(np.array([[np.nan, 1, np.inf]], np.float32)))
    assert image.included.tolist() == [[False, True, False]]
    assert image.pixels[0, 1, 0] == 65535
    assert "not a number" in image.notes[0]


@pytest.mark.parametrize(("kind", "red"), [("assocalpha", 250), ("unassalpha", 50)])
def test_alpha_is_made_straight(save, kind, red):
    rgba = np.array([[[50, 0, 0, 51], [0, 0, 0, 0]]], np.uint8)
    image = read_image(save(rgba, photometric="rgb", extrasamples=[kind]))
    assert image.pixels.tolist() == [[[red, 0, 0], [0, 0, 0]]]
    assert image.alpha.tolist() == [[51, 0]]


def test_a_spare_channel_is_not_alpha(save):
    rgbx = np.zeros((2, 2, 4), np.uint8)
    image = read_image(save(rgbx, photometric="rgb", extrasamples=["unspecified"]))
    assert image.included is None
    assert "left out" in image.notes[0]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_lab(save, dtype):
    white = np.iinfo(dtype).max
    lab = np.array([[[100, 0, 0], [50, -20, -20]]]) * [white / 100, *[(white + 1) / 256] * 2]
    image = read_image(save(lab.round().astype(int).astype(dtype), photometric="cielab"))
    assert_allclose(image.pixels[0] / white * 255, [[255, 255, 255], [47, 130, 152]], atol=1.5)


def test_ycbcr(save):
    path = save(np.array([[[76, 85, 255]]], np.uint8), photometric="ycbcr", subsampling=(1, 1))
    assert_allclose(read_image(path).pixels[0, 0], (255, 0, 0), atol=1)


@pytest.mark.parametrize(
    "options", [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}]
)
def test_all_channels_come_before_the_single_ones_of_each_slice(save, options):
    path = save(STACK, photometric="minisblack", metadata={"axes": "ZCYX"}, **options)
    names = read_image(path).planes
    assert len(names) == 8
    assert names[4:6] == ("Slice 2, All channels", "Slice 2, Channel 1")
    assert_array_equal(read_image(path, 4).values, STACK[1].transpose(1, 2, 0))
    assert_array_equal(read_image(path, 6).values[..., 0], STACK[1, 1])


def test_ome_channels_have_their_names_and_colors(save):
    channels = {"Name": ["DAPI", "GFP"], "Color": [0x0000FFFF, 0x00FF00FF]}
    image = read_image(save(STACK, ome=True, metadata={"axes": "CTYX", "Channel": channels}), 3)
    assert image.planes[:3] == ("Time 1, All channels", "Time 1, DAPI", "Time 1, GFP")
    assert_array_equal(image.values, STACK[:, 1].transpose(1, 2, 0))
    assert [(one.name, one.color) for one in image.channels] == [
        ("DAPI", (0, 0, 255)),
        ("GFP", (0, 255, 0)),
    ]


@pytest.mark.parametrize("count", [2, 5, 9])
def test_every_channel_shows_in_the_composite(save, count):
    one_each = np.eye(count, dtype=np.uint8)[None] * 255
    path = save(one_each, photometric="minisblack", planarconfig="contig")
    composite = read_image(path).pixels[0]
    assert composite.any(1).all()
    assert len(np.unique(composite, axis=0)) == count
    assert_array_equal(read_image(path, count).pixels[..., 0], one_each[..., -1])


@pytest.mark.parametrize("count", [3, 9])
def test_pages_keep_their_own_palettes(path, count):
    with tifffile.TiffWriter(path) as tiff:
        for page in range(count):
            colormap = np.full((3, 256), 257 * page, np.uint16)
            tiff.write(np.zeros((4, 4), np.uint8), colormap=colormap, metadata=None)
    assert [read_image(path, page).pixels.max() for page in range(count)] == list(range(count))


def test_pages_of_several_sizes_keep_their_order(path):
    with tifffile.TiffWriter(path) as tiff:
        for step in (1, 2, 1):
            tiff.write(RGB[::step, ::step], metadata=None)
    assert [read_image(path, page).width for page in range(3)] == [96, 48, 96]


def imagej(unit, across, down=None):
    return {"imagej": True, "resolution": (across, down or across), "metadata": {"unit": unit}}


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}}, 0.25),
        ({"ome": True, "metadata": {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm"}}, 0.25),
        ({"ome": True}, None),
        (imagej("micron", 4), 0.25),
        (imagej(r"\u00B5m", 4), 0.25),
        (imagej("mm", 4), 250),
        (imagej("um", 1, 4), 0.5),
        (imagej("inch", 300), None),
        (imagej("cm", 72 / 2.54), None),
        (imagej("pixel", 1), None),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None),
    ],
)
def test_pixel_size(save, options, size):
    assert read_image(save(STACK[0, 0], **options)).pixel_size_um == pytest.approx(size)


def write_aperio(path):
    def write(tiff, data, about, **options):
        description = f"Aperio Image Library v11\r\n{about}"
        tiff.write(data, description=description, metadata=None, **options)

    with tifffile.TiffWriter(path) as tiff:
        write(tiff, RGB, "96x64|AppMag = 20|MPP = 0.5", tile=(16, 16))
        write(tiff, RGB[::8, ::8], "96x64 -> 12x8")
        write(tiff, RGB[::2, ::2], "96x64 -> 48x32", tile=(16, 16))
        write(tiff, RGB[::4, ::4], "96x64 -> 24x16", tile=(16, 16))
        write(tiff, RGB[:9, :9], "label 9x9", subfiletype=1)
        write(tiff, RGB[:9, :20], "macro 20x9", subfiletype=9)


def write_ome_pyramid(path):
    with tifffile.TiffWriter(path, ome=True) as tiff:
        tiff.write(RGB, subifds=2, metadata={"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5})
        tiff.write(RGB[::2, ::2], subfiletype=1)
        tiff.write(RGB[::4, ::4], subfiletype=1)
        tiff.write(RGB[:9, :9], metadata={"Name": "label image"})


@pytest.mark.parametrize("write", [write_aperio, write_ome_pyramid])
def test_a_slide_opens_at_the_largest_level_that_fits(path, write, monkeypatch):
    write(path)
    image = read_image(path)
    assert (image.width, image.pixel_size_um, image.planes, image.notes) == (96, 0.5, (), ())

    monkeypatch.setattr(stored, "MAX_PIXELS", 2000)
    image = read_image(path)
    assert_array_equal(image.pixels, RGB[::2, ::2])
    assert (image.pixel_size_um, image.planes) == (1, ())
    assert "48 × 32" in image.notes[0]

    monkeypatch.setattr(stored, "MAX_PIXELS", 100)
    with pytest.raises(UserError, match="96 × 64 pixels is over the limit"):
        read_image(path)


@pytest.mark.parametrize(
    "options",
    [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}, {"compression": "lzw"}],
)
def test_a_truncated_stack_is_not_reduced_to_its_first_pages(save, options):
    path = save(RGB.transpose(2, 0, 1), photometric="minisblack", **options)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(UserError, match="cut short"):
        read_image(path)


def test_unsupported_samples(save):
    with pytest.raises(UserError, match="not supported"):
        read_image(save(np.zeros((4, 4), np.complex64)))
