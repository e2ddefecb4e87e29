import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import ks_2samp
from skimage.util import random_noise

from core.base import parallel
from core.base.arrays import read_only
from core.errors import UserError
from core.features.noise import NOISE_KINDS, Noise, add_noise

GRAY = read_only(np.full((400, 400, 3), 128, np.uint8))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("noise", "reference"),
    [
        (Noise("gaussian", 0.01), {"mode": "gaussian", "var": 0.01}),
        (Noise("speckle", 0.3), {"mode": "speckle", "var": 0.3}),
        (Noise("salt-pepper", 0.3), {"mode": "s&p", "amount": 0.3}),
    ],
)
def test_values_are_distributed_as_in_scikit_image(noise, reference, dtype):
    white = np.iinfo(dtype).max
    pixels = read_only(np.full((200, 250, 3), np.array([0.1, 0.5, 0.9]) * white, dtype))
    expected = np.rint(random_noise(pixels, rng=0, **reference) * white)
    noisy = add_noise(pixels, noise, 0)
    for channel in range(3):
        assert ks_2samp(noisy[..., channel].ravel(), expected[..., channel].ravel())[0] < 0.012


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_the_pattern_never_repeats_across_channels_or_rows(kind):
    noisy = add_noise(GRAY, Noise(kind, 0.05), 0).ravel()
    power = np.abs(np.fft.rfft(noisy - noisy.mean())) ** 2
    autocorrelation = np.fft.irfft(power)
    assert np.abs(autocorrelation[1:]).max() < 0.02 * autocorrelation[0]


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_only_the_seed_decides_the_pattern(kind, monkeypatch):
    noise = Noise(kind, 0.1)
    noisy = add_noise(GRAY, noise, 7)
    monkeypatch.setattr(parallel, "THREADS", 1)
    assert np.array_equal(add_noise(GRAY, noise, 7), noisy)
    assert not np.array_equal(add_noise(GRAY, noise, 8), noisy)


def test_full_salt_and_pepper_replaces_every_value():
    assert set(np.unique(add_noise(GRAY, Noise("salt-pepper", 1), 0))) == {0, 255}


@given(
    arrays(
        st.sampled_from([np.uint8, np.uint16]),
        st.tuples(st.integers(1, 6), st.integers(1, 6), st.just(3)),
    ),
    st.sampled_from(NOISE_KINDS),
)
def test_no_noise_gives_an_equal_copy(pixels, kind):
    noisy = add_noise(read_only(pixels), Noise(kind, 0), 0)
    np.testing.assert_array_equal(noisy, pixels, strict=True)
    assert not np.shares_memory(noisy, pixels)


@pytest.mark.parametrize("amount", [-0.1, 1.1, float("nan"), float("inf")])
def test_a_bad_amount_is_refused(amount):
    with pytest.raises(UserError, match="from 0 to 1"):
        Noise("gaussian", amount)


def test_a_bad_kind_is_refused():
    with pytest.raises(UserError, match="speckle, gaussian, salt-pepper"):
        Noise("poisson", 0.1)
