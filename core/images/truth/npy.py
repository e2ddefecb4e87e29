"""Label images in NumPy's files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from core.base.arrays import Array
from core.errors import UserError
from core.images.reading import RawImage
from core.images.truth.pages import stack_classes
from core.images.truth.pictures import picture_classes
from core.images.truth.truth import Classes, fits, require_fit
from core.images.truth.values import exact_classes


def read_npy(path: Path, height: int, width: int) -> Classes:
    values = _numbers_in(path)
    values = values if values.ndim == 2 else values.squeeze()
    if values.ndim not in (2, 3) or not values.size:
        raise UserError(f"its array has the shape {values.shape}, and a mask has rows and columns.")
    if values.ndim == 3:
        return _layered_classes(values, height, width)
    require_fit(values.shape, height, width)
    if values.dtype.kind == "f" and not (np.isfinite(values).all() and not (values % 1).any()):
        return picture_classes(RawImage(values, None, None, {}, False))
    return replace(exact_classes(values), is_deep=values.dtype.kind != "f" and values.itemsize > 1)


def _layered_classes(values: Array, height: int, width: int) -> Classes:
    if not fits(values.shape[1:], height, width):
        require_fit(values.shape, height, width)
        if values.shape[2] == 3 and values.dtype == np.uint8 and values.max() > 1:
            return picture_classes(RawImage(values, None, None, {}, False))
        values = np.moveaxis(values, 2, 0)
    if classes := stack_classes(values):
        return classes
    raise UserError(
        f"its {len(values)} layers are not one for each class. Save one layer of labels by itself."
    )


def _numbers_in(path: Path) -> Array:
    with path.open("rb") as file:
        try:
            values: Array = np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, EOFError, SyntaxError) as error:
            if "allow_pickle" not in str(error):
                raise UserError("this is not a NumPy file, or it is damaged.") from error
            raise UserError(
                "it holds Python objects, which are never loaded, since that can run code. "
                "From Cellpose, save the masks as PNG or TIFF (--save_png), and use the _cp_masks "
                "file. Otherwise save the labels alone with numpy.save."
            ) from None
    if values.dtype.kind not in "biuf":
        raise UserError(f"its array holds {values.dtype.name}, and labels are plain numbers.")
    if values.dtype.kind == "b" or values.dtype == np.float16:
        return values.astype(np.uint8 if values.dtype.kind == "b" else np.float32)
    return values.astype(values.dtype.newbyteorder("="), copy=False)
