"""ClassMap any image with frozen classes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Array, Bytes, Floats
from core.base.label_maps import count_labels, relabel
from core.base.parallel import map_chunks
from core.clustering.kernels import nearest_labels
from core.errors import UserError
from core.features.color_spaces import convert
from core.images.formats.to_image import BRIGHTENED
from core.images.image import Image
from core.images.reading import read_image
from core.models.classes import class_of_cluster
from core.models.color_table import ColorTable
from core.models.known_colors import cells
from core.models.lighting import DARKEST_BACKGROUND, PIXELS_TO_JUDGE, find_background
from core.pipeline.class_map import ClassMap
from core.pipeline.fitting import Frozen
from core.pipeline.preparation import PreparedImage
from core.pipeline.summary import PixelSample

_MANY_UNCLASSIFIED = 0.01
_CLIPPED = 254.0
_NO_GAIN = np.ones(3)


class Classifier:
    def __init__(self, frozen: Frozen, balance: bool = True) -> None:
        project, self._reference = frozen.project, frozen.require_reference()
        self._project = replace(project, settings=replace(project.settings, noise=None))
        self._classes, self._balance = frozen.classes, balance
        self._prototypes = np.array(project.prototypes)
        self._class_of_cluster = class_of_cluster(frozen.classes)
        self._regions = {one.path.resolve(): one.regions for one in project.sources if one.regions}
        self._table = ColorTable(self._reference.known, self._nearest_classes)

    def read(self, path: Path) -> Image:
        """The page or channel that the classes were learned on."""
        return read_image(path, self._project.sources[0].plane)

    def classify(self, decoded: Image) -> tuple[ClassMap, list[str]]:
        """An image's classes, and the reasons, if any, to check them by eye."""
        regions = (
            self._regions.get(decoded.path.resolve()) if self._regions and decoded.path else ()
        )
        prepared = PreparedImage.of(decoded, self._project, regions or ())
        image = prepared.filtered
        if image.included is not None and not image.included.any():
            raise UserError("every pixel is transparent or excluded.")
        gain, flags = self._gain(image)
        labels, counts = self._labels(image, gain)
        if image.included is not None:
            np.copyto(labels, EXCLUDED, where=~image.included)
            counts = count_labels(labels)
        size = decoded.pixel_size_um or self._reference.pixel_size_um
        class_map = ClassMap.of(
            replace(prepared.original, pixel_size_um=size),
            self._classes,
            self._reference.colors,
            counts,
            lambda: labels,
            self._project.min_speck,
        )
        if (
            share := class_map.counts[UNCLASSIFIED] / class_map.counts[:EXCLUDED].sum()
        ) > _MANY_UNCLASSIFIED:
            flags.append(f"{share:.1%} of the pixels are unlike any learned color")
        # How a file was read, such as one page of several or a stretched range, can matter too.
        return class_map, flags + [note.rstrip(".") for note in decoded.notes if note != BRIGHTENED]

    def _gain(self, image: Image) -> tuple[Floats, list[str]]:
        expected, lightest = self._reference.background, self._reference.background_is_lightest
        if not self._balance or expected is None or expected.max() <= DARKEST_BACKGROUND:
            return _NO_GAIN, []
        found = find_background(PixelSample.of(image, PIXELS_TO_JUDGE).rgb, expected, lightest)
        if found is None:
            return _NO_GAIN, ["too little background to balance the lighting"]
        overexposed = ((found > _CLIPPED) & (expected < _CLIPPED - 3)).any()
        return (expected + 1e-9) / (found + 1e-9), [
            "the background is overexposed"
        ] if overexposed else []

    def _labels(self, image: Image, gain: Floats) -> tuple[Bytes, Array]:
        levels = np.minimum(gain[:, None] * np.arange(image.white + 1) + 0.5, image.white)
        curves = levels.astype(image.pixels.dtype)
        if image.pixels.dtype == np.uint8:
            return self._table.labels(image, curves)
        pixels, labels = image.pixels.reshape(-1, 3), np.empty(image.height * image.width, np.uint8)

        def work(start: int, stop: int) -> None:
            rgb = np.stack([curves[c].take(pixels[start:stop, c]) for c in range(3)], axis=1)
            known = self._reference.known.take(cells(rgb))
            labels[start:stop] = np.where(known, self._nearest_classes(rgb), UNCLASSIFIED)

        map_chunks(work, len(labels), 1 << 16)
        return labels.reshape(image.height, image.width), count_labels(labels)

    def _nearest_classes(self, rgb: Array) -> Bytes:
        clusters = nearest_labels(convert(rgb, self._project.settings.space), self._prototypes)
        return relabel(clusters, self._class_of_cluster)
