"""How a study was measured, in words fit for a paper. Each sentence is said only where it holds."""

from collections import Counter
from collections.abc import Iterator, Sequence

from core import __version__
from core.base.wording import counted, listed
from core.clustering.settings import ALGORITHMS
from core.features.color_spaces import SPACES
from core.images.truth.instances import OBJECTS
from core.objects.intensity import STAIN_TITLES
from core.objects.rules import FILTERED_COLUMNS, ObjectRules
from core.objects.specks import LEAST_SURE, SPECK_SHARE
from core.project.project import Project
from core.study.groups import Groups
from core.study.results import StudyResults, StudyRow

_MOST_NAMED = 8
_SPECKS = (
    f"those under {SPECK_SHARE:.0%} of the usual area were dropped (unless well formed and colored "
    "like the rest)"
)
_UNSURE = (
    f"those of which the classifier was sure of less than {LEAST_SURE:.0%} of the usual area were "
    "dropped"
)
_FILTERS = {
    "auto": "Where an image was found to be noisy, it was filtered first.",
    "median": "Images were median filtered first.",
    "gaussian": "Images were smoothed with a Gaussian filter first.",
}


def methods_paragraph(project: Project, groups: Groups) -> str:
    results = groups.results
    parts = (
        _images(project, results),
        _model(project, results),
        _clean_up(project, results),
        _objects(project, results),
        _figures(results),
        _corrections(results),
        _groups(groups),
    )
    return " ".join(sentence for part in parts for sentence in part)


def files_in(rows: Sequence[StudyRow]) -> int:
    return len({row.image.path for row in rows})


def _images(project: Project, results: StudyResults) -> Iterator[str]:
    files = files_in([row for row in results.rows if row.counted])
    yield f"Chromaseg {__version__} was used to measure {counted(files, 'image')}."
    if results.plane_columns and project.study.planes == "all":
        yield "Each slice and time point of a stack was measured separately."
    elif "slice" in results.plane_columns:
        each = ", for each time point" * ("time" in results.plane_columns)
        yield f"Stacks were measured as the maximum projection of their slices{each}."
    elif results.plane_columns:
        yield "Each time point or series of a file was measured separately."
    elif page := project.study.planes == "learned" and (
        project.reading.page or project.reading.plane
    ):
        yield f"Plane {page + 1} of each file was measured."
    yield from filter(None, [_FILTERS.get(project.settings.denoise)])


def _model(project: Project, results: StudyResults) -> Iterator[str]:
    reading, settings, images = project.reading, project.settings, project.images
    is_raw = reading.kind == "channels"
    channels = f"raw values in the channel{'s' * (len(reading.channels) > 1)}"
    values = f"{channels} {listed(reading.channels)}" if is_raw else "color"
    yield f"Pixels were assigned to the classes {listed(results.titles[:-1])}."
    if teaching := project.teaching:
        masked = sum(bool(one.truth and teaching.mask_values) for one in images)
        painted = sum(bool(one.strokes) for one in images)
        sources = [f"the masks of {counted(masked, 'image')}"] * bool(masked)
        sources += [f"strokes marked on {counted(painted, 'image')}"] * bool(painted)
        yield (
            f"The classifier, two small neural networks that judge each pixel by its {values} and "
            f"its neighborhood, was taught with {listed(sources or ['examples'])}."
        )
    elif project.fills:
        yield (
            f"Images were treated as flat artwork of {counted(len(project.fills), 'fill color')}, "
            "and a pixel on an edge was given to the fill that makes up most of it."
        )
    else:
        space = values if is_raw else f"{SPACES[settings.space].title} color"
        space += " and local texture" * (settings.texture != "off")
        algorithm = ALGORITHMS[settings.algorithm].removesuffix("K-Means") + " K-Means"
        yield (
            f"Each took the class of the nearest of {counted(settings.k, 'cluster center')}, by "
            f"{space}. The centers came from {' '.join(algorithm.split())} clustering of "
            f"{counted(len(images), 'image')}"
            + (
                ", and were then tuned to marked examples."
                if project.model and project.model.is_tuned
                else "."
            )
        )
    yield (
        "The same classifier was applied to every image, without further fitting, and pixels "
        "unlike any seen in learning were left unclassified."
    )


def _clean_up(project: Project, results: StudyResults) -> Iterator[str]:
    if balanced := files_in([row for row in results.rows if row.counted and row.counted.gain]):
        yield (
            f"In {counted(balanced, 'image')}, a change of lighting since learning was undone "
            "before classifying, by one gain per channel; intensities are those of the files."
        )
    if project.smooth:
        yield f"Labels were smoothed along the image’s edges, over about {project.smooth:g} px."
    if project.min_speck > 1:
        yield (
            f"Patches of fewer than {project.min_speck:,} pixels joined the class that bordered "
            "them most."
        )
    if colors := project.excluded_colors:
        yield f"Pixels close to {counted(len(colors), 'chosen color')} were excluded everywhere."


def _objects(project: Project, results: StudyResults) -> Iterator[str]:
    teaching = project.teaching
    by_rules: dict[ObjectRules, list[str]] = {}
    for label in (one.label for one in results.quantities if one.kind == "count"):
        own = results.classes[label].objects or ObjectRules()
        by_rules.setdefault(own, []).append(results.titles[label])
    for rules, titles in by_rules.items():
        unit = "µm" if rules.pixel_size_um else "px"
        size = f"of {rules.size:.4g} {unit}" if rules.size else "found in each image"
        steps = ["holes were filled"] * rules.fill_holes
        steps += [f"touching objects were split at a usual diameter {size}"] * rules.split
        if not rules.has_least_size:
            steps.append(_UNSURE if teaching and OBJECTS in teaching.mask_labels else _SPECKS)
        for one in rules.limits:
            suffix = ("", f" {unit}", f" {unit}²")[FILTERED_COLUMNS[one.column]]
            bounds = [f"at least {one.low:.4g}{suffix}"] if one.low is not None else []
            bounds += [f"at most {one.high:.4g}{suffix}"] if one.high is not None else []
            steps.append(f"their {one.column.replace('_', ' ')} had to be {' and '.join(bounds)}")
        classes = f"class{'es' * (len(titles) > 1)} {listed(titles)}"
        yield f"Objects were counted in the {classes}: {listed(steps)}."
        if rule := rules.positive:
            kind, _, name = rule.column.partition("_")
            what = f"{name.replace('dab', 'DAB')} optical density" if kind == "od" else name
            yield (
                f"An object was positive if its mean {what} was above {rule.above:.4g}, and the "
                "labelling index is the positive share of the objects."
            )
    if project.stains != "none" and project.reading.kind != "channels":
        yield (
            "Optical densities of the stains came from color deconvolution, with scikit-image’s "
            f"{STAIN_TITLES[project.stains]} vectors and in its units, which are a sixth of the "
            "base-10 optical density."
        )


def _figures(results: StudyResults) -> Iterator[str]:
    whole = results.denominator_title
    background = [one.title for one in results.classes if one.background]
    if whole == "the foreground":
        whole += f" (all but {listed(background)})"
    yield f"Shares are of {whole}, not counting excluded pixels."
    sizes = sorted({one.pixel_size_um for one in results.counted if one.pixel_size_um})
    if sizes:
        span = " to ".join(dict.fromkeys(f"{size:.4g}" for size in (sizes[0], sizes[-1])))
        yield f"Areas are in µm², at {span} µm per pixel."
    unscaled = [row for row in results.rows if row.counted and not row.counted.pixel_size_um]
    if unscaled:
        which = f" for {counted(files_in(unscaled), 'image')}" * bool(sizes)
        yield f"No pixel size was known{which}, so {'their ' * bool(sizes)}areas are in pixels."


def _corrections(results: StudyResults) -> Iterator[str]:
    files = {row.image.path: row for row in results.rows}.values()
    done = Counter(words for row in files if row.counted for words in row.entry.corrections)
    if done:
        each = [f"{words} in {counted(number, 'image')}" for words, number in done.items()]
        yield f"Corrections were made by hand: {listed(each)}."
    if left_out := sum(row.entry.is_left_out for row in files):
        yield f"A further {counted(left_out, 'image')} {_was(left_out)} left out by hand."
    if failed := sum(not (row.figures or row.entry.is_left_out) for row in files):
        yield f"A further {counted(failed, 'file')} could not be measured."


def _was(number: int) -> str:
    return "was" if number == 1 else "were"


def _groups(groups: Groups) -> Iterator[str]:
    if not groups.all:
        return
    if groups.level:
        names = [*dict.fromkeys("/".join(one.levels) for one in groups.all if one.levels)]
        which = listed(names) if 0 < len(names) <= _MOST_NAMED else f"of level {groups.level}"
        yield f"Images were grouped by the folders {which}."
    if any(isinstance(one.plane.slice, int) for one in groups.results.counted):
        yield "The slices of a stack were averaged first."
    averaged = f" (such as “{groups.all[0].units[0]}”), each the unweighted mean of what it holds"
    averaged *= not groups.units_are_images
    yield f"Means and sample standard deviations are over the {groups.unit_title}{averaged}."
