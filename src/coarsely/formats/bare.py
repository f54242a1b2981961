"""Folders of images and masks under whatever names people give them, or of images alone."""

from pathlib import Path

from coarsely.core.dataset import Dataset
from coarsely.formats import legends, split_lists
from coarsely.formats.masked import assemble, nearest_legend
from coarsely.formats.pairing import images_and_masks, pair
from coarsely.formats.tree import Tree


def find(tree: Tree) -> list[Path]:
    return [] if tree.document else tree.pictures


def read(tree: Tree, _: list[Path]) -> Dataset:
    texts = [
        p for p in tree.with_suffix(".txt") if tree.place(p).role == "masks" and p.name.lower() not in legends.NAMES
    ]
    images, masks = images_and_masks(tree, [*tree.with_suffix(".npy"), *texts])
    if not masks and (others := tree.with_suffix(".json", ".xml", ".geojson")):
        tree.notes.append(f"No labels were found: {others[0]} is in no format that coarsely reads.")
    pairs = pair(tree, images, masks)
    split_lists.apply(tree, tree.with_suffix(".txt"), images)
    return assemble(tree, images, pairs, nearest_legend(legends.files(tree)))
