"""Where an outline has corners and straight parts, and where its curves may be joined.

The points are cut into stretches that each fit a line. Along a curve, such stretches are short
wherever they turn much, so two long ones that meet at an angle make a corner. It lies where their
lines cross, which undoes the rounding by anti-aliasing.
"""

import math
from typing import Any

import numpy as np

from core.base.arrays import Array, Mask
from core.base.jit import inlined, kernel
from core.base.parallel import map_chunks
from core.tracing.edge_points import EdgePoints
from core.tracing.groups import Groups

KNOT = np.dtype(
    [
        ("position", np.complex128),
        ("direction", np.complex128),
        ("index", np.int32),  # Of the first point after it, within its run.
        ("cut", np.int32),  # How many points before that belong to no curve.
        ("support", np.int32),  # How many points its direction was fitted to.
        ("is_corner", np.bool_),
        ("is_optional", np.bool_),
        ("starts_line", np.bool_),
    ],
    align=True,
)
_STRETCH = np.dtype(
    [
        ("center", np.complex128),
        ("direction", np.complex128),
        ("corner", np.complex128),  # At its start, if it has one.
        ("start", np.int64),
        ("stop", np.int64),
        ("cut", np.int64),  # The points before `start` that the corner leaves out.
        ("has_corner", np.bool_),
        ("has_kink", np.bool_),  # Too abrupt for one arc, and yet no corner: a hairline's end.
        ("is_straight", np.bool_),
    ],
    align=True,
)
RUNS_AT_ONCE = 256
_CORNER = 3.0
"""In tolerances, how far an arc between two stretches' middles must miss their crossing."""
_ROUNDING = 0.42
"""In pixels, how far anti-aliasing moves the points next to a corner."""
_MOST_CUT_POINTS, _LONGEST_TIP = 5, 4.0

Record = Any
"""One item of an array of KNOTs or stretches."""
Line = tuple[complex, complex]
"""A point and a direction."""


def find_knots(edges: EdgePoints) -> tuple[Array, Groups]:
    """The KNOTs of each run. A closed run's points are rotated, in place, to start at its first
    knot, which it also ends with."""
    groups = edges.groups
    slots = groups.bounds + 3 * np.arange(len(groups) + 1)
    knots, counts = np.zeros(slots[-1], KNOT), np.zeros(len(groups), np.int64)

    def work(start: int, stop: int) -> None:
        bounds = groups.bounds[start : stop + 1]
        room = int(np.diff(bounds).max()) + 3
        scratch = np.empty(3 * room, complex), np.empty(3 * room), np.zeros(room, _STRETCH)
        runs = edges.points, edges.tolerances, bounds, edges.is_closed[start:stop]
        _all_knots(*runs, *scratch, knots[slots[start] :], counts[start:stop])

    map_chunks(work, len(groups), RUNS_AT_ONCE)
    used = Groups.of_sizes(counts)
    return knots[used.items_from(slots[:-1])], used


@inlined
def _seen_from(point: complex, center: complex, direction: complex) -> complex:
    """Along a line, and across it."""
    return (point - center) * direction.conjugate()


@inlined
def _length(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)


@kernel
def _line(points: Array, start: int, stop: int) -> Line:
    total = squares = 0j
    for i in range(start, stop):
        offset = points[i] - points[start]
        total, squares = total + offset, squares + offset * offset
    mean = total * (1 / (stop - start))
    squares -= total * mean
    # Half the angle of the squares' sum, by whichever of two formulas is the more exact.
    size = _length(squares)
    direction = squares + size if squares.real >= 0 else 1j * (size - squares)
    direction = direction * (1 / _length(direction)) if size > 1e-12 else 1 + 0j
    if _seen_from(points[stop - 1], points[start], direction).real < 0:
        direction = -direction
    return points[start] + mean, direction


@kernel
def _fits(points: Array, tolerances: Array, start: int, stop: int, slack: float) -> bool:
    center, direction = _line(points, start, stop)
    reached = -np.inf
    for i in range(start, stop):
        seen = _seen_from(points[i], center, direction)
        if abs(seen.imag) > slack * tolerances[i] or seen.real < reached - 0.2:
            return False
        reached = seen.real
    return True


@kernel
def _longest(points: Array, tolerances: Array, start: int, limit: int) -> int:
    """Where the stretch from `start` stops. It leaves no single point over."""
    good, bad = min(start + 2, limit), limit + 1
    while bad - good > 1:
        stop = min(2 * good - start, limit) if bad > limit else (good + bad) // 2
        if _fits(points, tolerances, start, stop, 1.0):
            good = stop
        else:
            bad = stop
    if good == limit - 1:
        return limit if good - start == 2 else good - 1
    return good


@kernel
def _refit(points: Array, stretches: Array, index: int, start: int, stop: int) -> None:
    stretch = stretches[index]
    stretch["start"], stretch["stop"] = start, stop
    stretch["center"], stretch["direction"] = _line(points, start, stop)


@inlined
def _distance(point: complex, stretch: Record) -> float:
    return abs(_seen_from(point, stretch["center"], stretch["direction"]).imag)


@inlined
def _size(stretch: Record) -> int:
    return int(stretch["stop"] - stretch["start"])


@kernel
def _cut(points: Array, tolerances: Array, start: int, limit: int, stretches: Array) -> int:
    """Into stretches. Returns their number."""
    count = int(np.int64(0))
    while start < limit:
        stop = _longest(points, tolerances, start, limit)
        while count:
            before = stretches[count - 1]
            earlier = before["start"]
            # Noise may have ended a line early. Its ends may be on rounded corners.
            if stop - earlier > 16 and _fits(points, tolerances, earlier + 1, stop - 1, 1.2):
                start, count = earlier, count - 1
                continue
            # The stretch before went as far as it could, which is past where this one takes over.
            _refit(points, stretches, count, start, stop)
            while start - earlier > 2 and _distance(points[start - 1], before) > _distance(
                points[start - 1], stretches[count]
            ):
                start -= 1
            _refit(points, stretches, count - 1, earlier, start)
            break
        _refit(points, stretches, count, start, stop)
        start, count = stop, count + 1
    return int(count)


@kernel
def _ring_start(points: Array, tolerances: Array, size: int, stretches: Array) -> int:
    """Where the longest stretch of a ring starts. The ring's points are there three times."""
    count = _cut(points, tolerances, int(np.int64(0)), size, stretches)
    longest = stretches[0]
    for stretch in stretches[:count]:
        if _size(stretch) > _size(longest):
            longest = stretch
    start, stop = longest["start"] + size, longest["stop"] + size
    if start == size:  # It may have begun before the ring did.
        step = size
        while step:
            if stop - start + step < size and _fits(points, tolerances, start - step, stop, 1.0):
                start -= step
            else:
                step //= 2
    return int(start % size)


@kernel
def _crossing(one: Line, other: Line) -> complex:
    seen, sine = _seen_from(one[0], *other), _seen_from(one[1], 0j, other[1]).imag
    return one[0] - one[1] * (seen.imag / (sine if sine else 1e-12))


@inlined
def _line_of(stretch: Record) -> Line:
    return complex(stretch["center"]), complex(stretch["direction"])


@kernel
def _end_line(points: Array, stretch: Record, at_start: bool) -> Line:
    """Where a stretch is heading at one end. If it is curved, only that half of it tells."""
    half = max(_size(stretch) // 2, 4)
    if stretch["is_straight"] or half >= _size(stretch):
        return _line_of(stretch)
    start = stretch["start"] if at_start else stretch["stop"] - half
    return _line(points, start, start + half)


@inlined
def _from_ray(seen: complex) -> float:
    """The distance from a line that stops at the origin."""
    return _length(seen) if seen.real > 0 else abs(seen.imag)


@kernel
def _meeting(
    points: Array, tolerances: Array, one: Record, other: Record
) -> tuple[float, float, float]:
    """Where two stretches meet: the angle of the turn, the shorter's length, and the tolerance."""
    last = one["stop"] - 1
    shorter = min(
        _length(points[last] - points[one["start"]]),
        _length(points[other["stop"] - 1] - points[other["start"]]),
    )
    turn = _seen_from(other["direction"], 0j, one["direction"])
    tolerance = min(tolerances[last], tolerances[other["start"]])
    return abs(math.atan2(turn.imag, turn.real)), shorter, tolerance


@inlined
def _is_abrupt(angle: float, shorter: float, tolerance: float) -> bool:
    return shorter / 2 * math.tan(angle / 4) >= min(_CORNER * tolerance, 0.6 + tolerance)


@kernel
def _is_corner(points: Array, tolerances: Array, one: Record, other: Record) -> bool:
    """Whether two stretches meet in a corner, which would replace any points between them."""
    angle, shorter, tolerance = _meeting(points, tolerances, one, other)
    if not _is_abrupt(angle, shorter, tolerance):
        return False
    if angle > 2.5 and shorter * (math.pi - angle) < 2.5:  # A thin stroke's end, and not a tip.
        return False
    corner, nearest = _crossing(_line_of(one), _line_of(other)), np.inf
    spare = angle < 2  # Either stretch may have gone one point past a blunt corner.
    for i in range(one["stop"] - 1 - spare, other["start"] + 1 + spare):
        nearest = min(nearest, _length(points[i] - corner))
        before = _seen_from(points[i], corner, one["direction"])
        after = _seen_from(points[i], corner, -other["direction"])
        if min(_from_ray(before), _from_ray(after)) > max(tolerances[i] + 0.1, _ROUNDING):
            return False
    if angle < 0.5:
        return bool(nearest < 1 + 0.3 * shorter)
    blur = 0.75 + tolerance / 3
    # Of a sharp tip, the last pixels are too faint to be labeled. Short lines point badly, though.
    trusted = blur + 0.025 * shorter / max(tolerance, 0.15)
    return bool(nearest < min(blur / math.cos(angle / 2), trusted, _LONGEST_TIP))


@kernel
def _find_corners(points: Array, tolerances: Array, stretches: Array, count: int) -> int:
    """Drops the short stretches that only cut a corner. Returns how many are left."""
    kept, index = 1, 1
    while index < count:
        before, chosen, has_corner = stretches[kept - 1], index, False
        for later in range(index, min(index + 3, count)):
            cut = stretches[later]["start"] - before["stop"]
            if cut > _MOST_CUT_POINTS:
                break
            if cut <= min(_size(before), _size(stretches[later])) and _is_corner(
                points, tolerances, before, stretches[later]
            ):
                chosen, has_corner = later, True
        stretches[kept] = stretches[chosen]
        stretches[kept]["has_corner"] = has_corner
        stretches[kept]["has_kink"] = (
            not has_corner
            and min(_size(before), _size(stretches[kept])) >= 5
            and _is_abrupt(*_meeting(points, tolerances, before, stretches[kept]))
        )
        stretches[kept]["corner"] = _crossing(_line_of(before), _line_of(stretches[kept]))
        stretches[kept]["cut"] = stretches[kept]["start"] - before["stop"]
        kept, index = kept + 1, chosen + 1
    return kept


@kernel
def _bulge(points: Array, start: int, stop: int, center: complex, direction: complex) -> float:
    """How far the middle third of these points lies beside their line."""
    third, total = (stop - start + 1) // 3, 0.0
    for i in range(start + third, stop - third):
        total += _seen_from(points[i], center, direction).imag
    return total / max(stop - start - 2 * third, 1)


@inlined
def _bends_into(one: Record, other: Record) -> bool:
    """Not so at a corner, or where the outline turns back around the end of a hairline."""
    is_onward = _seen_from(other["direction"], 0j, one["direction"]).real > 0
    return is_onward and not (other["has_corner"] or other["has_kink"])


@kernel
def _straighten(points: Array, tolerances: Array, stretch: Record, before: int, after: int) -> None:
    """Decide whether a stretch is a straight line, and fit it without what its ends bend into.

    `before` and `after` are the sizes of the stretches that it runs into, or 0 at a corner.
    """
    size, longer = _size(stretch), max(before, after)
    start, stop = stretch["start"], stretch["stop"]
    if size < 6 or (longer and size < max(2 * longer, 8)):
        return
    start, stop = start + max(before * 2 // 5, 1), stop - max(after * 2 // 5, 1)
    center, direction = _line(points, start, stop)
    allowed = tolerances[start] * (0.08 if size < 3 * longer else 0.3)
    if not stretch["is_straight"] and abs(_bulge(points, start, stop, center, direction)) > allowed:
        return
    if abs(direction.imag) * size < tolerances[start]:
        direction = np.sign(direction.real) + 0j
    elif abs(direction.real) * size < tolerances[start]:
        direction = np.sign(direction.imag) * 1j
    stretch["cut"] += start - stretch["start"]
    stretch["start"], stretch["stop"], stretch["is_straight"] = start, stop, True
    stretch["center"], stretch["direction"] = center, direction


@kernel
def _set(knot: Record, stretch: Record, point: complex, index: int) -> None:
    """To where a stretch's line passes the point."""
    center, direction = stretch["center"], stretch["direction"]
    knot["position"] = center + direction * _seen_from(point, center, direction).real
    knot["direction"], knot["index"] = direction, index


@inlined
def _starts_with_knot(stretch: Record) -> bool:
    return bool(stretch["has_corner"] or stretch["has_kink"] or stretch["is_straight"])


@kernel
def _place_knots(points: Array, stretches: Array, first: int, count: int, knots: Array) -> int:
    """Of the stretches from `first` on, around a ring. Returns their number."""
    placed = 0
    for turn in range(count):
        index = (first + turn) % count
        stretch, following = stretches[index], stretches[index + 1]
        start, stop = stretch["start"], stretch["stop"]
        if _starts_with_knot(stretch):
            knot = knots[placed]
            _set(knot, stretch, points[start], start)
            knot["starts_line"] = stretch["is_straight"]
            if stretch["has_corner"]:
                knot["position"], knot["is_corner"] = stretch["corner"], True
                knot["cut"] = stretch["cut"]
            placed += 1
        if not stretch["is_straight"]:
            center, direction = stretch["center"], stretch["direction"]
            _set(knots[placed], stretch, center, (start + stop) // 2)
            knots[placed]["position"] += (
                1j * direction * _bulge(points, start, stop, center, direction)
            )
            knots[placed]["is_optional"] = True
            placed += 1
        if following["has_kink"] or (stretch["is_straight"] and not following["has_corner"]):
            _set(knots[placed], stretch, points[stop - 1], stop)
            placed += 1
    return placed


@kernel
def _run_knots(
    points: Array, tolerances: Array, size: int, is_closed: bool, stretches: Array, knots: Array
) -> int:
    origin = _ring_start(points, tolerances, size, stretches) if is_closed else 0
    count = _cut(points, tolerances, origin, origin + size, stretches)
    if is_closed:  # The first stretch is also the last, so that the corner before it is found.
        _refit(points, stretches, count, origin + size, stretches[0]["stop"] + size)
        count = _find_corners(points, tolerances, stretches, count + 1) - 1
    else:
        count = _find_corners(points, tolerances, stretches, count)
        stretches[count]["has_corner"], stretches[count]["has_kink"] = True, False
    stretches[0]["has_corner"] = stretches[count]["has_corner"]
    stretches[0]["has_kink"] = stretches[count]["has_kink"]
    stretches[0]["corner"] = stretches[count]["corner"]
    stretches[0]["cut"] = stretches[count]["cut"]

    before, first_size, first = _size(stretches[count - 1]), _size(stretches[0]), int(np.int64(0))
    for index in range(count):
        stretch, following = stretches[index], stretches[index + 1]
        own, after = _size(stretch), _size(following) if index + 1 < count else first_size
        stretch["is_straight"] = stretch["has_corner"] and following["has_corner"]
        before *= _bends_into(stretches[(index + count - 1) % count], stretch)
        _straighten(points, tolerances, stretch, before, after * _bends_into(stretch, following))
        before = own
    for index in range(count - 1, -1, -1):
        stretch = stretches[index]
        arriving = _end_line(points, stretches[(index + count - 1) % count], False)
        corner = _crossing(arriving, _end_line(points, stretch, True))
        if _length(corner - stretch["corner"]) < 0.8:
            stretch["corner"] = corner
        if _starts_with_knot(stretch):
            first = index
    placed = _place_knots(points, stretches, first, count, knots)
    if is_closed:
        knots[placed] = knots[0]
    else:
        for knot, stretch, index in (
            (knots[0], stretches[0], 0),
            (knots[placed], stretches[count - 1], size),
        ):
            knot["position"], knot["direction"] = _end_line(points, stretch, index == 0)
            knot["index"], knot["cut"], knot["is_corner"] = index, 0, True
            knot["support"] = _size(stretch)
    return placed + 1


@kernel
def _all_knots(
    points: Array,
    tolerances: Array,
    bounds: Array,
    is_closed: Mask,
    ring: Array,
    ring_tolerances: Array,
    stretches: Array,
    knots: Array,
    counts: Array,
) -> None:
    for run in range(len(counts)):
        start, size = bounds[run], bounds[run + 1] - bounds[run]
        for copy in range(3 if is_closed[run] else 1):
            for i in range(size):
                ring[copy * size + i] = points[start + i]
                ring_tolerances[copy * size + i] = tolerances[start + i]
        own = knots[start - bounds[0] + 3 * run :]
        counts[run] = _run_knots(ring, ring_tolerances, size, is_closed[run], stretches, own)
        if is_closed[run]:
            origin = own[0]["index"]
            for i in range(size):
                points[start + i] = ring[origin + i]
                tolerances[start + i] = ring_tolerances[origin + i]
            for knot in own[: counts[run]]:
                knot["index"] = (knot["index"] - origin - 1) % size + 1
            own[0]["index"] = 0
