"""The decoder, on generated files of every format but TIFF."""

import struct
import subprocess
import sys
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.ImageOps
import PIL.PngImagePlugin
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from core.errors import UserError
from core.images.reading import find_images, read_image, read_raw

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
PRIMARIES = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255]], np.uint8)
LINEAR_RGB = imagecodecs.cms_profile(
    "rgb",
    whitepoint=(0.3127, 0.329, 1),
    primaries=(0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1),
    gamma=1.0,
)
FORMATS = ["png", "jpeg", "tiff", "bmp", "gif", "webp", "avif"]


@pytest.fixture
def save(tmp_path):
    def save(picture, kind="png", **options):
        if isinstance(picture, np.ndarray):
            picture = PIL.Image.fromarray(picture)
        path = tmp_path / f"picture.{kind}"
        picture.save(path, kind, **options)
        return path

    return save


@pytest.fixture
def write(tmp_path):
    def write(data, name="picture"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(width, height, bits, color_type, rows=b"", extra=b""):
    header = chunk(b"IHDR", struct.pack(">IIBB3x", width, height, bits, color_type))
    data = chunk(b"IDAT", zlib.compress(rows))
    return b"\x89PNG\r\n\x1a\n" + header + extra + data + chunk(b"IEND", b"")


def with_chunk(data, kind, body):
    return data[:33] + chunk(kind, body) + data[33:]


def srgb_encoded(linear):
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def paletted():
    picture = PIL.Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    picture.putpalette(PRIMARIES.tobytes())
    return picture


@pytest.mark.parametrize("kind", ["png", "tiff", "bmp", "webp"])
def test_lossless_files_are_exact_under_any_name(save, tmp_path, kind):
    path = save(NOISE, kind, lossless=True).rename(tmp_path / "é 細胞.JPG")
    image = read_image(path)
    assert_array_equal(image.pixels, NOISE, strict=True)
    assert (image.path, image.planes, image.notes, image.display_gain) == (path, (), (), 1)
    assert image.alpha is image.included is image.own_pixels is image.pixel_size_um is None
    assert not read_raw(path).lossy


@pytest.mark.parametrize("kind", ["jpeg", "webp", "avif"])
def test_lossy_files_say_so(save, kind):
    raw = read_raw(save(np.full((16, 16, 3), (200, 100, 50), np.uint8), kind))
    assert raw.lossy
    assert_allclose(raw.values[8, 8], (200, 100, 50), atol=3)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["png", "jpeg", "tiff", "webp", "avif"])
def test_orientation(save, kind, orientation):
    as_stored = PIL.Image.fromarray(read_image(save(NOISE[:16, :24], kind)).pixels)
    exif = as_stored.getexif()
    exif[274] = orientation
    path = save(NOISE[:16, :24], kind, exif=exif.tobytes())
    expected = np.asarray(PIL.ImageOps.exif_transpose(as_stored))
    assert_array_equal(read_image(path).pixels, expected)
    assert_array_equal(read_raw(path).values, expected)


def test_alpha_turns_with_a_square_image(save):
    exif = PIL.Image.Exif()
    exif[274] = 6
    rgba = np.dstack([NOISE, NOISE[..., 0]])[:48, :48]
    assert_array_equal(read_image(save(rgba, exif=exif)).alpha, np.rot90(rgba[..., 3], -1))


def test_damaged_exif_is_ignored(save):
    assert read_image(save(NOISE, "jpeg", exif=b"Exif\0\0II*\0\xff\xff\0\0")).width == 64


@pytest.mark.parametrize("white", [255, 1023, 4095, 16383, 65535])
def test_16_bits_are_read_at_the_least_depth_that_holds_them(write, white):
    levels = np.repeat(np.array([1, white // 3, white - 9], np.uint16), 3).reshape(1, 3, 3)
    image = read_image(write(imagecodecs.png_encode(levels)))
    assert_array_equal(image.pixels, np.floor(levels / white * 65535 + 0.5))
    assert_array_equal(image.layer_pixels, levels, strict=True)
    assert image.read_as.value_range == (0, white)
    assert (f"white at {white}" in "".join(image.notes)) == (white < 65535)


def test_a_hot_pixel_does_not_prevent_brightening(save):
    frame = np.full((200, 200), 100, np.uint16)
    frame[:50], frame[0, 0] = 4095, 65535
    assert read_image(save(frame)).display_gain == pytest.approx(16, rel=0.01)


@pytest.mark.parametrize("bits", [10, 12])
def test_deep_avif_fills_the_range(write, bits):
    white = np.full((16, 16, 3), 2**bits - 1, np.uint16)
    path = write(imagecodecs.avif_encode(white, bitspersample=bits))
    assert read_image(path).pixels.min() == 65535


def test_12_bit_jpeg_fills_the_range(write):
    data = imagecodecs.jpeg8_encode(np.full((8, 8), 2048, np.uint16), 100, bitspersample=12)
    assert_allclose(read_image(write(data)).pixels, 32776, atol=16)


def test_only_fully_transparent_pixels_are_excluded(save):
    rgba = np.array([[[9, 9, 9, 0], [255, 0, 0, 1], [0, 0, 255, 255]]], np.uint8)
    image = read_image(save(rgba))
    assert_array_equal(image.pixels, rgba[..., :3])
    assert image.alpha.tolist() == [[0, 1, 255]]
    assert image.included.tolist() == [[False, True, True]]
    assert read_image(save(rgba[:, 1:])).included is None
    assert read_image(save(rgba[:, 2:])).alpha is None


@pytest.mark.parametrize(
    ("picture", "kind", "transparency"),
    [
        (paletted(), "png", 1),
        (paletted(), "png", b"\xff\x00"),
        (paletted(), "gif", 1),
        (PRIMARIES[None], "png", (0, 255, 0)),
        (np.array([[1, 2, 3]], np.uint8), "png", 2),
        (np.array([[1, 258, 2]], np.uint16), "png", 258),
    ],
)
def test_a_transparent_color(save, picture, kind, transparency):
    image = read_image(save(picture, kind, transparency=transparency))
    assert image.included.tolist() == [[True, False, True]]
    assert image.alpha.dtype == image.pixels.dtype


def test_two_bit_gray_with_a_transparent_level(write):
    path = write(png(4, 1, 2, 0, b"\0\x1b", chunk(b"tRNS", b"\0\1")))
    assert read_raw(path).values.tolist() == [[0, 1, 2, 3]]
    image = read_image(path)
    assert image.pixels[0, :, 0].tolist() == [0, 85, 170, 255]
    assert image.alpha.tolist() == [[255, 0, 255, 255]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("gray", [False, True])
def test_a_profile_is_converted_to_srgb(write, dtype, gray):
    white = np.iinfo(dtype).max
    own = (NOISE / 255 * white).astype(dtype)[..., : 1 if gray else 3].copy()
    profile = imagecodecs.cms_profile("gray", gamma=1.0) if gray else LINEAR_RGB
    path = write(
        with_chunk(imagecodecs.png_encode(own), b"iCCP", b"p\0\0" + zlib.compress(profile))
    )
    image = read_image(path)
    expected = np.broadcast_to(srgb_encoded(own / white), NOISE.shape)
    assert_allclose(image.pixels / white, expected, atol=0.006 if dtype == np.uint8 else 0.002)
    assert_array_equal(read_raw(path).values, own.squeeze())
    if gray:
        assert image.own_pixels is image.profile is None
    else:
        assert_array_equal(image.own_pixels, own)
        assert image.profile == profile


def test_a_profile_in_several_jpeg_segments(save):
    profile = LINEAR_RGB + bytes(150_000)
    assert read_image(save(NOISE, "jpeg", icc_profile=profile)).profile == profile


def test_an_srgb_profile_changes_nothing(save):
    profile = PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()
    image = read_image(save(NOISE, icc_profile=profile))
    assert_array_equal(image.pixels, NOISE)
    assert (image.own_pixels, image.profile) == (None, profile)


@pytest.mark.parametrize("profile", [b"junk", LINEAR_RGB[:200], imagecodecs.cms_profile("gray")])
def test_an_unusable_profile_is_ignored_with_a_note(save, profile):
    image = read_image(save(NOISE, icc_profile=profile))
    assert_array_equal(image.pixels, NOISE)
    assert "profile" in image.notes[0]


def test_display_p3_named_by_code_points(write):
    srgb_red_in_p3 = np.full((16, 16, 3), (234, 51, 35), np.uint8)
    for data in (
        with_chunk(imagecodecs.png_encode(srgb_red_in_p3), b"cICP", bytes([12, 13, 0, 1])),
        imagecodecs.avif_encode(srgb_red_in_p3, 100, primaries=12, transfer=13),
    ):
        assert_allclose(read_image(write(data)).pixels[0, 0], (255, 0, 0), atol=3)


def test_cmyk_jpeg(save):
    path = save(PIL.Image.new("CMYK", (8, 8), (0, 255, 255, 55)), "jpeg")
    assert_allclose(read_image(path).pixels[0, 0], (200, 0, 0), atol=2)
    assert read_raw(path).values.shape == (8, 8, 3)


@pytest.mark.parametrize("kind", ["gif", "png", "webp", "tiff", "avif"])
def test_frames(save, kind):
    first, *rest = (PIL.Image.new("RGB", (16, 16), tuple(color)) for color in PRIMARIES)
    path = save(first, kind, save_all=True, append_images=rest, lossless=True)
    for plane, color in enumerate(PRIMARIES):
        image = read_image(path, plane)
        assert_allclose(image.pixels[8, 8], color, atol=4)
        assert (len(image.planes), image.plane) == (3, plane)
        assert image.planes[plane] in image.notes[0]
    for plane in (-1, 3):
        with pytest.raises(UserError, match="the file has 3"):
            read_image(path, plane)


def test_a_phone_preview_is_not_a_frame(save):
    path = save(NOISE, "mpo", save_all=True, append_images=[PIL.Image.new("RGB", (8, 8))])
    assert (read_image(path).planes, read_image(path).width) == ((), 64)


@pytest.mark.parametrize("kind", ["png", "gif", "bmp", "tiff"])
def test_raw_palette_indices(save, kind):
    path = save(paletted(), kind)
    raw = read_raw(path)
    assert raw.values.tolist() == [[0, 1, 2]]
    assert_array_equal(raw.palette[:3], PRIMARIES, strict=True)
    assert_array_equal(read_image(path).pixels[0], PRIMARIES)


@pytest.mark.parametrize("kind", ["png", "bmp", "tiff"])
def test_one_bit(save, kind):
    path = save(np.array([[False, True]]), kind)
    assert_array_equal(read_raw(path).values, np.array([[0, 1]], np.uint8), strict=True)
    assert read_image(path).pixels.tolist() == [[[0] * 3, [255] * 3]]


def test_raw_text(save):
    info = PIL.PngImagePlugin.PngInfo()
    info.add_text("plain", "é")
    info.add_text("packed", "b", zip=True)
    info.add_itxt("wide", "細胞", "ja", "key", zip=True)
    assert read_raw(save(NOISE, pnginfo=info)).text == {"plain": "é", "packed": "b", "wide": "細胞"}


def test_missing_empty_foreign_and_folder(write, tmp_path):
    for path, cause in [
        (tmp_path / "gone.png", "no such file"),
        (write(b"", "empty.png"), "is empty"),
        (write(b"<html>", "page.jpg"), "not a PNG"),
        (tmp_path, "a folder"),
    ]:
        for read in (read_image, read_raw):
            with pytest.raises(UserError, match=f"^{path.name}: [^\n]*{cause}[^\n]*$"):
                read(path)


@pytest.mark.parametrize("kind", FORMATS)
def test_truncated_files_are_refused(save, write, kind):
    data = save(NOISE, kind).read_bytes()
    for length in np.linspace(16, len(data) - 16, 20, dtype=int):
        with pytest.raises(UserError, match=r"^picture: .*cut short"):
            read_image(write(data[:length]))


def test_a_thumbnail_does_not_hide_a_truncated_jpeg(save, write):
    data = save(NOISE, "jpeg", comment=save(NOISE[:8, :8], "jpeg").read_bytes()).read_bytes()
    with pytest.raises(UserError, match="cut short"):
        read_image(write(data[:-200]))


def test_damaged_files_raise_only_user_errors_and_print_nothing(save, write, tmp_path):
    random = np.random.default_rng(1)
    for kind in FORMATS:
        data = np.fromfile(save(NOISE[:16, :16], kind, icc_profile=LINEAR_RGB), np.uint8)
        for number in range(30):
            damaged = data.copy()
            damaged[random.integers(0, len(data) if number % 2 else 200, 2)] ^= 1 << number % 4
            write(damaged.tobytes(), f"{number}.{kind}")
    # In its own process, since pytest takes over warnings and logging.
    script = """
import contextlib, pathlib, sys
from core.images.reading import UserError, read_image
assert not {"PIL", "tifffile", "imagecodecs", "pi_heif"} & set(sys.modules)
for path in pathlib.Path(sys.argv[1]).iterdir():
    with contextlib.suppress(UserError):
        read_image(path)
"""
    command = [sys.executable, "-c", script, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp", "gif"])
def test_too_many_pixels_are_refused_from_the_header(save, write, kind):
    data = save(NOISE, kind).read_bytes()
    layout = {"png": ">II", "jpeg": ">HH", "bmp": "<ii", "gif": "<HH"}[kind]
    size = struct.pack(layout, *((48, 64) if kind == "jpeg" else (64, 48)))
    data = data.replace(size, struct.pack(layout, 20000, 20000), 1)
    if kind == "png":
        data = png(20000, 20000, 8, 2)
    with pytest.raises(UserError, match=r"20,000 × 20,000 .* 250 megapixels\. Crop"):
        read_image(write(data))


def test_running_out_of_memory_is_not_blamed_on_the_file(save, monkeypatch):
    def exhausted(data):
        raise MemoryError

    monkeypatch.setattr(imagecodecs, "png_decode", exhausted)
    with pytest.raises(MemoryError):
        read_image(save(NOISE))


def test_peak_memory_with_alpha_orientation_and_a_profile(save):
    exif = PIL.Image.Exif()
    exif[274] = 6
    path = save(PIL.Image.new("RGBA", (2000, 2000)), exif=exif, icc_profile=LINEAR_RGB)
    read_image(path)
    tracemalloc.start()
    read_image(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 2000 * 2000


def test_threads_agree(save):
    paths = [save(NOISE, kind, icc_profile=LINEAR_RGB) for kind in FORMATS] * 4
    with ThreadPoolExecutor(4) as pool:
        for path, image in zip(paths, pool.map(read_image, paths), strict=True):
            assert_array_equal(image.pixels, read_image(path).pixels)


def test_find_images(write, tmp_path):
    for name in ("a10.png", "A2.JPG", "a.tif", "7.svs", "._a2.jpg", "notes.txt"):
        write(b"", name)
    (tmp_path / "inner.png").mkdir()
    found = find_images([Path("given.txt"), tmp_path])
    assert [path.name for path in found] == ["given.txt", "7.svs", "a.tif", "A2.JPG", "a10.png"]
    with pytest.raises(UserError, match=r"^inner\.png: there are no images"):
        find_images([tmp_path / "inner.png"])
