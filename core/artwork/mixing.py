"""How far colors are from every mixture of some others. All are in luma and chroma."""

import numpy as np

from core.base.arrays import Array, Floats


def dot(a: Array, b: Array) -> Floats:
    return np.asarray(np.einsum("...c,...c->...", a, b))


def length(vectors: Array) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def along(points: Array, start: Array, end: Array) -> tuple[Floats, Floats]:
    """The distance from a line segment, and the share of `end` in its nearest point."""
    offsets, line = points - start, end - start
    shares = np.clip(dot(offsets, line) / (dot(line, line) + 1e-9), 0, 1)
    return length(offsets - shares[..., None] * line), shares


def from_triangle(points: Array, a: Array, b: Array, c: Array) -> Floats:
    offsets, first, second = points - a, b - a, c - a
    bb, bc, cc = dot(first, first), dot(first, second), dot(second, second)
    on_b, on_c, area = dot(offsets, first), dot(offsets, second), bb * cc - bc * bc + 1e-9
    of_b, of_c = (on_b * cc - on_c * bc) / area, (on_c * bb - on_b * bc) / area
    is_inside = (area > 1) & (of_b > 0) & (of_c > 0) & (of_b + of_c < 1)
    height = np.sqrt(np.abs(dot(offsets, offsets) - of_b * on_b - of_c * on_c))
    sides = [along(points, *side)[0] for side in ((a, b), (a, c), (b, c))]
    return np.where(is_inside, height, np.minimum.reduce(sides))


def from_grounds(points: Floats, grounds: Floats, ink: Floats | None = None) -> Floats:
    """The distance from what each point's three (3, N, 3) grounds mix to, with or without an ink.

    A point without grounds, as on a transparent background, has NaN for them.
    """
    if ink is None:
        return np.nan_to_num(from_triangle(points, *grounds), nan=255)
    first, second, third = np.where(np.isnan(grounds), ink, grounds)
    distances = from_triangle(points, first, second, ink)
    more = np.flatnonzero((third != second).any(axis=1))
    for other in (first, second) if len(more) else ():
        with_third = from_triangle(points[more], other[more], third[more], ink)
        distances[more] = np.minimum(distances[more], with_third)
    return distances


def ranked_grounds(scores: Array, fills: Floats) -> Floats:
    """(3, N, 3): the three fills of the highest positive (N, K) scores, the last one repeated if
    there are fewer."""
    scores = np.pad(scores.astype(np.float32), ((0, 0), (1, 0)))
    fills, rows = np.vstack([np.full(3, np.nan), fills]), np.arange(len(scores))
    ranked = [scores.argmax(axis=1)]
    for _ in range(2):
        scores[rows, ranked[-1]] = 0
        best = scores.argmax(axis=1)
        ranked.append(np.where(best > 0, best, ranked[-1]))
    return np.asarray(fills[np.array(ranked)])
