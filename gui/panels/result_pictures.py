"""What the main canvas draws of a finished result, or of the draft that comes before it."""

from dataclasses import replace

import numpy as np

from core.base.arrays import UNCLASSIFIED, Bytes
from core.images.image import Image
from core.images.srgb import as_rgb
from core.images.truth import Truth
from core.models.classes import MappedClass
from core.models.marked import MarkedModel
from core.models.model import label_tile
from core.pipeline.analysis import Analysis
from core.pipeline.class_map import ClassMap
from core.render.views import DOUBT_LEVELS, DisplayOptions, View, false_colors
from core.render.visible_labels import LabeledViewport
from gui.canvas.renderer import CanvasContent
from gui.state.document import Draft


def of_truth(image: Image, truth: Truth, labels: Bytes) -> CanvasContent:
    names = enumerate(truth.names[:UNCLASSIFIED])
    classes = tuple(MappedClass((i,), as_rgb(truth.colors[i]), name) for i, name in names)
    picture = CanvasContent.of_map(image, DisplayOptions(), labels)
    return replace(picture, colors=truth.colors[:UNCLASSIFIED], classes=classes)


def of_result(
    image: Image, options: DisplayOptions, analysis: Analysis, draft: Draft | None
) -> CanvasContent:
    class_map, labeled = analysis.result()[1], analysis.loaded.sampled.image
    if options.view is View.DOUBT and (model := draft.model if draft else analysis.doubting_model):
        return CanvasContent(
            image, options, lambda visible: _doubt(model, visible), labeled=labeled
        )
    if draft and options.view is not View.COMPOSITE:
        colors, known = false_colors(draft.classes).astype(float), class_map.colors
        if class_map.is_taught and len(known) == len(colors):
            colors = image.on_screen(known)
        return CanvasContent(
            image,
            options,
            lambda visible: label_tile(draft.model, visible.tile),
            colors,
            draft.classes,
            labeled,
        )
    if class_map.is_taught and not (analysis.visit or analysis.doubting_model):
        return CanvasContent(image)  # Nothing is learned yet, so nearly all is unclassified.
    picture = replace(CanvasContent.of_class_map(image, options, class_map), labeled=labeled)
    if options.view is View.COMPOSITE and (options.hidden or class_map.recolors):
        return replace(picture, photo=lambda visible: _composite(class_map, options, visible))
    return picture


def _doubt(model: MarkedModel, visible: LabeledViewport) -> Bytes:
    return np.maximum(model.doubt(visible.tile) // (256 // DOUBT_LEVELS), visible.blank_labels)


def _composite(class_map: ClassMap, options: DisplayOptions, visible: LabeledViewport) -> Bytes:
    return class_map.recolored(options.hidden).on_screen(visible.tile)
