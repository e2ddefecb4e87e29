"""Judging a segmentation, by itself and against truth."""
