"""Stanford Background: a text matrix NAME.regions.txt for each image."""

from pathlib import Path

from coarsely.core.dataset import Dataset
from coarsely.formats.legends import Legend
from coarsely.formats.masked import assemble
from coarsely.formats.pairing import pair
from coarsely.formats.tree import Tree

_NAMES = "sky", "tree", "road", "grass", "water", "building", "mountain", "foreground"
_LEGEND = Legend("Stanford Background", dict(enumerate(_NAMES)))


def find(tree: Tree) -> list[Path]:
    return [path for path in tree.with_suffix(".txt") if path.name.lower().endswith(".regions.txt")]


def read(tree: Tree, masks: list[Path]) -> Dataset:
    return assemble(tree, tree.pictures, pair(tree, tree.pictures, masks), lambda _: _LEGEND, fixed=True)
