"""From a file's samples to an image of colors, or of raw channels."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Array, Bytes, Mask
from core.images.channels import ONLY_CHANNEL, Channel, default_colors, distinct_names
from core.images.formats import depth
from core.images.formats.bands import converted
from core.images.formats.color import composite_colors, to_srgb
from core.images.formats.stored import StoredImage, StoredChannel, Unreadable, wanted_channels
from core.images.image import Image
from core.images.read_options import MAX_CHANNELS, ReadOptions
from core.images.srgb import Rgb, as_rgb

BRIGHTENED = "This dim image is brightened on screen only."

_LARGEST_TABLE_STEP = 16


def to_image(stored: StoredImage, options: ReadOptions) -> Image:
    """Raises Unreadable if the file cannot be read as the options ask."""
    included = depth.finite_pixels(stored.samples)
    notes = () if included is None else ("Pixels that are infinite or not a number are left out.",)
    if stored.alpha is not None and not (visible := stored.alpha[..., 0] > 0).all():
        included = visible if included is None else included & visible
    if options.kind != "composite":
        stored = _without_display_table(stored)
    if _is_read_as_channels(stored, options):
        image = _channel_image(stored, included, options)
    else:
        image = _color_image(stored, included, options)
    return replace(image, notes=(*stored.notes, *image.notes, *notes))


def _without_display_table(stored: StoredImage) -> StoredImage:
    """A look-up table, inverting or colored, shows values and does not change them."""
    palette = stored.palette
    if palette is None:
        return replace(stored, inverted=False) if stored.is_measurement else stored
    is_gray_ramp = _is_ramp(palette) and (palette[-1] == 255).all()
    if not (_is_ramp(palette) or (stored.is_measurement and _is_gradient(palette))):
        return stored
    (channel,) = stored.channels or (StoredChannel(ONLY_CHANNEL),)
    color = as_rgb(palette[palette.sum(axis=1, dtype=int).argmax()])
    return replace(
        stored,
        model="gray",
        palette=None,
        channels=(replace(channel, color=color),),
        is_measurement=stored.is_measurement or not is_gray_ramp,
    )


def _is_ramp(palette: Bytes) -> bool:
    """Whether it runs evenly from black to one bright color."""
    even = np.linspace(0, palette[-1], len(palette))
    return len(palette) == 256 and palette[-1].max() == 255 and abs(palette - even).max() <= 1


def _is_gradient(palette: Bytes) -> bool:
    """As look-up tables are, whereas the colors of an indexed picture come in no order."""
    steps = np.abs(np.diff(palette.astype(int), axis=0)).max(axis=1)
    return bool(np.count_nonzero(steps) >= 15 and steps.mean() < _LARGEST_TABLE_STEP)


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
    elif stored.inverted:
        values = ~values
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


def _finite(band: Array) -> Array:
    return np.where(abs(band.astype(np.float64)) <= depth.LARGEST_VALUE, band, 0)


def _contrasts(stored: StoredImage, included: Mask | None) -> list[tuple[float, float]]:
    """One channel is shown as a gray picture would be, unless that would show next to nothing."""
    sample = depth.grid_sample(stored.samples, included)
    if not len(sample):
        return [(0.0, 1.0)] * len(stored.channels)
    lows, highs = np.quantile(sample, (0.001, 0.999), axis=0).tolist()
    if len(stored.channels) == 1:
        is_deep = stored.samples.dtype != np.uint8
        black, white = depth.likely_range(stored, included) if is_deep else (0, 255)
        if not is_deep or not 0 < highs[0] - lows[0] < (white - black) / 8:
            return [(float(black), float(white))]
    contrasts = []
    for channel, low, high, peak in zip(stored.channels, lows, highs, sample.max(0), strict=True):
        low, high = channel.contrast or (low, high if high > low else float(peak))
        contrasts.append((low, high) if low < high else (min(low, 0), max(low, 0) or 1.0))
    return contrasts


def _color_image(stored: StoredImage, included: Mask | None, options: ReadOptions) -> Image:
    value_range = out_of_range = None
    notes: tuple[str, ...] = ()
    if depth.has_open_range(stored):
        value_range, notes = _value_range(stored, included, options)
        if options.value_range and options.kind != "composite":
            out_of_range = depth.far_outside(stored.samples, value_range)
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
    """For a camera's packed 10 to 14 bits, so that its unpacked files are read alike."""
    return (0, 2**stored.bits - 1) if stored.bits and 8 < stored.bits < 16 else None


def _value_range(
    stored: StoredImage, included: Mask | None, options: ReadOptions
) -> tuple[depth.ValueRange, tuple[str, ...]]:
    """Black and white, and a note if they had to be taken from this image's own values."""
    if options.value_range:
        return options.value_range, ()
    guess = depth.composite_range if options.kind == "composite" else depth.likely_range
    low, high = guess(stored, included)
    if (low, high) in ((0, 1), (0, depth.WHITE_16), (0, stored.declared_white)):
        return (low, high), ()
    note = f"The {stored.samples.dtype} values are read from black at {low:g} to white at {high:g}."
    return (low, high), (note,)


def _partial_alpha(alpha: Array | None) -> Array | None:
    """(height, width), or None if every pixel is opaque."""
    return None if alpha is None or alpha.min() == np.iinfo(alpha.dtype).max else alpha[..., 0]
