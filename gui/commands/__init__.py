"""What the user can do, as changes to the state."""
