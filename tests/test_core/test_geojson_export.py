"""annotations.geojson: exact outlines, valid polygons, and the same result when read back."""

import json
from types import SimpleNamespace

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label

from core.base.arrays import EXCLUDED, UNCLASSIFIED
from core.export.geojson import write_geojson
from core.images.image import Image
from core.models.classes import MappedClass
from core.pipeline.class_map import ClassMap
from tests.test_core.shape_samples import truth_of

NAMES = ["Glass", '=1+1 "a"\\', "007", "Tumör <b>"]
CLASSES = tuple(
    MappedClass((n,), (60 * n, 0.0, 8.7), name, background=n == 0) for n, name in enumerate(NAMES)
)
SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=9)
LABELS = arrays(
    np.uint8, SHAPES, elements=st.sampled_from([0, 0, 1, 1, 1, 2, 3]), fill=st.nothing()
)
often = settings(deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


def export(folder, labels, objects=None, downsample=(1.0, 1.0)):
    image = Image(np.zeros((*labels.shape, 3), np.uint8), downsample=downsample)
    class_map = ClassMap(
        image, CLASSES, np.zeros((4, 3)), labels, np.bincount(labels.ravel(), None, 256)
    )
    write_geojson(path := folder / "annotations.geojson", class_map, objects)
    return path, json.loads(path.read_bytes())["features"]


def polygons_of(feature):
    geometry = feature["geometry"]
    return [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]


def signed_area(ring):
    x, y = np.transpose(ring)
    return (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


@often
@given(LABELS)
def test_each_piece_is_a_polygon_of_simple_rings_with_its_area(tmp_path, labels):
    features = export(tmp_path, labels, downsample=(2.0, 4.0))[1]
    present = [n for n in (1, 2, 3) if n in labels]
    for number, feature in zip(present, features, strict=True):
        kind = {"name": NAMES[number], "color": [60 * number, 0, 9]}
        assert feature["properties"] == {"objectType": "annotation", "classification": kind}
        sizes = np.bincount(label(labels == number, connectivity=1).ravel())[1:]
        for size, (outer, *holes) in zip(sizes, polygons_of(feature), strict=True):
            assert signed_area(outer) - sum(-signed_area(hole) for hole in holes) == 8 * size
            assert all(signed_area(hole) < 0 for hole in holes)
            for ring in (outer, *holes):
                assert ring[0] == ring[-1]
                assert len(set(map(tuple, ring))) == len(ring) - 1


@often
@given(LABELS, st.sampled_from([(1.0, 1.0), (4.0, 4.0), (16.37, 15.91)]), st.integers(0, 6))
def test_reading_it_back_gives_the_same_labels_and_objects(tmp_path, labels, downsample, most):
    drawn = np.random.default_rng(most).integers(most + 1, size=labels.shape)
    numbers = np.searchsorted(np.union1d(drawn, [0]), drawn)  # On any class, like filled holes.
    count = numbers.max()
    objects = SimpleNamespace(labels=numbers, classes=np.arange(count) % 3 + 1, columns={})
    whole = np.rint(np.multiply(downsample, labels.shape[::-1])) / labels.shape[::-1]
    path, _ = export(tmp_path, labels, objects, tuple(whole))
    truth = truth_of(path, size=labels.shape, downsample=tuple(whole))
    names = np.array(["background", *NAMES[1:]])
    assert np.array_equal(np.array(truth.names)[truth.labels], names[labels])
    assert np.array_equal(truth.objects, numbers) if count else truth.objects is None


def test_a_detection_has_its_class_and_only_numbers(tmp_path):
    labels = np.array([[1, 0, 2, UNCLASSIFIED, EXCLUDED]], np.uint8)
    columns = {
        "class": np.array(NAMES[1:3], object),
        "area": np.array([1.5, np.nan]),
        "positive": np.array([None, 1], object),
    }
    objects = SimpleNamespace(
        labels=labels * (labels < 3), classes=np.array([1, 2]), columns=columns
    )
    properties = [one["properties"] for one in export(tmp_path, labels, objects)[1]]
    assert [one["objectType"] for one in properties] == ["annotation"] * 2 + ["detection"] * 2
    assert [one["classification"]["name"] for one in properties[2:]] == NAMES[1:3]
    assert [one["measurements"] for one in properties[2:]] == [{"area": 1.5}, {"positive": 1}]
