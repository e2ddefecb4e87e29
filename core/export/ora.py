"""OpenRaster, which GIMP and Krita open as layers."""

import shutil
import zipfile
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

from core.base.parallel import checkpoint
from core.export.layers import ALL_LABELS, all_layers, stacked_layers, write_layer, write_layers
from core.export.png import write_png
from core.export.soft_layers import write_composite
from core.images.viewport import thumbnail
from core.pipeline.class_map import ClassMap


def write_ora(path: Path, class_map: ClassMap, hidden: Collection[int] = ()) -> None:
    """Of the soft layers if those were just written beside `path`, and otherwise of the exact."""
    image, is_soft = class_map.image, path.with_name("soft").exists()
    # Exact layers do not overlap, so they stay in the order of their numbers unless it was changed.
    is_ordered = is_soft or any(one.depth is not None for one in class_map.classes)
    layers = {one.label: one for one in (stacked_layers if is_soft else all_layers)(class_map)}
    from_top = [one.label for one in stacked_layers(class_map)][::-1] if is_ordered else layers
    root = ElementTree.Element("image", version="0.0.5", w=str(image.width), h=str(image.height))
    stack = ElementTree.SubElement(root, "stack")
    scratch, folder = path.with_name("ora-parts"), path.with_name("soft" if is_soft else "layers")
    scratch.mkdir()
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        if not folder.exists():
            write_layers(folder := scratch / "layers", class_map)
        archive.writestr("mimetype", "image/openraster")
        for layer in map(layers.__getitem__, from_top):
            checkpoint()
            source = f"data/{layer.label}.png"
            title = "".join(filter(str.isprintable, layer.name))
            element = ElementTree.SubElement(stack, "layer", name=title, src=source, x="0", y="0")
            if is_soft and layer.label in hidden:
                element.set("visibility", "hidden")
            archive.write(folder / layer.file_name, source)
        archive.writestr("stack.xml", ElementTree.tostring(root, "utf-8", xml_declaration=True))
        if is_soft:
            write_composite(scratch / "merged", class_map, hidden)
        else:
            write_layer(scratch / "merged", class_map, ALL_LABELS)
        archive.write(scratch / "merged", "mergedimage.png")
        small = thumbnail(image, min(max(image.width, image.height), 256))
        write_png(scratch / "small", small.shape, lambda top, bottom: small[top:bottom])
        archive.write(scratch / "small", "Thumbnails/thumbnail.png")
    shutil.rmtree(scratch)
