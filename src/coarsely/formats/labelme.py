"""LabelMe: a JSON file for each image."""

import base64
import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from coarsely.core.dataset import Dataset, Sample
from coarsely.core.errors import CoarselyError
from coarsely.core.files import read_text
from coarsely.core.images import ImageFile, Size, open_images, open_picture
from coarsely.core.limits import check_vertices
from coarsely.formats.documents import has_key, load_json, text_of
from coarsely.formats.drawings import Drawing, assemble, recorded_size
from coarsely.formats.exporting import Export, by_split, file_name
from coarsely.formats.tree import Tree
from coarsely.labels import shapes
from coarsely.labels.shapes import Patch, Shape
from coarsely.labels.tracing import trace


def find(tree: Tree) -> list[Path]:
    return tree.documents(".json", lambda text: has_key(text, "shapes", "imagePath") and not has_key(text, "images"))


def read(tree: Tree, found: list[Path]) -> Dataset:
    siblings = {path.with_suffix(".json"): path for path in tree.pictures}
    if not tree.document:  # A file that was cut short may not look like LabelMe's, but its place gives it away.
        found = sorted(
            {*found, *(path for path in tree.with_suffix(".json") if path in siblings and tree.wanted(path))}
        )
    drawings, declared, tags = [], list[str](), 0
    for path in found:
        with tree.reading(path, "LabelMe's JSON"):
            fields = load_json(path)
            size = recorded_size(path, fields.get("imageHeight"), fields.get("imageWidth"))
            drawn = [shape for entry in fields["shapes"] for shape in _shapes(entry, path)]
            drawings.append(Drawing(path, _image(tree, path, fields, siblings), drawn, size))
            tags += sum(map(bool, (fields.get("flags") or {}).values()))
    for listing in tree.named("labels.txt"):
        with tree.reading(listing, "a list of classes"):
            declared += filter(str.strip, read_text(listing).split("\n"))
    return assemble(tree, drawings, declared, tags=tags)


def _image(tree: Tree, path: Path, fields: dict[str, Any], siblings: dict[Path, Path]) -> Path | ImageFile:
    """The image that the file names; or, if files were renamed since, the one beside it or inside it."""
    beside, inside = siblings.get(path), fields.get("imageData")
    try:
        named = tree.find(fields.get("imagePath") or path.stem, path)
    except CoarselyError:
        if beside:
            return beside
        if not inside:
            raise
    else:
        own = named.with_suffix(".json")
        if own == path or not (beside or own.exists()):
            return named
        if not inside:
            if beside:
                raise CoarselyError(f"{path}: names {named} but lies beside {beside}. Correct its imagePath.")
            return named
    content = base64.b64decode(inside)
    with open_picture(content, path) as picture:
        return open_images(content, f"{path}.{str(picture.format).lower()}")[0]


def _shapes(entry: dict[str, Any], path: Path) -> list[Shape]:
    name, points, kind = text_of(entry["label"]), entry["points"], entry.get("shape_type") or "polygon"
    check_vertices(path, len(points))
    pairs = shapes.coordinates(points)
    match kind.strip().lower():
        case "polygon":
            return [Shape(name, shapes.polygon, pairs)]
        case "line" | "linestrip":
            return [Shape(name, shapes.stroke, pairs)]
        case "point" | "points":
            return [Shape(name, shapes.stroke, pair) for pair in pairs]
        case "circle":
            radius = float(np.linalg.norm(pairs[1] - pairs[0]))
            return [Shape(name, shapes.polygon, shapes.ellipse_outline(pairs[0, 0], pairs[0, 1], radius, radius))]
        case "rectangle":
            return [Shape(name, shapes.polygon, shapes.corners(*pairs.min(0), *pairs.max(0)), is_box=True)]
        case "oriented_rectangle" | "rotation":
            return [Shape(name, shapes.polygon, pairs, is_box=True)]
        case "mask":
            return [Shape(name, _bitmap, (int(pairs[0, 1]), int(pairs[0, 0]), base64.b64decode(entry["mask"])))]
    raise ValueError(f"the shape type {kind!r} is unknown")


def _bitmap(data: tuple[int, int, bytes], size: Size) -> Patch:
    with open_picture(data[2], "a mask shape") as picture:
        return Patch(data[0], data[1], np.atleast_3d(np.asarray(picture))[..., 0] > 0).within(size)


def write(dataset: Dataset, folder: Path, editable: bool) -> None:
    for _, export in by_split(dataset, folder, editable):
        export.each(".", partial(_write_sample, export))
        export.put("labels.txt", "\n".join(export.names) + "\n")


def _write_sample(export: Export, sample: Sample) -> None:
    if not sample.labels:
        return
    entries: list[dict[str, Any]] = [
        {"label": export.names[export.position(value)], "points": ring.tolist(), "shape_type": "polygon"}
        | {"group_id": None, "description": "", "flags": {}}
        for value, ring in trace(sample.mask(), exact=not export.editable)
    ]
    height, width = sample.image.size
    fields = {"version": "5.5.0", "flags": {}, "shapes": entries, "imagePath": file_name(sample).rpartition("/")[2]}
    export.put(
        f"{sample.name}.json", json.dumps(fields | {"imageData": None, "imageHeight": height, "imageWidth": width})
    )
