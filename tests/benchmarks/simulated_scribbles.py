"""Straight strokes inside a mask's classes, about as sparse as a person's first ones."""

import numpy as np
from scipy.ndimage import binary_dilation, distance_transform_edt


def scribbles_for(classes, strokes, random):
    """A map like `classes`, which count from 1, that is 0 off the strokes.

    `strokes` gives their number in each class. Each starts deep in it, and far from the others.
    """
    scribbles = np.zeros(classes.shape, np.uint8)
    size = np.sqrt(classes.size)
    for label, count in strokes.items():
        depth = distance_transform_edt(np.pad(classes == label, 1))[1:-1, 1:-1]
        room = depth > min(0.3 * depth.max(), 0.025 * size)
        appeal = np.minimum(depth, 0.12 * size) ** 3 * room
        for _ in range(count):
            start = random.choice(appeal.size, p=appeal.ravel() / appeal.sum())
            start = np.array(np.unravel_index(start, classes.shape))
            reach = random.uniform(0.08, 0.18) * size
            lines = [_line(room, start, angle, reach) for angle in random.uniform(0, np.pi, 4)]
            stroke = np.zeros(classes.shape, bool)
            stroke[tuple(max(lines, key=len).T)] = True
            scribbles[binary_dilation(stroke, iterations=2) & (classes == label)] = label
            appeal *= np.minimum(distance_transform_edt(~stroke) / size + 0.01, 0.5) ** 2
    return scribbles


def _line(room, start, angle, reach):
    """The points on both sides of `start`, as far as there is room."""
    points = [start]
    for sign in (1, -1):
        for distance in range(1, int(reach)):
            point = np.rint(start + sign * distance * np.array([np.sin(angle), np.cos(angle)]))
            point = point.astype(int)
            if (point < 0).any() or (point >= room.shape).any() or not room[tuple(point)]:
                break
            points.append(point)
    return np.array(points)
