"""The theme, and ordinary widgets that know nothing of the document."""
