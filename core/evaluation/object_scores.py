"""How well objects match those of an instance mask."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import EXCLUDED, Array, Mask
from core.images.truth import Truth
from core.images.truth.instances import BACKGROUND
from core.pipeline.objects import Objects

OBJECT_SCORES = ("object_f1", "count", "true_count")


@dataclass(frozen=True)
class ObjectScores:
    matched: int
    count: int
    true_count: int

    @property
    def f1(self) -> float | None:
        total = self.count + self.true_count
        return 2 * self.matched / total if total else None

    def summary(self) -> dict[str, float | None]:
        return dict(zip(OBJECT_SCORES, (self.f1, self.count, self.true_count), strict=True))


def match_objects(labels: Array, true: Array, scored: Mask | None = None) -> ObjectScores:
    """Two objects match if their IoU is at least 0.5, and each matches at most once."""
    is_used = (labels > 0) | (true > 0)
    if scored is not None:
        is_used &= scored
    span = int(true.max()) + 1
    pairs, shared = np.unique(labels[is_used] * np.int64(span) + true[is_used], return_counts=True)
    ours, theirs = np.divmod(pairs, span)
    sizes, true_sizes = np.bincount(ours, shared), np.bincount(theirs, shared)
    is_match = (ours > 0) & (theirs > 0) & (3 * shared >= sizes[ours] + true_sizes[theirs])
    # An object that is exactly halved reaches 0.5 twice.
    matched = min(len(np.unique(side[is_match])) for side in (ours, theirs))
    return ObjectScores(matched, *(int(np.count_nonzero(one[1:])) for one in (sizes, true_sizes)))


def score_objects(
    objects: Objects, truth: Truth, class_of_group: tuple[int | None, ...]
) -> ObjectScores:
    """Of the classes with rules or else, as with clusters, of those matched to true objects."""
    assert truth.objects is not None
    class_map, labels, true = objects.class_map, objects.labels, truth.objects
    with_objects, matches = truth.classes_with_objects(), dict(enumerate(class_of_group))
    counted = list(objects.rules)
    paired = [label for label in counted if matches[label] in with_objects]
    if not any(one.objects for one in class_map.classes):
        counted = paired
    elif paired:  # A class is not scored if only one side tells its objects apart.
        uncounted = [m for label, m in matches.items() if label not in counted and m is not None]
        true = true * ~np.isin(truth.labels, uncounted) if len(with_objects) > 1 else true
        counted = [
            label
            for label in counted
            if label in paired or (m := matches[label]) is None or truth.names[m] == BACKGROUND
        ]
    is_kept, scored = np.isin(objects.classes, counted), class_map.labels != EXCLUDED
    if truth.included is not None:
        scored &= truth.included
    if truth.crowds is not None:
        in_crowds = np.bincount(labels[truth.crowds], minlength=len(objects) + 1)[1:]
        is_kept &= 2 * in_crowds <= objects.columns["pixels"]
        scored &= ~truth.crowds
    return match_objects(labels * np.r_[False, is_kept][labels], true, scored)
