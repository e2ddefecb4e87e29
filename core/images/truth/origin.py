"""What shapes need to know of the image that they were drawn on."""

import re
from dataclasses import dataclass
from pathlib import Path

from core.images.image import Image


@dataclass(frozen=True)
class Origin:
    """Where an image's pixels came from."""

    path: Path | None = None
    downsample: tuple[float, float] = (1.0, 1.0)
    page_name: str = ""
    """Empty unless the file has several pages."""
    page: int = 0

    @classmethod
    def of(cls, image: Image) -> "Origin":
        name = image.pages[image.page] if image.pages else ""
        return cls(image.path, image.downsample, name, image.page)

    def shows(self, slice_number: int, time_number: int) -> bool:
        """Whether a shape on this slice and time point, from 1, is on the page. 0 is on all."""
        if not self.page_name:
            return True
        own = dict(re.findall(r"(Slice|Time) (\d+)", self.page_name))
        if len(own) < 2:  # Programs disagree on what the one axis of a plain stack is.
            return max(slice_number, time_number) in (0, self.page + 1)
        return slice_number in (0, int(own["Slice"])) and time_number in (0, int(own["Time"]))


FULL_RESOLUTION = Origin()
