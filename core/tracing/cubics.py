"""As few cubic curves as will follow an outline's points from knot to knot."""

import math

import numpy as np

from core.base.arrays import Array, Mask
from core.base.jit import inlined, kernel
from core.base.parallel import map_chunks
from core.tracing.edge_points import EdgePoints
from core.tracing.groups import Groups
from core.tracing.knots import RUNS_AT_ONCE, Record
from core.tracing.nodes import HANDLE_IN, HANDLE_OUT, Nodes, corner_nodes

_WORST_MISS, _MEAN_MISS = 1.2, 0.5
"""In tolerances."""
_ROUNDS = 5
_SLIDING = 0.02
"""The weight of an error along the curve. One across it has 1."""
_STIFFNESS = 1.0
"""The weight that holds handles at a third of the way, where few points say otherwise."""

Cubic = tuple[complex, complex, complex, complex]


def fit_cubics(edges: EdgePoints, knots: Array, groups: Groups) -> Nodes:
    """`groups` are the knots of each run."""
    nodes, is_used = corner_nodes(knots["position"], groups.owners), np.zeros(len(knots), bool)

    def work(start: int, stop: int) -> None:
        bounds = edges.groups.bounds[start : stop + 1]
        scratch = np.empty(np.diff(bounds).max()), np.empty((5, 5))
        runs = edges.points, edges.tolerances, bounds, knots, groups.bounds[start : stop + 1]
        _join_all(*runs, *scratch, nodes.points, is_used)

    map_chunks(work, len(groups), RUNS_AT_ONCE)
    return Nodes(nodes.points[is_used], nodes.owners[is_used])


@inlined
def _dot(one: complex, other: complex) -> float:
    return one.real * other.real + one.imag * other.imag


@inlined
def _unit(vector: complex) -> complex:
    length = math.sqrt(_dot(vector, vector))
    return vector * (1 / length) if length > 1e-9 else 1 + 0j


@inlined
def _at(cubic: Cubic, t: float) -> tuple[complex, complex]:
    """The point, and the velocity."""
    a, b, c, d = cubic
    a, b, c = a + (b - a) * t, b + (c - b) * t, c + (d - c) * t
    a, b = a + (b - a) * t, b + (c - b) * t
    return a + (b - a) * t, 3 * (b - a)


@kernel
def _solve(system: Array) -> None:
    """Four equations, with the right side, and then the solution, in the last column."""
    for pivot in range(4):
        scale = 1 / system[pivot, pivot]
        for column in range(5):
            system[pivot, column] *= scale
        for row in range(4):
            factor = system[row, pivot] * (row != pivot)
            for column in range(5):
                system[row, column] -= factor * system[pivot, column]


@kernel
def _refine(
    points: Array,
    places: Array,
    cubic: Cubic,
    axes: tuple[complex, complex],
    sliding: float,
    system: Array,
) -> None:
    """Add to `system` the least squares for moving each handle along and across its axis."""
    for i in range(0, len(points), len(points) // 32 + 1):
        t = places[i]
        on_curve, velocity = _at(cubic, t)
        back = _unit(velocity).conjugate()
        first = 3 * t * (1 - t) ** 2 * axes[0] * back
        second = 3 * t * t * (1 - t) * axes[1] * back
        terms = first, 1j * first, second, 1j * second, (points[i] - on_curve) * back
        for row in range(4):
            along, across = sliding * terms[row].real, terms[row].imag
            for column in range(5):
                system[row, column] += along * terms[column].real + across * terms[column].imag


@kernel
def _project(points: Array, tolerances: Array, cubic: Cubic, places: Array, step: int) -> float:
    """Move `places` to where the curve passes the points. Returns the miss, which may be 1."""
    worst = total = 0.0
    for i in range(0, len(points), step):
        on_curve, velocity = _at(cubic, places[i])
        shift = _dot(points[i] - on_curve, velocity) / (_dot(velocity, velocity) + 1e-9)
        places[i] = min(max(places[i] + min(max(shift, -0.2), 0.2), 0.0), 1.0)
        miss = points[i] - _at(cubic, places[i])[0]
        squared = _dot(miss, miss) / tolerances[i] ** 2
        worst, total = max(worst, squared), total + squared
    mean = total * step / max(len(points), 1)
    return max(math.sqrt(worst) / _WORST_MISS, math.sqrt(mean) / _MEAN_MISS)


@kernel
def _strays(points: Array, cubic: Cubic, places: Array, allowed: float) -> bool:
    """Whether the curve makes a detour between two points."""
    last, last_place = cubic[0], 0.0
    for i in range(len(points) + 1):
        point, place = (points[i], places[i]) if i < len(points) else (cubic[3], 1.0)
        miss = _at(cubic, (place + last_place) / 2)[0] - (point + last) / 2
        if abs(_dot(miss, 1j * _unit(point - last))) > allowed:
            return True
        last, last_place = point, place
    return False


@kernel
def _fit(
    points: Array, tolerances: Array, one: Record, other: Record, places: Array, system: Array
) -> tuple[complex, complex, bool]:
    """The handles of the cubic between two knots, and whether it is close enough."""
    start, stop, a, d = one["index"], other["index"], one["position"], other["position"]
    stop = max(stop - other["cut"], start)
    if stop - start > 4:  # The points next to a corner are rounded off.
        start, stop = start + one["is_corner"], stop - other["is_corner"]
    points, tolerances = points[start:stop], tolerances[start:stop]
    count, length, last = len(points), 1e-9, a
    for i in range(count + 1):
        point = points[i] if i < count else d
        length, last = length + math.sqrt(_dot(point - last, point - last)), point
        if i < count:
            places[i] = length
    for i in range(count):
        places[i] /= length
    axes = (
        _unit((points[count // 3] if count > 2 else d) - a)
        if one["is_corner"]
        else one["direction"],
        _unit((points[-1 - count // 3] if count > 2 else a) - d)
        if other["is_corner"]
        else -other["direction"],
    )
    third, step = length / 3, count // 32 + 1
    first = second = third + 0j  # The handles, along and across their axes.
    cubic = a, a + first * axes[0], d + second * axes[1], d
    for turn in range(_ROUNDS):
        system[:] = 0
        stiffness = _STIFFNESS / (length + 1) ** 2
        for row, handle, is_free in ((0, first, one["is_corner"]), (2, second, other["is_corner"])):
            system[row, row], system[row, 4] = stiffness, stiffness * (third - handle.real)
            system[row + 1, row + 1] = stiffness if is_free else 1e9
            system[row + 1, 4] = -stiffness * handle.imag
        _refine(points, places, cubic, axes, _SLIDING if turn else 1.0, system)
        _solve(system)
        first = _limited(first + complex(system[0, 4], system[1, 4]), length)
        second = _limited(second + complex(system[2, 4], system[3, 4]), length)
        cubic = a, a + first * axes[0], d + second * axes[1], d
        worst = _project(points, tolerances, cubic, places, step)
        if worst < 0.5 or (turn and worst > 8):
            break
    if step > 1 and worst <= 1:
        for i in range(count):  # The points that were skipped start from their neighbor's place.
            places[i] = places[i - i % step]
        _project(points, tolerances, cubic, places, int(np.int64(1)))
        worst = _project(points, tolerances, cubic, places, int(np.int64(1)))
    allowed = 2 * tolerances[count // 2] if count else 1.0
    is_close = worst <= 1 and not _strays(points, cubic, places, allowed)
    return cubic[1], cubic[2], is_close


@inlined
def _limited(handle: complex, length: float) -> complex:
    """A handle that points backward or far away makes a loop or a spike between the points."""
    along = min(max(handle.real, 0.08 * length), 0.7 * length)
    return complex(along, min(max(handle.imag, -0.4 * length), 0.4 * length))


@kernel
def _join_all(
    all_points: Array,
    all_tolerances: Array,
    bounds: Array,
    knots: Array,
    knot_bounds: Array,
    places: Array,
    system: Array,
    nodes: Array,
    is_used: Mask,
) -> None:
    for run in range(len(bounds) - 1):
        points, tolerances = all_points[bounds[run] :], all_tolerances[bounds[run] :]
        here, last = knot_bounds[run], knot_bounds[run + 1] - 1
        is_used[here], limit = True, here
        while here < last:
            while limit <= here or (limit < last and knots[limit]["is_optional"]):
                limit += 1
            good, bad = here + knots[here]["starts_line"], limit + 1
            while bad - good > 1:
                reach = 2 * good - here + 2
                there = min(reach, limit) if bad > limit else (good + bad) // 2
                first, second, is_close = _fit(
                    points, tolerances, knots[here], knots[there], places, system
                )
                if is_close or there == here + 1:
                    good = there
                    nodes[here, HANDLE_OUT], handle_in = first, second
                else:
                    bad = there
            if not knots[here]["starts_line"]:
                nodes[good, HANDLE_IN] = handle_in
            here, is_used[good] = good, True
