import time
from collections import Counter

import numpy as np
import pytest
import skimage.measure
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.arrays import UNCLASSIFIED
from core.base.parallel import Watcher, watched_by
from core.regions.specks import MAX_SPECK, absorb_specks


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


def plainly_absorbed(labels, min_pixels):
    """Floods each patch afresh for every merge."""
    image = {place: int(label) for place, label in np.ndenumerate(labels)}
    for seed in image:
        while image[seed] < UNCLASSIFIED:
            patch, seen, votes, winner = [seed], {seed}, Counter(), None
            for row, column in patch:
                for dy, dx in ((0, -1), (0, 1), (-1, 0), (1, 0)):
                    label = image.get(beside := (row + dy, column + dx), UNCLASSIFIED)
                    if label == image[seed] and beside not in seen:
                        patch.append(beside)
                        seen.add(beside)
                    elif image[seed] != label < UNCLASSIFIED:
                        votes[label] += 1
                        winner = label if votes[label] > votes[winner] else winner
            if len(patch) >= min_pixels or winner is None:
                break
            image |= dict.fromkeys(patch, winner)
    return np.reshape(list(image.values()), labels.shape)


@settings(max_examples=150)
@given(
    st.integers(0, 2**31),
    st.sampled_from([2, 3, 7, 30, 100, 200, MAX_SPECK]),
    st.sampled_from([2, 3, 5, 12, 60]),
    st.sampled_from([2, 3, 5, 20]),
    st.sampled_from([0, 0.1, 0.25]),
)
def test_the_labels_are_those_of_the_plain_method(seed, size, k, period, excluded):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 21, 2)
    labels = np.tile(rng.integers(0, k, (period, period), np.uint8), (10, 10))[:height, :width]
    left_out = rng.integers(UNCLASSIFIED, 256, labels.shape, np.uint8)
    labels = np.where(rng.random(labels.shape) < excluded, left_out, labels)
    assert np.array_equal(absorb_specks(labels, size), plainly_absorbed(labels, size))


@pytest.mark.parametrize("seed", [94, 135, 233])
def test_ties_follow_the_shortcuts_that_filled_holes_open(seed):
    labels = np.random.default_rng(seed).integers(0, 60, (24, 24), np.uint8)
    assert np.array_equal(absorb_specks(labels, 400), plainly_absorbed(labels, 400))


class Stopwatch(Watcher):
    def __init__(self):
        self.times = [time.process_time()]

    def checkpoint(self):
        self.times.append(time.process_time())


@pytest.mark.parametrize("pattern", ["noise", "many labels", "a tie at each merge", "one row"])
def test_the_largest_size_is_quick_and_can_be_canceled(pattern):
    rng, (rows, columns) = np.random.default_rng(0), np.indices((1000, 1000))
    labels = {
        "noise": rng.integers(0, 4, rows.shape),
        "many labels": rng.integers(0, 128, rows.shape),
        "a tie at each merge": np.where(columns == 0, 9, columns % 2 + rows % 2 * 2),
        "one row": rng.integers(0, 4, (1, rows.size)),
    }[pattern].astype(np.uint8)
    absorb_specks(labels[:2, :2], 2)  # Loads the kernel.
    with watched_by(stopwatch := Stopwatch()):
        cleaned = absorb_specks(labels, MAX_SPECK)
        stopwatch.checkpoint()
    waits = np.diff(stopwatch.times)
    assert np.ptp(cleaned) == 0
    assert waits.sum() < 4 and waits.max() < 0.3 and len(waits) > 4
