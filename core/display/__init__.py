"""Pictures of segmentations and runs, as arrays, for the window and for exports."""
