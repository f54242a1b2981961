"""YOLO segmentation: a text file for each image, with a class and normalised points on each line."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from coarsely.core.classes import BACKGROUND
from coarsely.core.dataset import SPLITS, Dataset, Sample, Split
from coarsely.core.errors import CoarselyError
from coarsely.core.files import read_text
from coarsely.core.images import Size
from coarsely.core.limits import MAX_VERTICES, check_vertices
from coarsely.formats import legends
from coarsely.formats.documents import check_bytes, load_yaml, peek
from coarsely.formats.drawings import Drawing, assemble
from coarsely.formats.exporting import Export, by_split
from coarsely.formats.pairing import pair
from coarsely.formats.tree import Tree
from coarsely.formats.vocabulary import fold
from coarsely.labels import shapes
from coarsely.labels.shapes import Patch, Shape
from coarsely.labels.tracing import trace

_LINE = re.compile(r"\d+(\.0*)?([ \t,;]+-?[\d.,eE+-]+){4}")
_FILES_LOOKED_AT = 200
_MOST_BYTES = 200 * MAX_VERTICES


def find(tree: Tree) -> list[Path]:
    stems = {fold(path.stem) for path in tree.pictures}
    texts = [p for p in tree.with_suffix(".txt") if fold(p.stem) in stems or tree.place(p).role == "masks"]
    texts = [path for path in texts if path.name.lower() not in legends.NAMES and tree.wanted(path)]
    starts = [peek(path)[:200] for path in texts[:: max(1, len(texts) // _FILES_LOOKED_AT)]]
    looks_right = any(_LINE.match(start) and re.search(r"\d[.,]\d|\s\.\d", start) for start in starts)
    return texts if looks_right or (texts and _settings_file(tree)) else []


def _settings_file(tree: Tree) -> Path | None:
    candidates = [*tree.named("data.yaml", "dataset.yaml"), *tree.with_suffix(".yaml", ".yml")]
    return next((path for path in candidates if re.search(r"\bnames['\"]?\s*:", peek(path))), None)


def read(tree: Tree, found: list[Path]) -> Dataset:
    names: dict[int, str] = {}
    splits: dict[Path, Split] = {}
    if path := _settings_file(tree):
        with tree.reading(path, "YOLO's settings"):
            settings = load_yaml(path)
            if "kpt_shape" in settings:
                raise CoarselyError(f"{path}: describes poses, not outlines. Export for segmentation.")
            names, splits = legends.numbered(settings["names"]), _listed_splits(tree, path, settings)
    else:
        names = legends.find(tree).by_value
    drawings = []
    for image, labels in pair(tree, tree.pictures, found).items():
        with tree.reading(labels, "YOLO's labels"):
            drawings.append(Drawing(labels, image, _shapes(labels, names), split=splits.get(image)))
    unnamed = sorted({shape.name for drawing in drawings for shape in drawing.shapes} if not names else (), key=int)
    if unnamed:
        tree.notes.append("No data.yaml or classes.txt names the classes, so they are named by their numbers.")
    return assemble(tree, drawings, [*names.values(), *unnamed], objects=True)


def _listed_splits(tree: Tree, path: Path, settings: dict[str, Any]) -> dict[Path, Split]:
    """Splits that are given as lists of images. Where one image is in several, the first has it."""
    splits: dict[Path, Split] = {}
    for split in reversed(SPLITS):
        if isinstance(entry := settings.get(split), str) and entry.lower().endswith(".txt"):
            for listing in tree.named(re.split(r"[/\\]", entry)[-1].lower()):
                splits |= {tree.find(line, path): split for line in read_text(listing).split("\n") if line.strip()}
    return splits


def _shapes(path: Path, names: dict[int, str]) -> list[Shape]:
    check_bytes(path, _MOST_BYTES)
    drawn = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        decimal_comma = "." not in line and re.search(r"[ \t;]", line)
        cells = line.replace(",", "." if decimal_comma else " ").replace(";", " ").split(maxsplit=2 * MAX_VERTICES + 4)
        check_vertices(path, len(cells) // 2 - 1)
        where, values = f"{path}, line {number}", np.array(cells, float)
        if len(values) < 5 or not np.abs(values[1:] - 0.5).max() < 1:
            raise CoarselyError(f"{where}: is not a class followed by points between 0 and 1. Export it again.")
        if not values[0].is_integer() or values[0] < 0 or (names and values[0] not in names):
            raise CoarselyError(f"{where}: the class {values[0]:g} is not among the {len(names)} names. Add it.")
        name = names.get(int(values[0]), str(int(values[0])))
        if len(values) > 6:  # A value left over after the pairs is a confidence.
            drawn.append(Shape(name, _polygon, values[1 : len(values) - 1 + len(values) % 2]))
        else:
            x, y, width, height = values[1:5]
            box = shapes.corners(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            drawn.append(Shape(name, _polygon, box, is_box=True))
    return drawn


def _polygon(points: shapes.Points, size: Size) -> Patch:
    return shapes.polygon(shapes.coordinates(points) * size[::-1], size)


def write(dataset: Dataset, folder: Path, editable: bool) -> None:
    places: dict[str, str] = {}
    for split, export in by_split(dataset, folder, editable):
        export.each("images", partial(_write_labels, export))
        places[split or "train"] = f"{split}/images" if split else "images"
    first = places.get("train") or next(iter(places.values()))
    settings = {"train": first, "val": first, **places, "names": dict(enumerate(export.names))}
    replace(export, folder=folder).put("data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False))


def _write_labels(export: Export, sample: Sample) -> None:
    if sample.labels:
        background = export.names.index(BACKGROUND) if BACKGROUND in export.names else None
        lines = [
            " ".join(
                [str(export.position(value)), *(f"{share:.6f}" for share in (ring / sample.image.size[::-1]).flat)]
            )
            for value, ring in trace(sample.mask(), exact=not export.editable, undrawn=background)
        ]
        export.put(f"labels/{sample.name}.txt", "".join(f"{line}\n" for line in lines))
