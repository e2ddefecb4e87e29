"""The values of a mask that are not scored: void, and those that the user ignores."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.base.arrays import Array, Floats, Mask
from core.errors import UserError
from core.images.truth.options import NO_VOID
from core.images.truth.truth import Classes, name_of

HIGHEST_VALUES = (2**8 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1)
"""The ends of the integer types, which labeling tools use for void."""

_VOC_VOID = "#e0e0c0"
_WIDEST_OUTLINE = 15


def without_unscored(classes: Classes, ignore: Sequence[str], find_void: bool = True) -> Classes:
    """The classes that are scored. The pixels of the others are no longer included."""
    ignored, notes = np.zeros(len(classes.names), bool), []
    for value in ignore:
        named = _classes_named(classes, value)
        if not named.any() and value.casefold() == NO_VOID:
            find_void = False
        elif not named.any():
            notes.append(f"It has no value {value} to ignore.")
        ignored |= named
    void = _void(classes) & ~ignored if find_void else np.zeros_like(ignored)
    for dropped, reason in ((void, "void"), (ignored, "ignored")):
        if names := [classes.names[index] for index in np.flatnonzero(dropped)]:
            notes.append(f"Pixels of {', '.join(names)} are {reason}, and not scored.")
    scored = ~(void | ignored)
    if not scored.any():
        raise UserError("all of its values are ignored or void, which leaves nothing to score.")
    kept = classes if scored.all() else classes.only(scored)
    return replace(kept, notes=(*classes.notes, *notes))


def _classes_named(classes: Classes, value: str) -> Mask:
    """A class's name comes before another's palette index."""
    name = value.strip().casefold()
    spellings, number = {name}, np.nan
    if re.fullmatch(r"#[0-9a-f]{6}", name):
        spellings.add(name_of(np.array(list(bytes.fromhex(name[1:])))))
    with suppress(ValueError):
        number = float(name)
        spellings.add(name_of(np.array([number])) if np.isfinite(number) else name)
    named = np.array([one.casefold() in spellings for one in classes.names])
    return named if named.any() or classes.indices is None else classes.indices == number


def _void(classes: Classes) -> Mask:
    if _VOC_VOID in classes.names:
        cream: Mask = np.array(classes.names) == _VOC_VOID
        in_voc_colors = not (classes.colors[~cream] % 64).any()
        if in_voc_colors and len(cream) == 2:  # Could be a plain 0/255 mask, given VOC's palette.
            return cream & _is_outline(classes.labels == cream.argmax())
        if in_voc_colors and len(cream) > 2:
            return cream
    numbers = classes.numbers
    if numbers is None or (numbers % 1).any():
        return np.zeros(len(classes.names), bool)
    highest = (numbers == numbers.max()) & _is_highest_void(np.sort(numbers[numbers >= 0]))
    void: Mask = highest | ((numbers < 0) & _are_negatives_void(np.sort(numbers)))
    return void


def _is_outline(pixels: Array) -> bool:
    from scipy.ndimage import minimum_filter

    return not minimum_filter(pixels, _WIDEST_OUTLINE + 1).any()


def _is_highest_void(ascending: Floats) -> bool:
    """Whether the others are labels, too close to tell apart by eye, rather than spread grays."""
    if len(ascending) < 2 or ascending[-1] not in HIGHEST_VALUES or ascending[-2] == 0:
        return False
    span = ascending[-1] + 1
    if ascending[-2] < span / 8:
        return True
    skipped = np.diff(ascending) - 1
    usual = np.median(skipped[:-1]) if len(skipped) > 1 else np.inf
    return bool(usual < span / 16 and skipped[-1] > 4 * usual)


def _are_negatives_void(ascending: Floats) -> bool:
    """They are, unless they are the mask's way to write classes."""
    binary = ascending.tolist() in ([-1, 0], [-1, 1])
    spread_over_the_type = ascending[0] <= -128 and ascending[-1] == -ascending[0] - 1
    return bool(ascending[-1] >= 0 and not (binary or spread_over_the_type))
