"""Cuts out what was marked on one image: classes spread from strokes up to the image's edges."""

from core.models.cut_out.cut_out_image import CutOutImage
from core.models.cut_out.model import CutOutModel

__all__ = ["CutOutImage", "CutOutModel"]
