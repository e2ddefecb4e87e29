"""A study's figures as rows and columns, under the classes' present names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from core.base.file_names import without_folders
from core.base.lazy import lazy
from core.base.wording import listed
from core.export.report import Report
from core.export.tables import MEASURE_COLUMNS, Row, measure_cells
from core.images.srgb import Rgb
from core.models.classes import MappedClass
from core.pipeline.class_map import Measure, measures_of
from core.project.images import ProjectImage
from core.project.study import Study
from core.render.views import UNCLASSIFIED_COLOR
from core.study.figures import Figures, Outcome
from core.study.image_list import ListedImage
from core.study.run_tables import ScoreRow

AREA_COLUMNS = ("image", *MEASURE_COLUMNS, "pixel_size_um", "flags", "error", "pixel_size_source")
PLANE_COLUMNS = ("series", "time", "slice")

Kind = Literal["share", "area_um2", "pixels", "count", "positive", "labelling_index", "intensity"]
_KIND_TITLES = {"area_um2": "area, µm²", "labelling_index": "labelling index"}


@dataclass(frozen=True, eq=False)
class StudyRow:
    """One picture, or a file that gave none."""

    image: ListedImage
    entry: ProjectImage
    figures: Figures | None = None
    error: str = ""

    @classmethod
    def all_of(cls, outcome: Outcome, entry: ProjectImage) -> list["StudyRow"]:
        error = without_folders(outcome.error)
        return [cls(outcome.image, entry, one, error) for one in outcome.planes or [None]]

    @property
    def counted(self) -> Figures | None:
        return None if self.entry.is_left_out else self.figures

    @property
    def flags(self) -> tuple[str, ...]:
        return self.figures.flags if self.figures else ()

    @property
    def remarks(self) -> str:
        return "; ".join(filter(None, [self.error, *self.flags]))

    @property
    def is_doubtful(self) -> bool:
        return bool(self.error or self.flags) and not self.entry.is_left_out

    @property
    def is_waiting(self) -> bool:
        return not (self.figures or self.error)

    @property
    def title(self) -> str:
        plane = self.figures.plane.title if self.figures else ""
        return f"{self.image.name} ({plane})" if plane else self.image.name

    @property
    def short_title(self) -> str:
        """Without its levels."""
        return self.title.removeprefix("".join(f"{name}/" for name in self.image.levels))


@dataclass(frozen=True, eq=False)
class Quantity:
    """A column of numbers, about one class."""

    name: str
    """In files."""
    title: str
    kind: Kind
    label: int
    of: Callable[[Figures], float | None]

    @property
    def is_fraction(self) -> bool:
        return self.kind in ("share", "labelling_index")

    def text(self, value: float | None) -> str:
        if value is None:
            return "–"
        if self.is_fraction:
            return f"{value:.2%}" if 0 < value < 0.001 else f"{value:.1%}"
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


@dataclass(frozen=True, eq=False)
class StudyResults:
    classes: Sequence[MappedClass]
    study: Study
    rows: Sequence[StudyRow]

    @lazy
    def counted(self) -> list[Figures]:
        return [figures for row in self.rows if (figures := row.counted)]

    @lazy
    def depth(self) -> int:
        return max((len(row.image.levels) for row in self.rows), default=0)

    @lazy
    def level_columns(self) -> list[str]:
        return [f"level_{number}" for number in range(1, self.depth + 1)]

    @lazy
    def plane_columns(self) -> list[str]:
        planes = {row.figures.plane for row in self.rows if row.figures}
        return [name for name in PLANE_COLUMNS if any(getattr(one, name) for one in planes)]

    @lazy
    def titles(self) -> list[str]:
        """By label, with the unclassified pixels last."""
        return [*(one.title for one in self.classes), "Unclassified"]

    @lazy
    def colors(self) -> list[Rgb]:
        return [*(one.color for one in self.classes), UNCLASSIFIED_COLOR]

    @lazy
    def denominator(self) -> list[int]:
        return self.study.denominator_labels(self.classes)

    @property
    def denominator_title(self) -> str:
        """It follows "shares of"."""
        if len(self.denominator) == len(self.titles):
            return "the whole image"
        if self.study.denominator == "foreground":
            return "the foreground"
        return listed([self.titles[label] for label in self.denominator])

    @lazy
    def quantities(self) -> list[Quantity]:
        """Class by class. What no image has gets no column."""
        counted, quantities = self.counted, []
        has_scale = any(one.pixel_size_um for one in counted)
        counts = {label: count for one in counted for label, count in one.counts.items()}
        intensities = {name: None for one in counted for name in one.intensities}
        has_unclassified = any(one.pixels[-1] for one in counted)
        for label, title in enumerate(self.titles if has_unclassified else self.titles[:-1]):
            is_judged = label in counts and counts[label].positive is not None
            present: dict[Kind, bool] = {
                "share": label in self.denominator,
                "area_um2": has_scale,
                "pixels": True,
                "count": label in counts,
                "positive": is_judged,
                "labelling_index": is_judged,
            }
            for kind in filter(present.get, present):
                shown, of = _KIND_TITLES.get(kind, kind), partial(self.value, kind, label)
                quantities.append(Quantity(f"{title}_{kind}", f"{title} {shown}", kind, label, of))
            for name in intensities if label < len(self.classes) else ():
                shown, of = name.replace("_", " "), partial(_intensity, name, label)
                quantities.append(
                    Quantity(f"{title}_{name}", f"{title} {shown}", "intensity", label, of)
                )
        return quantities

    @lazy
    def main_quantities(self) -> list[Quantity]:
        """Those that are shown where there is little room: of the classes that are not background,
        and in pixels only where no area is known."""
        has_area = any(one.kind == "area_um2" for one in self.quantities)
        shown = {label for label, one in enumerate(self.classes) if not one.background}
        kinds = "share", "area_um2" if has_area else "pixels", "count", "labelling_index"
        return [
            one
            for one in self.quantities
            if (one.kind in kinds and one.label in (shown or range(len(self.classes))))
            or (one.kind == "count")
            or (one.kind == "share" and one.label == len(self.classes))
        ]

    def measures(self, figures: Figures) -> list[Measure]:
        return measures_of(self.classes, figures.pixels, figures.pixel_size_um)

    def report(self, figures: Figures) -> Report:
        """As the command line prints it."""
        *measures, unclassified = self.measures(figures)
        classes = [dict(vars(one)) for one in measures]
        for label, one in enumerate(classes if self.study.denominator != "all" else ()):
            one["share_of_denominator"] = self.value("share", label, figures)
        names = "width", "height", "pixel_size_um", "pixel_size_source"
        return {
            **{name: getattr(figures, name) for name in names},
            **{name: value for name, value in vars(figures.plane).items() if value},
            "classes": classes,
            "unclassified": unclassified.share,
            "flags": list(figures.flags),
            **self._objects_report(figures),
            **({"truth": figures.truth} if figures.truth else {}),
        }

    def _objects_report(self, figures: Figures) -> Report:
        """In the form that `segment` has."""
        objects = [
            {"class": self.titles[label], **vars(one)} for label, one in figures.counts.items()
        ]
        intensities = [
            {"class": title} | {name: means[label] for name, means in figures.intensities.items()}
            for label, title in enumerate(self.titles[:-1] if figures.intensities else ())
        ]
        parts = {"objects": objects, "intensities": intensities}
        return {name: part for name, part in parts.items() if part}

    def areas_table(self) -> list[Row]:
        """A row for each picture and class. Later columns appear only where they say something."""
        kinds = {one.kind for one in self.quantities}
        extras: dict[Kind, str] = {
            kind: kind for kind in ("count", "positive", "labelling_index") if kind in kinds
        }
        if self.study.denominator != "all":
            extras["share"] = "share_of_denominator"
        corrections = ["corrections"] * any(row.entry.corrections for row in self.rows)
        places = *self.level_columns, *self.plane_columns
        table: list[Row] = [(*AREA_COLUMNS, *places, *extras.values(), *corrections)]
        for row in self.rows:
            name, error, place = row.image.name, row.error or None, self.place_cells(row)
            corrected = ["; ".join(row.entry.corrections)] * len(corrections)
            if not (figures := row.counted):
                blank = [None] * (len(AREA_COLUMNS) - 3)
                table.append((name, *blank, error, None, *place, *[None] * len(extras), *corrected))
                continue
            tail = figures.pixel_size_um, "; ".join(row.flags), error, figures.pixel_size_source
            for label, one in enumerate(self.measures(figures)):
                if one.pixels or label < len(self.classes):
                    more = (self.value(kind, label, figures) for kind in extras)
                    table.append((name, *measure_cells(one), *tail, *place, *more, *corrected))
        return table

    def images_table(self) -> list[Row]:
        facts = "width", "height", "pixel_size_um", "pixel_size_source"
        table: list[Row] = [
            (
                *("image", *self.level_columns, *self.plane_columns, "counted"),
                *(one.name for one in self.quantities),
                *("shares_of", *facts, "excluded_pixels", "gain", "flags", "corrections", "error"),
            )
        ]
        shares_of = self.denominator_title.removeprefix("the ")
        for row in self.rows:
            figures, counted = row.figures, row.counted
            table.append(
                (
                    *(row.image.name, *self.place_cells(row), int(counted is not None)),
                    *(counted and one.of(counted) for one in self.quantities),
                    counted and shares_of,
                    *(figures and getattr(figures, name) for name in (*facts, "excluded")),
                    figures and " ".join(f"{gain:.4f}" for gain in figures.gain),
                    *("; ".join(row.flags), "; ".join(row.entry.corrections), row.error),
                )
            )
        return table

    def scores(self, k: int) -> list[ScoreRow]:
        return [
            ScoreRow.of(row.image.name, k, figures.truth)
            for row in self.rows
            if (figures := row.counted) and figures.truth
        ]

    def place_cells(self, row: StudyRow) -> Row:
        levels, plane = row.image.levels, row.figures and row.figures.plane
        blank = [None] * (self.depth - len(levels))
        return *levels, *blank, *(plane and getattr(plane, name) for name in self.plane_columns)

    def value(self, kind: Kind, label: int, figures: Figures) -> float | None:
        pixels, size = figures.pixels, figures.pixel_size_um
        if kind == "pixels":
            return pixels[label]
        if kind == "area_um2":
            return size and pixels[label] * size**2
        if kind == "share":
            total = sum(pixels[one] for one in self.denominator)
            return pixels[label] / total if total and label in self.denominator else None
        if not (count := figures.counts.get(label)):
            return None
        return {"count": count.count, "positive": count.positive}.get(kind, count.labelling_index)


def _intensity(name: str, label: int, figures: Figures) -> float | None:
    return means[label] if (means := figures.intensities.get(name)) else None
