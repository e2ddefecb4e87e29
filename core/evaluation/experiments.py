"""Many runs on one image: other K, other algorithms or spaces, other starts, more noise."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import EXCLUDED, Bytes
from core.base.label_maps import count_labels
from core.base.lazy import lazy
from core.base.parallel import progress
from core.clustering.run import Run
from core.clustering.sampled_image import SampledImage
from core.clustering.segmentation import Segmentation, segment, segment_image
from core.clustering.settings import ALGORITHMS, BY_HAND, STARTS, TRAP, Settings
from core.clustering.starts import make_start
from core.evaluation.scores import score
from core.evaluation.silhouette import Silhouette
from core.features.color_spaces import SPACES
from core.features.noise import Noise
from core.images.image import Image
from core.images.truth import Truth
from core.models.false_colors import FALSE_COLORS
from core.pipeline.analysis import Analysis
from core.pipeline.preparation import PreparedImage
from core.project.project import Project

COMPARED_ALGORITHMS = ("kmeans", "weighted", "inverse", "robust")
RANDOM_STARTS = 50
NOISE_LEVELS = {
    "speckle": (0.0, 0.02, 0.06, 0.1, 0.2, 0.3, 0.45),
    "gaussian": (0.0, 0.002, 0.005, 0.01, 0.02, 0.035, 0.05),
    "salt-pepper": (0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.45),
}
_MOSAIC_PIXELS = 300_000
_TILE = 32


def segment_each(
    sampled: SampledImage,
    settings: Settings,
    algorithms: Sequence[str],
    spaces: Sequence[str],
    ks: Sequence[int],
) -> Iterator[Segmentation]:
    """Space by space, so that one set of features is in memory at a time. Channels have one."""
    spaces = [settings.space] if sampled.image.channels else spaces
    done, total = 0, len(spaces) * len(ks) * len(algorithms)
    for space in spaces:
        in_space = replace(settings, space=space)
        samples = sampled if space == settings.space else SampledImage.of(sampled.image, in_space)
        for k, algorithm in itertools.product(ks, algorithms):
            progress(done, total)
            yield segment(samples, replace(in_space.with_k(k), algorithm=algorithm))
            done += 1


def compared(settings: Settings, spaces: bool) -> tuple[Sequence[str], Sequence[str]]:
    """The algorithms and spaces that stand side by side: all of the one, and one of the other."""
    return (
        ([settings.algorithm], list(SPACES)) if spaces else (COMPARED_ALGORITHMS, [settings.space])
    )


def compared_title(run: Segmentation, spaces: bool) -> str:
    return run.sampled.space.value_feature.title if spaces else ALGORITHMS[run.settings.algorithm]


def compare(
    sampled: SampledImage, settings: Settings, spaces: bool = False
) -> dict[str, Segmentation]:
    """Every algorithm from one start or, with `spaces`, one algorithm in every space; by title."""
    runs = segment_each(sampled, settings, *compared(settings, spaces), [settings.k])
    return {compared_title(run, spaces): run for run in runs}


@dataclass(frozen=True, eq=False)
class SweepStep:
    segmentation: Segmentation
    seconds: float

    @lazy
    def silhouette(self) -> Silhouette | None:
        return Silhouette.of(self.segmentation)


def sweep_k(sampled: SampledImage, settings: Settings, ks: Sequence[int]) -> Iterator[SweepStep]:
    for done, k in enumerate(ks):
        progress(done, len(ks))
        began = time.perf_counter()
        segmentation = segment(sampled, settings.with_k(k))
        yield SweepStep(segmentation, time.perf_counter() - began)


def peaks(means: Sequence[float | None]) -> list[int]:
    """The indices of the local maxima. The last mean is one only if it is the highest."""
    values = [-np.inf if mean is None else mean for mean in means]
    after = [*values[1:], max(values, default=0)]
    before = [-np.inf, *values]
    return [i for i, value in enumerate(values) if before[i] < value >= after[i]]


@dataclass(frozen=True, eq=False)
class Trial:
    settings: Settings
    run: Run


def stress_test(sampled: SampledImage, settings: Settings) -> Iterator[list[Trial]]:
    """For each kind of start and each of many random ones, every algorithm's run on the summary."""
    summary = sampled.fitted.summary
    kinds = [settings.with_start(start) for start in STARTS if start not in ("random", TRAP)]
    kinds += [settings] if settings.start == BY_HAND else []
    random = settings.with_start("random")
    seeds = ((settings.seed + step) % 2**31 for step in range(RANDOM_STARTS))
    starts = kinds + [replace(random, seed=seed) for seed in seeds]
    for done, base in enumerate(starts):
        progress(done, len(starts))
        start = make_start(sampled, base)
        variants = [replace(base, algorithm=algorithm) for algorithm in COMPARED_ALGORITHMS]
        yield [Trial(variant, Run.of(summary, start, variant)) for variant in variants]


def agreement(labels: Bytes, clean: Bytes, k: int) -> float:
    """The share of pixels whose label is the clean image's, after matching them one to one."""
    included = clean != EXCLUDED
    names = tuple(map(str, range(k)))
    truth = Truth(clean * included, names, FALSE_COLORS[:k], count_labels(clean)[:k], included)
    return score(labels, k, truth).accuracy or 0.0


def noise_agreement(analysis: Analysis) -> float:
    """The `agreement` of a result under noise with that of the clean image."""
    noisy, _ = analysis.result()
    clean = segment_image(analysis.loaded.prepared.original, noisy.settings)
    return agreement(noisy.labels, clean.labels, noisy.run.k)


def noise_curves(
    original: Image, settings: Settings, kind: str, levels: Sequence[float] = ()
) -> Iterator[tuple[float, dict[str, float]]]:
    """For each level of noise, each algorithm's agreement with its own clean result."""
    levels = levels or NOISE_LEVELS[kind]
    image = _spread_tiles(original) if settings.texture == "off" else original  # Tiles cut it up.
    shrink = image.width / original.width, image.height / original.height
    placed = tuple(
        replace(one, position=(one.position[0] * shrink[0], one.position[1] * shrink[1]))
        if one.position
        else one
        for one in settings.placed
    )
    settings = replace(settings, placed=placed)
    clean = compare(SampledImage.of(image, settings), settings)
    for done, level in enumerate(levels):
        project = Project(settings=replace(settings, noise=Noise(kind, level)))
        sampled = SampledImage.of(PreparedImage.of(image, project).filtered, settings)
        agreements = {}
        for before in clean.values():
            progress(done, len(levels))
            after = segment(sampled, before.settings).labels
            agreements[before.settings.algorithm] = agreement(after, before.labels, settings.k)
        yield level, agreements


def _spread_tiles(image: Image) -> Image:
    """Evenly spread tiles of a large image, which keep both its colors and its fine detail."""
    counted = image.height * image.width if image.included is None else image.included.sum()
    shrink = np.sqrt(_MOSAIC_PIXELS / counted)
    if shrink > 0.7 or min(image.height, image.width) < _TILE:
        return image
    rows, columns = (
        np.add.outer(
            np.linspace(0, size - _TILE, int(size * shrink) // _TILE + 1).astype(int), range(_TILE)
        ).ravel()
        for size in (image.height, image.width)
    )
    at = np.ix_(rows, columns)
    included = None if image.included is None else image.included[at]
    return Image(image.values[at], included, channels=image.channels)
