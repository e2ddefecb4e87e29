"""Objects: telling them apart in a class, editing them by hand, and measuring them."""
