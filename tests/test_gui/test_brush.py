"""Teaching and cutting out with the brush, and correcting a result by hand."""

import numpy as np
import pytest

from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.render.views import View
from gui.state.brush import BrushMode
from tests.pictures import GLASS, PINK, PURPLE, photograph, save
from tests.scenes import iou, stained

TRUTH = np.zeros((100, 240), np.uint8)
TRUTH[25:75, 20:80] = TRUTH[25:75, 160:220] = 1


@pytest.fixture
def squares(tmp_path):
    """Two pink squares on glass."""
    return save(tmp_path / "squares.png", stained(TRUTH))


def mark_the_left_square(user, path, workspace):
    user.drop(path)
    user.switch_to(workspace)
    user.press("S")
    user.paint((30, 50), (70, 50))
    user.press("2")
    user.paint((120, 10), (120, 90))


def test_teaching_finds_all_that_is_like_the_stroke(user, squares):
    mark_the_left_square(user, squares, "measure")
    assert iou(user.class_map.labels == 0, TRUTH == 1) > 0.9
    assert (
        user.cells(0) == ["Class 1", "Background"]
        and "2 strokes" in user.window.status.outcome.text()
    )
    assert user.sees(50, 50) == user.class_map.classes[0].color != user.sees(190, 50) != PINK


def test_cutting_out_takes_only_what_was_marked_until_it_teaches(user, squares):
    mark_the_left_square(user, squares, "layers")
    assert user.class_map.labels[50, [50, 190]].tolist() == [0, 1]
    user.switch_to("measure")
    user.choose(user.controls.teach.use, "teach")
    assert user.class_map.labels[50, [50, 190]].tolist() == [0, 0]


def test_a_draft_is_drawn_before_the_result(user, squares):
    mark_the_left_square(user, squares, "measure")
    user.press("A")
    drafts = []
    user.document.drafted.connect(
        lambda: drafts.append((user.document.current, user.canvas.picture))
    )
    user.paint((170, 50), (210, 50))
    [(result, picture)] = drafts
    rendering = user.canvas._renderer.render(picture, user.canvas.rendering.viewport)
    assert result is None and set(np.unique(rendering.labels)) == {0, 1, 2}
    assert user.document.draft is None


def test_the_eraser_and_undo_take_a_stroke_back(user, squares):
    mark_the_left_square(user, squares, "measure")
    before = user.class_map.labels
    user.paint((170, 50), (210, 50))
    assert user.class_map.labels[50, 190] == 1
    user.press("E")
    for _ in range(4):
        user.press("]")
    user.paint((165, 50), (215, 50))
    assert np.array_equal(user.class_map.labels, before)
    user.press("Ctrl+Z")
    assert user.class_map.labels[50, 190] == 1
    user.press("Ctrl+Z")
    assert np.array_equal(user.class_map.labels, before)


def test_the_size_is_the_strokes_width(user, squares):
    mark_the_left_square(user, squares, "measure")
    user.controls.teach.size_slider.setValue(50)
    user.paint((120, 50))
    top, _, bottom, _ = user.document.entry.strokes[-1].bounds
    assert bottom - top == pytest.approx(user.context.brush.size, abs=1) and bottom - top > 15


def test_held_out_accuracy_needs_spare_strokes(user, squares):
    mark_the_left_square(user, squares, "measure")
    assert "Two strokes of a class" in user.controls.teach.progress.text()
    user.paint((5, 10), (235, 10))
    user.press("1")
    user.paint((170, 50), (210, 50))
    assert user.controls.teach.progress.text().startswith("Held-out strokes: ")
    assert user.context.evaluator.evaluation.held_out.mean > 0.9


def test_doubt_is_bright_between_the_classes(user, tmp_path):
    shares = np.clip(np.linspace(-1, 2, 240), 0, 1)[None, :, None].repeat(100, axis=0)
    user.drop(save(tmp_path / "ramp.png", np.uint8(PINK + shares * np.subtract(GLASS, PINK))))
    user.switch_to("measure")
    user.press("S")
    user.paint((40, 10), (40, 90))
    user.press("2")
    user.paint((200, 10), (200, 90))
    user.view("doubt")
    seen = np.array([user.sees(x, 50) for x in range(50, 190)])
    amber = seen[:, 1] - seen[:, 2]
    assert amber.max() > 100 and 30 < amber.argmax() < 110 and max(amber[0], amber[-1]) < 30


def test_a_contradicting_stroke_lowers_the_held_out_accuracy(user, squares):
    mark_the_left_square(user, squares, "measure")
    user.paint((170, 50), (210, 50))
    assert user.context.evaluator.evaluation.held_out.accuracy[1] < 0.7


def test_strokes_on_two_images_are_saved_and_open_with_the_same_labels(user, squares, tmp_path):
    mark_the_left_square(user, squares, "measure")
    user.drop(other := save(tmp_path / "other.png", stained(TRUTH * 2, 1)))
    assert user.document.entry.path == other and user.class_map.labels[50, 50] == 254
    user.press("A")
    user.paint((30, 50), (70, 50))
    labels = user.class_map.labels
    assert iou(labels == 2, TRUTH == 1) > 0.9
    user.picks.append(tmp_path / "p.chromaseg")
    user.press("Ctrl+S")
    user.drop(tmp_path / "p.chromaseg")
    assert [len(one.strokes) for one in user.document.project.images] == [2, 1]
    assert iou(user.class_map.labels == 0, TRUTH == 1) > 0.9 and not user.document.has_unsaved_work
    user.document.show_image(1)
    user.settle()
    assert np.array_equal(user.class_map.labels, labels)


def test_clusters_seed_the_classes_and_explore_still_shows_them(user, tmp_path):
    user.open(save(tmp_path / "a.png", photograph().pixels))
    user.switch_to("measure")
    clusters = user.class_map.labels
    user.context.classes.rename(2, "Foam")
    user.settle()
    user.click(user.controls.teach.seed)
    assert user.class_map.is_taught and user.cells(0) == ["Class 1", "Class 2", "Foam"]
    assert 0.8 < (user.class_map.labels == clusters).mean() < 1
    assert not user.metrics.tabs.isTabVisible(user.metrics.tabs.indexOf(user.metrics.choose_k))
    user.switch_to("explore")
    assert np.array_equal(user.class_map.labels, clusters) and "taught" in user.hint
    user.switch_to("measure")
    user.click(user.controls.teach.stop)
    assert np.array_equal(user.class_map.labels, clusters) and user.cells(0)[2] == "Foam"


def test_strokes_follow_their_class_when_it_is_merged_or_deleted(user, squares):
    mark_the_left_square(user, squares, "measure")
    user.press("A")
    user.paint((170, 50), (210, 50))
    user.context.display.set(selected=frozenset([0, 2]))
    user.press("Ctrl+G")
    assert [one.class_id for one in user.document.entry.strokes] == [1, 2, 1]
    user.select_row(0)
    user.click(user.metrics.class_buttons["delete"])
    assert user.cells(0) == ["Background"] and user.class_map.counts[0] < 400


@pytest.mark.parametrize("is_taught", [False, True])
def test_a_study_image_is_repainted_alone_and_the_study_agrees(user, squares, tmp_path, is_taught):
    other = save(tmp_path / "other.png", stained(TRUTH, 1, colors=(GLASS, PINK, PURPLE)))
    if is_taught:
        mark_the_left_square(user, squares, "measure")
    else:
        user.open(squares, k=2)
        user.switch_to("measure")
    own = user.class_map.labels
    user.document.visit(other)
    user.settle()
    user.press("F")
    user.press("2")
    user.paint((170, 50), (210, 50))
    assert (
        user.context.brush.mode is BrushMode.REPAINT
        and user.context.display.options.view is View.OVERLAY
    )
    assert user.class_map.labels[[50, 60], 190].tolist() == [1, 0]
    assert (
        user.document.entry.corrections == ["repainted"] and len(user.document.project.images) == 1
    )
    classifier = Classifier(fitted_project(user.document.result.analysis))
    assert np.array_equal(
        classifier.classify(classifier.read(other))[0].labels, user.class_map.labels
    )
    user.document.show_image(0)
    user.settle()
    assert np.array_equal(user.class_map.labels, own)


def test_a_stroke_on_a_study_image_adds_it_to_the_teaching(user, squares, tmp_path):
    mark_the_left_square(user, squares, "measure")
    user.document.visit(other := save(tmp_path / "other.png", stained(TRUTH, 1)))
    user.settle()
    user.paint((120, 10), (120, 90))
    assert [one.path for one in user.document.project.images] == [squares, other]
    assert user.document.result.analysis.visit is None and user.document.index == 1


def test_the_smooth_slider_is_live_undone_at_once_and_reaches_compare(user, photo):
    user.open(photo)
    plain, slider = user.class_map.labels, user.controls.clean_up.smooth
    user.drag(
        slider, slider.rect().center() - slider.rect().topRight() / 2.3, slider.rect().center()
    )
    assert user.document.project.smooth > 3 and (user.class_map.labels != plain).any()
    user.window.commands.compare.trigger()
    page = user.window.stage.compare_page
    user.watch(page.playback)
    rendering = page.columns[3].pane.canvas.rendering
    lines = rendering.viewport.lines(user.class_map.image)
    assert np.array_equal(rendering.labels, user.class_map.labels[np.ix_(*lines)])
    user.press("Ctrl+Z")
    assert user.document.project.smooth == 0
