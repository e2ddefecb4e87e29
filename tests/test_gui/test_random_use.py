"""Thousands of seeded random actions, most of them taken while work is still going on."""

import gc
import random
import threading

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from core.images.image import Image
from core.pipeline.analysis import Analysis, analyze
from gui.dialogs.export import ExportDialog
from gui.state.display import Workspace
from tests.pictures import RED, fluorescence, photograph, save, save_channels, stripes
from tests.test_gui.user import LEFT, RIGHT

ROUNDS, ACTIONS = 100, 30


def census(window):
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    young = len(gc.get_objects())
    gc.unfreeze()  # The program freezes at times of its own, which would hide some images.
    gc.collect()
    heavy = sum(isinstance(one, Image | Analysis) for one in gc.get_objects())
    gc.freeze()
    return heavy, len(window.findChildren(QObject)), young


def test_random_use(user, striped, photo, tmp_path):
    rng, window, commands, form = (
        random.Random(0),
        user.window,
        user.window.commands,
        user.controls.main,
    )
    rgba = np.dstack([photograph(9).pixels, np.tri(45, 67, dtype=np.uint8) * 255])
    (tmp_path / "bad.png").touch()
    files = [
        striped,
        photo,
        save(tmp_path / "dot.png", stripes(RED, widths=[1], height=1)),
        save(tmp_path / "clear.png", rgba),
        tmp_path / "bad.png",
        save_channels(tmp_path / "channels.ome.tif", fluorescence()),
    ]
    mask = save(tmp_path / "mask.png", stripes(0, 255, widths=[45, 45], height=60))
    plot, bar = window.pane.plot, window.stage.image_page.space_bar

    def somewhere(widget):
        return QPoint(rng.randrange(1, widget.width()), rng.randrange(1, widget.height()))

    def a_marker(widget, grip):
        widget.grab()
        spots = (
            [] if grip.centers is None else [one for one in grip.centers if np.isfinite(one).all()]
        )
        return QPoint(*map(round, rng.choice(spots))) if spots else somewhere(widget)

    def drag(widget, grip):
        user.drag(widget, a_marker(widget, grip), somewhere(widget), settle=False)

    def pick(box):
        box.setCurrentIndex(rng.randrange(box.count()))

    def export():
        commands.export.trigger()
        for dialog in filter(QDialog.isVisible, window.findChildren(ExportDialog)):
            dialog.folder.set_path(tmp_path / f"export-{rng.random()}")
            dialog.export.click() if dialog.export.isEnabled() else dialog.reject()

    def load():
        user.answers[:] = ["Don't Save"]
        user.drop(*rng.sample(files, rng.choice([1, 1, 1, 2])), settle=False)

    on_screen = [
        lambda: user.click(user.canvas, somewhere(user.canvas), settle=False),
        lambda: user.click(plot, somewhere(plot), settle=False),
        lambda: user.click(
            user.canvas,
            a_marker(user.canvas, user.canvas.grip),
            rng.choice([LEFT, RIGHT]),
            settle=False,
        ),
        lambda: drag(user.canvas, user.canvas.grip),
        lambda: drag(plot, window.pane.plot.grip),
        lambda: user.scroll(user.canvas, somewhere(user.canvas), rng.randint(-4, 4)),
        lambda: user.scroll(plot, somewhere(plot), rng.randint(-4, 4)),
        lambda: QTest.mouseMove(widget := rng.choice([plot, user.canvas]), somewhere(widget)),
    ]
    actions = [
        *[lambda: plot.isVisible() and rng.choice(on_screen)()] * 20,
        lambda: user.click(user.canvas, somewhere(user.canvas), settle=False),
        *(
            one.trigger
            for one in (commands.undo, commands.undo, commands.redo, commands.run, commands.run)
        ),
        *(
            one.trigger
            for one in (
                commands.cancel,
                commands.cancel,
                commands.by_hand,
                commands.far,
                commands.compare,
                commands.trap,
                commands.failure_map,
                commands.present,
            )
        ),
        *(one.trigger for one in list(commands.for_classes.values())[2:]),
        lambda: rng.choice(commands.views).trigger(),
        lambda: rng.choice(list(commands.playing.values())).trigger(),
        lambda: form.k.setValue(rng.randint(1, 7)),
        lambda: pick(
            rng.choice([form.algorithm, form.space, form.start, user.controls.noise.kind])
        ),
        lambda: user.controls.features.position.setValue(rng.choice([0, 0, 1])),
        lambda: user.controls.clean_up.size_box.setValue(rng.choice([0, 8])),
        lambda: window.tools.choose(rng.choice([window.tools.rectangle, window.tools.color, None])),
        lambda: user.controls.clean_up.smooth.setValue(rng.choice([0, 0, 4])),
        lambda: rng.choice([*commands.brush.tools.values(), commands.brush.add_class]).trigger(),
        lambda: rng.choice(
            [commands.brush.seed, commands.brush.stop, commands.brush.stop]
        ).trigger(),
        lambda: user.context.teaching.choose(rng.randrange(2)),
        *[
            lambda: user.drag(
                user.canvas, somewhere(user.canvas), somewhere(user.canvas), settle=False
            )
        ]
        * 3,
        lambda: form.flat.isVisible() and form.flat.click(),
        lambda: rng.choice([commands.layers.solo, commands.layers.up]).trigger(),
        lambda: (
            user.metrics.layers.picker.isEnabled()
            and user.click(user.metrics.layers.picker, settle=False)
        ),
        lambda: user.metrics.tabs.setCurrentIndex(rng.randrange(4)),
        lambda: window.masks.use([mask]),
        lambda: user.metrics.choose_k.sweep(),
        lambda: rng.choice(
            [*commands.workspaces.values(), commands.workspaces[Workspace.EXPLORE]]
        ).trigger(),
        lambda: rng.choice([bar.solid, bar.by_cluster, bar.fit]).click(),
        export,
        load,
    ]

    def come_to_rest():
        user.settle()
        user.errors()
        for dialog in window.findChildren(ExportDialog):  # One that waited for a result.
            dialog.reject()
            del dialog  # It holds a result, which the census would count.
        user.answers[:] = ["Don't Save"]
        window.files.open([striped])
        user.settle()
        return census(window)

    while window.stage.build_ahead():
        pass
    user.drop(photo)
    commands.failure_map.trigger()
    commands.compare.trigger()
    for round_number in range(ROUNDS):
        for _ in range(ACTIONS):
            rng.choice(actions)()
            QApplication.processEvents()
            user.errors()
        user.settle()
        user.errors()
        result = user.document.current
        assert result.analysis.project == user.document.project
        if result.animation:
            is_exploring = user.context.display.workspace is Workspace.EXPLORE
            fresh = analyze(user.document.project, user.document.index, clusters_only=is_exploring)
            assert np.array_equal(fresh.class_map.labels, user.class_map.labels)
        if user.canvas.isVisible():
            assert user.canvas.rendering.picture.image is result.analysis.loaded.prepared.noisy
        result = fresh = None  # Or the census would count them.
        if round_number == ROUNDS // 4:
            early, threads = come_to_rest(), threading.active_count()
    late = come_to_rest()
    assert late[0] <= early[0] + 6 and late[1] <= early[1] + 20 and late[2] <= early[2] + 20_000
    assert threading.active_count() <= threads + 1
    assert not list(tmp_path.rglob(".chromaseg-work-*"))
