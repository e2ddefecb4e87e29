"""Turning what a painter draws into SVG that other programs show properly, and that into PNG."""

import re
from collections.abc import Callable
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QImage, QPainter, QTransform
from PySide6.QtSvg import QSvgGenerator, QSvgRenderer

_POINT = re.compile(r"(-?[\d.]+(?:e[-+]?\d+)?),(-?[\d.]+(?:e[-+]?\d+)?)")

ElementTree.register_namespace("", "http://www.w3.org/2000/svg")
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def drawn_as_svg(
    draw: Callable[[QPainter, QRectF], None], title: str, size: QSize, resolution: int
) -> bytes:
    area, buffer, drawing = QRect(0, 0, size.width(), size.height()), QBuffer(), QSvgGenerator()
    drawing.setOutputDevice(buffer)
    drawing.setTitle(title)
    drawing.setSize(size)
    drawing.setViewBox(area)
    drawing.setResolution(resolution)
    with QPainter(drawing) as painter:
        draw(painter, QRectF(area))
    return _with_plain_strokes(bytes(buffer.data().data()))


def png_of(svg: bytes, size: QSize) -> bytes:
    """Drawn from the SVG, its lines thicken with its size."""
    image = QImage(size, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(svg).render(painter)
    image.save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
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
