"""Scores of a segmentation against ground truth."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum
from statistics import fmean

import numpy as np

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Array, Bytes, Mask, read_only
from core.base.jit import kernel
from core.base.parallel import map_chunks
from core.images.truth import Truth

CLASS_SCORES = ("precision", "sensitivity", "specificity", "iou", "dice")

_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Scores:
    """A score with no meaning, such as any score of a class without pixels, is None."""

    confusion: Array
    """Pixels: rows are predicted, columns true, and matched pairs on the diagonal if they fit."""
    rows: tuple[int, ...]
    """The group of each row. The last is UNCLASSIFIED if any scored pixel is."""
    class_of_group: tuple[int | None, ...]
    accuracy: float | None
    per_class: dict[str, tuple[float | None, ...]]
    averages: dict[str, float | None]
    adjusted_rand: float | None
    variation_of_information: float | None
    """In bits."""
    extra_clusters: int = 0
    """How many more clusters than classes have scored pixels. So many must count as wrong."""
    joined: "Scores | None" = None
    """If there are extra clusters: the scores with each joined to the class that it overlaps most.
    Its groups are the joined clusters, in the order of their classes."""

    def summary(self) -> dict[str, float | None]:
        return {
            "accuracy": self.accuracy,
            **self.averages,
            "adjusted_rand": self.adjusted_rand,
            "variation_of_information": self.variation_of_information,
        }


def score(labels: Bytes, groups: int, truth: Truth) -> Scores:
    counts, first_pixel = _tabulate(labels, groups, truth)
    scores = score_matched(counts, _match(counts, first_pixel))
    extra = int(counts[:-1].any(axis=1).sum() - counts.any(axis=0).sum())
    if extra <= 0:
        return scores
    return replace(scores, extra_clusters=extra, joined=_score_joined(counts, first_pixel))


def score_matched(counts: Array, class_of_group: tuple[int | None, ...]) -> Scores:
    """From (groups + 1, classes) pixel counts, whose last row is for UNCLASSIFIED."""
    total = int(counts.sum())
    true = counts.sum(axis=0)
    hits, predicted = np.zeros_like(true), np.zeros_like(true)
    for group, match in enumerate(class_of_group):
        if match is not None:
            hits[match], predicted[match] = counts[group, match], counts[group].sum()
    sizes = np.column_stack([hits, predicted, true]).tolist()
    of_classes = [_class_scores(total, *of_class) for of_class in sizes]
    per_class = dict(zip(CLASS_SCORES, zip(*of_classes, strict=True), strict=True))
    rows = _row_order(class_of_group) + [UNCLASSIFIED] * bool(counts[-1].any())
    return Scores(
        confusion=counts[[-1 if row == UNCLASSIFIED else row for row in rows]],
        rows=tuple(rows),
        class_of_group=class_of_group,
        accuracy=_ratio(int(hits.sum()), total),
        per_class=per_class,
        averages={
            name: fmean(known) if (known := _known(values)) else None
            for name, values in per_class.items()
        },
        adjusted_rand=_adjusted_rand(counts) if total else None,
        variation_of_information=_variation_of_information(counts) if total else None,
    )


def mean_and_range(
    summaries: Iterable[Mapping[str, float | None]],
) -> dict[str, tuple[float, float, float] | None]:
    """The mean, lowest and highest of each score, over the summaries in which it has a meaning."""
    rows = list(summaries)
    columns = {name: _known(row.get(name) for row in rows) for name in (rows[0] if rows else ())}
    return {
        name: (fmean(known), min(known), max(known)) if known else None
        for name, known in columns.items()
    }


def joined_spread(scores: Sequence[Scores]) -> dict[str, tuple[float, float, float] | None] | None:
    """`mean_and_range` with extra clusters joined to their best class, or None without any."""
    if not any(one.joined for one in scores):
        return None
    return mean_and_range((one.joined or one).summary() for one in scores)


JOINED_NOTE = "With each cluster joined to its best class"


def extra_clusters_note(extra: int) -> str:
    clusters = "1 cluster" if extra == 1 else f"{extra} clusters"
    return f"There are more clusters than true classes, so {clusters} must count as wrong."


def wrong_pixels(labels: Bytes, truth: Truth, scores: Scores) -> Bytes:
    """(height, width): 0 where right, 1 where wrong, and EXCLUDED where not scored."""
    expected = np.full(256, -1, np.int32)
    for group, match in enumerate(scores.class_of_group):
        expected[group] = -1 if match is None else match
    predicted, true, included = _flattened(labels, truth)
    wrong = np.empty(labels.size, np.uint8)
    map_chunks(
        lambda a, b: _mark_wrong(predicted[a:b], true[a:b], included[a:b], expected, wrong[a:b]),
        labels.size,
    )
    return wrong.reshape(labels.shape)


def _flattened(labels: Bytes, truth: Truth) -> tuple[Bytes, Array, Mask]:
    """The kernels' inputs. An empty `included` stands for all pixels."""
    if labels.shape != truth.labels.shape:
        raise ValueError(f"labels are {labels.shape} and the truth is {truth.labels.shape}")
    included = np.empty(0, bool) if truth.included is None else truth.included
    return read_only(labels).ravel(), read_only(truth.labels).ravel(), read_only(included).ravel()


def _tabulate(labels: Bytes, groups: int, truth: Truth) -> tuple[Array, Array]:
    """For each group and class: the number of their common pixels, and where the first one is."""
    predicted, true, included = _flattened(labels, truth)
    shape = (groups + 1, len(truth.names))

    def work(a: int, b: int) -> tuple[Array, Array]:
        counts, first = np.zeros(shape, np.int64), np.full(shape, _NEVER)
        if not _count(predicted[a:b], true[a:b], included[a:b], a, counts, first):
            raise ValueError(f"a label is beyond {groups} groups or {shape[1]} classes")
        return counts, first

    # Each chunk has its own tables, so many classes call for long chunks.
    parts = map_chunks(work, labels.size, max(1 << 20, 64 * shape[0] * shape[1]))
    counts, firsts = zip(*parts, strict=True)
    return np.sum(counts, axis=0), np.min(firsts, axis=0)


@kernel
def _count(
    predicted: Bytes, true: Array, included: Mask, offset: int, counts: Array, first: Array
) -> bool:
    groups = len(counts) - 1
    for index in range(len(predicted)):
        group, column = predicted[index], true[index]
        if group == EXCLUDED or (len(included) and not included[index]):
            continue
        if groups <= group < UNCLASSIFIED or column >= counts.shape[1]:
            return False
        row = min(group, groups)
        if counts[row, column] == 0:
            first[row, column] = offset + index
        counts[row, column] += 1
    return True


@kernel
def _mark_wrong(
    predicted: Bytes, true: Array, included: Mask, expected: Array, wrong: Bytes
) -> None:
    for index in range(len(predicted)):
        if predicted[index] == EXCLUDED or (len(included) and not included[index]):
            wrong[index] = EXCLUDED
        else:
            wrong[index] = expected[predicted[index]] != true[index]


def _match(counts: Array, first_pixel: Array) -> tuple[int | None, ...]:
    from scipy.optimize import linear_sum_assignment

    union = counts.sum(axis=1, keepdims=True) + counts.sum(axis=0) - counts
    # The summed IoU is scaled to less than one pixel, so that it only breaks ties.
    worth = counts + counts / np.maximum(union, 1) / (min(counts.shape) + 1)
    # Ties that remain fall by position in the image, which no renumbering changes.
    groups, classes = first_pixel[:-1].min(axis=1).argsort(), first_pixel.min(axis=0).argsort()
    rows, columns = linear_sum_assignment(worth[np.ix_(groups, classes)], maximize=True)
    pairs = zip(groups[rows], classes[columns], strict=True)
    matches = {int(group): int(match) for group, match in pairs if counts[group, match]}
    return tuple(matches.get(group) for group in range(len(groups)))


def _score_joined(counts: Array, first_pixel: Array) -> Scores:
    clusters = counts[:-1][counts[:-1].any(axis=1)]
    by_position = first_pixel.min(axis=0).argsort()  # Ties fall as they do in `_match`.
    best = by_position[clusters[:, by_position].argmax(axis=1)]
    classes = np.unique(best).tolist()
    joined = [clusters[best == one].sum(axis=0) for one in classes]
    return score_matched(np.array([*joined, counts[-1]]), tuple(classes))


def _row_order(class_of_group: tuple[int | None, ...]) -> list[int]:
    groups = range(len(class_of_group))
    on_diagonal = {match: group for group, match in enumerate(class_of_group) if match in groups}
    others = (group for group in groups if group not in on_diagonal.values())
    return [on_diagonal[row] if row in on_diagonal else next(others) for row in groups]


def _class_scores(total: int, hits: int, predicted: int, true: int) -> tuple[float | None, ...]:
    """In the order of CLASS_SCORES."""
    if not true:
        return (None,) * len(CLASS_SCORES)
    union = predicted + true - hits
    return (
        hits / predicted if predicted else 0.0,
        hits / true,
        _ratio(total - union, total - true),
        hits / union,
        2 * hits / (predicted + true),
    )


def _partitions(counts: Array) -> list[Array]:
    """The sizes of the common parts, of the groups and of the classes."""
    return [sizes[sizes > 0] for sizes in (counts, counts.sum(axis=1), counts.sum(axis=0))]


def _adjusted_rand(counts: Array) -> float:
    # Python's integers, because products of pair counts overflow 64 bits.
    both, groups, classes = (int((n * (n - 1)).sum()) for n in _partitions(counts))
    total = int(counts.sum())
    pairs, chance = total * (total - 1), 2 * groups * classes
    spread = pairs * (groups + classes) - chance
    return (2 * both * pairs - chance) / spread if spread else 1.0


def _variation_of_information(counts: Array) -> float:
    both, groups, classes = (fsum(n * np.log2(n)) for n in _partitions(counts))
    return max(0.0, (groups + classes - 2 * both) / int(counts.sum()))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]
