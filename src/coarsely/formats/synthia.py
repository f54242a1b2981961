"""SYNTHIA: RGB/ beside GT/LABELS/ (16-bit PNGs) or GTTXT/ (text matrices). Its colour pictures are passed over."""

from pathlib import Path

from coarsely.core.classes import IGNORE
from coarsely.core.dataset import Dataset
from coarsely.formats.legends import Legend
from coarsely.formats.masked import assemble
from coarsely.formats.pairing import pair
from coarsely.formats.tree import Tree

_COMMON = (IGNORE, "Sky", "Building", "Road", "Sidewalk", "Fence", "Vegetation", "Pole", "Car")
_RAND = (*_COMMON, "Sign", "Pedestrian", "Cyclist", "Lanemarking", "TrafficLight")
_SEQUENCES = (*_COMMON, "TrafficSign", "Pedestrian", "Bicycle", "Lanemarking", IGNORE, IGNORE, "TrafficLight")
_RAND_CITYSCAPES = (
    *_SEQUENCES[:12],
    *("Motorcycle", "ParkingSlot", "RoadWork", "TrafficLight", "Terrain", "Rider", "Truck", "Bus", "Train", "Wall"),
    "Lanemarking",
)


def find(tree: Tree) -> list[Path]:
    labels = [folder for folder in tree.folders("labels") if folder.parent.name.lower() == "gt"]
    return (labels or tree.folders("gttxt")) if tree.folders("rgb") and not tree.document else []


def read(tree: Tree, folders: list[Path]) -> Dataset:
    images, masks = tree.under("rgb"), [path for folder in folders for path in tree.claim(folder, ".txt")]
    # Only the video sequences keep a folder for each camera; their ids differ from RAND_CITYSCAPES' from 12 up.
    filmed = any("stereo_" in folder.lower() for path in masks for folder in tree.place(path).folders)
    names = _RAND if folders[0].name.lower() == "gttxt" else _SEQUENCES if filmed else _RAND_CITYSCAPES
    legend = Legend("SYNTHIA", dict(enumerate(names)))
    return assemble(tree, images, pair(tree, images, masks), lambda _: legend, fixed=True)
