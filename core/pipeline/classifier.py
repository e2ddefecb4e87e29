"""Labeling any image with a project's fitted model."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.base.arrays import EXCLUDED, UNCLASSIFIED, Floats
from core.base.lazy import lazy
from core.clustering.sampled_image import require_pixels
from core.errors import UserError
from core.images.formats.to_image import BRIGHTENED
from core.images.image import Image
from core.images.reading import PAGES_AS_CHANNELS, read_image_as
from core.models.classes import MappedClass, class_of_cluster
from core.models.color_table import ColorTable
from core.models.lighting import Lighting
from core.models.marked import MarkedModel
from core.models.model import Model, label_image
from core.models.prototypes import PrototypeModel
from core.models.taught.surroundings import MIN_ZOOM, Surroundings, zoom_for
from core.models.teaching import TaughtWeights, Teaching
from core.pipeline.analysis import analyze
from core.pipeline.class_map import ClassMap
from core.pipeline.fitting import fitted_project
from core.pipeline.flat_artwork import flat_labels
from core.pipeline.labeling import CleanUp
from core.pipeline.preparation import PreparedImage
from core.pipeline.teaching import taught_labels, taught_model
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import Scale, scale_of

_MANY_UNCLASSIFIED = 0.01
_MUCH_DOUBT, _MUCH_DOUBT_OF_OBJECTS = 0.05, 0.12
"""Small objects are largely border, where some doubt is usual."""
_COARSEST_TRUSTED = 2.5
"""In pixels larger than this many learned ones, the detail that was taught is gone."""


class Classifier:
    def __init__(
        self, project: Project, balance: bool = True, pixel_size_um: float | None = None
    ) -> None:
        """Both options take the place of the study's own."""
        balance &= project.study.balance
        pixel_size_um = pixel_size_um or project.study.pixel_size_um
        study = replace(project.study, balance=balance, pixel_size_um=pixel_size_um)
        project = replace(project, study=study)
        self._labeler = _ByTeaching.of(project) if project.teaching else _ByPrototypes.of(project)
        project = self._labeler.project
        self.project = replace(project, settings=replace(project.settings, noise=None))
        self.classes, self._pixel_size_um = self._labeler.classes, pixel_size_um
        self._lighting = self._labeler.lighting if balance else None
        self._entries = {one.path.resolve(): one for one in project.entries}

    @property
    def k(self) -> int:
        return len(self.classes) if self.project.teaching else self.project.settings.k

    def prepare(self) -> None:
        """Build the color table now, so that the threads of a batch do not each build one."""
        if isinstance(self._labeler, _ByPrototypes) and self.project.reading.kind != "channels":
            _ = self._labeler.color_table

    def entry_of(self, path: Path) -> ProjectImage | None:
        """What the project holds for this image alone, if anything."""
        return self._entries.get(path.resolve())

    def read(self, path: Path) -> Image:
        """The page and channels that the classes were learned on."""
        return read_image_as(path, self.project.reading).shown_with(self.project.channel_display)

    def classify(self, decoded: Image) -> tuple[ClassMap, list[str]]:
        """An image's classes, and the reasons, if any, to check them by eye."""
        own = self.entry_of(decoded.path) if decoded.path else None
        prepared = PreparedImage.of(decoded, self.project, own.regions if own else ())
        require_pixels(image := prepared.filtered)
        # The project's own images define the lighting, and the window shows them as they are.
        gain, flags = (
            self._lighting.gain(image)
            if self._lighting and own not in self.project.images
            else (None, [])
        )
        typed = self.project.typed_scales
        scale = scale_of(decoded, own.scale if own else None, typed, self._pixel_size_um)
        class_map, remarks = self._labeler.class_map(prepared, own, gain, scale)
        class_map, counts = replace(class_map, gain=gain), class_map.counts
        if (share := counts[UNCLASSIFIED] / counts[:EXCLUDED].sum()) > _MANY_UNCLASSIFIED:
            kind = "value" if image.channels else "color"
            flags.append(f"{share:.1%} of the pixels are unlike any learned {kind}")
        flags += filter(None, [scale.conflict, *remarks])
        # How a file was read, such as one page of several, can matter too.
        is_as_learned = self.project.reading.page is None
        usual = BRIGHTENED, *[PAGES_AS_CHANNELS] * is_as_learned
        flags += [note.rstrip(".") for note in decoded.notes if not note.endswith(usual)]
        return class_map, flags


@dataclass(frozen=True, eq=False)
class _ByPrototypes:
    project: Project
    classes: tuple[MappedClass, ...]
    model: PrototypeModel
    means: Floats
    lighting: Lighting | None

    @classmethod
    def of(cls, project: Project) -> "_ByPrototypes":
        if project.model and not project.model.learned and project.feature_space.carries_over:
            project = fitted_project(analyze(project))  # That of `run.json` has only prototypes.
        space, fitted = project.feature_space, project.model
        space.require_carrying_over("this project cannot be applied to others")
        if fitted is None or (learned := fitted.learned) is None:
            raise UserError("This project has no prototypes yet.")
        prototypes, order = np.array(fitted.prototypes), np.array(fitted.tie_order)
        classes = project.cluster_classes(space, prototypes)
        model = PrototypeModel(space, prototypes, order, class_of_cluster(classes), learned.known)
        lighting = None if project.fills else learned.lighting
        return cls(project, classes, model, np.array(learned.class_means), lighting)

    @lazy
    def color_table(self) -> ColorTable:
        return ColorTable.of(self.model)

    def class_map(
        self, prepared: PreparedImage, own: ProjectImage | None, gain: Floats | None, scale: Scale
    ) -> tuple[ClassMap, list[str]]:
        image, fills = prepared.filtered, self.project.fills
        if fills:
            raw = flat_labels(image, fills, self.classes, self.model.known)
        else:
            raw = label_image(self._model_for(image, gain), image)
        labeled = CleanUp.of(self.project, own, self.classes).applied(raw, image)
        return ClassMap(
            prepared.original, self.classes, self.means, *labeled, scale, fills=fills
        ), []

    def _model_for(self, image: Image, gain: Floats | None) -> Model:
        if image.channels or image.values.dtype != np.uint8:
            return replace(self.model, gain=gain)
        return self.color_table if gain is None else self.color_table.with_gain(gain)


@dataclass(frozen=True, eq=False)
class _ByTeaching:
    project: Project
    teaching: Teaching
    weights: TaughtWeights

    @classmethod
    def of(cls, project: Project) -> "_ByTeaching":
        teaching = project.teaching
        assert teaching
        if teaching.use == "cut out":
            raise UserError(
                "This project cuts out what was marked on its own images. To find the like on "
                "others, open it in Measure, choose Teach and save it again."
            )
        if teaching.weights is None:
            project = fitted_project(analyze(project))
        if not (project.teaching and project.teaching.weights):
            raise UserError("This project has nothing to go by yet: paint at least two classes.")
        return cls(project, project.teaching, project.teaching.weights)

    @property
    def classes(self) -> tuple[MappedClass, ...]:
        return self.teaching.mapped()

    @property
    def lighting(self) -> Lighting | None:
        return self.weights.lighting

    def class_map(
        self, prepared: PreparedImage, own: ProjectImage | None, gain: Floats | None, scale: Scale
    ) -> tuple[ClassMap, list[str]]:
        image, zoom = prepared.filtered, zoom_for(scale.pixel_size_um, self.weights.pixel_size_um)
        surroundings = Surroundings(image, self.weights.planes, zoom, gain)
        taught = taught_model(self.weights, self.teaching, surroundings, image)
        reading = self.project.reading
        is_marked_page = self.project.study.planes == "learned" or image.page == (
            reading.page or reading.plane or 0
        )
        strokes = own.strokes if own and is_marked_page else ()
        model = MarkedModel(taught, self.teaching, strokes, image.downsample)
        labeled = CleanUp.of(self.project, own, self.classes).applied(
            taught_labels(model, image), image
        )
        class_map = ClassMap.taught(prepared.original, self.classes, *labeled, scale)
        unsure = sum(taught.close_calls) / class_map.counts[:EXCLUDED].sum()
        most = _MUCH_DOUBT if model.verdicts is None else _MUCH_DOUBT_OF_OBJECTS
        doubt = f"the model is unsure of {unsure:.0%} of the pixels" if unsure > most else ""
        return replace(class_map, verdicts=model.verdicts), [doubt, self._scale_remark(scale)]

    def _scale_remark(self, scale: Scale) -> str:
        size, learned = scale.pixel_size_um, self.weights.pixel_size_um
        if not (size and learned) or MIN_ZOOM <= size / learned <= _COARSEST_TRUSTED:
            return ""
        return f"its pixels are {size:.3g} µm, and the classes were taught at {learned:.3g} µm"
