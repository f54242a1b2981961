"""CVAT's XML, for images and for video frames. Its mask export is read as Pascal VOC."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from coarsely.core.dataset import Dataset, Sample
from coarsely.core.images import Size
from coarsely.core.limits import check_size, check_vertices
from coarsely.formats.documents import load_xml
from coarsely.formats.drawings import Drawing, assemble, recorded_size
from coarsely.formats.exporting import Export, by_split, file_name
from coarsely.formats.tree import Tree
from coarsely.formats.vocabulary import split_named
from coarsely.labels import shapes
from coarsely.labels.shapes import Patch, Shape

_KIND = "CVAT's XML"


def find(tree: Tree) -> list[Path]:
    return tree.documents(".xml", lambda text: "<annotations" in text or "<!ENTITY" in text)


def read(tree: Tree, found: list[Path]) -> Dataset:
    drawings, declared, tags = [], list[str](), 0
    for path in found:
        with tree.reading(path, _KIND):
            root = load_xml(path)
            declared += [name.text or "" for name in root.iterfind("meta/*/labels/label/name")]
            for image in [*root.iterfind("image"), *_frames(root)]:
                with tree.reading(f"{path}, at {image.get('name')}", _KIND):
                    tags += len(image.findall("tag"))
                    ordered = sorted(image, key=lambda element: float(element.get("z_order", 0)))
                    split = split_named(image.get("subset", ""))
                    # CVAT lists every image of a task, whether or not anyone has looked at it.
                    if drawn := [shape for element in ordered for shape in _shapes(element, path)]:
                        size = recorded_size(path, image.get("height"), image.get("width"))
                        file = tree.find(f"{image.get('subset', '.')}/{image.attrib['name']}", path, split)
                        drawings.append(Drawing(path, file, drawn, size, split))
    return assemble(tree, drawings, declared, tags=tags)


def _frames(root: Element) -> Iterator[Element]:
    """Tracks, regrouped as images. An export holds every frame of a track, interpolated ones included."""
    frames: dict[tuple[str, int], list[Element]] = defaultdict(list)
    for track in root.iterfind("track"):
        for element in track:
            if element.get("outside") != "1":
                element.set("label", track.attrib["label"])
                frames[track.get("subset", "."), int(element.attrib["frame"])].append(element)
    for (subset, number), elements in frames.items():
        image = Element("image", name=f"frame_{number:06d}", subset=subset)
        image.extend(elements)
        yield image


def _shapes(element: Element, path: Path) -> list[Shape]:
    def numbers(keys: str) -> list[float]:
        return [float(element.attrib[key]) for key in keys.split()]

    if element.tag in ("tag", "attribute"):
        return []
    name, rotation = element.attrib["label"], float(element.get("rotation", 0))
    match element.tag:
        case "polygon" | "polyline" | "points":
            check_vertices(path, element.attrib["points"].count(";"))
            pairs = shapes.coordinates([pair.split(",") for pair in element.attrib["points"].strip("; ").split(";")])
            if element.tag == "points":
                return [Shape(name, shapes.stroke, pair) for pair in pairs]
            return [Shape(name, shapes.polygon if element.tag == "polygon" else shapes.stroke, pairs)]
        case "ellipse":
            x, y, across, down = numbers("cx cy rx ry")
            return [Shape(name, shapes.polygon, shapes.ellipse_outline(x, y, across, down, rotation))]
        case "mask":
            top, left, height, width = map(round, numbers("top left height width"))
            check_size(path, height, width)
            return [Shape(name, _bitmap, (top, left, height, width, element.attrib["rle"]))]
        case "box":
            pairs = shapes.coordinates(shapes.corners(*numbers("xtl ytl xbr ybr")))
            return [
                Shape(name, shapes.polygon, shapes.turned(pairs - pairs.mean(0), pairs.mean(0), rotation), is_box=True)
            ]
        case "cuboid" | "skeleton":
            listed = [value for key, value in element.items() if key[0] in "xy" and key[-1] in "12"]
            listed += [number for part in element.iter("points") for number in part.attrib["points"].split(",")]
            pairs = shapes.coordinates(listed)
            return [Shape(name, shapes.polygon, shapes.corners(*pairs.min(0), *pairs.max(0)), is_box=True)]
    raise ValueError(f"the shape <{element.tag}> is unknown")


def _bitmap(data: tuple[int, int, int, int, str], size: Size) -> Patch:
    top, left, height, width, runs = data
    bitmap = shapes.from_runs(np.array(runs.split(","), np.int64), height * width)
    return Patch(top, left, bitmap.reshape(height, width)).within(size)


def write(dataset: Dataset, folder: Path, editable: bool) -> None:
    for _, export in by_split(dataset, folder, editable):
        root = Element("annotations")
        SubElement(root, "version").text = "1.1"
        task = SubElement(SubElement(root, "meta"), "task")
        SubElement(task, "size").text, SubElement(task, "mode").text = str(len(export.dataset)), "annotation"
        labels = SubElement(task, "labels")
        for position, name in enumerate(export.names):
            label = SubElement(labels, "label")
            for key, text in (
                ("name", name),
                ("color", export.hex_colour(position)),
                ("type", "any"),
                ("attributes", ""),
            ):
                SubElement(label, key).text = text
        for number, image in enumerate(export.each("images", partial(_image, export))):
            image.set("id", str(number))
            root.append(image)
        ElementTree.indent(root)
        export.put("annotations.xml", ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _image(export: Export, sample: Sample) -> Element:
    image = Element("image", name=file_name(sample), width=str(sample.image.size[1]), height=str(sample.image.size[0]))
    for position, bitmap in export.regions(sample.mask()) if sample.labels else ():
        patch = shapes.cropped(bitmap)
        box = {"left": patch.left, "top": patch.top, "width": patch.bitmap.shape[1], "height": patch.bitmap.shape[0]}
        fields = {"label": export.names[position], "source": "auto" if export.editable else "file", "occluded": 0}
        fields |= {"rle": ", ".join(map(str, shapes.to_runs(patch.bitmap.ravel()))), **box, "z_order": 0}
        SubElement(image, "mask", {key: str(value) for key, value in fields.items()})
    return image
