"""Splits that are given as lists of images, in files such as train.txt."""

from collections.abc import Sequence
from pathlib import Path

from coarsely.core.dataset import SPLITS, Split
from coarsely.core.files import read_text
from coarsely.core.images import IMAGE_SUFFIXES
from coarsely.formats.tree import Tree
from coarsely.formats.vocabulary import fold, folder_named


def apply(tree: Tree, lists: Sequence[Path], images: Sequence[Path]) -> None:
    """Move each listed image into its split. One that is listed twice is kept out of training."""
    splits: dict[str, Split] = {}
    for split in SPLITS:
        for path in lists:
            if folder_named(path.stem)[:2] == (split, None) and fold(path.stem) != "trainval":
                with tree.reading(path, "a list of images"):
                    splits |= {name: split for line in read_text(path).split("\n") for name in _names(line)}
    for image in images:
        if listed := splits.get(fold(tree.name(image))):
            tree.assign(image, listed)


def _names(line: str) -> list[str]:
    """What a line may call its image: it can hold a path with or without extension, and then its mask's."""
    names = []
    for text in (line.strip().strip('"'), *line.split()[:1]):
        *folders, name = text.replace("\\", "/").split("/")
        stem = name.removesuffix(suffix) if (suffix := Path(name).suffix).lower() in IMAGE_SUFFIXES else name
        kept = [rest for folder in folders if folder not in ("", ".") and (rest := folder_named(folder).rest)]
        names += [fold("/".join([*kept[start:], stem])) for start in range(len(kept) + 1 if suffix else 1)]
    return names
