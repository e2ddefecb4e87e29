import numpy as np
import pytest
import tifffile

from core.base.parallel import Canceled, Watcher, watched_by
from core.clustering.settings import Settings
from core.errors import UserError
from core.images.read_options import ReadOptions
from core.pipeline.analysis import analyze
from core.pipeline.classifier import Classifier
from core.pipeline.fitting import fitted_project
from core.project.images import ProjectImage
from core.project.project import Project
from core.project.scale import TypedScale
from core.study.batch import Batch
from core.study.image_list import ImageList
from tests.pictures import read_csv, save, slide


def areas(folder):
    return read_csv(folder / "areas.csv")


def test_a_batch_measures_the_rest_when_one_file_is_unreadable(tmp_path, learned):
    calibrated, broken = tmp_path / "=calibrated.tif", tmp_path / "broken.png"
    tifffile.imwrite(calibrated, slide(), imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    broken.write_text("no image")
    images = [save(tmp_path / "切片.png", slide(10, 40, 50), dpi=(300, 300)), broken, calibrated]
    fitted = fitted_project(
        analyze(learned.project.with_image(0, scale=TypedScale(2.0)), 0, learned)
    )
    Batch(Classifier(fitted), ImageList.of(images), tmp_path / "out").run()
    rows = areas(tmp_path / "out")
    stains = [
        (row["image"], row["pixels"], row["share_of_foreground"], row["area"], row["units"])
        for row in rows
        if row["class"] == "Stain"
    ]
    assert stains == [
        ("切片.png", "600", "0.2", "2400", "µm²"),
        ("'=calibrated.tif", "1200", "0.4", "75", "µm²"),
    ]
    assert [row["image"] for row in rows if "not a PNG" in row["error"]] == ["broken.png"]
    assert sorted(path.name for path in (tmp_path / "out" / "切片").iterdir()) == [
        ".chromaseg-export.json",
        "labels.png",
        "overlay.png",
    ]
    with pytest.raises(UserError, match="exists already"):
        Batch(Classifier(fitted, balance=False), ImageList.of(images), tmp_path / "out").run()


def test_a_canceled_batch_keeps_its_finished_rows(tmp_path, learned):
    class AfterTwo(Watcher):
        def progress(self, done, total):
            if done == 2:
                raise Canceled

    images = [save(tmp_path / f"{index}.png", slide()) for index in range(30)]
    with pytest.raises(Canceled), watched_by(AfterTwo()):
        Batch(
            Classifier(fitted_project(learned)),
            ImageList.of(images),
            tmp_path / "out",
            table_alone=True,
        ).run(lambda _: None)
    assert [row["image"] for row in areas(tmp_path / "out")] == ["0.png"] * 3 + ["1.png"] * 3
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["areas.csv"]


def test_a_batch_measures_the_page_that_was_learned_and_says_so(tmp_path):
    tifffile.imwrite(
        tmp_path / "pages.tif", np.stack([slide(), slide(50, 25, 25)]), photometric="rgb"
    )
    fitted = fitted_project(
        analyze(
            Project((ProjectImage(tmp_path / "pages.tif"),), Settings(3), reading=ReadOptions(1))
        )
    )
    Batch(Classifier(fitted), ImageList.of([tmp_path / "pages.tif"]), tmp_path).run(lambda _: None)
    assert areas(tmp_path)[0]["share"] == "0.5" and "2 pages" in areas(tmp_path)[0]["flags"]
