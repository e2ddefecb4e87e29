import numpy as np
import skimage.measure
from hypothesis import given
from hypothesis import strategies as st

from core.regions.specks import absorb_specks


@given(st.integers(0, 2**31), st.integers(2, 30), st.integers(2, 5))
def test_no_speck_is_left_and_larger_patches_stay(seed, size, k):
    rng = np.random.default_rng(seed)
    labels = np.kron(rng.integers(0, k, (5, 6)), np.ones((4, 4))).astype(np.uint8)
    labels = np.where(
        rng.random(labels.shape) < 0.3, rng.integers(0, k, labels.shape), labels
    ).astype(np.uint8)
    cleaned = absorb_specks(labels, size)

    def patch_sizes(one):
        patches = skimage.measure.label(one, background=-1, connectivity=1)
        return np.bincount(patches.ravel())[patches]

    assert patch_sizes(cleaned).min() >= size
    large = patch_sizes(labels) >= size
    assert np.array_equal(cleaned[large], labels[large])


def test_specks_neither_join_nor_replace_excluded_pixels():
    labels = np.array([[0, 0, 0, 1, 255, 2, 255]], np.uint8)
    assert absorb_specks(labels, 3).tolist() == [[0, 0, 0, 0, 255, 2, 255]]
