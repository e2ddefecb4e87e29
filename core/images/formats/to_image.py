"""From a file's samples to an image of colors, or of raw channels."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Array, Bytes, Mask
from core.images.channels import ONLY_CHANNEL, Channel, default_colors, distinct_names
from core.images.formats import depth
from core.images.formats.bands import converted
from core.images.formats.color import composite_colors, to_srgb
from core.images.formats.stored import (
    StoredChannel,
    StoredImage,
    Unreadable,
    table_color,
    wanted_channels,
)
from core.images.image import Image
from core.images.read_options import MAX_CHANNELS, ReadOptions
from core.images.srgb import Rgb, as_rgb

BRIGHTENED = "This dim image is brightened on screen only."

_NOT_FINITE = "Pixels that are infinite or not a number are left out."
_MOST_TABLE_TURNS = 24
_DARKEST_CONTRAST = 1 / 8


def to_image(stored: StoredImage, options: ReadOptions) -> Image:
    """Raises Unreadable if the file cannot be read as the options ask."""
    included, notes = _included(stored)
    if options.kind != "composite":
        stored = _without_display_table(stored)
    if _is_read_as_channels(stored, options):
        image = _channel_image(stored, included, options)
    else:
        image = _color_image(stored, included, options)
    return replace(image, notes=(*stored.notes, *image.notes, *notes))


def _included(stored: StoredImage) -> tuple[Mask | None, tuple[str, ...]]:
    """The pixels that are declared as picture, visible and finite, with a note on the last."""
    included = stored.included
    if stored.alpha is not None and not (visible := stored.alpha[..., 0] > 0).all():
        included = visible if included is None else included & visible
    finite = depth.finite_pixels(stored.samples)
    if finite is None or (included is not None and (finite | ~included).all()):
        return included, ()
    return finite if included is None else included & finite, (_NOT_FINITE,)


def _without_display_table(stored: StoredImage) -> StoredImage:
    """Drops a look-up table, inverting or colored, which only says how to show the values."""
    palette = stored.palette
    if palette is None:
        return replace(stored, inverted=False) if stored.is_measurement else stored
    if len(stored.channel_names) > 1:  # One of several channels, with the first one's table.
        return replace(stored, model="gray", palette=None)
    is_gray_ramp = _is_ramp(palette) and (palette[-1] == 255).all()
    if not (_is_ramp(palette) or (stored.is_measurement and _is_gradient(palette))):
        return stored
    (channel,) = stored.channels or (StoredChannel(ONLY_CHANNEL),)
    return replace(
        stored,
        model="gray",
        palette=None,
        channels=(replace(channel, color=table_color(palette)),),
        is_measurement=stored.is_measurement or not is_gray_ramp,
    )


def _is_ramp(palette: Bytes) -> bool:
    """Whether it runs evenly from black to one bright color."""
    even = np.linspace(0, palette[-1], len(palette))
    return len(palette) == 256 and palette[-1].max() == 255 and abs(palette - even).max() <= 1


def _is_gradient(palette: Bytes) -> bool:
    """A look-up table drifts over its whole length. A picture's palette jumps, or ends early."""
    steps = np.diff(palette.astype(int), axis=0)
    directions = (np.sign(column[column != 0]) for column in steps.T)
    turns = max(np.count_nonzero(np.diff(direction)) for direction in directions)
    changes = np.flatnonzero(steps.any(axis=1))
    return bool(turns <= _MOST_TABLE_TURNS and len(changes) and changes[-1] >= len(steps) // 2)


def _is_read_as_channels(stored: StoredImage, options: ReadOptions) -> bool:
    has_channels = stored.model in ("gray", "channels")
    if options.kind == "channels" or options.channels:
        if not has_channels:
            wanted = f"the channel “{options.channels[0]}”" if options.channels else "channels"
            raise Unreadable(f"it is a color picture, without {wanted}.")
        return options.kind != "composite"
    if options.kind == "color" and stored.model == "channels":
        raise Unreadable("it has separate channels, and the project is of color pictures.")
    is_picture = stored.samples.dtype in (np.uint8, np.uint16) and not stored.is_measurement
    return (
        options.kind == "auto" and has_channels and (stored.model == "channels" or not is_picture)
    )


def _channel_image(stored: StoredImage, included: Mask | None, options: ReadOptions) -> Image:
    values, count = stored.samples, stored.samples.shape[2]
    if count > MAX_CHANNELS:
        raise Unreadable(f"it has {count} channels. Choose up to {MAX_CHANNELS} with --channels.")
    described = stored.channels or tuple(map(StoredChannel, distinct_names((), count)))
    names = tuple(channel.name for channel in described)
    if options.channels and not stored.channel_names:  # Otherwise the reader has chosen.
        chosen = wanted_channels(options.channels, names)
        values, described = values[..., chosen], tuple(described[index] for index in chosen)
        names = tuple(channel.name for channel in described)
    if values.dtype not in (np.uint8, np.uint16):
        values = converted(values, _finite, np.float32)
        if stored.included is not None:  # So that -32767 cannot leak into its neighbors.
            values[~stored.included] = 0
    elif stored.inverted:
        values = _encoded_white(stored) - values
    if len(options.channels) == len(names) and not any(map(str.isdecimal, options.channels)):
        names = options.channels if options.kind == "channels" else names
    colors = list(filter(None, (channel.color for channel in described)))
    if len(set(colors) - {(0, 0, 0)}) < len(names):
        colors = default_colors(names)
    contrasts = _contrasts(replace(stored, samples=values, channels=described), included)
    channels = tuple(
        Channel(name, as_rgb(color), *contrast)
        for name, color, contrast in zip(names, colors, contrasts, strict=True)
    )
    read_as = ReadOptions(page=stored.page, kind="channels", channels=names)
    alpha = _partial_alpha(depth.full_range_alpha(stored))
    return Image(values, included, alpha, channels, read_as=read_as)


def _encoded_white(stored: StoredImage) -> int:
    return int(2 ** (stored.bits or 8 * stored.samples.itemsize) - 1)


def _finite(band: Array) -> Array:
    return np.where(abs(band.astype(np.float64)) <= depth.LARGEST_VALUE, band, 0)


def _contrasts(stored: StoredImage, included: Mask | None) -> list[tuple[float, float]]:
    """Black and white for display. A lone channel is shown as a gray picture, unless too flat."""
    sample = depth.grid_sample(stored.samples, included)
    if not len(sample):
        return [(0.0, 1.0)] * len(stored.channels)
    lows, highs = np.quantile(sample, (0.001, 0.999), axis=0).tolist()
    if len(stored.channels) == 1:
        is_deep = stored.samples.dtype != np.uint8
        black, white = (
            depth.likely_range(stored, included) if is_deep else (0, _encoded_white(stored))
        )
        if not is_deep or not 0 < highs[0] - lows[0] < (white - black) * _DARKEST_CONTRAST:
            return [(float(black), float(white))]
    contrasts = []
    for channel, low, high, peak in zip(stored.channels, lows, highs, sample.max(0), strict=True):
        black, white = channel.contrast or (0, 0)
        # The file's contrast may be unset, or span 16 bits where the camera filled 12.
        if black < white and float(peak) - black >= (white - black) * _DARKEST_CONTRAST:
            low, high = black, white
        elif high <= low:
            high = float(peak)
        contrasts.append((low, high) if low < high else (min(low, 0), max(low, 0) or 1.0))
    return contrasts


def _color_image(stored: StoredImage, included: Mask | None, options: ReadOptions) -> Image:
    value_range = out_of_range = None
    notes: tuple[str, ...] = ()
    if depth.has_open_range(stored):
        value_range, notes = _value_range(stored, included, options)
        may_have_strays = stored.samples.dtype == np.uint16 and value_range[1] < depth.WHITE_16
        if (options.value_range or may_have_strays) and options.kind != "composite":
            out_of_range = depth.far_outside(stored.samples, included, value_range)
    channel_colors: tuple[Rgb, ...] = ()
    if stored.model == "channels":
        channel_colors = options.composite_colors or composite_colors(stored)
        if len(channel_colors) != stored.samples.shape[2]:
            count = stored.samples.shape[2]
            raise Unreadable(f"it has {count} channels, and the project {len(channel_colors)}.")
    scaled = depth.full_range(stored, value_range)
    colors = to_srgb(scaled, channel_colors)
    own_pixels = colors.own_pixels
    is_rescaled = value_range not in (None, (0, depth.WHITE_16)) and stored.model in ("gray", "rgb")
    if is_rescaled and stored.samples.dtype == np.uint16 and not colors.profile:
        own_pixels = np.broadcast_to(stored.samples, colors.pixels.shape)
    gain = depth.display_gain(colors.pixels, included)
    if options.kind == "composite":
        is_stretched = bool(notes)
        pinned_range = options.value_range or (value_range if is_stretched else None)
        read_as = replace(options, composite_colors=channel_colors, value_range=pinned_range)
    else:
        pinned_range = options.value_range or value_range or _encoded_range(stored)
        read_as = ReadOptions(plane=stored.plane, kind="color", value_range=pinned_range)
    return Image(
        colors.pixels,
        included,
        _partial_alpha(scaled.alpha),
        out_of_range=out_of_range,
        own_pixels=own_pixels,
        profile=colors.profile,
        display_gain=gain,
        read_as=read_as,
        notes=(*notes, *colors.notes, *[BRIGHTENED] * (gain > 1)),
    )


def _encoded_range(stored: StoredImage) -> depth.ValueRange | None:
    """The range of packed 10 to 14 bits, so that the same camera's unpacked files read alike.

    A deep HEIC or AVIF photograph gives none: its 16-bit counterparts use the full range.
    """
    is_packed = 8 < (stored.bits or 0) < 16 and not stored.lossy
    return (0, _encoded_white(stored)) if is_packed else None


def _value_range(
    stored: StoredImage, included: Mask | None, options: ReadOptions
) -> tuple[depth.ValueRange, tuple[str, ...]]:
    """Black and white, and a note if they had to be taken from this image's own values."""
    if options.value_range:
        return options.value_range, ()
    is_composite = options.kind == "composite"
    low, high = (
        depth.composite_range(stored) if is_composite else depth.likely_range(stored, included)
    )
    if (low, high) in ((0, 1), (0, depth.WHITE_16), (0, stored.declared_white)):
        return (low, high), ()
    note = f"The {stored.samples.dtype} values are read from black at {low:g} to white at {high:g}."
    return (low, high), (note,)


def _partial_alpha(alpha: Array | None) -> Array | None:
    """(height, width), or None if every pixel is opaque."""
    return None if alpha is None or alpha.min() == np.iinfo(alpha.dtype).max else alpha[..., 0]
