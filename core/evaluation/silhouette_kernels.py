"""The inner loops of the silhouette."""

import math

import numpy as np
from numpy import float32 as f32

from core.base.arrays import Array, Bytes, Floats
from core.base.jit import kernel, summing_kernel

STEPS = 100
"""Values are binned to 1 / STEPS, so bin b stands for b / STEPS − 1."""
BLOCK = 512


def padded_dimensions(dimensions: int) -> int:
    """Three and five features have loops of their own, which fewer share by adding zeros."""
    return 3 if dimensions <= 3 else max(dimensions, 5)


@kernel
def add_moments(
    features: Array, counts: Array, labels: Bytes, start: int, origin: Floats, sums: Floats
) -> None:
    """Per label: the sums of the offsets from `origin`, of their squares, and of the counts."""
    for i in range(len(labels)):
        count = np.float64(counts[start + i]) if len(counts) else 1.0
        row, squared = sums[labels[i]], 0.0
        for axis in range(len(features)):
            offset = features[axis, start + i] - origin[axis]
            row[axis] += count * offset
            squared += offset * offset
        row[-2] += count * squared
        row[-1] += count


@summing_kernel
def _summed_over_many_features(point: Array, others: Array, begin: int, end: int) -> float:
    """`point` has BLOCK spare values after its features, for the squared distances."""
    dimensions = len(others) - 1
    squared, total = point[dimensions:], 0.0
    for first in range(begin, end, BLOCK):
        weight = others[0, first : min(first + BLOCK, end)]
        for i in range(len(weight)):
            squared[i] = 0
        for axis in range(dimensions):
            values, own = others[1 + axis, first:], point[axis]
            for i in range(len(weight)):
                squared[i] += (values[i] - own) * (values[i] - own)
        block_total = f32(0)
        for i in range(len(weight)):
            block_total += weight[i] * f32(math.sqrt(squared[i]))
        total += float(block_total)
    return total


@summing_kernel
def _summed_distance(point: Array, others: Array, begin: int, end: int) -> float:
    """`others` has a row of weights, then `padded_dimensions` rows of features."""
    if len(others) > 6:
        return _summed_over_many_features(point, others, begin, end)
    weight = others[0, begin:end]
    x, y, z = others[1, begin:], others[2, begin:], others[3, begin:]
    px, py, pz, pu, pv = point[0], point[1], point[2], point[3], point[4]
    total = f32(0)
    if len(others) == 4:
        for i in range(len(weight)):
            dx, dy, dz = x[i] - px, y[i] - py, z[i] - pz
            total += weight[i] * f32(math.sqrt(dx * dx + dy * dy + dz * dz))
    else:
        u, v = others[4, begin:], others[5, begin:]
        for i in range(len(weight)):
            dx, dy, dz, du, dv = x[i] - px, y[i] - py, z[i] - pz, u[i] - pu, v[i] - pv
            total += weight[i] * f32(math.sqrt(dx * dx + dy * dy + dz * dz + du * du + dv * dv))
    return float(total)


@kernel
def score(
    features: Array,
    counts: Array,
    labels: Bytes,
    start: int,
    moments: Floats,
    others: Array,
    bounds: Array,
    point: Array,
    to_mean: Floats,
    bins: Bytes,
    histogram: Floats,
    sums: Floats,
) -> None:
    """Score `len(labels)` samples from `start`: Euclidean against `others`, or else squared.

    A row of `moments` is a cluster's mean, variance and size. `others` holds the clusters'
    members one cluster after another, between `bounds`.
    """
    for i in range(len(labels)):
        own, closest, b = labels[i], -1, np.inf
        for k in range(len(moments)):
            to_mean[k] = 0
            for axis in range(len(features)):
                to_mean[k] += (features[axis, start + i] - moments[k, axis]) ** 2
            if k != own and moments[k, -1] and to_mean[k] + moments[k, -2] < b:
                closest, b = k, to_mean[k] + moments[k, -2]
        size = moments[own, -1]
        a = (to_mean[own] + moments[own, -2]) * size / (size - 1)
        if len(bounds):
            for axis in range(len(features)):
                point[axis] = features[axis, start + i]
            a = _summed_distance(point, others, bounds[own], bounds[own + 1]) / (size - 1)
            b = np.inf
            for turn in range(len(moments)):
                k = (closest + turn) % len(moments)
                # The mean distance to a cluster is never below the distance to its mean.
                if k != own and moments[k, -1] and to_mean[k] < b * b:
                    total = _summed_distance(point, others, bounds[k], bounds[k + 1])
                    b = min(b, total / moments[k, -1])
        value = (b - a) / max(a, b) if size > 1 and max(a, b) > 0 else 0.0
        count = np.float64(counts[start + i]) if len(counts) else 1.0
        bins[i] = int((value + 1) * STEPS + 0.5)
        histogram[own, bins[i]] += count
        sums[own] += count * value
