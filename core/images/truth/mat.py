"""Label images in MATLAB files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from core.base.arrays import Array
from core.errors import UserError
from core.images.truth.truth import fits

BSDS_NAME = "Segmentation"


def read_mat(path: Path, height: int, width: int) -> list[tuple[str, Array]]:
    """Each BSDS segmentation, or else each matrix that fits the image, with its name."""
    from scipy.io import loadmat

    with path.open("rb") as file:
        try:
            contents = loadmat(file, simplify_cells=True)
        except NotImplementedError:
            raise UserError("MATLAB 7.3 files cannot be read. Save it with -v7.") from None
        except Exception as error:  # Damage surfaces as almost any type.
            raise UserError("this is not a MATLAB file, or it is damaged.") from error
    matrices = list(_label_images("", contents))
    if not matrices:
        raise UserError("it holds no matrix of whole numbers to use as a mask.")
    segmentations = [(name, labels) for name, labels in matrices if name == BSDS_NAME]
    fitting = [(name, labels) for name, labels in matrices if fits(labels.shape, height, width)]
    return segmentations or fitting or [max(matrices, key=lambda matrix: matrix[1].size)]


def _label_images(name: str, item: object) -> Iterator[tuple[str, Array]]:
    if isinstance(item, dict):
        for field, value in item.items():
            yield from _label_images(field, value)
    elif isinstance(item, list) or (isinstance(item, np.ndarray) and item.dtype == object):
        for cell in item:
            yield from _label_images(name, cell)
    elif isinstance(item, np.ndarray) and item.ndim == 2 and item.size:
        kind = item.dtype.kind
        if kind in "biu" or (kind == "f" and np.isfinite(item).all() and not (item % 1).any()):
            yield name, item
