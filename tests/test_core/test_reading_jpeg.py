"""JPEGs that have lost data are refused, and those that only bend the standard open."""

import re
from io import BytesIO

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import simplejpeg
import tifffile
from numpy.testing import assert_array_equal

from core.errors import UserError
from core.images.reading import read_image, read_raw

RANDOM = np.random.default_rng(0)
COARSE = PIL.Image.fromarray(RANDOM.integers(30, 220, (12, 16, 3), np.uint8)).resize((317, 243))
SCENE = np.asarray(COARSE) + RANDOM.integers(0, 30, (243, 317, 3), np.uint8)
SCAN, END = b"\xff\xda", b"\xff\xd9"


def encoded(pixels=SCENE, mode="RGB", **options):
    PIL.Image.fromarray(pixels).convert(mode).save(file := BytesIO(), "jpeg", quality=90, **options)
    return file.getvalue()


KINDS = {
    "baseline": encoded(),
    "optimized": encoded(optimize=True, subsampling=0),
    "progressive": encoded(progressive=True),
    "restarts": encoded(restart_marker_rows=1, subsampling=1),
    "progressive restarts": encoded(progressive=True, restart_marker_rows=1),
    "gray": encoded(mode="L"),
    "rgb": encoded(keep_rgb=True),
    "cmyk": encoded(mode="CMYK"),
    "12 bits": imagecodecs.jpeg8_encode(SCENE * np.uint16(16), 90, bitspersample=12),
    "lossless": imagecodecs.jpeg8_encode(SCENE, lossless=True),
}


def inserted(data, position, extra):
    return data[:position] + extra + data[position:]


def with_segment(data, marker, body):
    return inserted(data, 2, bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body)


def with_samsung_scan(data):
    end = data.index(SCAN) + 2 + data[data.index(SCAN) + 3]
    return data[: end - 3] + bytes(3) + data[end:] if data[end - 2] == 63 else data


def with_odd_adobe_marker(data):
    if b"JFIF" not in data:
        return data
    return with_segment(data.replace(b"JFIF", b"none"), 0xEE, b"Adobe\0d\0\0\0\0\x07")


ODDITIES = {
    "none": lambda data: data,
    "bytes in the header": lambda data: inserted(data, data.index(SCAN), b"stray"),
    "bytes before the last scan": lambda data: inserted(data, data.rindex(SCAN), b"stray"),
    "bytes before the end": lambda data: data[:-2] + b"twelve bytes" + END,
    "zeros before the end": lambda data: data[:-2] + bytes(3000) + END,
    "fill before the end": lambda data: data[:-2] + b"\xff" * 99 + END,
    "padded restarts": lambda data: re.sub(rb"(?=\xff[\xd0-\xd7])", bytes(24), data),
    "JFIF version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\3"),
    "Adobe transform": with_odd_adobe_marker,
    "profile marker": lambda data: with_segment(data, 0xE2, b"ICC_PROFILE\0\0\0"),
    "trailing data": lambda data: data + bytes(200) + KINDS["gray"][:900],
    "Samsung": with_samsung_scan,
}
DAMAGES = {
    "cut": lambda data, at: data[:at] + data[at + 2048 :],
    "zeroed": lambda data, at: data[:at] + bytes(2048) + data[at + 2048 :],
}


@pytest.fixture
def write(tmp_path):
    def write(data):
        (tmp_path / "photo.jpg").write_bytes(data)
        return tmp_path / "photo.jpg"

    return write


@pytest.mark.parametrize("kind", KINDS)
def test_harmless_oddities_change_no_pixel(write, kind):
    clean = read_image(write(KINDS[kind])).pixels
    if kind != "cmyk":
        assert_array_equal(
            read_raw(write(KINDS[kind])).values, imagecodecs.jpeg8_decode(KINDS[kind])
        )
    for name, oddity in ODDITIES.items():
        assert_array_equal(read_image(write(oddity(KINDS[kind]))).pixels, clean, name)


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("12 bits", "lossless")])
def test_lost_data_is_refused_even_after_a_harmless_warning(write, kind, damage):
    for oddity in ODDITIES.values():
        data = oddity(KINDS[kind])
        # Damage to a pass that only adds the last bit of detail can leave a valid file.
        for share in (0.15, 0.3) if "progressive" in kind else (0.3, 0.6):
            with pytest.raises(UserError, match=r"^photo\.jpg: the file is damaged"):
                read_image(write(DAMAGES[damage](data, int(len(KINDS[kind]) * share))))


@pytest.mark.parametrize("kind", ["12 bits", "lossless"])
def test_a_cut_is_noticed_in_the_kinds_that_the_strict_decoder_cannot_read(write, kind):
    with pytest.raises(UserError, match="data is lost"):
        read_image(write(DAMAGES["cut"](KINDS[kind], 9000)))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "lossless"])
def test_the_end_marker_may_be_missing_but_nothing_before_it(write, kind):
    data = KINDS[kind]
    clean = read_image(write(data)).pixels
    for length in (-1, -2):
        assert_array_equal(read_image(write(data[:length])).pixels, clean)
    last_scan = data.rindex(SCAN)
    for length in (-12, -300, len(data) // 2, last_scan, last_scan + 5, last_scan + 14, 100):
        with pytest.raises(UserError, match="cut short"):
            read_image(write(data[:length]))


@pytest.mark.parametrize("count", [1, 8])
def test_whole_restart_intervals_are_missed(write, count):
    data = ODDITIES["padded restarts"](KINDS["restarts"])
    starts = [match.start() for match in re.finditer(rb"\xff[\xd0-\xd7]", data)]
    with pytest.raises(UserError, match="data is lost"):
        read_image(write(data[: starts[3]] + data[starts[3 + count] :]))


def test_small_zeroed_blocks_are_refused_wherever_they_lie(write):
    data = KINDS["baseline"]
    for at in range(1000, len(data) - 200, 200):
        with pytest.raises(UserError, match="data is lost"):
            read_image(write(data[:at] + bytes(128) + data[at + 128 :]))


def test_a_zeroed_end_is_not_padding(write):
    data = KINDS["baseline"]
    with pytest.raises(UserError, match="data is lost"):
        read_image(write(data[:-4000] + bytes(40000) + END))


@pytest.mark.parametrize("options", [{"optimize": True}, {"progressive": True}])
def test_flat_areas_may_be_coded_as_zeros(write, options):
    page = np.full((800, 800, 3), 255, np.uint8)
    page[400:420, 400:420] = SCENE[:20, :20]
    data = encoded(page, **options)
    assert bytes(200) in data
    for oddity in ODDITIES.values():
        assert_array_equal(read_image(write(oddity(data))).pixels, imagecodecs.jpeg8_decode(data))


def test_surplus_data_gets_a_note_and_much_of_it_is_damage(write):
    data = KINDS["baseline"]
    (note,) = read_image(write(data[:-2] + bytes(range(200)) + END)).notes
    assert "more data than its picture needs" in note
    for odd in (data, with_samsung_scan(data), with_odd_adobe_marker(data)):
        with pytest.raises(UserError, match="damaged"):
            read_image(write(odd[:9000] + odd[5000:]))


@pytest.mark.parametrize("layout", ["tiles", "strips with shared tables"])
def test_zeroed_data_in_a_tiff_of_jpegs_is_refused(tmp_path, layout):
    path, half_blank = tmp_path / "slide.tif", np.concatenate([SCENE, np.zeros_like(SCENE)])
    if layout == "tiles":
        tifffile.imwrite(path, half_blank, tile=(128, 128), compression="jpeg")
    else:
        PIL.Image.fromarray(half_blank).save(path, compression="jpeg", quality=95)
    assert read_image(path).pixels.shape == half_blank.shape
    with tifffile.TiffFile(path) as tiff:
        at, data = tiff.pages.first.dataoffsets[1] + 1500, path.read_bytes()
    path.write_bytes(data[:at] + bytes(1024) + data[at + 1024 :])
    with pytest.raises(UserError, match="data is lost"):
        read_image(path)


def test_a_clean_file_is_decoded_once(write, monkeypatch):
    calls, decode = [], simplejpeg.decode_jpeg
    monkeypatch.setattr(
        simplejpeg, "decode_jpeg", lambda *a, **k: calls.append(1) or decode(*a, **k)
    )
    monkeypatch.delattr("core.images.formats.jpeg.imagecodecs")
    for kind in ("baseline", "progressive", "gray", "cmyk"):
        read_image(write(KINDS[kind]))
    assert len(calls) == 4
