"""Reading images and their masks."""
