"""What the left button can do on the canvas: a class for each tool."""
