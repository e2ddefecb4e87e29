"""The image canvas, and what is drawn and done on it."""
