"""Texture as a feature.

The image is cut into small cells, whose contrast is measured in several directions and at several
scales (`measures`). Cells that are alike are joined into areas (`areas`), and the measures and
colors are averaged without crossing an area's border. Pixels that end up with the same features
form a patch (`patches`), which is one sample.
"""
