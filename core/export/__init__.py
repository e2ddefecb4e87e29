"""The files that Chromaseg writes."""
