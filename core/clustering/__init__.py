"""From samples and a start to the frames of a run."""
