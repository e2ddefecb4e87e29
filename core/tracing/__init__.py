"""From classes of pixels to shapes with curved outlines.

Points are complex numbers, x + iy, in pixels from the image's top left corner.
"""
