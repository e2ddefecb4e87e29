"""Turning pixels into the numbers that are clustered."""
