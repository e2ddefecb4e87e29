import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import skimage.data

from core.clustering.settings import Settings
from core.errors import UserError
from core.evaluation.scores import score
from core.images.image import Image
from core.images.reading import read_image
from core.images.truth import read_truth
from core.models.class_edits import with_background
from core.models.lighting import NOT_BALANCED, OVEREXPOSED
from core.models.prototypes import with_gain
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.color_teaching import taught_by_color
from core.pipeline.fitting import fitted_project
from core.project.file import read_project, write_project
from core.project.images import ProjectImage
from core.project.project import Project
from tests.benchmarks.lighting import crops
from tests.pictures import fluorescence, save, save_channels, slide, stripes
from tests.shared_data import CASES, DATA, needs_cases, needs_data
from tests.test_core.projects import regrouped, shares

PALE_SLIDE = (110, 70, 45), (185, 160, 135), (208, 203, 222), (241, 240, 242)
"""Stain, weak stain, pale tissue and glass."""
LIGHTS = [0.9, 0.8, 0.7, (0.9, 0.84, 0.76), (0.78, 0.82, 0.9)]
TISSUE = skimage.data.immunohistochemistry()


def grainy(colors, widths, seed=0):
    clean = stripes(*colors, widths=widths, height=100)
    noisy = clean + np.random.default_rng(seed).normal(0, 2.5, clean.shape)
    return np.rint(noisy).clip(0, 255).astype(np.uint8)


def lit(pixels, light):
    return np.rint(pixels * np.float32(light)).clip(0, 255).astype(np.uint8)


def padded(pixels, share, level=255):
    rows = round(len(pixels) * share / (1 - share))
    return np.pad(pixels, ((0, rows), (0, 0), (0, 0)), constant_values=level)


def gray(pixels):
    return lit(pixels.mean(axis=2, keepdims=True), (1, 1, 1))


def classifier_of(paths, k=4, background=-1):
    analysis = analyze(Project(tuple(map(ProjectImage, paths)), Settings(k)))
    return Classifier(
        fitted_project(regrouped(analysis, lambda old: with_background(old, [background % k])))
    )


@pytest.fixture
def learn(tmp_path):
    def from_pixels(*images, **options):
        paths = [save(tmp_path / f"{n}.png", pixels) for n, pixels in enumerate(images)]
        return classifier_of(paths, **options)

    return from_pixels


def is_left_alone(classifier, pixels):
    class_map, flags = classifier.classify(Image(pixels))
    return class_map.gain is None and all("unlike any learned" in flag for flag in flags)


def largest_move(classifier, before, after):
    """In points, within the rows of `before`."""
    counts = []
    for pixels in (before, after):
        labels = classifier.classify(Image(pixels))[0].labels[: len(before)]
        counts.append(np.bincount(labels.ravel(), minlength=256) / labels.size)
    return 100 * abs(counts[1] - counts[0]).max()


def test_a_gain_is_used_reported_and_can_be_switched_off(learned):
    fitted, dim = fitted_project(learned), Image(slide(seed=1, light=0.65))
    class_map, flags = Classifier(fitted).classify(dim)
    assert shares(class_map) == [20, 30, 50, 0]
    assert class_map.gain == pytest.approx([1 / 0.65] * 3, rel=0.01)
    assert flags == ["the lighting was balanced from 65% of the learned brightness"]
    as_it_is, _ = Classifier(fitted, balance=False).classify(dim)
    assert as_it_is.gain is None and shares(as_it_is) != [20, 30, 50, 0]


@pytest.mark.parametrize("shown", [np.asarray, gray])
@pytest.mark.parametrize("learned_widths", [[10, 20, 40, 30], [4, 4, 4, 88]])
def test_other_proportions_are_not_taken_for_other_lighting(learn, learned_widths, shown):
    classifier = learn(shown(grainy(PALE_SLIDE, learned_widths)))
    for widths in ([15, 0, 85, 0], [0, 0, 100, 0], [0, 0, 40, 60], [90, 5, 3, 2], [0, 0, 0, 100]):
        pixels = shown(grainy(PALE_SLIDE, widths, seed=1))
        assert is_left_alone(classifier, pixels), widths
        assert is_left_alone(classifier, padded(pixels, 0.3)), widths


@pytest.mark.parametrize(
    "widths", [[10, 20, 40, 30], [15, 0, 85, 0], [0, 0, 40, 60], [80, 10, 5, 5]]
)
def test_dimming_is_undone_in_any_proportions_with_or_without_glass(learn, widths):
    classifier, pixels = learn(grainy(PALE_SLIDE, [10, 20, 40, 30])), grainy(PALE_SLIDE, widths, 1)
    for light in LIGHTS:
        assert largest_move(classifier, pixels, lit(pixels, light)) < 1, light
        assert largest_move(classifier, pixels, padded(lit(pixels, light), 0.2)) < 1, light


@pytest.mark.parametrize("label_width", [5, 50, 150])
def test_a_white_label_is_not_taken_for_a_gray_background(learn, label_width):
    colors = (55, 115, 50), (125, 130, 45), (150, 150, 150)
    classifier = learn(grainy(colors, [35, 15, 50]), k=3)
    pixels = grainy((*colors, (225, 225, 225)), [35, 15, 50, label_width], seed=1)
    class_map, _ = classifier.classify(Image(pixels))
    assert class_map.gain is None and class_map.counts[:3].tolist() == [3500, 1500, 5000]
    for light in (0.8, 1.08):
        assert largest_move(classifier, pixels, lit(pixels, light)) < 1


@pytest.mark.parametrize(("share", "level"), [(0.05, 255), (0.5, 255), (0.3, 248), (0.3, 0)])
def test_padding_changes_nothing_on_either_image(learn, share, level):
    with_padding = padded(TISSUE, share, level)
    assert is_left_alone(learn(TISSUE), with_padding)
    assert is_left_alone(learn(with_padding), TISSUE)
    assert largest_move(learn(TISSUE), TISSUE, padded(lit(TISSUE, 0.8), share, level)) < 1


def test_crops_of_real_tissue_are_left_alone(learn):
    classifier, rng = learn(TISSUE), np.random.default_rng(0)
    for side in [64, 128, 256, 384] * 15:
        top, left = rng.integers(0, 512 - side, 2)
        crop = TISSUE[top : top + side, left : left + side].copy()
        assert is_left_alone(classifier, crop), (side, top, left)


@pytest.mark.parametrize("light", LIGHTS)
def test_dimming_and_brightening_real_tissue_are_undone(learn, light):
    assert largest_move(learn(TISSUE), TISSUE, lit(TISSUE, light)) < 1
    assert largest_move(learn(dim := lit(TISSUE, light)), dim, TISSUE) < 1


@pytest.mark.parametrize("name", ["rocket", "gravel", "astronaut"])
def test_slight_dimming_is_undone_where_no_color_is_sharp(learn, name):
    pixels = getattr(skimage.data, name)()
    pixels = pixels if pixels.ndim == 3 else gray(pixels[..., None])
    classifier = learn(pixels)
    for light in (0.93, 0.9):
        gain = classifier.classify(Image(lit(pixels, light)))[0].gain
        assert gain == pytest.approx([1 / light] * 3, rel=0.01), light


def test_dimming_a_gray_image_is_undone_without_tinting_it(learn):
    classifier = learn(pixels := gray(TISSUE))
    for light in (0.9, 0.7):
        assert largest_move(classifier, pixels, lit(pixels, light)) < 1
        assert np.ptp(classifier.classify(Image(lit(pixels, light)))[0].gain) == 0


@pytest.mark.parametrize("shape", [(512, 512), (301, 460), (37, 511)])
@pytest.mark.parametrize("included_share", [1, 0.1])
def test_turning_or_flipping_gives_exactly_the_same_gain(learn, shape, included_share):
    classifier, pixels = learn(TISSUE), lit(TISSUE[: shape[0], : shape[1]], (0.8, 0.75, 0.7))
    included = np.random.default_rng(0).random(shape) < included_share
    results = set()
    for turns, step in np.ndindex(4, 2):
        values, mask = (np.rot90(one, turns)[:: 1 - 2 * step].copy() for one in (pixels, included))
        class_map, _ = classifier.classify(Image(values, None if mask.all() else mask))
        results.add((*class_map.gain, *class_map.counts))
    assert len(results) == 1


def test_a_copy_of_a_learning_image_gets_no_gain_even_if_its_lighting_is_rare(learn):
    images = [TISSUE[:, 64 * n :].copy() for n in range(3)] + [lit(TISSUE[:256], 0.85)]
    classifier = learn(*images)
    assert all(is_left_alone(classifier, pixels) for pixels in images)


def test_a_copy_is_recognized_whatever_its_colors_suggest(learn):
    lighting = learn(TISSUE).project.model.learned.lighting
    dim = lit(TISSUE, 0.8)
    fingerprints = learn(dim).project.model.learned.lighting.fingerprints
    assert lighting.gain(Image(dim))[0] is not None
    assert replace(lighting, fingerprints=fingerprints).gain(Image(np.rot90(dim).copy())) == (
        None,
        [],
    )


def test_lighting_that_cannot_be_undone_is_flagged(learned):
    classifier = Classifier(fitted_project(learned))
    class_map, flags = classifier.classify(Image(slide(light=0.42)))
    assert class_map.gain is None and NOT_BALANCED in flags
    assert OVEREXPOSED in classifier.classify(Image(slide(light=1.12)))[1]
    assert classifier.classify(Image(slide(50, 49, 1)))[1] == []
    assert classifier.classify(Image(np.full((9, 9, 3), 255, np.uint8)))[0].gain is None


def test_a_white_background_is_never_darkened(learn):
    def on_white(light):
        return padded(lit(grainy(PALE_SLIDE[:2], [50, 50]), light), 0.6)

    assert is_left_alone(learn(on_white(1), k=3), on_white(1.25))


def test_only_a_background_that_reflects_light_is_balanced(learn, tmp_path):
    on_black = grainy([(20, 20, 20), (200, 60, 60), (90, 220, 90)], [50, 25, 25])
    assert learn(on_black, k=3, background=0).project.model.learned.lighting is None
    without_background = analyze(Project((ProjectImage(tmp_path / "0.png"),)))
    assert fitted_project(without_background).model.learned.lighting is None


def test_16_bit_color_is_balanced(learn):
    deep = np.rint(TISSUE * 257.0 * 0.8).astype(np.uint16)
    assert learn(TISSUE).classify(Image(deep))[0].gain == pytest.approx([1.25] * 3, rel=0.005)


@pytest.mark.parametrize(("dtype", "unit"), [(np.uint16, 15), (np.uint16, 250), (np.float32, 1e-3)])
def test_one_bright_raw_channel_is_balanced(tmp_path, dtype, unit):
    def file(name, widths, light=1.0):
        plane = grainy(PALE_SLIDE, widths, seed=len(name)).mean(axis=2) * unit * light
        return save_channels(tmp_path / name, {"Bright field": plane.astype(dtype)})

    classifier = classifier_of([file("learn.tif", [10, 20, 40, 30])])
    assert classifier.project.reading.kind == "channels"
    dim, _ = classifier.classify(classifier.read(file("dim.tif", [30, 10, 20, 40], 0.8)))
    assert shares(dim) == [30, 10, 20, 40, 0] and dim.gain == pytest.approx([1.25], rel=0.01)
    pale, _ = classifier.classify(classifier.read(file("pale.tif", [15, 0, 85, 0])))
    assert shares(pale) == [15, 0, 85, 0, 0] and pale.gain is None


@pytest.mark.parametrize(("names", "background"), [(["DAPI"], 0), (["DAPI", "GFP"], -1)])
def test_fluorescence_and_several_channels_are_never_balanced(tmp_path, names, background):
    path = save_channels(tmp_path / "a.tif", {name: fluorescence()[name] for name in names})
    project = classifier_of([path], 3, background).project
    assert project.reading.kind == "channels" and project.model.learned.lighting is None


@pytest.mark.parametrize("has_image", [True, False])
def test_a_version_1_project_is_balanced_and_leaves_tissue_alone(tmp_path, has_image):
    path = Path(shutil.copy(Path(__file__).parent / "fixtures" / "version-1.chromaseg", tmp_path))
    document, pale = json.loads(path.read_text()), (205, 200, 212)
    document["grouping"]["anchors"][1] = document["reference"]["colors"][1] = pale
    path.write_text(json.dumps(document))
    colors = document["reference"]["colors"]
    if has_image:
        save(tmp_path / "slide.png", grainy(colors, [20, 30, 50]))
    write_project(path, read_project(path))
    lighting = read_project(path).model.learned.lighting
    assert (lighting.required_background is None) == has_image
    gain, _ = lighting.gain(Image(lit(grainy(colors, [30, 40, 30], 1), 0.8)))
    assert gain == pytest.approx([1.25] * 3, rel=0.01)
    for widths in ([15, 85, 0], [0, 100, 0], [30, 40, 30]):
        assert lighting.gain(Image(padded(grainy(colors, widths, 1), 0.1))) == (None, [])


def test_a_damaged_histogram_is_refused(learned):
    lighting = fitted_project(learned).model.learned.lighting
    with pytest.raises(UserError, match="lighting is incomplete"):
        replace(lighting, histogram=lighting.histogram[:20])


@needs_cases
def test_pale_tissue_and_a_white_label_are_measured_as_they_are(cli):
    def measured(learning, background, image):
        folder = CASES / "lighting"
        options = f"-k 4 --background {background} --save p.chromaseg --overwrite"
        cli(["learn", folder / learning, *options.split()])
        return cli(["apply", "p.chromaseg", folder / image, "--out", image, "--json"])[0]

    stain = measured("pale_learn.png", "#f0f0f0", "pale_no_glass.png")["classes"][0]
    assert stain["share_of_foreground"] == pytest.approx(0.15, abs=0.001)
    leaf = measured("leaf_learn.png", "#969696", "leaf_white_label.png")
    assert leaf["unclassified"] == pytest.approx(10 / 210, abs=0.001)


@needs_data
def test_no_blood_cell_image_is_harmed():
    paths = sorted((DATA / "wbc" / "Dataset 2").glob("*.bmp"))
    images = tuple(ProjectImage(path, truth=(path.with_suffix(".png"),)) for path in paths[::3])
    analysis = analyze(Project(images, Settings(32)))
    analysis = analyze(taught_by_color(analysis), 0, analysis)
    lightest = int(analysis.class_map.mean_values.sum(axis=1).argmax())
    project = fitted_project(regrouped(analysis, lambda old: with_background(old, [lightest])))
    assert project.model.learned.lighting
    classifiers = Classifier(project, balance=False), Classifier(project)
    for path in paths:
        image = read_image(path)
        (truth,) = read_truth(path.with_suffix(".png"), image.height, image.width)
        maps = (one.classify(image)[0] for one in classifiers)
        before, after = (score(one.labels, len(one.classes), truth).accuracy for one in maps)
        assert after > before - 0.01, path.name


@needs_data
def test_dimming_a_real_slide_moves_no_share_by_a_point():
    classifier = classifier_of([path := DATA / "photos" / "he_CMU-1-Small-Region.svs"])
    pixels = read_image(path).pixels
    bright, flags = classifier.classify(Image(pixels))
    assert bright.gain is None and not flags
    for light in (0.9, 0.8, (0.92, 0.9, 0.84)):
        dim, _ = classifier.classify(Image(lit(pixels, light)))
        for before, after in zip(bright.measures()[:3], dim.measures(), strict=False):
            assert after.share_of_foreground == pytest.approx(before.share_of_foreground, abs=0.01)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_darkening_leaves_white_padding_white(dtype):
    white = np.iinfo(dtype).max
    values = np.array([[white] * 3, [white, 100, 200]], dtype)
    darkened = with_gain(values, np.full(3, 0.8))
    assert darkened.tolist() == [[white] * 3, [round(0.8 * white), 80, 160]]


@pytest.mark.parametrize("name", ["chelsea", "immunohistochemistry", "coffee"])
def test_no_crop_of_a_gray_photograph_passes_for_the_whole_under_other_light(learn, name):
    pixels = gray(getattr(skimage.data, name)())
    classifier = learn(pixels)
    assert all(is_left_alone(classifier, crop) for crop in crops(pixels))
    assert largest_move(classifier, pixels, lit(pixels, 0.8)) < 2


@needs_data
@pytest.mark.parametrize("name", ["108070", "108082"])
def test_a_small_crop_of_mostly_familiar_colors_gets_no_gain(name):
    path = next((DATA / "bsds").rglob(f"{name}.jpg"))
    classifier = classifier_of([path])
    for crop in crops(read_image(path).pixels):
        assert classifier.classify(Image(crop))[0].gain is None


@needs_data
@pytest.mark.parametrize("light", [0.9, 0.8, 0.7])
def test_a_dimmed_gray_field_whose_glass_is_flat_is_restored(learn, light):
    pixels = read_image(DATA / "wbc" / "Dataset 1" / "061.bmp").pixels
    pixels = lit((pixels @ [0.3, 0.59, 0.11])[..., None], (1, 1, 1))
    assert largest_move(learn(pixels), pixels, lit(pixels, light)) < 1
