"""Cityscapes, with its 19 evaluated classes. gtCoarse gives rough labels to the images that have no fine ones."""

import re
from dataclasses import replace
from pathlib import Path
from statistics import median

from coarsely.core.classes import IGNORE
from coarsely.core.dataset import Dataset
from coarsely.core.errors import collecting
from coarsely.formats import legends
from coarsely.formats.legends import Legend
from coarsely.formats.masked import assemble
from coarsely.formats.pairing import pair
from coarsely.formats.tree import Tree
from coarsely.labels.geometry import measure

_NAMES = (
    *("road", "sidewalk", "building", "wall", "fence", "pole", "traffic light", "traffic sign", "vegetation"),
    *("terrain", "sky", "person", "rider", "car", "truck", "bus", "train", "motorcycle", "bicycle"),
)
_IDS = (7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33)
_BY_ID = Legend("Cityscapes", dict.fromkeys(range(34), IGNORE) | dict(zip(_IDS, _NAMES, strict=True)))
_BY_TRAIN_ID = Legend("Cityscapes", dict(enumerate([*_NAMES, IGNORE])))
_USUAL_DELTA = 16.0
"""Assumed for coarse labels whose gaps cannot be measured."""
_ENDING = re.compile("_(leftimg8bit|gt(fine|coarse)_label(train)?ids)$", re.IGNORECASE)


def find(tree: Tree) -> list[Path]:
    return [path for path in tree.pictures if (ending := _ENDING.search(path.stem)) and ending[2]]


def read(tree: Tree, found: list[Path]) -> Dataset:
    def stem(path: Path) -> str:
        return _ENDING.sub("", path.stem)

    def is_coarse(path: Path) -> bool:
        return "_gtcoarse_" in path.name.lower()

    def legend_of(mask: Path) -> Legend:
        return _BY_TRAIN_ID if "trainids" in mask.name.lower() else own if own.by_value else _BY_ID

    own = legends.find(tree)  # CVAT exports a project's own classes in this layout.
    ranked = sorted(found, key=lambda path: (not is_coarse(path), "trainids" not in path.name.lower()))
    best = {(tree.place(path).split, tree.place(path).folders, stem(path)): path for path in ranked}
    images = [path for path in tree.pictures if path.stem.lower().endswith("_leftimg8bit")]
    # The coarse labels cover extra images that are a download of their own.
    present = set(map(stem, images))
    masks = [path for path in best.values() if not is_coarse(path) or stem(path) in present]
    if len(masks) < len(best):
        tree.notes.append(f"{len(best) - len(masks)} coarse labels are passed over, as their images are not here.")
    pairs = pair(tree, images, masks, stem)
    dataset = assemble(tree, images, pairs, legend_of, fixed=True)
    coarse = {str(image) for image, mask in pairs.items() if is_coarse(mask)}
    rough = [sample for sample in dataset if sample.image.where in coarse and sample.labels]
    widths = []
    for sample in rough[:: max(1, len(rough) // 8)]:
        with collecting(tree.problems):
            widths.append(measure(sample.mask(), len(dataset.classes)).quality)
    delta = median([width for width in widths if not isinstance(width, str)] or [_USUAL_DELTA])
    samples = (replace(s, quality=delta if s.image.where in coarse else "fine") if s.labels else s for s in dataset)
    return replace(dataset, samples=tuple(samples))
