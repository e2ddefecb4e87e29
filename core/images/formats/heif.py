"""HEIC. libheif itself turns the picture upright, so the EXIF tag must not be applied again."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pi_heif

from core.images.formats.stored import Stored, check_plane, check_size, from_interleaved, numbered


def read(file: BinaryIO, plane: int) -> Stored:
    container = pi_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    pictures = sorted(container, key=lambda picture: not picture.info["primary"])
    check_plane(plane, len(pictures))
    picture = pictures[plane]
    check_size(*picture.size)
    return replace(
        from_interleaved(np.asarray(picture)),
        premultiplied=picture.premultiplied_alpha,
        bits=picture.info["bit_depth"],
        profile=picture.info.get("icc_profile") or None,
        planes=numbered("Image", len(pictures)),
        lossy=True,
    )
