"""Class maps that the window puts by, for saving the results later."""

import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.pipeline.classifier import Classifier
from core.project.file import read_project
from core.study.kept_labels import KeptLabels
from core.study.method import Method
from tests.pictures import save, slide


def test_nothing_as_large_as_a_picture_stays_in_memory(cli):
    save(path := Path("a.png").absolute(), slide())
    cli("learn a.png -k 3 --save p.chromaseg")
    method, kept = Method(Classifier(read_project(Path("p.chromaseg")))), KeptLabels()
    verdicts, watched = np.random.default_rng(0).integers(256, size=(60, 100, 2), dtype="u1"), []

    def keep(figures, class_map, _):
        class_map = replace(class_map, verdicts=verdicts.copy())
        watched.append(weakref.ref(class_map.verdicts))
        kept.add(path, figures, class_map)

    method.measure(path, tuple, keep)
    ((figures, class_map),) = kept.class_maps(path, method)
    assert np.array_equal(class_map.verdicts, verdicts)
    assert tuple(np.bincount(class_map.labels.ravel())) == figures.pixels[:3]
    watched.append(weakref.ref(class_map.blends))
    del class_map
    assert [one() for one in watched] == [None, None]
    kept.close()
