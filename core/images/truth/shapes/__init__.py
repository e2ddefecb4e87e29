"""Shapes that were drawn in QuPath, ImageJ or labelme, or saved as COCO."""
