"""Cutting out from scribbles: the overlap beside three peers, and the time at 24 MP.

The peers take some minutes.
"""

from typing import NamedTuple

import numpy as np
import PIL.Image

from core.images.image import Image
from core.images.reading import read_image
from core.models.cut_out import CutOutImage
from core.models.model import label_image
from tests.benchmarks.common import best_time, print_header, print_row
from tests.benchmarks.simulated_scribbles import scribbles_for
from tests.shared_data import DATA

OBJECT, BACKGROUND = 1, 2
NOT_SCORED = 128


class Case(NamedTuple):
    pixels: np.ndarray
    scribbles: np.ndarray
    """OBJECT, BACKGROUND, or 0 where nothing is marked."""
    truth: np.ndarray


def grabcut_cases(scribbles="scribbles1", step=1):
    folder = DATA / "grabcut"
    return [
        Case(
            read_image(path).pixels,
            np.asarray(PIL.Image.open(folder / scribbles / f"{path.stem}-anno.png")),
            np.asarray(PIL.Image.open(folder / "truth" / f"{path.stem}.png").convert("L")),
        )
        for path in sorted((folder / "images").iterdir())[::step]
    ]


def horse_cases(step=1):
    """With one simulated stroke on the horse and three around it."""
    cases = []
    for seed, path in list(enumerate(sorted((DATA / "horses" / "images").iterdir())))[::step]:
        pixels = read_image(path).pixels
        mask = PIL.Image.open(DATA / "horses" / "truth" / path.name).convert("L")
        is_horse = np.asarray(mask.resize(pixels.shape[1::-1], PIL.Image.BILINEAR)) > 127
        classes, random = np.where(is_horse, OBJECT, BACKGROUND), np.random.default_rng(seed)
        scribbles = scribbles_for(classes, {OBJECT: 1, BACKGROUND: 3}, random)
        cases.append(Case(pixels, scribbles, 255 * is_horse))
    return cases


def chromaseg(pixels, scribbles):
    image = Image(pixels)
    rows, columns = np.nonzero(scribbles)
    model = CutOutImage.of(image).model(rows, columns, scribbles[rows, columns] - 1, 2)
    return label_image(model, image)[0] + 1 == OBJECT


def grab_cut(pixels, scribbles):
    """Unmarked pixels start as probably of the nearer scribble's class."""
    import cv2
    from scipy.ndimage import distance_transform_edt

    to_object, to_rest = (distance_transform_edt(scribbles != c) for c in (OBJECT, BACKGROUND))
    mask = np.where(to_object < to_rest, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    return _grab_cut_from(mask, pixels, scribbles)


def grab_cut_from_background(pixels, scribbles):
    """Unmarked pixels start as probably background."""
    import cv2

    return _grab_cut_from(np.full(scribbles.shape, cv2.GC_PR_BGD, np.uint8), pixels, scribbles)


def _grab_cut_from(mask, pixels, scribbles):
    import cv2

    mask[scribbles == OBJECT], mask[scribbles == BACKGROUND] = cv2.GC_FGD, cv2.GC_BGD
    cv2.setRNGSeed(0)
    cv2.grabCut(pixels.copy(), mask, None, None, None, 5, cv2.GC_INIT_WITH_MASK)
    return np.isin(mask, (cv2.GC_FGD, cv2.GC_PR_FGD))


def forest(pixels, scribbles):
    from skimage.feature import multiscale_basic_features
    from sklearn.ensemble import RandomForestClassifier

    features = multiscale_basic_features(pixels, sigma_min=1, sigma_max=16, channel_axis=-1)
    marked = scribbles > 0
    trees = RandomForestClassifier(50, random_state=0).fit(features[marked], scribbles[marked])
    return trees.predict(features.reshape(marked.size, -1)).reshape(marked.shape) == OBJECT


def random_walker(pixels, scribbles, beta=1000):
    from skimage import segmentation

    labels = segmentation.random_walker(pixels / 255, scribbles, beta, "bf", channel_axis=-1)
    return labels == OBJECT


PEERS = {
    "grabCut, from the nearer scribble": grab_cut,
    "grabCut, from background": grab_cut_from_background,
    "The forest": forest,
    "Random walker": random_walker,
}


def object_iou(method, case):
    """Marked pixels keep their own class, whatever the method."""
    chosen = method(case.pixels, case.scribbles)
    chosen = np.where(case.scribbles > 0, case.scribbles == OBJECT, chosen)
    scored, wanted = case.truth != NOT_SCORED, case.truth > NOT_SCORED
    return (chosen & wanted).sum() / ((chosen | wanted) & scored).sum()


def mean_iou(method, cases):
    return float(np.mean([object_iou(method, case) for case in cases]))


def print_accuracy(title, cases):
    ious = {name: mean_iou(peer, cases) for name, peer in PEERS.items()}
    least_error = 1 - max(ious.values())
    ious["Chromaseg"] = mean_iou(chromaseg, cases)
    print_header(f"Cut out, {title}", "Object IoU", "Error over the best peer's")
    for name, iou in ious.items():
        print_row(name, iou, (1 - iou) / least_error)


def bars(image, classes, thickness):
    """The rows, columns and labels of one level stroke for each class."""
    tops = (np.arange(classes) + 0.5) * (image.height - thickness) // classes
    labels, down, columns = np.mgrid[:classes, :thickness, image.width // 3 : image.width // 2]
    return (tops.astype(int)[labels] + down).ravel(), columns.ravel(), labels.ravel()


def print_speed():
    image = read_image(DATA / "photos" / "petals_24mp.jpg")
    prepared = CutOutImage.of(image)
    print_header("Cut out, 24 MP", "Marked pixels", "Prepare, ms", "Solve, ms", "Label all, ms")
    for classes, thickness in (2, 30), (5, 30), (20, 150):
        marks = *bars(image, classes, thickness), classes
        model = prepared.model(*marks)
        print_row(
            f"{classes} classes",
            len(marks[0]),
            1000 * best_time(lambda: CutOutImage.of(image)),
            1000 * best_time(lambda marks=marks: prepared.model(*marks)),
            1000 * best_time(lambda model=model: label_image(model, image)),
        )


def main():
    print_accuracy("sparse scribbles", grabcut_cases())
    print_accuracy("fuller scribbles", grabcut_cases("scribbles2"))
    print_accuracy("simulated strokes on horses", horse_cases())
    print_speed()


if __name__ == "__main__":
    main()
