"""Flat artwork, soft layers and recoloring."""
