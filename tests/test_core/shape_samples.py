"""Files of shapes, as the programs that draw them write them."""

import json

import numpy as np

from core.images.truth import MaskOptions, Origin, read_truth
from core.images.truth.marks import read_marks

HEIGHT, WIDTH = 60, 80


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(contents))
    return path


def truth_of(file, read_as="auto", ignore=(), size=(HEIGHT, WIDTH), **origin):
    (truth,) = read_truth(file, *size, MaskOptions(read_as, ignore), Origin(**origin))
    return truth


def areas(truth):
    return dict(zip(truth.names, truth.pixels.tolist(), strict=True))


def object_areas(truth):
    return None if truth.objects is None else np.bincount(truth.objects.ravel())[1:].tolist()


def marked_areas(path):
    marks, names = read_marks(path, HEIGHT, WIDTH)
    return dict(zip(names, np.bincount(marks.ravel())[1:].tolist(), strict=True))


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def feature(coordinates, name=None, kind="annotation", shape="Polygon", **properties):
    classified = {"classification": {"name": name, "color": [200, 0, 0]}} if name else {}
    return {
        "type": "Feature",
        "geometry": {"type": shape, "coordinates": coordinates},
        "properties": {"objectType": kind, **classified, **properties},
    }


def collection(*features):
    return {"type": "FeatureCollection", "features": features}


def labelme(*shapes, image="a.png"):
    keys = "label", "shape_type", "points", "group_id"
    return {
        "shapes": [dict(zip(keys, one, strict=False)) for one in shapes],
        "imagePath": image,
        "imageHeight": HEIGHT,
        "imageWidth": WIDTH,
    }


def coco(annotations_by_image):
    """Category 1 is `cell`, and 2 is `seed`."""
    return {
        "images": [
            {"id": index, "file_name": name, "height": HEIGHT, "width": WIDTH}
            for index, name in enumerate(annotations_by_image)
        ],
        "annotations": [
            {"image_id": index, "category_id": 1, **one}
            for index, some in enumerate(annotations_by_image.values())
            for one in some
        ],
        "categories": [{"id": 1, "name": "cell"}, {"id": 2, "name": "seed"}],
    }


def outlined(*rings, **more):
    return {"segmentation": [np.ravel(ring[:-1]).tolist() for ring in rings], **more}
