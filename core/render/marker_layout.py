"""Where markers and their numbers go on a screen, so that none hides another."""

import math

import numpy as np

from core.base.arrays import Floats

_SIDES = np.array(
    [(math.cos(a), math.sin(a)) for a in np.radians([-45, -135, 45, 135, -90, 0, 180, 90])]
)


def fanned_out(points: Floats, spacing: float) -> Floats:
    """Screen points, with those that would hide each other set around their common spot."""
    piled = np.abs(points[:, None] - points).max(axis=2) < spacing / 8
    size, place = piled.sum(axis=1), np.tril(piled, -1).sum(axis=1)
    few = size <= 6  # A ring; more than that fill a disk, turning by the golden angle.
    turn = np.where(few, math.tau * place / np.maximum(size, 1), 2.4 * place) + 1.25 * math.pi
    reach = np.where(few, 0.5 / np.sin(math.pi / np.maximum(size, 2)), 0.5 * np.sqrt(place))
    offsets = (spacing * reach * (size > 1))[:, None] * np.c_[np.cos(turn), np.sin(turn)]
    return np.asarray(points + offsets)


def number_places(centers: Floats, distance: float) -> Floats:
    """Above and to the right of each marker, or on the first side that is free."""
    taken = list(centers)
    for center in centers:
        sides = center + distance * _SIDES
        room = np.linalg.norm(sides[:, None] - np.array(taken), axis=2).min(axis=1)
        taken.append(sides[np.minimum(room, 0.95 * distance).argmax()])
    return np.reshape(taken[len(centers) :], (-1, 2))
