"""Outlines as the short text of SVG's `d` attribute."""

import numpy as np

from core.base.arrays import Array
from core.tracing.groups import Groups
from core.tracing.nodes import HANDLE_IN, HANDLE_OUT, POSITION, Nodes

_MOST_FINE_NODES = 2000
"""Up to here numbers have two decimals. Beyond, the file's size matters more, and they have one."""
_NOTHING, _ACROSS, _DOWN, _LINE, _CURVE, _SMOOTH, _MOVE = range(7)
_LETTERS = np.array(["", "h", "v", "l", "c", "s", "M"], object)
_WRITTEN = np.array(
    [
        [0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 1, 0],
        [0, 0, 0, 0, 0, 1],
        [0, 0, 0, 0, 1, 1],
        [1, 1, 1, 1, 1, 1],
        [0, 0, 1, 1, 1, 1],
        [0, 0, 0, 0, 1, 1],
    ],
    bool,
)
"""For each command, which it takes of x and y of the two handles and of the end."""


def path_data(nodes: Nodes) -> dict[int, str]:
    """For each of the nodes' owners. A line closes it."""
    if len(nodes.owners) == 0:
        return {}
    outlines = Groups.starting_at(np.diff(nodes.owners, prepend=-1) != 0)
    # Rounding comes first, so that relative steps add up exactly.
    decimals = 2 if len(nodes.owners) <= _MOST_FINE_NODES else 1
    points = np.rint(nodes.points * 10**decimals)
    before = outlines.before(points)
    segments = np.stack([before[:, HANDLE_OUT], points[:, HANDLE_IN], points[:, POSITION]], axis=1)
    segments -= before[:, POSITION, None]
    first, second, end = segments.T
    is_line = (first == 0) & (second == end)
    is_mirrored = (first == before[:, POSITION] - before[:, HANDLE_IN]) & ~np.roll(is_line, 1)
    is_mirrored[np.minimum(outlines.firsts + 1, outlines.lasts)] = False
    commands = np.select(
        [~is_line & is_mirrored, ~is_line, end == 0, end.imag == 0, end.real == 0],
        [_SMOOTH, _CURVE, _NOTHING, _ACROSS, _DOWN],
        _LINE,
    )
    commands[outlines.firsts], end[outlines.firsts] = _MOVE, points[outlines.firsts, POSITION]
    is_command = commands != _NOTHING
    text = _text(commands[is_command], segments[is_command].view(float).astype(np.int64), decimals)
    owners = nodes.owners[outlines.firsts].tolist()
    return {owner: f"M{data}z" for owner, data in zip(owners, text.split("M")[1:], strict=True)}


def _text(commands: Array, numbers: Array, decimals: int) -> str:
    is_written = _WRITTEN[commands]
    values, which = np.unique(numbers[is_written], return_inverse=True)
    digits = [_digits(value, decimals) for value in values.tolist()]
    spaced = [one if one[0] == "-" else f" {one}" for one in digits]
    # A command that is repeated need not be named again.
    is_named = (commands != np.roll(commands, 1)) | (commands == _MOVE)
    starts = Groups.of_sizes(is_written.sum(axis=1)).firsts[is_named]
    words = np.array(spaced, object)[which]
    # A second decimal point starts a new number.
    has_point = values[which] % 10**decimals != 0
    follows_point = has_point & np.roll(has_point, 1) & (np.abs(values[which]) < 10**decimals)
    words[follows_point] = np.array(digits, object)[which[follows_point]]
    words[starts] = _LETTERS[commands[is_named]] + np.array(digits, object)[which[starts]]
    return "".join(words.tolist())


def _digits(scaled: int, decimals: int) -> str:
    text = f"{abs(scaled) / 10**decimals:.{decimals}f}".strip("0").rstrip(".") or "0"
    return f"-{text}" if scaled < 0 else text
