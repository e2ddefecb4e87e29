"""Measuring with named classes: learning them, freezing them and applying them."""
