"""Pictures of class maps and runs, as arrays, for the window and for exports."""
