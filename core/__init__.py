"""Everything Chromaseg computes, reads and writes. Nothing here imports Qt."""

__version__ = "1.0.0"
