"""The metrics panel and its plots."""
