"""The commands and their options."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

from core import __version__
from core.base.checks import require_choice, require_range
from core.cli import applying, comparing, counting, experiments, measuring, segmenting
from core.cli.inputs import mask_options
from core.clustering.settings import ALGORITHMS, MAX_K, STARTS, Settings
from core.errors import UserError
from core.export.exporter import KINDS
from core.features.color_spaces import SPACES
from core.features.denoise import FILTERS
from core.features.noise import NOISE_KINDS, Noise
from core.features.placement import Placement
from core.images.formats.depth import LARGEST_VALUE
from core.images.read_options import ReadOptions
from core.images.truth.options import ReadAs
from core.objects.intensity import STAIN_TITLES
from core.project.project import Project
from core.project.scale import LENGTH_UNITS, TypedScale
from core.project.study import PlaneChoice
from core.regions.exclusion import ExcludedColor

Parser = argparse.ArgumentParser

_DEFAULT = Settings()
_EITHER_WAY = argparse.BooleanOptionalAction


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """The options, with `command` to run and, where it fits images, a `project` without any."""
    parser = Parser(
        "chromaseg",
        usage="%(prog)s [IMAGE... | PROJECT]\n       %(prog)s COMMAND ...",
        description="Segment images by color. Without a command, open the window.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(prog="chromaseg", metavar="COMMAND", required=True)

    def command(name: str, run: Callable[..., None], summary: str, fits: bool = True) -> Parser:
        sub = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        sub.set_defaults(command=run, parser=sub, fits=fits, ranges=name in ("segment", "compare"))
        if not fits:
            sub.add_argument("project", type=Path, metavar="PROJECT")
        sub.add_argument("images", nargs="+", type=Path, metavar="IMAGE", help="files or folders")
        sub.add_argument("--json", action="store_true", help="print a JSON line per result")
        sub.add_argument("--recursive", action=_EITHER_WAY, help="take subfolders too")
        sub.add_argument("--overwrite", action="store_true", help="replace earlier output")
        _add(
            sub,
            "--pixel-size",
            _length,
            "SIZE",
            "of a full-resolution pixel, in µm or as 5nm, 2mm, 1cm, 10m" + _fallback(not fits),
        )
        if fits:
            _add_fitting(sub)
        return sub

    sub = command("segment", segmenting.segment, "fit each image by itself")
    _add_truth(sub)
    _add_objects(sub)
    _repeatable(
        sub, "--strokes", Path, "FILE", "cut out what this label image marks, 0 being blank"
    )
    sub.add_argument("--flat", action="store_true", help="flat artwork: exact fills, clean edges")
    sub.add_argument("--silhouette", action="store_true", help="also compute the silhouette")
    sub.add_argument("--false-colors", action="store_true", help="in segmented.png and run.gif")
    sub.add_argument("--slide", action="store_true", help="make run.gif 1920 by 1080")
    _add(sub, "--out", Path, "DIR", "write into DIR/STEM/")
    _add(sub, "--export", _kinds(KINDS), "LIST", f"of {', '.join(KINDS)} (labels,layers,table)")

    sub = command("learn", measuring.learn, "fit one set of classes to all the images")
    _add_truth(sub)
    _add_objects(sub)
    _repeatable(sub, "--strokes", Path, "FILE", "find all that is like this label image's marks")
    sub.add_argument("--color-only", action="store_true", help="teach without neighborhoods")
    _add(sub, "--save", Path, "PROJECT", "the .chromaseg file to write", required=True)
    _repeatable(sub, "--background", _color, "#RRGGBB", "the class of this color is background")
    _repeatable(sub, "--name", _named, "#RRGGBB=NAME", "name a color's class; one name, one class")

    sub = command("apply", applying.apply, "measure images with a project's classes", fits=False)
    still = [kind for kind in KINDS if kind != "animation"]
    _add(sub, "--out", Path, "DIR", "write tables here, and images in DIR/STEM/", required=True)
    _add(sub, "--export", _kinds(still), "LIST", "labels,overlay; 'table' writes areas.csv alone")
    _add(sub, "--truth-dir", Path, "DIR", "score against masks matched by name")
    _add_mask_reading(sub)
    sub.add_argument("--balance", action=_EITHER_WAY, help="undo a change of lighting (yes)")
    sub.add_argument("--planes", choices=get_args(PlaneChoice), help="of a stack (learned)")
    _repeatable(sub, "--denominator", str, "CLASSES", "of shares: names, foreground, or all (all)")
    _add(sub, "--group-by", int, "LEVEL", "of subfolders, from 1; 0 for one group (1)")

    sub = command("compare", comparing.compare, "run every algorithm from one start")
    sub.add_argument("--spaces", action="store_true", help="compare the color spaces instead")
    sub.add_argument("--table", action="store_true", help="every algorithm in every color space")
    sub.add_argument("--slide", action="store_true", help="make compare.gif 1920 by 1080")
    _add_truth(sub)
    _add(sub, "--out", Path, "DIR", "write the table and compare.gif into DIR/STEM/")

    command("stress", experiments.stress, "run every algorithm from many starts")

    sub = command("noise", experiments.noise, "measure agreement with the clean result under noise")
    sub.add_argument("--kind", choices=NOISE_KINDS, default=NOISE_KINDS[0])
    _add(sub, "--levels", _levels, "LIST", "amounts of noise, such as 0.02,0.1", default=())

    options = parser.parse_args(arguments)
    try:
        _complete(options)
    except UserError as error:
        options.parser.error(str(error))
    return options


def _fallback(only: bool) -> str:
    return ", for files that give none" if only else ""


def _add(
    parser: Any, flag: str, read: Callable[[str], Any], form: str, text: str, **more: Any
) -> None:
    def checked(value: str) -> Any:
        try:
            return read(value)
        except UserError as error:
            raise argparse.ArgumentTypeError(str(error)) from error
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{value!r} is not of the form {form}") from error

    shown = " (%(default)s)" if more.get("default") not in (None, (), []) else ""
    parser.add_argument(flag, type=checked, metavar=form, help=text + shown, **more)


def _repeatable(
    parser: Any, flag: str, read: Callable[[str], Any], form: str, text: str, **more: Any
) -> None:
    _add(parser, flag, read, form, f"{text}; repeatable", action="append", default=[], **more)


def _add_fitting(parser: Parser) -> None:
    group = parser.add_argument_group("fitting")
    _add(
        group,
        "-k",
        _ks,
        "K",
        f"1 to {MAX_K} clusters; segment and compare take a range, as 2-8 (4)",
    )
    for name, choices in (("algorithm", ALGORITHMS), ("space", SPACES), ("denoise", FILTERS)):
        default = getattr(_DEFAULT, name)
        group.add_argument(f"--{name}", choices=choices, default=default, help=f"({default})")
    group.add_argument("--start", choices=STARTS, help=f"({_DEFAULT.start})")
    _repeatable(group, "--at", _at, "X,Y", "start on this pixel", dest="placed")
    _repeatable(group, "--color", _placed_color, "#RRGGBB", "start on this color", dest="placed")
    _add(group, "--position", float, "WEIGHT", "of x and y as features", default=_DEFAULT.position)
    _add(group, "--texture", _texture, "auto|PX", "use texture too, at this size", default="off")
    _add(group, "--seed", int, "INTEGER", "for starts, nudges and noise", default=_DEFAULT.seed)
    _add(group, "--max-iter", int, "INTEGER", "the most iterations", default=_DEFAULT.max_iter)
    _add(group, "--tol", float, "NUMBER", "0 runs every iteration", default=_DEFAULT.tol)
    _add(group, "--power", int, "INTEGER", "p of Inverse Weighted", default=_DEFAULT.power)
    _add(group, "--noise", _noise, "KIND:AMOUNT", f"add {', '.join(NOISE_KINDS)} noise")
    _repeatable(group, "--exclude", _excluded, "#RRGGBB[:DISTANCE]", "leave out a color, within 10")
    _add(group, "--smooth", float, "PX", "smooth the labels, along edges, this far", default=0.0)
    _add(group, "--min-speck", int, "PIXELS", "absorb smaller patches", default=0)
    _add(group, "--plane", int, "NUMBER", "the page, frame or channel, from 1")
    _add(
        group,
        "--channels",
        _names,
        "LIST",
        "of a microscope file, by name or number (all)",
        default=(),
    )
    _add(group, "--value-range", _range, "LOW,HIGH", "black and white in deep color images")


def _add_objects(parser: Parser) -> None:
    group = parser.add_argument_group("objects")
    _repeatable(group, "--count", _class, "CLASS", "count this class, by name, number or #RRGGBB")
    _add(group, "--object-size", float, "DIAMETER", "of one object, in µm or else pixels (found)")
    group.add_argument("--no-split", action="store_true", help="leave touching objects joined")
    group.add_argument("--keep-holes", action="store_true", help="do not fill holes in objects")
    _repeatable(group, "--object-filter", counting.typed_limits, "COLUMN:LOW,HIGH", "as area:20,")
    group.add_argument("--stains", type=str.lower, choices=STAIN_TITLES, help="measure densities")
    _add(group, "--positive", counting.typed_threshold, "COLUMN:LEVEL", "as dab:0.03 or GFP:500")


def _add_truth(parser: Parser) -> None:
    group = parser.add_mutually_exclusive_group()
    _repeatable(group, "--truth", Path, "FILE", "a mask")
    _add(group, "--truth-dir", Path, "DIR", "masks, matched to images by name")
    _add_mask_reading(parser)


def _add_mask_reading(parser: Parser) -> None:
    parser.add_argument("--truth-as", choices=get_args(ReadAs), help="how a mask is read (auto)")
    _repeatable(parser, "--ignore", str.strip, "VALUE", "do not score this value of a mask")


def _complete(options: argparse.Namespace) -> None:
    options.scale = None if options.pixel_size is None else TypedScale(options.pixel_size)
    if getattr(options, "export", None) and not options.out:
        raise UserError("--export needs --out.")
    if not options.fits:
        return
    placed = tuple(options.placed)
    if placed and (options.start or options.k not in (None, [len(placed)])):
        raise UserError("--at and --color set K and the start, so leave out -k and --start.")
    _check_other_models(options)
    options.k_is_given = options.k is not None
    options.k = options.k or [len(placed) or _DEFAULT.k]
    if len(options.k) > 1 and not options.ranges:
        raise UserError("Only segment and compare take a range of K.")
    if options.plane is not None:
        require_range("The plane", options.plane, 1, 10**9)
    names = "algorithm", "space", "position", "seed", "max_iter", "tol", "power", "noise", "denoise"
    chosen = {name: getattr(options, name) for name in (*names, "texture")}
    settings = Settings(options.k[0], **chosen)
    plane = None if options.plane is None else options.plane - 1
    options.project = Project(
        reading=ReadOptions(plane, channels=options.channels, value_range=options.value_range),
        settings=settings.by_hand(placed)
        if placed
        else settings.with_start(options.start or _DEFAULT.start),
        excluded_colors=tuple(options.exclude),
        min_speck=options.min_speck,
        smooth=options.smooth,
        mask_options=mask_options(options),
        stains=getattr(options, "stains", None) or "none",
    )


def _check_other_models(options: argparse.Namespace) -> None:
    """Refuses the options that flat artwork and cut-outs would silently ignore."""
    is_flat, is_cut = (
        getattr(options, "flat", False),
        options.ranges and getattr(options, "strokes", ()),
    )
    if is_flat and is_cut:
        raise UserError("--flat finds the fills by itself, so leave out --strokes.")
    if is_cut and options.k:
        raise UserError("--strokes set the classes, so leave out -k.")
    if is_flat and len(options.k or ()) > 1:
        raise UserError("--flat takes one K, or finds it.")
    fits = options.placed or options.start or options.position or options.texture != "off"
    if (is_flat or is_cut) and fits:
        raise UserError(
            f"{'--flat' if is_flat else '--strokes'} fits no prototypes, so leave out --start, "
            "--at, --color, --position and --texture."
        )


def _ks(text: str) -> list[int]:
    first, dash, last = text.replace("–", "-").partition("-")
    low, high = int(first), int(last if dash else first)
    require_range("K", low, 1, MAX_K)
    require_range("K", high, low, MAX_K)
    return list(range(low, high + 1))


def _texture(text: str) -> str | float:
    return text if text in ("auto", "off") else float(text)


def _length(text: str) -> float:
    """In micrometers."""
    number = text.rstrip("cmnuµμ ")
    unit = re.sub("[uμ]", "µ", text[len(number) :].strip()) or "µm"
    require_choice("The unit", unit, LENGTH_UNITS)
    if "," in number:
        raise UserError("Write the size with a decimal point, such as 0.5.")
    return float(number) * LENGTH_UNITS[unit]


def _color(text: str) -> tuple[float, float, float]:
    if not (match := re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})", text.strip(), re.IGNORECASE)):
        raise ValueError
    red, green, blue = bytes.fromhex("".join(digit * (6 // len(match[1])) for digit in match[1]))
    return float(red), float(green), float(blue)


def _class(text: str) -> str | tuple[float, float, float]:
    return _color(text) if text.startswith("#") else text.strip()


def _placed_color(text: str) -> Placement:
    return Placement("rgb", _color(text))


def _at(text: str) -> Placement:
    """Its color is filled in for each image."""
    x, y = map(int, text.split(","))
    return Placement("rgb", (0, 0, 0), (x, y))


def _named(text: str) -> tuple[tuple[float, float, float], str]:
    color, name = text.split("=", 1)
    return _color(color), name.strip()


def _names(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(","))
    if not all(names):
        raise ValueError
    return names


def _range(text: str) -> tuple[float, float]:
    low, high = map(float, text.split(","))
    for value in (low, high):
        require_range("A value", value, -LARGEST_VALUE, LARGEST_VALUE)
    return low, high


def _noise(text: str) -> Noise:
    kind, amount = text.split(":")
    return Noise(kind, float(amount))


def _levels(text: str) -> list[float]:
    return [Noise(NOISE_KINDS[0], float(level)).amount for level in text.split(",")]


def _excluded(text: str) -> ExcludedColor:
    color, _, distance = text.partition(":")
    require_range("The distance", float(distance or 10), 0, 300)
    return ExcludedColor(_placed_color(color), float(distance or 10))


def _kinds(known: Any) -> Callable[[str], list[str]]:
    def read(text: str) -> list[str]:
        kinds = text.replace(",", " ").split()
        for kind in kinds or [text]:
            require_choice("An export", kind, known)
        return kinds

    return read
