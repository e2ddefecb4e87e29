"""Deciding whether an image's lighting has changed, and what gain undoes that.

See docs/lighting.md. No single color decides it, since pale tissue or a label can look like glass.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, log

import numpy as np

from core.base.arrays import Array, Floats
from core.base.lazy import lazy
from core.errors import UserError
from core.images.image import Image
from core.images.srgb import Rgb
from core.models.color_histogram import COARSE, FINE, Comparison, Fit, Histogram, WeightedColors
from core.models.lighting_sample import LightingSample, fingerprint, included_values

DARKEST_BACKGROUND = 48
"""Below this level a background reflects no light, so there is no lighting to balance."""
NOT_BALANCED = "the lighting looks changed, but could not be balanced"
OVEREXPOSED = "part of the image is overexposed"

_PIXELS_TO_JUDGE, _PIXELS_TO_CONFIRM = 2048, 20_000
_DIMMEST, _BRIGHTEST = 0.55, 1.6
_SCANNED = 0.06 * np.arange(-10, 19)[:, None, None] + np.outer([0, 0.08, -0.08], [1, 0, -1])
"""Logarithms of gains: neutral, warm and cool at each brightness. They reach beyond those that
are applied, so that a flag can say so."""
_CANDIDATES = 3
_COARSE_STEPS, _FINE_STEPS = np.array([0.04, 0.02]), np.array([0.025, 0.01, 0.003])
_NO_GAIN = np.zeros(3)
_NEGLIGIBLE_CHANGE, _SMALL_CHANGE = 0.01, 0.05
_ENOUGH_EVIDENCE = 0.45

# Limits on the figures of a `Fit`.
_ALL_PRESENT, _NEARLY_ALL, _CLOSE_OVERLAP = 0.95, 0.92, 0.85
_SAME_FIELD, _MAYBE_SAME_FIELD, _LEAST_IMPROVEMENT = 0.995, 0.75, 0.005
_NEARLY_SAME, _MOST_MISFIT_LEFT, _MISFIT_LEFT_BY_CHANCE = 0.99, 0.3, 0.1
_FAMILIAR_ONE_COLOR, _LEAST_FAMILIAR = 0.8, 0.6
_MOSTLY_FAMILIAR, _HALF_PRESENT = 0.85, 0.5

# Shares of the pixels.
_MOSTLY_ONE_COLOR, _SHARP_LEVEL = 0.8, 0.25
_MUCH_CLIPPED, _WHITE_BACKGROUND, _LEAST_WHITE = 0.03, 0.25, 0.001
_LEAST_BACKGROUND = 0.03

_PEAK_WIDTH = 0.03


@dataclass(frozen=True)
class Lighting:
    """How the learning images were lit."""

    brightest: float
    """The histogram's unit: a level from 0 to 255, or a raw value."""
    histogram: bytes
    """Compressed: a byte for each node, which grows with the fourth root of its share."""
    fingerprints: tuple[int, ...]
    required_background: Rgb | None = None
    """Where the histogram is only a guess: the color that a gain must also be seen to restore."""

    def __post_init__(self) -> None:
        _ = self._fine

    @classmethod
    def learned(
        cls, samples: Sequence[LightingSample], means: Floats, pixels: Array, is_background: Array
    ) -> "Lighting | None":
        """From each image's sample, and each cluster's mean, size and role."""
        if not (pixels * is_background).any():
            return None
        background = means[np.argmax(pixels * is_background)]
        if not samples[0].is_raw:
            return cls.of(samples) if background.max() > DARKEST_BACKGROUND else None
        # A raw channel has no white to go by. Fluorescence is brighter than its background.
        others = pixels * ~is_background
        is_bright = background[0] * others.sum() >= means[:, 0] @ others and background[0] > 0
        return cls.of(samples, 2 * background[0]) if len(background) == 1 and is_bright else None

    @classmethod
    def of(cls, samples: Sequence[LightingSample], limit: float = 255) -> "Lighting":
        """Each color counts as in the image that has most of it, so rare lighting is kept too."""
        brightest = float(np.clip(max(one.values.max() for one in samples), limit / 8, limit))
        shares = np.zeros(FINE**3, np.float32)
        for one in samples:
            np.maximum(shares, WeightedColors.of(one.values, brightest).histogram(FINE), out=shares)
        levels = np.rint(255 * (shares / shares.max()) ** 0.25).astype(np.uint8)
        fingerprints = tuple(one.fingerprint for one in samples if one.fingerprint is not None)
        return cls(brightest, zlib.compress(levels.data), fingerprints)

    @classmethod
    def guessed(
        cls, background: Rgb, colors: Array, samples: Sequence[LightingSample] = ()
    ) -> "Lighting":
        """From the clusters' colors, where there are no `samples` of some learning images."""
        guess = LightingSample.guessed(background, colors)
        return replace(cls.of([*samples, guess]), required_background=background)

    def gain(self, image: Image) -> tuple[Floats | None, list[str]]:
        """What balances each channel of an image, and any reasons to check it by eye."""
        values = included_values(image, _PIXELS_TO_JUDGE)
        unclipped = _unclipped(values)
        if len(image.channels) > 1 or not len(unclipped):
            return None, []
        colors = WeightedColors.of(unclipped, self.brightest * image.levels_per_unit)
        change = self._change(colors, image)
        if change is None or fingerprint(image) in self.fingerprints:
            return None, []
        gain, fit = np.exp(change[0]), change[1]
        if self.required_background:
            colors_seen = unclipped / image.levels_per_unit
            if (exact := _gain_to_peak(colors_seen, self.required_background, gain)) is None:
                return None, []
            gain = exact
        light, clipped = exp(-np.log(gain).mean()), 1 - len(unclipped) / len(values)
        if light > 1 and clipped > _WHITE_BACKGROUND and self._has_white(image):
            return None, []  # Darkening would make a white background gray.
        is_explained = max(fit.familiar, fit.familiar_pixels) >= _LEAST_FAMILIAR
        if not (is_explained and _DIMMEST <= light <= _BRIGHTEST):
            return None, [NOT_BALANCED]
        flags = [f"the lighting was balanced from {light:.0%} of the learned brightness"]
        if light > 1 and clipped > _MUCH_CLIPPED:
            flags.append(OVEREXPOSED)
        return gain[: values.shape[1]], flags

    def _has_white(self, image: Image) -> bool:
        white = WeightedColors.of(np.array([[image.white]]), self.brightest * image.levels_per_unit)
        return Comparison(white, self._fine).fit(_NO_GAIN).overlap ** 2 > _LEAST_WHITE

    def _change(self, colors: WeightedColors, image: Image) -> tuple[Floats, Fit] | None:
        """The logarithm of the best gain and its fit, if that is clearly better than no gain."""
        fine = Comparison(colors, self._fine)
        as_it_is = fine.fit(_NO_GAIN)
        if as_it_is.present >= _ALL_PRESENT and as_it_is.overlap >= _NEARLY_SAME:
            return None
        is_one_color, may_tint = colors.share_near_median() > _MOSTLY_ONE_COLOR, not colors.is_gray

        def merit(candidate: tuple[Floats, Fit]) -> float:
            """Accounting for every color matters more than matching the proportions. A single
            color can be made into many learned ones, of which the least tinted is likeliest."""
            log_gain, fit = candidate
            if is_one_color:
                return float(fit.overlap**0.25 * fit.familiar**6 * exp(-4 * np.ptp(log_gain)))
            return fit.overlap * fit.familiar**6

        candidates = [(one, fine.fit(one)) for one in self._rough_gains(colors, may_tint)]
        log_gain, _ = max([(_NO_GAIN, as_it_is), *candidates], key=merit)
        if abs(log_gain).max() < _NEGLIGIBLE_CHANGE:
            return None
        log_gain = fine.improved(log_gain, _FINE_STEPS, may_tint)
        fit = fine.fit(log_gain)
        # Specimens and stains differ too, by a little in brightness and by more in tint.
        change = abs(log_gain.mean())
        doubt = 3 if np.ptp(log_gain) > 2 * change else 1.5 if change < _SMALL_CHANGE else 1
        needed = doubt * _ENOUGH_EVIDENCE
        is_featureless = colors.is_gray and not self._has_sharp_level
        evidence = _evidence(as_it_is, fit, is_one_color, is_featureless)
        if as_it_is.present < _ALL_PRESENT and evidence > needed:
            return log_gain, fit
        is_promising = fit.overlap > max(as_it_is.overlap + _LEAST_IMPROVEMENT, _MAYBE_SAME_FIELD)
        is_noticeable = change > _SMALL_CHANGE / 2
        return self._confirmed(image, log_gain) if is_promising and is_noticeable else None

    def _confirmed(self, image: Image, log_gain: Floats) -> tuple[Floats, Fit] | None:
        """A nearby gain that gives many more pixels the very colors that were learned, if any.

        A small sample of a colorful image fits loosely under any gain, which hides a change.
        """
        values = _unclipped(included_values(image, _PIXELS_TO_CONFIRM))
        if not len(values):
            return None
        colors = WeightedColors.of(values, self.brightest * image.levels_per_unit)
        fine = Comparison(colors, self._fine)
        misfit = 1 - fine.fit(_NO_GAIN).overlap
        if 1 - fine.fit(log_gain).overlap > misfit / 2:
            return None
        log_gain = fine.improved(log_gain, _FINE_STEPS[1:], not colors.is_gray)
        fit = fine.fit(log_gain)
        is_same_field = fit.overlap > max(_SAME_FIELD, 1 - _MOST_MISFIT_LEFT * misfit)
        return (log_gain, fit) if is_same_field else None

    def _rough_gains(self, colors: WeightedColors, may_tint: bool) -> list[Floats]:
        coarse = Comparison(colors.merged(2 * COARSE), self._coarse)
        gains = _SCANNED if may_tint else _SCANNED[:, :1].copy()
        overlaps = coarse.overlaps(gains.reshape(-1, 3)).reshape(len(gains), -1)
        best = [0.0, *overlaps.max(axis=1).tolist(), 0.0]
        peaks = sorted(
            (best[i + 1], i) for i in range(len(gains)) if best[i] < best[i + 1] >= best[i + 2]
        )
        starts = (gains[i, overlaps[i].argmax()] for _, i in peaks[-_CANDIDATES:])
        return [coarse.improved(start, _COARSE_STEPS, may_tint) for start in starts]

    @lazy
    def _fine(self) -> Histogram:
        try:
            stored = zlib.decompressobj().decompress(self.histogram, FINE**3)
        except zlib.error:
            stored = b""
        levels = np.frombuffer(stored, np.uint8)
        if len(levels) != FINE**3 or not levels.any():
            raise UserError("The learned lighting is incomplete.")
        return Histogram.of(np.square(np.square(levels, dtype=np.float32)), FINE)

    @lazy
    def _has_sharp_level(self) -> bool:
        """Whether many of the learned pixels have almost one gray, as glass has."""
        along_gray = self._fine.roots[:: FINE**2 + FINE + 1] ** 2
        return bool((along_gray[1:] + along_gray[:-1]).max() > _SHARP_LEVEL * along_gray.sum())

    @lazy
    def _coarse(self) -> Histogram:
        return self._fine.resampled(COARSE)


def _evidence(before: Fit, after: Fit, is_one_color: bool, is_featureless: bool) -> float:
    """How much of the misfit a gain removes, as a sum of logarithms."""
    if after.present <= before.present:
        return 0.0  # It only explains something that was added, such as a label.
    # A gain can turn any one color into the commonest, so better proportions then prove nothing.
    proportions_tell = not is_one_color or after.present > _NEARLY_ALL
    familiar_before = min(before.familiar, before.familiar_pixels)
    could_be_crop = familiar_before > (_FAMILIAR_ONE_COLOR if is_one_color else _NEARLY_ALL)
    # Some gain makes any smooth hill of grays overlap another, but mends no poor fit almost wholly.
    is_mended = before.overlap < _CLOSE_OVERLAP and (
        1 - after.overlap < _MISFIT_LEFT_BY_CHANCE * (1 - before.overlap)
    )
    matches = (
        proportions_tell and after.overlap > _CLOSE_OVERLAP and (is_mended or not is_featureless)
    )
    if could_be_crop and not matches:
        return 0.0
    if familiar_before > _MOSTLY_FAMILIAR and after.present < _HALF_PRESENT:
        return 0.0  # With the gain or without, it is a small part of what was learned.
    overlap, familiar, present, familiar_pixels = (
        log((1.1 - old) / (1.1 - new)) for old, new in zip(before, after, strict=True)
    )
    return familiar + familiar_pixels / 2 + proportions_tell * (present + overlap / 2)


def _gain_to_peak(colors: Floats, background: Rgb, rough_gain: Floats) -> Floats | None:
    """What takes the nearby peak of these colors to the background, or None without such a peak."""
    peak = background / rough_gain
    for _ in range(4):
        is_near = abs(colors - peak).max(axis=1) < _PEAK_WIDTH * peak.max()
        if is_near.mean() < _LEAST_BACKGROUND:
            return None
        peak = np.maximum(colors[is_near].mean(axis=0), 1)
    return np.where(np.array(background) > DARKEST_BACKGROUND, background / peak, rough_gain)


def _white(values: Array) -> float:
    """With a level to spare, for compression."""
    return np.inf if values.dtype.kind == "f" else np.iinfo(values.dtype).max * 254 / 255


def _unclipped(values: Array) -> Array:
    """Without padding and overexposure, which are white under any lighting."""
    if values.max() < _white(values):
        return values
    return np.asarray(values[np.ascontiguousarray(values.T).min(axis=0) < _white(values)])
