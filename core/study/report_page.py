"""`report.html`: the record of a study, in one file that needs nothing else and runs nothing."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from html import escape
from pathlib import Path

from core import __version__
from core.base.arrays import Bytes
from core.base.lazy import lazy
from core.base.wording import counted
from core.images.srgb import Rgb, hex_color
from core.project.project import Project
from core.render.views import EXCLUDED_COLOR, UNCLASSIFIED_COLOR
from core.study.dot_plot import MOST_GROUPS, DotPlot
from core.study.groups import Groups
from core.study.image_list import ImageList
from core.study.methods_text import files_in, methods_paragraph
from core.study.results import StudyResults, StudyRow
from core.study.thumbnails import as_jpeg, overlay_colors

_TITLE = "Study report"
_MOST_QUANTITIES, _MOST_ON_A_CARD, _MOST_LISTED = 24, 6, 50
_CARDS_PER_BLOCK = 60
"""A browser lays out only the blocks that are in view."""
_MOST_LARGE_THUMBNAILS = 1000
_SCALE_SOURCES = {
    None: "Unknown: areas are in pixels",
    "file": "Declared by the file",
    "typed": "Typed or measured on the image",
    "project": "Typed or measured on one of the project’s images",
    "option": "Given for files that declare none",
}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2129; background: #fff; max-width: 1080px;
  margin: 0 auto; padding: 24px 28px 60px; overflow-wrap: anywhere }
h1 { font-size: 26px; margin: 0 } h3 { font-size: 15px; margin: 20px 0 6px }
h2 { font-size: 19px; margin: 32px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #cfd4dc }
h2, h3 { break-after: avoid } p { max-width: 52em; margin: 8px 0 } .faint, th { color: #596273 }
nav a { margin-right: 16px } a { color: #1f5bc9; text-decoration: none }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 6px 0 }
th, td { text-align: left; vertical-align: top; padding: 3px 18px 3px 0;
  border-bottom: 1px solid #e4e7ec } th { font-weight: 500; white-space: nowrap }
i { display: inline-block; width: .8em; height: .8em; margin-right: .45em; border-radius: 2px;
  outline: 1px solid #0003; print-color-adjust: exact }
.plots { display: flex; flex-wrap: wrap; gap: 18px 28px } figure { margin: 0; max-width: 100% }
.plots figcaption { font-weight: 600 } .plots table { font-size: 13px; width: 100% }
.plots td + td { white-space: nowrap } .plots figure, .cards figure, tr { break-inside: avoid }
svg { max-width: 100%; font-size: 12px; fill: #596273; display: block } .grid { stroke: #e4e7ec }
.dots { stroke-linecap: round } .bars { stroke: #1d2129; stroke-width: 1.5 }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(156px, 1fr)); gap: 14px;
  margin-bottom: 14px; font-size: 12px; line-height: 1.35; content-visibility: auto;
  contain-intrinsic-height: auto var(--height) }
.cards img, .blank { display: block; width: 100%; aspect-ratio: 4/3; object-fit: contain;
  background: #f0f2f5; border-radius: 4px; margin-bottom: 4px }
.cards b, .cards span { display: block } .check { color: #b3172f } .out img { opacity: .4 }
:target { outline: 2px solid #1f5bc9; outline-offset: 4px } h2:target { outline: none }
@page { margin: 16mm }
@media print { body { font-size: 10pt; padding: 0 } nav { display: none } a { color: inherit }
  .plots figure { zoom: .85 }
  .cards { content-visibility: visible; grid-template-columns: repeat(5, 1fr); font-size: 7.5pt } }
"""


@dataclass(frozen=True, eq=False)
class ReportPage:
    """Every text goes through `escape`, at the place where it is put into a tag."""

    project: Project
    groups: Groups
    images: ImageList
    project_name: str

    def write(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(f"{part}\n" for part in self._page())

    @property
    def _results(self) -> StudyResults:
        return self.groups.results

    def _page(self) -> Iterator[str]:
        sections = {
            "Methods": self._methods(),
            "Results": self._plots(),
            "Classes": self._classes(),
            "Scales": self._scales(),
            "Lighting": self._lighting(),
            "Exclusions": self._exclusions(),
            "Corrections": self._corrections(),
            "Remarks": self._remarks(),
            "Images": self._cards(),
        }
        policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
        files = counted(files_in(self._results.rows), "image")
        yield '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        yield f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
        yield f"<title>{_TITLE}</title><style>{_STYLE}</style></head><body><h1>{_TITLE}</h1>"
        yield _paragraph(f"{files} · {date.today().isoformat()} · Chromaseg {__version__}", "faint")
        yield f"<nav>{' '.join(f'<a href=#{name}>{name}</a>' for name in sections)}</nav>"
        for name, parts in sections.items():
            yield f'<h2 id="{name}">{name}</h2>'
            yield from parts
        yield "</body></html>"

    def _methods(self) -> Iterator[str]:
        yield _paragraph(methods_paragraph(self.project, self.groups))
        names = [one.path.name for one in self.project.images]
        learned = ", ".join(names[:_MOST_LISTED]) + ", …" * (len(names) > _MOST_LISTED)
        yield _paragraph(
            f"Learned from {learned}. Applying {self.project_name} to the same images gives these "
            "tables again.",
            "faint",
        )

    def _plots(self) -> Iterator[str]:
        groups, shown = self.groups.all, self._results.main_quantities
        if not groups:
            yield _paragraph("No image was counted.")
            return
        yield _paragraph(
            f"Dots are the {self.groups.unit_title}; bars are their mean and one SD either way. "
            f"Shares are of {self._results.denominator_title}."
        )
        if len(groups) > MOST_GROUPS or len(shown) > _MOST_QUANTITIES:
            plotted = counted(len(shown[:_MOST_QUANTITIES]), "measure")
            yield _paragraph(
                f"These are the first {counted(len(groups[:MOST_GROUPS]), 'group')} of "
                f"{len(groups):,}, and {plotted}. groups.csv has them all.",
                "check",
            )
        titles = [group.title for group in groups[:MOST_GROUPS]]
        yield '<div class="plots">'
        for quantity in shown[:_MOST_QUANTITIES]:
            column, text = self.groups.quantities.index(quantity), quantity.text
            summaries = [group.summary(column) for group in groups[:MOST_GROUPS]]
            rows = (
                (title, f"{one.n:,}", text(one.mean), text(one.sd))
                for title, one in zip(titles, summaries, strict=True)
            )
            yield f"<figure><figcaption>{escape(quantity.title)}</figcaption>"
            color = hex_color(self._results.colors[quantity.label])
            yield DotPlot(quantity, titles, summaries).svg(color)
            yield _table(("Group", "n", "Mean", "SD"), (map(escape, row) for row in rows))
            yield "</figure>"
        yield "</div>"

    def _classes(self) -> Iterator[str]:
        results = self._results
        legend = [
            (one.color, one.title, "Background, not tinted" * one.background)
            for one in results.classes
        ]
        legend.append((UNCLASSIFIED_COLOR, "Unclassified", "Unlike anything learned"))
        legend.append((EXCLUDED_COLOR, "Excluded", "Not measured"))
        rows = (
            (_swatch(color) + escape(title), role, "Yes" if label in results.denominator else "No")
            for label, (color, title, role) in enumerate(legend)
        )
        yield _table(("Class", "Role", "In the denominator"), rows)

    def _scales(self) -> Iterator[str]:
        scales = Counter(
            (f"{one.pixel_size_um:.6g}" if one.pixel_size_um else "–", one.pixel_size_source)
            for one in self._results.counted
        )
        rows = [(size, _SCALE_SOURCES[why], f"{n:,}") for (size, why), n in scales.most_common()]
        yield _table(("µm per pixel", "Source", "Pictures"), rows)

    def _lighting(self) -> Iterator[str]:
        gains = [
            (index, " ".join(f"{gain:.3f}" for gain in row.figures.gain))
            for index, row in enumerate(self._results.rows)
            if row.figures and row.figures.gain
        ]
        none = "No image was balanced." if self.project.study.balance else "Balancing was off."
        yield self._list("Gain for each channel", gains, none)

    def _exclusions(self) -> Iterator[str]:
        for one in self.project.excluded_colors:
            values = ", ".join(f"{value:.4g}" for value in one.color.color)
            where = ", ".join(one.color.channels) or one.color.space.upper()
            yield _paragraph(f"Everywhere: pixels within {one.tolerance:g} of {where} {values}.")
        notes = []
        for index, row in enumerate(self._results.rows):
            if row.entry.is_left_out:
                notes.append((index, "The whole image, by hand"))
            elif (figures := row.figures) and figures.excluded:
                share = figures.excluded / (figures.width * figures.height)
                drawn = counted(len(row.entry.regions), "drawn region")
                notes.append(
                    (
                        index,
                        f"{share:.1%} of its pixels" + f", with {drawn}" * bool(row.entry.regions),
                    )
                )
        yield self._list("Excluded", notes, "Nothing was excluded from any image.")
        yield from (_paragraph(text, "faint") for text in [self.images.left_out] if text)

    def _corrections(self) -> Iterator[str]:
        rows = enumerate(self._results.rows)
        done = [(at, "; ".join(row.entry.corrections)) for at, row in rows if row.entry.corrections]
        yield self._list("By hand", done, "No image was corrected by hand.")

    def _remarks(self) -> Iterator[str]:
        rows = enumerate(self._results.rows)
        remarks = [(index, row.remarks) for index, row in rows if row.is_doubtful]
        yield self._list("Why to check it", remarks, "No image was flagged.")

    def _list(self, heading: str, notes: Sequence[tuple[int, str]], otherwise: str) -> str:
        """Of rows, each with a link to its picture."""
        if not notes:
            return _paragraph(otherwise)
        rows = (
            (f'<a href="#i{index}">{escape(self._results.rows[index].title)}</a>', escape(text))
            for index, text in notes[:_MOST_LISTED]
        )
        more = f"The other {len(notes) - _MOST_LISTED:,} are noted under their pictures."
        return _table(("Image", heading), rows) + _paragraph(more) * (len(notes) > _MOST_LISTED)

    def _cards(self) -> Iterator[str]:
        blocks: dict[tuple[str, ...], list[int]] = {}
        for index, row in enumerate(self._results.rows):
            blocks.setdefault(row.image.levels[: max(self.groups.level, 1)], []).append(index)
        for levels, indices in blocks.items():
            yield f"<h3>{escape('/'.join(levels))}</h3>" if levels else ""
            for start in range(0, len(indices), _CARDS_PER_BLOCK):
                block = indices[start : start + _CARDS_PER_BLOCK]
                yield f'<div class="cards" style="--height: {-len(block) // 6 * -200}px">'
                yield from (self._card(index, self._results.rows[index]) for index in block)
                yield "</div>"

    def _card(self, index: int, row: StudyRow) -> str:
        figures, picture, lines = row.figures, '<div class="blank"></div>', []
        if figures and figures.thumbnail:
            overlay = figures.thumbnail.overlay(self._overlay_colors)
            step = 1 if len(self._results.rows) <= _MOST_LARGE_THUMBNAILS else 2
            data = b64encode(as_jpeg(overlay[::step, ::step])).decode()
            picture = f'<img alt="Overlay" src="data:image/jpeg;base64,{data}">'
        if figures and row.counted:
            shown = self._results.main_quantities[:_MOST_ON_A_CARD]
            lines += [("faint", f"{one.title} {one.text(one.of(figures))}") for one in shown]
        if figures and figures.gain:
            lines.append(("", "Gain " + " ".join(f"{gain:.3f}" for gain in figures.gain)))
        if figures and figures.excluded:
            lines.append(
                ("", f"{figures.excluded / (figures.width * figures.height):.1%} excluded")
            )
        lines += [("", "; ".join(row.entry.corrections).capitalize()), ("check", row.remarks)]
        caption = "".join(
            f'<span class="{role}">{escape(text)}</span>' for role, text in lines if text
        )
        role = ' class="out"' * row.entry.is_left_out
        return (
            f'<figure id="i{index}"{role}>{picture}'
            f"<figcaption><b>{escape(row.title)}</b>{caption}</figcaption></figure>"
        )

    @lazy
    def _overlay_colors(self) -> Bytes:
        return overlay_colors(self._results.classes)


def _paragraph(text: str, role: str = "") -> str:
    return f'<p class="{role}">{escape(text)}</p>'


def _swatch(color: Rgb) -> str:
    return f'<i style="background: {hex_color(color)}"></i>'


def _table(headings: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML."""
    head = "".join(f"<th>{escape(one)}</th>" for one in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
