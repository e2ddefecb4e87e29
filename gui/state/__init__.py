"""What the window shows, and the workers that compute it."""
