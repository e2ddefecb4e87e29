"""Labeling any image with a project's fitted model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Floats
from core.base.lazy import lazy
from core.clustering.sampled_image import require_pixels
from core.errors import UserError
from core.images.formats.to_image import BRIGHTENED
from core.images.image import Image
from core.images.reading import read_image_as
from core.models.classes import class_of_cluster
from core.models.color_table import ColorTable
from core.models.model import Model
from core.models.prototypes import PrototypeModel
from core.pipeline.analysis import analyze
from core.pipeline.class_map import ClassMap, final_labels
from core.pipeline.fitting import fitted_project
from core.pipeline.preparation import PreparedImage
from core.project.project import Project
from core.project.scale import scale_of

_MANY_UNCLASSIFIED = 0.01


class Classifier:
    def __init__(
        self, project: Project, balance: bool = True, pixel_size_um: float | None = None
    ) -> None:
        """`pixel_size_um` is for files that declare none."""
        if project.model and not project.model.learned and project.feature_space.carries_over:
            project = fitted_project(analyze(project))  # That of `run.json` has only prototypes.
        space, fitted = project.feature_space, project.model
        space.require_carrying_over("this project cannot be applied to others")
        if fitted is None or fitted.learned is None:
            raise UserError("This project has no prototypes yet.")
        prototypes = np.array(fitted.prototypes)
        self.project = replace(project, settings=replace(project.settings, noise=None))
        self.classes = project.grouping.mapped(space, prototypes)
        self._learned, self._pixel_size_um = fitted.learned, pixel_size_um
        self._lighting = fitted.learned.lighting if balance else None
        self._own_images = {image.path.resolve(): image for image in project.images}
        self._model = PrototypeModel(
            space,
            prototypes,
            np.array(fitted.tie_order),
            class_of_cluster(self.classes),
            fitted.learned.known,
        )

    def prepare(self) -> None:
        """Build the color table now, so that the threads of a batch do not each build one."""
        if self.project.reading.kind != "channels":
            _ = self._color_table

    def read(self, path: Path) -> Image:
        """The page and channels that the classes were learned on."""
        return read_image_as(path, self.project.reading).shown_with(self.project.channel_display)

    def classify(self, decoded: Image) -> tuple[ClassMap, list[str]]:
        """An image's classes, and the reasons, if any, to check them by eye."""
        own = self._own_images.get(decoded.path.resolve()) if decoded.path else None
        prepared = PreparedImage.of(decoded, self.project, own.regions if own else ())
        require_pixels(image := prepared.filtered)
        # The project's own images define the lighting, and the window shows them as they are.
        gain, flags = self._lighting.gain(image) if self._lighting and not own else (None, [])
        labels, counts = final_labels(self._model_for(image, gain), image, self.project.min_speck)
        typed = self.project.typed_scales
        scale = scale_of(decoded, own.scale if own else None, typed, self._pixel_size_um)
        means = np.array(self._learned.class_means)
        if (share := counts[UNCLASSIFIED] / counts[:EXCLUDED].sum()) > _MANY_UNCLASSIFIED:
            kind = "value" if image.channels else "color"
            flags.append(f"{share:.1%} of the pixels are unlike any learned {kind}")
        flags += filter(None, [scale.conflict])
        # How a file was read, such as one page of several, can matter too.
        flags += [note.rstrip(".") for note in decoded.notes if note != BRIGHTENED]
        return ClassMap(prepared.original, self.classes, means, labels, counts, scale, gain), flags

    @lazy
    def _color_table(self) -> ColorTable:
        return ColorTable.of(self._model)

    def _model_for(self, image: Image, gain: Floats | None) -> Model:
        if image.channels or image.values.dtype != np.uint8:
            return replace(self._model, gain=gain)
        return self._color_table if gain is None else self._color_table.with_gain(gain)
