"""Pascal VOC, which is also how CVAT exports masks."""

import re
from functools import partial
from pathlib import Path

from coarsely.core.dataset import Dataset, Sample
from coarsely.core.masks import mask_png
from coarsely.formats import legends, split_lists
from coarsely.formats.exporting import Export
from coarsely.formats.legends import Legend
from coarsely.formats.masked import assemble, nearest_legend
from coarsely.formats.pairing import pair
from coarsely.formats.tree import Tree

_PASCAL = (
    "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse motorbike person "
    "pottedplant sheep sofa train tvmonitor"
)


def find(tree: Tree) -> list[Path]:
    return [] if tree.document else tree.folders("segmentationclass")


def read(tree: Tree, _: list[Path]) -> Dataset:
    masks = tree.under("segmentationclass")
    others = [path for path in tree.pictures if tree.place(path).role != "masks"]
    images = tree.under("jpegimages") or others
    pairs = pair(tree, images, masks)
    split_lists.apply(tree, [p for p in tree.with_suffix(".txt") if p.parent.name.lower() == "segmentation"], images)
    legend_of = nearest_legend(listings := legends.files(tree))
    if not listings and all(re.fullmatch(r"20\d\d_\d{6}", path.stem) for path in masks):
        pascal = Legend("Pascal VOC", dict(enumerate(_PASCAL.split())))
        legend_of = lambda _: pascal  # noqa: E731
    return assemble(tree, images, pairs, legend_of, void_255=True)


def write(dataset: Dataset, folder: Path, editable: bool) -> None:
    export = Export.of(dataset, folder, editable)
    export.each("JPEGImages", partial(_write_mask, export))
    (folder / "SegmentationClass").mkdir(exist_ok=True)
    colours = (",".join(map(str, dataset.classes.palette[position])) for position in range(len(export.names)))
    lines = (f"{name}:{colour}::\n" for name, colour in zip(export.names, colours, strict=True))
    export.put("labelmap.txt", "# label:color_rgb:parts:actions\n" + "".join(lines))
    for split in {sample.split for sample in dataset}:
        names = "".join(f"{sample.name}\n" for sample in export.dataset.split(split))
        export.put(f"ImageSets/Segmentation/{split or 'default'}.txt", names)


def _write_mask(export: Export, sample: Sample) -> None:
    if sample.labels:
        export.put(f"SegmentationClass/{sample.name}.png", mask_png(sample.mask(), export.dataset.classes))
