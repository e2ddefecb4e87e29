"""Pixel sizes: each instrument's own tags are read, and print resolutions never are."""

import numpy as np
import pytest
import tifffile

from core.images.reading import read_image

GRAY = np.random.default_rng(0).integers(0, 256, (48, 64), np.uint8)


@pytest.fixture
def read(tmp_path):
    def read(**options):
        tifffile.imwrite(tmp_path / "picture.tif", GRAY, **options)
        return read_image(tmp_path / "picture.tif")

    return read


def plain(pixels, unit):
    return {"resolution": (pixels, pixels), "resolutionunit": unit}


def imagej(unit, across, down=None, **more):
    resolution = across, down or across
    return {"imagej": True, "resolution": resolution, "metadata": {"unit": unit, **more}}


def ome(size, unit=None):
    units = {"PhysicalSizeXUnit": unit} if unit else {}
    return {"ome": True, "metadata": {"PhysicalSizeX": size, **units}}


def described(description):
    return {"description": description, "metadata": None}


def tagged(*tags):
    return {"extratags": [(*tag, False) for tag in tags], "metadata": None, **plain(72, "inch")}


def fei(rows=48):
    text = "[Scan]\r\nPixelWidth=2.5e-007\r\nPixelHeight=2.5e-007\r\n"
    return tagged((34682, "s", 0, f"{text}[Image]\r\nResolutionX=64\r\nResolutionY={rows}\r\n"))


def tescan(bar=0):
    text = b"\xff\xd8\0" + f"ImageStripSize={bar}\r\nPixelSizeX=250.00e-9\r\n".encode()
    return tagged((50431, "B", len(text), text))


def zeiss(*lines):
    text = "\r\n".join(["0", "0", *lines, ""]).encode("cp1252")
    return tagged((34118, "B", len(text), text))


def digital_micrograph(unit):
    units = [(tag, "s", 0, unit) for tag in (65003, 65004)]
    return tagged(*units, *[(tag, "d", 1, 250.0) for tag in (65009, 65010)])


@pytest.mark.parametrize(
    "options",
    [
        described("Aperio Image Library v12\r\n64x48|AppMag = 40|MPP = 0,250000|Left = 1,5"),
        plain(40000, "centimeter"),
        plain(101600, "inch"),
        {"ome": True, **plain(40000, "centimeter")},
        fei(),
        tescan(),
        zeiss("AP_PIXEL_SIZE", "Pixel Size = 9 nm", "AP_IMAGE_PIXEL_SIZE", "Size = 0.25 µm"),
        zeiss("AP_PIXEL_SIZE", "Pixel Size = 15.625 nm"),
        digital_micrograph("nm"),
        imagej("micron", 4, 1 / 250, yunit="nm"),
        *(imagej(unit, 4) for unit in ("Microns", "micrometres", r"\u03BCm", r"\u00b5m")),
        imagej("nanometer", 1 / 250),
        imagej(r"\u212B", 1 / 2500),
        imagej("millimeters", 4000),
        imagej("inch", 101600),
    ],
)
def test_a_quarter_of_a_micrometer(read, options):
    assert read(**options).pixel_size_um == pytest.approx(0.25)


@pytest.mark.parametrize("size", [1, 2, 4, 5, 6.5])
def test_round_sizes_are_not_taken_for_a_scanner_s(read, size):
    assert read(**plain(1e4 / size, "centimeter")).pixel_size_um == pytest.approx(size)


@pytest.mark.parametrize("size", [1, 10, 20, 25, 40, 50, 100, 125, 200, 250, 350, 500, 1000])
def test_coarse_sizes_count_where_a_program_declares_them(read, size):
    assert read(**ome(size, "µm")).pixel_size_um == size
    assert read(**imagej("mm", 1000 / size)).pixel_size_um == pytest.approx(size)


@pytest.mark.parametrize("dpi", [90, 220, 330, 800, 1600])
def test_an_unusual_print_resolution_is_ignored_but_a_size_near_it_counts(read, dpi):
    assert read(**ome(25400 / dpi)).pixel_size_um is None
    assert read(**imagej("cm", dpi / 2.54)).pixel_size_um is None
    assert read(**ome(25410 / dpi)).pixel_size_um == pytest.approx(25410 / dpi)


@pytest.mark.parametrize("dpi", [72, 96, 150, 200, 300, 600, 1200, 2400, 4800])
def test_print_resolutions_count_in_no_format(read, dpi):
    per_cm = dpi / 2.54
    for options in [
        plain(dpi, "inch"),
        *(plain(count, "centimeter") for count in (per_cm, round(per_cm), int(per_cm))),
        *(imagej("cm", count) for count in (per_cm, round(per_cm), round(per_cm, 1))),
        imagej("inch", dpi),
        imagej("um", dpi / 25400),
        ome(25400 / dpi),
        ome(1 / dpi, "in"),
        ome(float(f"{25.4 / dpi:.3g}"), "mm"),
    ]:
        assert read(**options).pixel_size_um is None, options
    assert f"{dpi} dpi" in read(**ome(25400 / dpi)).notes[0]


@pytest.mark.parametrize(
    "options",
    [
        plain(1, "none"),
        plain(40000, "none"),
        plain(1, "centimeter"),
        plain(0, "centimeter"),
        plain(6400, "inch"),
        plain(1837, "inch"),
        imagej("inch", 99.3),
        imagej("um", 4, yunit="sec"),
        ome(1),
        ome(2, "pixel"),
        digital_micrograph("1/nm"),
        zeiss("AP_WD", "WD = 9 mm"),
        described("Aperio Image Library v12\r\n64x48|MPP = unknown"),
    ],
)
def test_what_is_no_calibration(read, options):
    assert read(**options).pixel_size_um is None


def test_each_page_of_a_document_has_its_own_resolution(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "pages.tif") as tiff:
        for per_cm in (40000, 20000):
            tiff.write(GRAY, metadata=None, **plain(per_cm, "centimeter"))
    assert [read_image(path, page).pixel_size_um for page in (0, 1)] == [0.25, 0.5]


@pytest.mark.parametrize(("options", "rows"), [(fei(40), 40), (tescan(5), 43), (fei(), 48)])
def test_a_declared_data_bar_is_left_out(read, options, rows):
    image = read(**options)
    if rows == 48:
        assert image.included is None and not image.notes
    else:
        assert image.included[:rows].all() and not image.included[rows:].any()
        assert "data bar" in image.notes[0]
