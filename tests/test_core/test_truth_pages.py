"""Masks with a page or a channel for each class."""

from functools import partial

import numpy as np
import pytest
from scipy.special import softmax
from skimage import data

from core.errors import UserError
from tests.test_core.truth_samples import SHAPES, X, Y, save_and_read

LABELS = np.where(Y < 20, 3, SHAPES)
GRAY = {"photometric": "minisblack"}
CHANNELS = {"ome": True, "metadata": {"axes": "CYX"}, **GRAY}


@pytest.fixture
def read(tmp_path):
    return partial(save_and_read, tmp_path, suffix=".tif", size=X.shape)


def one_hot(labels):
    return labels == np.unique(labels)[:, None, None]


def probabilities(labels):
    pages = one_hot(labels)
    return softmax(2 * pages + np.random.default_rng(0).random(pages.shape), axis=0)


@pytest.mark.parametrize(
    "pages",
    [
        one_hot(LABELS),
        one_hot(LABELS).astype(np.uint8),
        one_hot(LABELS) * np.uint8(255),
        one_hot(LABELS) * np.uint16(65535),
        probabilities(LABELS).astype(np.float32),
        (probabilities(LABELS) * 255).round().astype(np.uint8),
    ],
)
@pytest.mark.parametrize(("saving", "part"), [(GRAY, "Page"), (CHANNELS, "Channel")])
def test_a_page_for_each_class(read, pages, saving, part):
    truth = read(
        pages.astype(np.uint8) if pages.dtype == bool and "ome" in saving else pages, **saving
    )
    assert truth.names == tuple(f"{part} {number}" for number in (1, 2, 3, 4))
    assert np.array_equal(truth.labels, LABELS) and "is a class" in truth.notes[0]


def test_what_no_page_covers_is_background(read):
    truth = read(one_hot(LABELS)[1:], **GRAY)
    assert truth.names == ("background", "Page 1", "Page 2", "Page 3")
    assert np.array_equal(truth.labels, LABELS) and truth.included is None


@pytest.mark.parametrize("order", [1, -1])
def test_of_channels_that_overlap_the_smaller_lies_on_top(read, order):
    pages = np.array([SHAPES > 0, SHAPES == 2], np.uint8)[::order]
    names = {"axes": "CYX", "Channel": {"Name": ["Cell", "Nucleus"][::order]}}
    truth = read(pages, ome=True, metadata=names)
    expected = np.array(["background", "Cell", "Nucleus"])[SHAPES]
    assert np.array_equal(np.array(truth.names)[truth.labels], expected)


@pytest.mark.parametrize(
    ("labels", "saving"),
    [(SHAPES, {"photometric": "rgb"}), (LABELS, {"photometric": "rgb"}), (X // 50, GRAY)],
)
@pytest.mark.parametrize("kind", ["one-hot", "float", "8 bits"])
def test_classes_along_the_last_axis(read, labels, saving, kind):
    pages = {
        "one-hot": one_hot(labels).astype(np.uint8),
        "float": probabilities(labels).astype(np.float32),
        "8 bits": (probabilities(labels) * 255).round().astype(np.uint8),
    }[kind]
    truth = read(np.moveaxis(pages, 0, 2), **saving)
    pairs = set(zip(truth.labels.ravel().tolist(), labels.ravel().tolist(), strict=True))
    assert len(pairs) == len(truth.names) == len(pages)


@pytest.mark.parametrize("slice_", [SHAPES > 0, SHAPES])
def test_the_slices_of_a_stack_are_no_classes(read, slice_):
    truth = read(np.array([np.roll(slice_, shift) for shift in range(5)], np.uint8), **GRAY)
    assert np.array_equal(truth.labels, slice_) and "only “Page 1”" in truth.notes[0]


def test_a_page_of_labels_is_not_outweighed_by_a_binary_one(read):
    assert np.array_equal(read(np.array([SHAPES, Y < 20], np.uint8), **GRAY).labels, SHAPES)


def test_the_channels_of_a_photograph_are_refused(read):
    with pytest.raises(UserError, match="photograph"):
        read(np.moveaxis(data.astronaut()[:200, :300], 2, 0), **CHANNELS)
