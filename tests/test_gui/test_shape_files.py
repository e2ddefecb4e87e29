"""Files of shapes in the window."""

from tests.test_core.shape_samples import box, collection, feature, write


def test_geojson_that_is_dropped_on_the_image_is_its_truth(user, striped, tmp_path):
    user.open(striped)
    shapes = feature([box(0, 0, 30, 60)], "<b>Left"), feature([box(30, 0, 69, 60)], "Middle")
    user.drop(write(tmp_path / "drawn.geojson", collection(*shapes)))
    tab = user.metrics.truth
    assert tab.isVisible() and tab.accuracy.text() == "Accuracy 0.900"
    assert "&lt;b&gt;Left" in tab.legend.text()
