"""A small picture of a result. Its labels are kept apart, so that classes can change color."""

from collections.abc import Sequence

import numpy as np
from isal import isal_zlib
from msgspec import Struct

from core.base.arrays import Bytes, read_only
from core.images.viewport import Viewport, ViewportImage
from core.models.classes import MappedClass
from core.pipeline.class_map import ClassMap
from core.render.views import DisplayOptions, View, compose, false_colors, palette

SIDE = 192
_QUALITY = 72


class Thumbnail(Struct, frozen=True, array_like=True):
    photo: bytes
    """A JPEG."""
    labels: bytes
    """Compressed."""

    @classmethod
    def of(cls, class_map: ClassMap) -> "Thumbnail":
        visible = ViewportImage(class_map.image, Viewport.whole(class_map.image, SIDE))
        photo = visible.photo
        if class_map.image.alpha is not None:  # On white.
            photo = (255 - (255 - photo) * (photo[..., 3:] / 255)).astype(np.uint8)
        return cls(as_jpeg(photo), isal_zlib.compress(visible.crop(class_map.labels).tobytes()))

    def overlay(self, colors: Bytes) -> Bytes:
        """RGBA, with the `overlay_colors`."""
        from simplejpeg import decode_jpeg

        photo = decode_jpeg(self.photo, "RGBA")
        labels = np.frombuffer(isal_zlib.decompress(self.labels), np.uint8)
        return compose(photo, read_only(labels.reshape(photo.shape[:2])), colors)


def overlay_colors(classes: Sequence[MappedClass]) -> Bytes:
    return palette(DisplayOptions(View.OVERLAY), false_colors(classes), classes)


def as_jpeg(rgba: Bytes) -> bytes:
    from simplejpeg import encode_jpeg

    return bytes(encode_jpeg(np.ascontiguousarray(rgba), _QUALITY, "RGBX", "420"))
