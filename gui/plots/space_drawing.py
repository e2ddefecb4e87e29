"""Drawing what is in the color space: the cloud, the borders, the pulls and a pixel's figures."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from core.base.arrays import Floats
from core.images.srgb import as_rgb
from core.render.animation import Animation, RunState
from core.render.point_cloud import dots_picture
from core.render.projection import cluster_borders
from core.render.visible_labels import pull_strengths
from gui.canvas.markers import Markers, draw_marker, marker_radius, polyline
from gui.plots.space_layout import SpaceLayout
from gui.widgets.basic import q_color, q_image
from gui.widgets.theme import theme

_PULL_LINES = 200  # Shared among the prototypes.
_MOST_LISTED = 8


@dataclass(frozen=True, eq=False)
class Moment:
    """A run, as it is to be drawn now."""

    animation: Animation
    state: RunState
    markers: Markers
    shows_pulls: bool = True

    @property
    def assignment(self) -> object:
        """The same for as long as the clusters and the selection are."""
        return self.animation, self.state.assigned.tobytes(), self.markers.selected


def draw_backdrop(
    painter: QPainter, layout: SpaceLayout, moment: Moment | None, detail: float
) -> None:
    """The axes and the cloud."""
    painter.fillRect(layout.box, theme().panel)
    painter.setPen(theme().line)
    painter.drawRect(layout.box.adjusted(0, 0, -1, -1))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, layout.solid)
    layout.draw_grid(painter)
    painter.drawImage(layout.box, _cloud_image(layout, moment, detail))
    layout.draw_labels(painter)


def _cloud_image(layout: SpaceLayout, moment: Moment | None, detail: float) -> QImage:
    """With `detail` pixels for each of the layout's."""
    cloud, box = layout.framing.cloud, layout.box
    colors, rim = cloud.colors, theme().faint
    order = np.argsort(layout.depths) if layout.solid else np.arange(len(colors))[::-1]
    if moment and layout.viewpoint.by_cluster:
        colors = moment.markers.rings[moment.animation.cloud_clusters(moment.state)]
    if moment and (selected := sorted(moment.markers.selected)):
        pulls = pull_strengths(moment.animation, moment.state, cloud.features, selected)
        # Paler and not clearer, or many faint dots on one spot would add up to a strong one.
        paper, shares = _rgb(theme().panel), (0.14 + 0.86 * pulls**2)[:, None]
        colors, rim = (
            np.rint(colors * shares + paper * (1 - shares)).astype(np.uint8),
            theme().window,
        )
        order = order[np.argsort(pulls[order], kind="stable")]
    places = (layout.dots[order] - (box.left(), box.top())) * detail
    size = max(round(box.width() * detail), 1), max(round(box.height() * detail), 1)
    radius = detail * min(max(min(box.width(), box.height()) / 280, 1.1), 2.4)
    dots = dots_picture(places, colors[order], size, radius, as_rgb(_rgb(rim)))
    return q_image(dots, premultiplied=True)


def _rgb(color: QColor) -> Floats:
    return np.array([color.red(), color.green(), color.blue()], float)


def border_lines(layout: SpaceLayout, moment: Moment) -> list[QLineF]:
    """Only where the plane is the whole space, since elsewhere no line would be true."""
    if moment.animation.sampled.space.dimensions > 2:
        return []
    places, middle = layout.places(moment.state.assigned), layout.box.center().toTuple()
    reach = np.abs(places - middle).max() * 2 + layout.box.width() + layout.box.height()
    return [QLineF(*ends) for ends in cluster_borders(places, reach).reshape(-1, 4).tolist()]


def pulling_dots(layout: SpaceLayout, moment: Moment) -> dict[int, Floats]:
    """By prototype: a few of the dots that pull on it, more of those that pull harder."""
    wanted = sorted(moment.markers.selected or range(moment.animation.run.k))
    chosen = moment.animation.pulling_points(
        moment.state, wanted, min(_PULL_LINES // len(wanted) + 1, 48)
    )
    pairs = zip(wanted, chosen, strict=True)
    return {index: layout.dots[dots] for index, dots in pairs if not moment.markers.locked[index]}


def draw_pulls(
    painter: QPainter, layout: SpaceLayout, moment: Moment, dots: dict[int, Floats]
) -> None:
    places = layout.places(moment.state.prototypes)
    for index, ends in dots.items():
        color = q_color(moment.markers.rings[index])
        color.setAlpha(170)
        painter.setPen(QPen(color, 0))
        painter.drawLines([QLineF(*places[index], *end) for end in ends.tolist()])


def draw_targets(painter: QPainter, layout: SpaceLayout, moment: Moment) -> None:
    """An arrow from where each prototype was to where the update takes it."""
    assert moment.state.targets is not None
    size = marker_radius(painter)
    pairs = zip(
        layout.places(moment.state.assigned), layout.places(moment.state.targets), strict=True
    )
    for index, (start, target) in enumerate(pairs):
        if (length := np.linalg.norm(target - start)) < 3 * size:
            continue
        along = (target - start) / length * size
        tip, side = target - 1.5 * along, along[::-1] * (0.8, -0.8)
        arrow = polyline(
            np.array([start, tip, tip - 1.5 * along + side, tip, tip - 1.5 * along - side])
        )
        for color, width in ((theme().panel, 0.8), (q_color(moment.markers.rings[index]), 0.4)):
            painter.setPen(
                QPen(color, width * size, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            )
            painter.drawPolyline(arrow)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QPointF(*target), 0.6 * size, 0.6 * size)


def probe_rows(moment: Moment, point: Floats) -> list[tuple[int, float, float]]:
    """A prototype, its distance and the point's weight on it: the nearest, and any selected."""
    distances = np.linalg.norm(moment.state.assigned - point, axis=1)
    features = np.array(point[:, None], np.float32)
    weights = moment.animation.weights(moment.state, features, range(len(distances)))[:, 0]
    order = sorted(
        range(len(distances)), key=lambda i: (i not in moment.markers.selected, distances[i])
    )
    listed = sorted(order[:_MOST_LISTED], key=lambda i: (distances[i], -weights[i]))
    return [(index, distances[index], weights[index]) for index in listed]


def draw_probe(
    painter: QPainter, layout: SpaceLayout, moment: Moment | None, point: Floats
) -> None:
    """Where one pixel lies, and a card of its figures in the corner farthest from it."""
    place, size = QPointF(*layout.places(point)), marker_radius(painter)
    rows = probe_rows(moment, point) if moment else []
    painter.setPen(QPen(theme().faint, 1, Qt.PenStyle.DashLine))
    for index, *_ in rows:
        assert moment
        painter.drawLine(place, QPointF(*layout.places(moment.state.assigned[index])))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for color, width in ((theme().panel, 4), (theme().text, 1.6)):
        painter.setPen(QPen(color, width))
        painter.drawEllipse(place, size, size)
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            painter.drawLine(place + QPointF(x, y) * size, place + QPointF(x, y) * 2 * size)
    if moment:
        _draw_card(painter, layout.box, place, moment.markers, rows)


def _draw_card(
    painter: QPainter,
    box: QRectF,
    avoided: QPointF,
    markers: Markers,
    rows: list[tuple[int, float, float]],
) -> None:
    line = painter.fontMetrics().height() + 1
    rows = rows[: max(int(0.7 * box.height() / line) - 1, 2)]
    card = QRectF(0, 0, 10.2 * line, (len(rows) + 1.5) * line)
    inner = box.adjusted(8, 8, -8, -line - 8)
    card.moveTopRight(inner.topRight())
    if card.adjusted(-20, -20, 20, 20).contains(avoided):
        card.moveBottomLeft(inner.bottomLeft())
    painter.setPen(QPen(theme().line, 1))
    painter.setBrush(theme().window)
    painter.drawRoundedRect(card, 6, 6)
    texts = [(str(index + 1), f"{far:.4g}", _weight_text(weight)) for index, far, weight in rows]
    for number, cells in enumerate([("", "Distance", "Weight"), *texts]):
        top = card.top() + (number + 0.25) * line
        painter.setPen(theme().text if number else theme().faint)
        for text, right in zip(cells, (2.3, 5.9, 9.8), strict=True):
            spot = QRectF(card.left(), top, right * line, line)
            painter.drawText(
                spot, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text
            )
        if number:
            center = QPointF(card.left() + 0.75 * line, top + line / 2)
            draw_marker(painter, center, line / 4.5, markers, rows[number - 1][0])


def _weight_text(weight: float) -> str:
    return format(weight, ".1e" if 0 < weight < 0.001 else ".3g" if weight < 1000 else ",.0f")
