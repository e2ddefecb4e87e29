import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import variation_of_information
from sklearn import metrics

from core.base.arrays import EXCLUDED, UNCLASSIFIED
from core.evaluation.scores import mean_and_range, score, score_matched, wrong_pixels
from core.images.truth import Truth


def truth_of(labels, classes=None, included=None):
    labels = np.atleast_2d(labels)
    classes = classes or int(labels.max()) + 1
    return Truth(
        labels.astype(np.uint8 if classes <= 254 else np.uint16),
        tuple(map(str, range(classes))),
        np.zeros((classes, 3), np.uint8),
        np.bincount(labels.ravel(), minlength=classes),
        included,
    )


def scores_of(table):
    table = np.array(table)
    groups, classes = (np.repeat(index.ravel(), table.ravel()) for index in np.indices(table.shape))
    return score(groups[None].astype(np.uint8), len(table), truth_of(classes, table.shape[1]))


def paper_row(scores):
    return list(scores.summary().values())[:4]


@pytest.mark.parametrize(
    ("per_mille", "expected"),
    [
        ([[505, 1], [452, 42]], [0.55, 0.54, 0.75, 0.75]),
        ([[631, 11], [326, 32]], [0.66, 0.54, 0.71, 0.71]),
        ([[292, 261], [213, 234]], [0.53, 0.53, 0.53, 0.53]),
        ([[240, 28], [267, 467]], [0.71, 0.77, 0.71, 0.71]),
    ],
)
def test_the_papers_table(per_mille, expected):
    assert paper_row(scores_of(per_mille)) == pytest.approx(expected, abs=0.015)


def test_the_papers_pigeon_in_its_own_matching():
    counts = np.array([[400, 90, 130], [3, 120, 130], [40, 50, 40], [0, 0, 0]])
    expected = [0.57, 0.48, 0.50, 0.77]
    assert paper_row(score_matched(counts, (0, 1, 2))) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(("groups", "classes"), [(2, 2), (5, 3), (3, 6), (4, 300)])
def test_every_score_equals_the_libraries(groups, classes):
    random = np.random.default_rng(groups)
    true = random.integers(classes, size=(90, 110))
    labels = ((true + random.poisson(0.6, true.shape) + 1) % groups).astype(np.uint8)
    labels[:3], labels[-3:] = UNCLASSIFIED, EXCLUDED
    included = random.random(true.shape) < 0.9
    truth = truth_of(true, classes, included)
    scores = score(labels, groups, truth)

    scored = included & (labels != EXCLUDED)
    actual, clusters = true[scored], labels[scored]
    matched = np.full(256, -1)
    matched[:groups] = [-1 if match is None else match for match in scores.class_of_group]
    predicted, each = matched[clusters], {"labels": range(classes)}
    for name, reference in {
        "precision": metrics.precision_score,
        "sensitivity": metrics.recall_score,
        "iou": metrics.jaccard_score,
        "dice": metrics.f1_score,
    }.items():
        expected = reference(actual, predicted, average=None, zero_division=0, **each)
        assert scores.per_class[name] == pytest.approx(expected)
        assert scores.averages[name] == pytest.approx(expected.mean())
    negatives = metrics.multilabel_confusion_matrix(actual, predicted, **each)[:, 0]
    assert scores.per_class["specificity"] == pytest.approx(negatives[:, 0] / negatives.sum(1))
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert scores.adjusted_rand == pytest.approx(metrics.adjusted_rand_score(actual, clusters))
    bits = variation_of_information(actual, clusters).sum()
    assert scores.variation_of_information == pytest.approx(bits)
    table = metrics.cluster.contingency_matrix(clusters, actual)
    counted = score(labels, groups, truth)
    assert np.array_equal(counted.confusion, table[[min(row, groups) for row in counted.rows]])
    wrong = wrong_pixels(labels, truth, scores)
    assert np.array_equal(wrong[scored], predicted != actual)
    assert (wrong[~scored] == EXCLUDED).all()


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=14),
    st.permutations(range(4)),
    st.permutations(range(4)),
)
def test_numbering_changes_nothing(pixels, new_group, new_class):
    labels, true = np.array(pixels, np.uint8).T[:, None]
    renumbered = np.array(new_group, np.uint8)[labels], truth_of(np.array(new_class)[true], 4)
    before, after = score(labels, 4, truth_of(true, 4)), score(renumbered[0], 4, renumbered[1])
    assert before.summary() == after.summary()
    assert (before.joined and before.joined.summary()) == (after.joined and after.joined.summary())
    wrong = wrong_pixels(labels, truth_of(true, 4), before)
    assert np.array_equal(wrong, wrong_pixels(*renumbered, after))


def test_matched_pairs_lie_on_the_diagonal():
    scores = scores_of([[1, 1], [0, 9], [7, 0]])
    assert (scores.rows, scores.class_of_group) == ((2, 1, 0), (None, 1, 0))
    assert scores.confusion.tolist() == [[7, 0], [0, 9], [1, 1]]
    assert scores_of([[0, 5, 0], [0, 0, 5]]).rows == (1, 0)


def test_ties_go_to_the_larger_iou():
    assert scores_of([[4, 3], [4, 0], [0, 9]]).class_of_group == (None, 0, 1)


def test_extra_clusters_are_also_scored_joined_to_their_best_class():
    scores = scores_of([[6, 0], [3, 1], [0, 0], [2, 8]])
    assert (scores.extra_clusters, scores.accuracy) == (1, 0.7)
    assert scores.joined.confusion.tolist() == [[9, 1], [2, 8]]
    assert scores.joined.summary() == scores_of([[9, 1], [2, 8]]).summary()


def test_only_clusters_and_classes_with_pixels_count_toward_extra_clusters():
    scores = scores_of([[6, 0], [0, 0], [2, 8]])
    assert (scores.extra_clusters, scores.joined) == (0, None)
    assert scores_of([[6, 0], [3, 0]]).joined.accuracy == 1


def test_joining_leaves_unclassified_pixels_wrong():
    scores = score(np.array([[0, 1, 2, UNCLASSIFIED]], np.uint8), 3, truth_of([0, 0, 1, 1]))
    assert (scores.extra_clusters, scores.joined.accuracy) == (1, 0.75)


def test_a_pair_without_overlap_is_unmatched():
    scores = scores_of([[9, 1], [1, 0]])
    assert scores.class_of_group == (0, None)
    assert scores.per_class["precision"] == (0.9, 0)


def test_unclassified_pixels_are_errors():
    scores = score(np.array([[0, UNCLASSIFIED]], np.uint8), 1, truth_of([0, 1]))
    assert (scores.rows, scores.accuracy) == ((0, UNCLASSIFIED), 0.5)


def test_scores_without_meaning_are_none():
    assert scores_of([[5]]).averages["specificity"] is None
    assert scores_of([[5, 0]]).per_class["iou"] == (1, None)
    nothing = score(np.full((1, 2), EXCLUDED, np.uint8), 2, truth_of([0, 1]))
    assert set(nothing.summary().values()) == {None}


def test_counts_of_a_huge_image_do_not_overflow():
    counts = np.array([[120_000_000, 0], [0, 120_000_000], [0, 0]])
    scores = score_matched(counts, (0, 1))
    assert (scores.adjusted_rand, scores.variation_of_information) == (1, 0)


def test_overlap_adds_up_over_chunks():
    labels = (np.arange(2_400_000) % 3).astype(np.uint8).reshape(1200, -1)
    assert np.array_equal(score(labels, 3, truth_of(labels)).confusion, np.eye(3) * 800_000)


def test_mean_and_range_skip_what_has_no_meaning():
    summaries = [{"a": 0.25, "b": None}, {"a": None, "b": None}, {"a": 0.75, "b": None}]
    assert mean_and_range(summaries) == {"a": (0.5, 0.25, 0.75), "b": None}
