"""HEIC. libheif itself turns the picture upright, so the EXIF tag must not be applied again."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pi_heif

from core.images.formats.bands import converted
from core.images.formats.cicp import with_code_points
from core.images.formats.stored import (
    StoredImage,
    check_plane,
    check_size,
    from_interleaved,
    numbered,
)


def read(file: BinaryIO, plane: int) -> StoredImage:
    container = pi_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    pictures = sorted(container, key=lambda picture: not picture.info["primary"])
    check_plane(plane, len(pictures))
    picture = pictures[plane]
    check_size(*picture.size)
    # pi_heif's array points into memory that is freed along with `picture`.
    borrowed = np.atleast_3d(np.asarray(picture))
    stored = replace(
        from_interleaved(converted(borrowed, lambda band: band, borrowed.dtype)),
        premultiplied=picture.premultiplied_alpha,
        bits=picture.info["bit_depth"],
        profile=picture.info.get("icc_profile") or None,
        planes=numbered("Image", len(pictures)),
        lossy=True,
    )
    if named := picture.info.get("nclx_profile"):
        return with_code_points(stored, named["color_primaries"], named["transfer_characteristics"])
    return stored
