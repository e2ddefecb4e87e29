"""Images and truth: reading them, and changing them before they are clustered."""
