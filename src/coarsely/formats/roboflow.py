"""Roboflow's semantic masks: NAME_mask.png beside each image, and a _classes.csv in each split."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from coarsely.core.classes import BACKGROUND
from coarsely.core.dataset import Dataset
from coarsely.formats.legends import Legend
from coarsely.formats.masked import assemble, nearest_legend
from coarsely.formats.pairing import images_and_masks, pair
from coarsely.formats.tree import Tree


def find(tree: Tree) -> list[Path]:
    has_masks = any(path.stem.lower().endswith("_mask") for path in tree.pictures)
    return [path for path in tree.with_suffix(".csv") if path.name.lower() == "_classes.csv" and has_masks]


def read(tree: Tree, listings: list[Path]) -> Dataset:
    @cache
    def with_background(legend: Legend) -> Legend:
        """Older exports call it `unlabeled`."""
        named = {value: name for value, name in legend.by_value.items() if (value, name.lower()) != (0, "unlabeled")}
        return replace(legend, by_value={0: BACKGROUND} | named)

    images, masks = images_and_masks(tree)
    listed = nearest_legend(listings)
    return assemble(tree, images, pair(tree, images, masks), lambda mask: with_background(listed(mask)))
