"""Saving a plot as SVG or PNG."""

import math
import re
from pathlib import Path
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QTransform
from PySide6.QtSvg import QSvgGenerator, QSvgRenderer
from PySide6.QtWidgets import QGraphicsView

from core.base.files import whole_file

_PNG_WIDTH = 1800
_POINT = re.compile(r"(-?[\d.]+(?:e[-+]?\d+)?),(-?[\d.]+(?:e[-+]?\d+)?)")

ElementTree.register_namespace("", "http://www.w3.org/2000/svg")
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def save_view(view: QGraphicsView, title: str, path: Path) -> None:
    """A PNG is drawn from the SVG, so that its lines thicken with its size."""
    data = _with_plain_strokes(_svg(view, title))
    if path.suffix.lower() != ".svg":
        size = view.viewport().size()
        image = QImage(size * math.ceil(_PNG_WIDTH / size.width()), QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            QSvgRenderer(data).render(painter)
        image.save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
        data = bytes(buffer.data().data())
    with whole_file(path) as partial:
        partial.write_bytes(data)


def _svg(view: QGraphicsView, title: str) -> bytes:
    area, buffer, drawing = view.viewport().rect(), QBuffer(), QSvgGenerator()
    drawing.setOutputDevice(buffer)
    drawing.setTitle(title)
    drawing.setSize(area.size())
    drawing.setViewBox(area)
    drawing.setResolution(view.logicalDpiX())
    exporting = [item for item in view.scene().items() if hasattr(item, "setExportMode")]
    for item in exporting:  # Symbols become shapes, and not small bitmaps.
        item.setExportMode(True, {"antialias": True})
    with QPainter(drawing) as painter:
        QGraphicsView.render(view, painter, QRectF(area), area)
    for item in exporting:
        item.setExportMode(False)
    return bytes(buffer.data().data())


def _with_plain_strokes(svg: bytes) -> bytes:
    """Qt draws curves in data units with a "non-scaling" stroke, which many programs scale
    all the same, into a blot. Moving the points to the page's units needs no such stroke."""
    root = ElementTree.fromstring(svg)
    for group in root.iterfind(".//*[@transform]"):
        shapes = [(one, "d" if "d" in one.attrib else "points") for one in group]
        if shapes and all(
            one.get("vector-effect") == "non-scaling-stroke" and key in one.attrib
            for one, key in shapes
        ):
            matrix = QTransform(*map(float, group.attrib.pop("transform")[7:-1].split(",")))
            for shape, key in shapes:
                del shape.attrib["vector-effect"]
                shape.set(key, _mapped(shape.attrib[key], matrix))
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _mapped(points: str, matrix: QTransform) -> str:
    def mapped(match: re.Match[str]) -> str:
        point = matrix.map(QPointF(float(match[1]), float(match[2])))
        return f"{point.x():.2f},{point.y():.2f}"

    return _POINT.sub(mapped, points)
