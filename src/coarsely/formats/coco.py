"""COCO: polygons, and run lengths both plain and compressed."""

import json
import re
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from coarsely.core.classes import BACKGROUND
from coarsely.core.dataset import Dataset, Sample, Split
from coarsely.core.errors import CoarselyError
from coarsely.core.images import Size
from coarsely.core.limits import check_vertices
from coarsely.formats.documents import has_key, load_json, text_of
from coarsely.formats.drawings import Drawing, assemble, recorded_size
from coarsely.formats.exporting import Export, by_split, file_name
from coarsely.formats.tree import Tree
from coarsely.formats.vocabulary import split_named
from coarsely.labels import shapes
from coarsely.labels.shapes import Patch, Shape

_KIND = "COCO's JSON"

warnings.filterwarnings("ignore", "__array__ implementation", DeprecationWarning, "pycocotools")


def find(tree: Tree) -> list[Path]:
    def looks_right(text: str) -> bool:
        listed = has_key(text, "category_id", "categories", "file_name") and has_key(text, "images", "annotations")
        return text.startswith("{") and listed and not has_key(text, "caption", "segments_info")

    return tree.documents(".json", looks_right)


def read(tree: Tree, found: list[Path]) -> Dataset:
    drawings: dict[Path, Drawing] = {}
    declared: list[str] = []
    for path in found:
        if _split(tree, path) not in tree.options.skipped:
            with tree.reading(path, _KIND):
                declared += _read_file(tree, path, drawings)
    return assemble(tree, list(drawings.values()), declared, objects=True)


def _split(tree: Tree, path: Path) -> Split | None:
    return tree.place(path).split or (None if tree.document else split_named(path.stem))


def _read_file(tree: Tree, path: Path, drawings: dict[Path, Drawing]) -> list[str]:
    """Add to `drawings`, since one image's shapes may be spread over files. Returns the classes."""
    fields, split = load_json(path), _split(tree, path)
    names = {text_of(category["id"]): text_of(category["name"]) for category in fields["categories"]}
    drawn: dict[str, list[Shape]] = {text_of(image["id"]): [] for image in fields["images"]}
    if len(drawn) < len(fields["images"]) or len(names) < len({(c["id"], c["name"]) for c in fields["categories"]}):
        raise CoarselyError(f"{path}: two images or two categories share an id, as after a bad merge. Renumber them.")
    for entry in fields.get("annotations") or []:
        image, category = text_of(entry["image_id"]), text_of(entry["category_id"])
        if image not in drawn or category not in names:
            missing = f"image {image}" if image not in drawn else f"category {category}"
            tree.problems.append(f"{path}: an annotation refers to {missing}, which is not listed. Export it again.")
        elif shape := _shape(names[category], entry, path):
            drawn[image].append(shape)
    for image in fields["images"]:
        if its_shapes := drawn[text_of(image["id"])]:
            with tree.reading(path, _KIND):
                file = tree.find(image["file_name"], path, split)
                size = _frame(recorded_size(path, image.get("height"), image.get("width")), its_shapes, tree, file)
                drawings.setdefault(file, Drawing(path, file, [], size, split)).shapes.extend(its_shapes)
    # Roboflow lists the project itself as a category, above the real ones.
    parents = {c.get("supercategory") for c in fields["categories"] if c.get("supercategory") != c["name"]}
    return [name for name in names.values() if name not in parents]


def _frame(size: Size | None, drawn: list[Shape], tree: Tree, file: Path) -> Size | None:
    """Label Studio's COCO export records a turned photo's stored size, beside points on the photo as it is shown."""
    if size:
        parts = (part for shape in drawn if shape.draw is shapes.polygons for part in shape.data)
        axis = int(size[0] < size[1])
        if any(max(part[axis::2]) > 1.05 * min(size) + 2 for part in parts if not isinstance(part[0], list)):
            return None if tree.open(file)[0].size == size[::-1] and tree.open(file)[0].orientation >= 5 else size
    return size


def _shape(name: str, entry: dict[str, Any], path: Path) -> Shape | None:
    outline, area = entry.get("segmentation"), float(entry.get("area") or 0)
    if isinstance(outline, dict):
        return Shape(name, _run_lengths, outline, area=area)
    parts = [part for part in outline if part] if outline and isinstance(outline[0], list) else outline and [outline]
    if parts:
        check_vertices(path, sum(map(len, parts)) // 2)
        return Shape(name, shapes.polygons, parts, area=area)
    if not entry.get("bbox"):
        return None
    left, top, width, height = map(float, entry["bbox"])
    return Shape(name, shapes.polygon, shapes.corners(left, top, left + width, top + height), is_box=True)


def _run_lengths(code: dict[str, Any], size: Size) -> Patch:
    if tuple(code["size"]) != size:
        raise ValueError(f"a mask has the size {code['size']}, and its image {list(size)}")
    counts = code["counts"]
    if not isinstance(counts, str):
        return shapes.cropped(shapes.from_runs(np.array(counts, np.int64), size[0] * size[1]).reshape(size, order="F"))
    # pycocotools trusts its input: it reads past a cut code, and leaves the rest of a short one uninitialised.
    if re.fullmatch("[0-o]*[0-O]", counts) and not re.search("[P-o]{6}", counts):
        bitmap = coco_mask.decode({"size": list(size), "counts": counts.encode()})
        if coco_mask.encode(bitmap)["counts"].decode() == counts:
            patch = shapes.cropped(bitmap.T.view(bool))
            return Patch(patch.left, patch.top, patch.bitmap.T)
    raise ValueError("a mask's compressed run lengths do not add up to its size")


def write(dataset: Dataset, folder: Path, editable: bool) -> None:
    for split, part in by_split(dataset, folder, editable):
        export = replace(part, folder=folder)
        home = f"images/{split or 'default'}"  # Where CVAT looks for them.
        each = export.each(home, partial(_annotations, export), tables=home)
        images = [
            {"id": number, "file_name": file_name(s), "height": s.image.size[0], "width": s.image.size[1]}
            for number, s in enumerate(export.dataset, 1)
        ]
        entries = [entry | {"image_id": number} for number, its in enumerate(each, 1) for entry in its]
        fields = {
            "info": {},
            "licenses": [],
            "categories": [{"id": n, "name": name, "supercategory": ""} for n, name in enumerate(export.names, 1)],
            "images": images,
            "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
        }
        export.put(f"annotations/instances_{split or 'default'}.json", json.dumps(fields))


def _annotations(export: Export, sample: Sample) -> list[dict[str, Any]]:
    regions = export.regions(sample.mask()) if sample.labels else ()
    entries = []
    for position, bitmap in regions:
        # An image with no annotation at all would come back as unlabelled.
        if export.names[position] != BACKGROUND or bitmap.all():
            code = coco_mask.encode(np.asfortranarray(bitmap.view(np.uint8)))
            entry = {
                "category_id": position + 1,
                "area": int(coco_mask.area(code)),
                "bbox": coco_mask.toBbox(code).tolist(),
            }
            entries.append(
                entry | {"iscrowd": 0, "segmentation": {"size": code["size"], "counts": code["counts"].decode()}}
            )
    return entries
