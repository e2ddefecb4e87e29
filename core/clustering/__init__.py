"""From pixels to samples, and from a start to the frames of a run."""
