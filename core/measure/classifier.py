"""Frozen classes, which label any image without being fitted to it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.analysis import Analysis
from core.arrays import UNCLASSIFIED, Array, Bytes, Floats, Mask, read_only
from core.clustering.colors import colors_of, tally
from core.clustering.features import FeatureSpace
from core.clustering.kernels import nearest_labels
from core.clustering.spaces import convert
from core.errors import UserError
from core.images.image import Image
from core.images.reading import BRIGHTENED, read_image
from core.labeling import Labeling, class_colors
from core.measure.classes import ColorClass, Grouping, class_of_cluster, one_each
from core.measure.digest import Digest, Probe
from core.measure.known_colors import cells, known_cells
from core.measure.lighting import DARKEST_BACKGROUND, find_background
from core.parallel import map_chunks
from core.preparation import Prepared
from core.project import Project, Source

_MANY_UNCLASSIFIED = 0.01
_CLIPPED = 254.0


@dataclass(frozen=True, eq=False)
class Reference:
    """What the learning images looked like."""

    known: Mask
    """For each cell of `known_colors`, whether its colors get a class."""
    colors: Floats
    """(classes, 3): each class's mean color."""
    background: Floats | None
    background_is_lightest: bool
    pixel_size_um: float | None


@dataclass(frozen=True, eq=False)
class Frozen:
    """A project with its prototypes fixed. This is what is saved, and what a batch applies."""

    project: Project
    reference: Reference | None
    """None where the prototypes serve no other image: with position features, or none yet."""

    @property
    def classes(self) -> tuple[ColorClass, ...]:
        return self.project.grouping.classes or one_each(self.project.settings.k)

    def read(self, path: Path) -> Image:
        """The page or channel that the classes were learned on."""
        return read_image(path, self.project.sources[0].plane)

    def require_reference(self) -> Reference:
        if self.project.settings.position:
            raise UserError(
                "This project uses position features. Positions mean nothing on another image, "
                "so set the position weight to 0 and save it again."
            )
        if self.reference is None:
            raise UserError("This project has no prototypes yet.")
        return self.reference


def freeze(analysis: Analysis) -> Frozen:
    if analysis.segmentation is None:
        return Frozen(analysis.project, None)
    found, labeling = analysis.result()
    prototypes, space = found.run.last.prototypes, found.scene.space
    project = replace(
        analysis.project,
        prototypes=tuple(map(tuple, prototypes.tolist())),
        grouping=Grouping.of(labeling.classes, found.prototype_rgb),
    )
    if space.position:
        return Frozen(project, None)
    digests = analysis.all_digests()
    pixels, colors = _clusters_in(digests, space, prototypes)
    is_background = np.array([one.background for one in labeling.classes])
    behind = is_background[class_of_cluster(labeling.classes)]
    background, lightest = None, False
    if behind.any():
        lightest = bool(behind[np.argmax(colors.sum(axis=1) * (pixels > 0))])
        background = _usual_background(digests, colors[np.argmax(pixels * behind)], lightest)
    sizes = {digest.pixel_size_um for digest in digests}
    reference = Reference(
        known_cells(np.logical_or.reduce([digest.seen for digest in digests])),
        class_colors(labeling.classes, colors, pixels),
        background,
        lightest,
        project.pixel_size_um or (sizes.pop() if len(sizes) == 1 else None),
    )
    return Frozen(project, reference)


def classify(frozen: Frozen, decoded: Image, balance: bool = True) -> tuple[Labeling, list[str]]:
    """An image's classes, and the reasons, if any, to check them by eye."""
    reference = frozen.require_reference()
    project = replace(frozen.project, settings=replace(frozen.project.settings, noise=None))
    own = [source for source in project.sources if _is_same_file(source, decoded)]
    prepared = Prepared.of(decoded, project, own[0].regions if own else ())
    colors = colors_of(prepared.filtered)
    if not len(colors.rgb):
        raise UserError("Every pixel is transparent or excluded.")
    gain, flags = _gain(reference, prepared.filtered) if balance else (None, [])
    labels = _labels(frozen, reference.known, colors.rgb, gain)
    labeling = Labeling.of(
        replace(prepared.original, pixel_size_um=decoded.pixel_size_um or reference.pixel_size_um),
        frozen.classes,
        reference.colors,
        tally(colors.rgb, colors.counts, labels, UNCLASSIFIED + 1)[0],
        lambda: colors.paint(labels),
        project.min_speck,
    )
    if (share := labeling.measures()[-1].share) > _MANY_UNCLASSIFIED:
        flags.append(f"{share:.1%} of the pixels are unlike any learned color")
    # How a file was read, such as one page of several or a stretched range, can change its figures.
    flags += [note.rstrip(".") for note in decoded.notes if note != BRIGHTENED]
    return labeling, flags


def _is_same_file(source: Source, image: Image) -> bool:
    return bool(source.regions and image.path and source.path.resolve() == image.path.resolve())


def _clusters_in(
    digests: list[Digest], space: FeatureSpace, prototypes: Floats
) -> tuple[Floats, Floats]:
    """Roughly, each cluster's pixels and mean color over all the images."""
    pixels = np.zeros(len(prototypes))
    sums = space.rgb(prototypes) * 1e-9  # The color of a cluster that no probe hits.
    for digest in digests:
        rgb = digest.probe.rgb
        labels = nearest_labels(convert(rgb, space.space), prototypes)
        hits, means = tally(rgb, np.ones(len(rgb), np.uint32), labels, len(prototypes))
        hits = hits * digest.samples.pixels / len(rgb)
        pixels += hits
        sums += hits[:, None] * means
    return pixels, sums / (pixels[:, None] + 1e-9)


def _usual_background(digests: list[Digest], rough: Floats, lightest: bool) -> Floats:
    found = [find_background(digest.probe.rgb, rough, lightest) for digest in digests]
    return np.asarray(np.median([one for one in found if one is not None] or [rough], axis=0))


def _gain(reference: Reference, image: Image) -> tuple[Floats | None, list[str]]:
    expected = reference.background
    if expected is None or expected.max() <= DARKEST_BACKGROUND:
        return None, []
    found = find_background(Probe.of(image).rgb, expected, reference.background_is_lightest)
    if found is None:
        return None, ["too little background to balance the lighting"]
    gain = expected / np.maximum(found, 1)
    gain[expected <= DARKEST_BACKGROUND] = gain[expected.argmax()]
    overexposed = ((found > _CLIPPED) & (expected < _CLIPPED - 3)).any()
    return gain, ["the background is overexposed"] if overexposed else []


def _labels(frozen: Frozen, known: Mask, rgb: Array, gain: Floats | None) -> Bytes:
    prototypes, table = np.array(frozen.project.prototypes), class_of_cluster(frozen.classes)
    labels = np.empty(len(rgb), np.uint8)
    white = np.iinfo(rgb.dtype).max
    if gain is not None:
        curves = np.rint(np.minimum(np.outer(gain, np.arange(white + 1) / white), 1) * 65535)
        curves = curves.astype(np.uint16)

    def work(start: int, stop: int) -> None:
        colors = rgb[start:stop]
        if gain is not None:
            colors = read_only(np.stack([curves[c].take(colors[:, c]) for c in range(3)], axis=1))
        clusters = nearest_labels(convert(colors, frozen.project.settings.space), prototypes)
        labels[start:stop] = np.where(known.take(cells(colors)), table.take(clusters), UNCLASSIFIED)

    map_chunks(work, len(rgb), 1 << 16)
    return labels
