"""Channels and depth: one file's way of being read, applied to the other files of a study."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from core.errors import UserError
from core.images.read_options import ReadOptions
from core.images.reading import read_image, read_image_as

RANDOM = np.random.default_rng(0)
STACK = RANDOM.integers(0, 4096, (3, 12, 16), np.uint16)
BYTES = (STACK >> 4).astype(np.uint8)
RAMP = np.arange(256)
TABLES = {
    "green": [0 * RAMP, RAMP, 0 * RAMP],
    "inverted": [255 - RAMP] * 3,
    "inverted green": [0 * RAMP, 255 - RAMP, 0 * RAMP],
    "fire": [
        np.interp(RAMP, (0, 64, 160, 255), (0, 120, 255, 255)),
        np.interp(RAMP, (0, 100, 220, 255), (0, 0, 255, 255)),
        np.interp(RAMP, (0, 60, 140, 210, 255), (0, 220, 0, 0, 255)),
    ],
    "16 colors": np.repeat(RANDOM.integers(0, 256, (3, 16)), 16, axis=1),
}


def colormap(table):
    return np.array(table).astype(np.uint16) * 257


@pytest.fixture
def save(tmp_path):
    def save(data, **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.tif"
        tifffile.imwrite(path, data, **options)
        return path

    return save


@pytest.fixture
def ome(save):
    def ome(data, *names):
        return save(data, ome=True, metadata={"axes": "CYX", "Channel": {"Name": list(names)}})

    return ome


def imagej(axes="CYX", **metadata):
    return {"imagej": True, "metadata": {"axes": axes, **metadata}}


def names(image):
    return [channel.name for channel in image.channels]


def test_channels_are_matched_by_name_in_any_order_case_and_format(save, ome):
    learned = read_image(ome(STACK[:2], "DAPI", "GFP"))
    for other in (
        ome(STACK[::-1], "Cy5", "gfp", "dapi"),
        save(STACK[::-1], **imagej(Labels=["", "GFP", "DAPI"])),
        save(
            np.stack([STACK[::-1]] * 2), **imagej("ZCYX", Labels=["x", "GFP", "DAPI", "", "", ""])
        ),
    ):
        image = read_image_as(other, learned.read_as)
        assert_array_equal(image.values, learned.values)
        assert names(image) == ["DAPI", "GFP"]


def test_a_missing_channel_is_named(save, ome):
    options = read_image(ome(STACK[:2], "DAPI", "GFP")).read_as
    with pytest.raises(UserError, match="no channel “GFP”, only DAPI, Cy5"):
        read_image_as(ome(STACK[:2], "DAPI", "Cy5"), options)
    with pytest.raises(UserError, match="color picture, without the channel “DAPI”"):
        read_image_as(save(BYTES.transpose(1, 2, 0)), options)


def test_repeated_and_missing_names_stay_apart(ome):
    path = ome(STACK, "GFP", "", "GFP")
    assert names(read_image(path)) == ["GFP", "Channel 2", "GFP (2)"]
    image = read_image_as(path, ReadOptions(channels=("GFP (2)", "2")))
    assert_array_equal(image.values, STACK[[2, 1]].transpose(1, 2, 0))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["488", "561"], ["488", "561"]),
        (["0001", "0002"], ["Channel 1", "Channel 2"]),
        (["c:1/2 - a.czi", "c:2/2 - a.czi"], ["Channel 1", "Channel 2"]),
    ],
)
def test_imagej_labels_that_are_names(save, labels, expected):
    assert names(read_image(save(STACK[:2], **imagej(Labels=labels)))) == expected


@pytest.mark.parametrize("metadata", [None, {}])
def test_unnamed_channels_match_whether_they_are_pages_or_channels(save, metadata):
    floats = STACK.astype(np.float32)
    paths = save(floats, photometric="minisblack", metadata=metadata), save(floats, **imagej())
    for first, second in (paths, paths[::-1]):
        for options in (read_image(first).read_as, ReadOptions(kind="channels")):
            assert_array_equal(read_image_as(second, options).values, floats.transpose(1, 2, 0))


def test_the_slices_of_a_plain_stack_do_not_stand_in_for_channels(save):
    options = read_image(save(STACK[:2], **imagej())).read_as
    with pytest.raises(UserError, match="no channel “Channel 2”"):
        read_image_as(save(STACK, photometric="minisblack"), options)


def test_a_page_is_the_same_slice_whatever_the_number_of_channels(save):
    slices = np.stack([STACK, STACK + 1])
    options = read_image(save(slices[:, :2], **imagej("ZCYX")), 3).read_as
    image = read_image_as(save(slices, **imagej("ZCYX")), options)
    assert_array_equal(image.values, slices[1, :2].transpose(1, 2, 0))


@pytest.mark.parametrize("table", TABLES)
def test_a_look_up_table_changes_no_value(save, table):
    learned = read_image(save(BYTES[0], imagej=True))
    path = save(BYTES[0], imagej=True, colormap=colormap(TABLES[table]))
    for options in (ReadOptions(), learned.read_as):
        assert_array_equal(read_image_as(path, options).values, learned.values)


def test_a_quantized_picture_keeps_its_colors(save):
    palette = np.zeros((3, 256), int)
    palette[:, :20] = RANDOM.integers(120, 200, (3, 20))
    image = read_image(save(BYTES[0] % 20, imagej=True, colormap=colormap(palette)))
    assert_array_equal(image.values, palette.T[BYTES[0] % 20])


def test_one_channel_is_raw_whatever_table_the_first_has(save):
    path = save(BYTES, colormap=colormap(RANDOM.integers(0, 256, (3, 256))), **imagej())
    assert_array_equal(read_image_as(path, ReadOptions(channels=("2",))).values[..., 0], BYTES[1])


def test_an_inverted_table_keeps_its_color_but_not_in_a_composite(save):
    tables = [np.array(TABLES[name]).astype(np.uint8) for name in ("inverted green", "fire")]
    path = save(STACK[:2], **imagej(LUTs=tables))
    assert [one.color for one in read_image(path).channels] == [(0, 255, 0), (255, 255, 255)]
    composite = read_image_as(path, ReadOptions(kind="composite"))
    assert composite.read_as.composite_colors == ((255, 0, 0), (0, 255, 0))


@pytest.mark.parametrize("limits", [(0.0, 0.0), (0.0, 65535.0), (np.nan, np.nan)])
def test_a_useless_contrast_is_replaced(save, limits):
    first, second = read_image(save(STACK[:2], **imagej(Ranges=(*limits, 9.0, 5000.0)))).channels
    assert 4000 < first.high < 4096 and (second.low, second.high) == (9, 5000)


def test_a_bilevel_channel_is_0_and_1(save):
    path = save(np.array([[True, False]]), photometric="miniswhite")
    image = read_image_as(path, ReadOptions(kind="channels"))
    assert image.values[0, :, 0].tolist() == [0, 1] and image.pixels[0, :, 0].tolist() == [0, 255]


def test_qptiff_channels_have_their_names_and_colors(tmp_path):
    fields = "<Name>DAPI</Name><Biomarker/>", "<Name>Opal 570</Name><Biomarker>CD8</Biomarker>"
    with tifffile.TiffWriter(path := tmp_path / "slide.qptiff") as tiff:
        for page, about, color in zip(STACK, fields, ("0,16,255", "255,255,0"), strict=False):
            root = "PerkinElmer-QPI-ImageDescription"
            tags = {"software": "PerkinElmer-QPI", "resolution": (500, 500), "resolutionunit": 3}
            description = f"<{root}>{about}<Color>{color}</Color></{root}>"
            tiff.write(page, description=description, metadata=None, **tags)
    image = read_image(path)
    assert names(image) == ["DAPI", "CD8"] and image.pixel_size_um == 20
    assert [one.color for one in image.channels] == [(0, 16, 255), (255, 255, 0)]
    composite = read_image_as(path, ReadOptions(kind="composite"))
    assert_array_equal(composite.pixels[..., :2], STACK[:2].transpose(1, 2, 0))


@pytest.mark.parametrize("scale", [np.uint16(1), np.float32(0.37)])
def test_a_dim_image_keeps_the_learned_range(save, scale):
    rgb = STACK.transpose(1, 2, 0)
    learned = read_image(save(rgb * scale, photometric="rgb"))
    dim = read_image_as(save(rgb // 8 * scale, photometric="rgb"), learned.read_as)
    assert dim.pixels.mean() == pytest.approx(learned.pixels.mean() / 8, rel=0.01)


def test_a_deep_photograph_does_not_narrow_the_range_of_16_bit_files(save, tmp_path):
    rgb = np.ascontiguousarray(STACK.transpose(1, 2, 0))
    (photo := tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(rgb, 90, bitspersample=12))
    image = read_image_as(save(rgb * 16), read_image(photo).read_as)
    assert_array_equal(image.pixels, rgb * 16)


def test_transparent_pixels_count_in_the_range_of_a_composite(save):
    data = np.array([[[2, 2, 2, 1], [8, 8, 8, 0]]], np.float32)
    path = save(data, photometric="rgb", extrasamples=["unassalpha"])
    assert read_image_as(path, ReadOptions(kind="composite")).pixels[0, 0, 0] == 16384


def test_a_composite_is_not_inverted_with_its_first_channel(save):
    path = save(BYTES, photometric="miniswhite", metadata={"axes": "CYX"})
    composite = read_image_as(path, ReadOptions(kind="composite"))
    assert_array_equal(composite.pixels, BYTES.transpose(1, 2, 0))
