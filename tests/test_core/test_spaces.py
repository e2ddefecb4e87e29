import numpy as np
import pytest
from skimage import color

from core.clustering.sampled_image import SampledImage
from core.clustering.settings import Settings
from core.features.color_spaces import SPACES, convert, from_rgb, to_rgb
from core.features.placement import Placement
from core.features.space import FeatureSpace
from core.images.image import Image

COLORS = np.r_[
    np.random.default_rng(0).integers(0, 256, (20_000, 3)),
    np.indices((6, 6, 6)).reshape(3, -1).T * 51,
    np.indices((12, 12, 12)).reshape(3, -1).T,
].astype(np.uint8)


def cone(rgb):
    hue, saturation, value = color.rgb2hsv(rgb).T
    chroma, angle = saturation * value, 2 * np.pi * hue
    return 100 * np.c_[chroma * np.cos(angle), chroma * np.sin(angle), value]


REFERENCES = {
    "lab": color.rgb2lab,
    "ab": lambda rgb: color.rgb2lab(rgb)[:, 1:],
    "rgb": lambda rgb: rgb * 255,
    "hsv": cone,
    "luv": color.rgb2luv,
}


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_conversion_agrees_with_scikit_image(space, dtype):
    pixels = COLORS.astype(dtype) * dtype(np.iinfo(dtype).max // 255)
    tolerance = 0.02 if space == "luv" else 0.01
    np.testing.assert_allclose(
        convert(pixels, space).T, REFERENCES[space](COLORS / 255), atol=tolerance
    )


@pytest.mark.parametrize(
    ("space", "rows"), [("lab", [1, 2]), ("ab", [0, 1]), ("luv", [1, 2]), ("hsv", [0, 1])]
)
def test_gray_has_exactly_no_chroma(space, rows):
    grays = np.repeat(np.arange(65536, dtype=np.uint16)[:, None], 3, axis=1)
    assert not convert(grays, space)[rows].any()


@pytest.mark.parametrize("space", ["lab", "rgb", "hsv", "luv"])
def test_colors_come_back_from_a_space(space):
    np.testing.assert_allclose(to_rgb(from_rgb(COLORS, space), space), COLORS, atol=0.6)


@pytest.mark.parametrize("space", SPACES)
def test_any_point_of_a_space_has_a_color(space):
    points = np.random.default_rng(0).uniform(-300, 300, (500, len(SPACES[space].axes)))
    rgb = to_rgb(points, space)
    assert ((rgb >= 0) & (rgb <= 255)).all()


def test_position_is_scaled_by_the_range_and_the_longer_side():
    included = np.ones((4, 10), bool)
    included[0, 0] = False
    image = Image(np.zeros((4, 10, 3), np.uint8), included)
    features = SampledImage.of(image, Settings(space="rgb", position=2)).samples.features
    assert features[3:, 0].tolist() == [51, 0]
    assert features[3:, -1].tolist() == [9 * 51, 3 * 51]


def test_a_color_alone_takes_the_center_as_its_position():
    space = FeatureSpace.of(
        Image(np.zeros((101, 255, 3), np.uint8)), Settings(space="rgb", position=1)
    )
    assert space.prototype(Placement("rgb", (1, 2, 3))).tolist() == [1, 2, 3, 127, 50]
