"""Work on areas of an image: leaving them out, and cleaning up a class map."""
