"""Measuring many images with one model."""
