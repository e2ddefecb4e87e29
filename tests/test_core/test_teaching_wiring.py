"""From a project's marks to what is learned, and what each edit outdates."""

import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from core.base.arrays import EXCLUDED, UNCLASSIFIED
from core.clustering.settings import Settings
from core.evaluation.held_out import held_out
from core.evaluation.judgment import Judgment
from core.export.exporter import Exporter
from core.features.noise import Noise
from core.images.image import Image
from core.images.tiles import grid_boxes
from core.images.truth import MaskOptions
from core.models.class_edits import deleted, grouped, renamed
from core.models.known_values import KnownValues, seen_cells
from core.models.model import label_image
from core.models.taught.borders import beside_borders
from core.models.taught.novelty import known_in
from core.models.taught.pyramid import Planes
from core.models.taught.surroundings import Surroundings
from core.pipeline.analysis import analyze, load
from core.pipeline.classifier import Classifier
from core.pipeline.editing import with_classes, with_repaint, without_image
from core.pipeline.fitting import fitted_project
from core.pipeline.flat_artwork import with_fills
from core.pipeline.lessons import LessonCache
from core.pipeline.marks import _chosen_blocks
from core.pipeline.stroke_files import with_stroke_file
from core.pipeline.teaching import taught_model
from core.pipeline.teaching_edits import (
    with_first_classes,
    with_mask_classes,
    with_new_class,
    with_strokes,
)
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import TypedScale
from core.regions.exclusion import Region
from core.regions.strokes import Stroke
from tests.pictures import GLASS, PINK, save
from tests.pictures import load as load_picture
from tests.scenes import NAVY, blobs, cells, logo, stained

HALVES = (np.indices((60, 80))[1] >= 40).astype(np.uint8)
ON_GLASS, ON_PINK = Stroke(1, ((10, 5), (10, 55)), 2), Stroke(2, ((70, 5), (70, 55)), 2)
TOP = Region(((0, 0), (80, 0), (80, 30), (0, 30)))


def painted(folder, images=1):
    paths = [save(folder / f"{seed}.png", stained(HALVES, seed)) for seed in range(images)]
    project = with_first_classes(Project(tuple(map(ProjectImage, paths)), Settings(2)), "teach")
    for index in range(images):
        project = with_strokes(project, index, [ON_GLASS, ON_PINK])
    return project


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The analysis of a project that holds its weights."""
    project = with_new_class(painted(tmp_path_factory.mktemp("halves")), "teach")
    first = analyze(project)
    return analyze(fitted_project(first), 0, first)


def marked_pixels_by_label(project):
    start = load(project)
    lesson = LessonCache().lesson(start.learning_images())
    return np.bincount(lesson.example_labels, lesson.pixels).round().tolist()


@pytest.fixture
def masked(tmp_path):
    mask = save(tmp_path / "mask.png", HALVES + 1)
    image = ProjectImage(save(tmp_path / "a.png", stained(HALVES)), truth=(mask,))
    return with_mask_classes(load(Project((image,))))


def test_excluded_pixels_teach_nothing(masked):
    assert marked_pixels_by_label(masked) == [2400, 2400]
    assert marked_pixels_by_label(masked.with_image(0, regions=(TOP,))) == [1200, 1200]


def test_a_masks_ignored_pixels_teach_nothing(masked, tmp_path):
    values = HALVES + 1
    values[:15] = 9
    save(tmp_path / "mask.png", values)
    ignoring = masked.edited(mask_options=MaskOptions("classes", ("9",)))
    assert marked_pixels_by_label(ignoring) == [1800, 1800]


def test_a_stroke_overrules_the_mask_until_it_is_erased(masked):
    stroke = Stroke.of_runs(2, np.array([[5, 0, 30]]))
    assert marked_pixels_by_label(with_strokes(masked, 0, [stroke])) == [2370, 2430]
    erased = with_strokes(masked, 0, [stroke, replace(stroke, class_id=None)])
    assert marked_pixels_by_label(erased) == [2400, 2400]


def test_few_blocks_of_a_large_mask_are_kept_and_a_rare_classes_is_one():
    marks = np.zeros((200, 200), np.uint8)
    marks[133, 57] = 1
    blocks = _chosen_blocks(marks, grid_boxes(200, 200, (10, 10)), 4)
    assert len(blocks) == 4 and sum(one.sum() for one in blocks.values()) == 1


@pytest.mark.parametrize(
    "edit",
    [
        lambda one: with_strokes(one, 0, [ON_GLASS]),
        lambda one: one.with_image(0, regions=(TOP,)),
        lambda one: one.with_image(0, scale=TypedScale(2, None)),
        lambda one: one.edited(settings=replace(one.settings, noise=Noise("speckle", 0.1))),
        lambda one: one.edited(settings=replace(one.settings, seed=5)),
    ],
    ids=["stroke", "exclusion", "scale", "noise", "seed"],
)
def test_what_changes_the_lesson_outdates_saved_weights(saved, edit):
    assert saved.project.teaching.weights and not edit(saved.project).teaching.weights


def test_other_edits_keep_saved_weights(saved):
    project = with_classes(saved, lambda classes: renamed(classes, 0, "Glass"))
    project = with_repaint(saved, project, 1, ON_GLASS).edited(smooth=3, settings=Settings(5))
    assert project.teaching.weights is saved.project.teaching.weights


@pytest.mark.parametrize("edit", [deleted, grouped])
def test_saved_weights_do_not_outlast_one_of_their_classes(saved, edit):
    project = with_classes(saved, lambda classes: edit(classes, [0, 1]))
    assert not project.teaching.weights and len(project.teaching.classes) < 3


def test_a_seed_is_only_a_suggestion_and_is_never_held_out(tmp_path):
    project = painted(tmp_path).with_image(0, strokes=(replace(ON_GLASS, is_seed=True), ON_PINK))
    taught = analyze(with_strokes(project, 0, [Stroke(1, ((25, 5), (25, 55)), 2)])).taught
    unlearned = label_image(replace(taught.model, model=None), taught.images.shown)[0]
    assert unlearned[30, [10, 25]].tolist() == [UNCLASSIFIED, 0]
    seeds = [replace(one, is_seed=True) for one in (ON_GLASS, ON_PINK, Stroke(1, ((25, 5),), 2))]
    assert held_out(analyze(project.with_image(0, strokes=tuple(seeds))).taught) is None


def test_unmarked_pixels_of_a_plain_color_are_learned_from(saved):
    lesson = saved.taught.lesson()
    labels, weights = lesson._with_guesses(lesson.chances())
    [block], guessed = lesson.blocks, slice(len(lesson.example_labels), None)
    is_used = weights[guessed] > 0
    assert is_used.mean() > 0.8 and weights.sum() == pytest.approx(1)
    assert np.array_equal(labels[guessed][is_used], HALVES[tuple(block.others)][is_used])


def test_the_result_is_better_than_its_draft(tmp_path):
    truth, drafts = cells(0), []
    mask = save(tmp_path / "mask.png", truth)
    image = ProjectImage(save(tmp_path / "a.png", stained(truth, grain=25)), truth=(mask,))
    project = with_mask_classes(load(Project((image,))))
    analysis = analyze(project, show_draft=lambda model, _: drafts.append(model))
    draft = label_image(drafts[0], analysis.sampled.image)[0]
    assert (analysis.class_map.labels != truth).sum() < 0.8 * (draft != truth).sum()


def test_a_color_is_known_once_its_lighting_is_balanced(saved):
    weights, teaching = replace(saved.project.teaching.weights, whites=()), saved.project.teaching
    dim = Image(stained(HALVES, light=0.35, grain=0))
    surroundings = Surroundings(dim, weights.planes, gain=np.full(3, 1 / 0.35))
    labels = label_image(taught_model(weights, teaching, surroundings, dim), dim)[0]
    assert (labels == HALVES).mean() > 0.9


def test_whole_images_are_held_out_once_there_are_three(tmp_path):
    project = painted(tmp_path, 3)
    assert held_out(analyze(project).taught).unit == "images"
    fewer = without_image(project, 0)
    assert held_out(analyze(fewer).taught).unit == "strokes" and not fewer.corrected


def test_each_separate_mark_of_a_file_is_a_stroke(tmp_path):
    marks = np.zeros_like(HALVES)
    marks[5:8, 5:30], marks[40:43, 5:30], marks[20, 50:70] = 1, 1, 2
    start = load(Project((ProjectImage(save(tmp_path / "a.png", stained(HALVES))),)))
    project = with_stroke_file(start, start.project, 0, save(tmp_path / "m.png", marks), "teach")
    assert [one.class_id for one in project.images[0].strokes] == [1, 1, 2]


def test_colors_are_known_under_an_images_own_white():
    colors = np.array([GLASS, PINK], np.uint8)
    known = KnownValues.of_colors([seen_cells(colors)])

    def is_known(gains):
        pixels = (colors[HALVES] * gains).astype(np.uint8)
        labels = known_in(Image(pixels), known, [GLASS]).kept(HALVES, pixels.reshape(-1, 3))
        return (labels != UNCLASSIFIED).all()

    assert is_known((1, 0.8, 0.6)) and not is_known((1, 0.5, 0.2))


def test_examples_beside_a_border_keep_their_own_pixel():
    kinds = Planes().feature_kinds()
    features = np.repeat(np.float32([[0] * len(kinds), [1] * len(kinds)]), 100, axis=0)
    beside_borders(np.random.default_rng(0), features, kinds, 0.5)
    levels = np.array([one.level for one in kinds])
    assert not features[:100, levels == 0].any() and (features[100:] == 1).all()
    assert features[:100, levels == levels.max()].mean() > 0.1


@pytest.fixture
def flat(tmp_path):
    start = load(Project((ProjectImage(save(tmp_path / "logo.png", logo())),)))
    return analyze(with_fills(start.project, start.sampled.image), 0, start)


def test_flat_artwork_lasts_until_the_fit_is_changed(flat):
    project = flat.project
    assert project.edited(smooth=2).with_image(0, regions=(TOP,)).fills == project.fills
    assert not project.edited(settings=replace(project.settings, algorithm="kmeans")).fills


def test_flat_artwork_is_cleaned_alike_in_a_study_and_leaves_other_colors_out(flat, tmp_path):
    project = flat.project.edited(smooth=4, min_speck=20).with_image(0, regions=(TOP,))
    own = analyze(with_classes(flat, lambda classes: grouped(classes, [1, 2]), project))
    classifier = Classifier(fitted_project(own))
    labels = classifier.classify(classifier.read(tmp_path / "logo.png"))[0].labels
    assert np.array_equal(labels, own.class_map.labels) and labels[5, 5] == EXCLUDED
    pixels = logo()
    pixels[:10, :10] = 255, 0, 255
    labels = classifier.classify(classifier.read(save(tmp_path / "b.png", pixels)))[0].labels
    assert (labels == UNCLASSIFIED).sum() == 100


def test_a_repaint_of_flat_artwork_reaches_its_soft_layers(flat, tmp_path):
    analysis = analyze(with_repaint(flat, flat.project, 2, Stroke(None, ((40, 48),), 8)), 0, flat)
    Exporter.of(Judgment(analysis)).write(tmp_path / "out", ["soft"])
    _, teal, navy = map(load_picture, sorted((tmp_path / "out/soft").iterdir()))
    assert teal[48, 40, 3] == 0 and tuple(navy[48, 40]) == (*NAVY, 255)


def test_openraster_keeps_a_hidden_layer_hidden(flat, tmp_path):
    Exporter(flat.class_map, dict, hidden=frozenset([1])).write(tmp_path / "out", ["soft", "ora"])
    with zipfile.ZipFile(tmp_path / "out/layers.ora") as archive:
        layers = ElementTree.fromstring(archive.read("stack.xml")).iter("layer")
    assert [one.get("name") for one in layers if one.get("visibility")] == ["Fill 2"]


@pytest.mark.parametrize("kind", ["soft", "svg", "plotter", "palette", "composite"])
def test_layer_exports_are_refused_early_and_leave_nothing_stale(cli, monkeypatch, kind):
    save(Path("logo.png"), logo())
    cli("segment logo.png --flat --out out --export labels")
    own = {"soft": "soft/01-cluster.png", "svg": "layers.svg", "palette": "palette.ase"}
    own |= {"plotter": "plotter.svg", "composite": "composite.png"}
    cli(f"segment logo.png --flat --out out --export {kind}")
    with monkeypatch.context() as patch:
        patch.setattr("core.cli.segmenting.load_images", None)
        cli(f"segment logo.png --flat --out out --export {kind}", status=1)
    assert "--overwrite" in cli.err and Path("out/logo", own[kind]).exists()
    cli("segment logo.png --flat -k 2 --out out --export labels --overwrite")
    assert [one.name for one in Path("out/logo").glob("[!.]*")] == ["labels.png"]


def test_training_under_other_lights_pays_off_in_a_dim_tinted_one(tmp_path):
    truth, colors = blobs(0), ((200, 200, 200), (175, 170, 180))
    mask = save(tmp_path / "mask.png", truth)
    image = ProjectImage(save(tmp_path / "a.png", stained(truth, colors=colors)), truth=(mask,))
    model = analyze(with_mask_classes(load(Project((image,))))).taught.model.model
    dim = Image(stained(truth, 1, np.array([[[0.6, 0.5, 0.55]]]), colors))
    model = replace(model, surroundings=Surroundings(dim, Planes()), known=None)
    assert (label_image(model, dim)[0] == truth).mean() > 0.995
