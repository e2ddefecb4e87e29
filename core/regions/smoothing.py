"""Edge-aware smoothing of a label map."""

MAX_SMOOTH = 50
