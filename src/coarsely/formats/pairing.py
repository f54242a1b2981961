"""Which mask belongs to which image."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from coarsely.core.images import IMAGE_SUFFIXES
from coarsely.formats.tree import Tree
from coarsely.formats.vocabulary import bare_stem, fold, without_mask_affix


def pair(
    tree: Tree, images: Sequence[Path], masks: Sequence[Path], stem: Callable[[Path], str] = lambda path: path.stem
) -> dict[Path, Path]:
    """Each image's mask. A mask without an image, and two candidates on either side, are the tree's problems."""
    find = finder(tree, images, stem)
    claims: dict[Path, list[Path]] = defaultdict(list)
    for mask in filter(tree.wanted, masks):
        candidates = find(mask)
        if not candidates:
            tree.problems.append(f"{mask}: has no image of that name. Add the image, or remove this file.")
        elif len(candidates) > 1:
            tree.problems.append(
                f"{mask}: could belong to {candidates[0]} or to {candidates[1]}. Rename or remove one."
            )
        else:
            claims[candidates[0]].append(mask)
    for image, its in claims.items():
        if len(its) > 1:
            tree.problems.append(f"{image}: could be labelled by {its[0]} or by {its[1]}. Rename or remove one.")
    return {image: its[0] for image, its in claims.items()}


def finder(tree: Tree, images: Sequence[Path], stem: Callable[[Path], str]) -> Callable[[Path], list[Path]]:
    """Looks for a mask's image by ever looser names: first in the matching folder, then anywhere in its split."""

    def key(path: Path, name: str, anywhere: bool) -> tuple[object, ...]:
        place = tree.place(path)
        return place.split, None if anywhere else tuple(map(fold, place.folders)), name

    @cache
    def index(form: Callable[[str], str], anywhere: bool) -> dict[tuple[object, ...], list[Path]]:
        found = defaultdict(list)
        for path in images:
            found[key(path, form(stem(path)), anywhere)].append(path)
        return found

    subfolders = {tree.place(path).folders for path in images} - {()}

    def find(mask: Path) -> list[Path]:
        # Where images have the same subfolder, a mask's image is in it or nowhere.
        for anywhere in (False, True)[: 1 if tree.place(mask).folders in subfolders else 2]:
            for form, name in _names(stem(mask)):
                if found := index(form, anywhere).get(key(mask, name, anywhere)):
                    return found
        return []

    return find


def _names(stem: str) -> Iterator[tuple[Callable[[str], str], str]]:
    """What to look for, and the form of the images' stems to look in."""
    yield str, stem
    yield fold, fold(stem)
    plain = without_mask_affix(stem)
    yield fold, plain.removesuffix(suffix) if (suffix := Path(plain).suffix) in IMAGE_SUFFIXES else plain
    yield bare_stem, bare_stem(stem)
    yield bare_stem, bare_stem(re.sub(r"[-_.][^\W\d_]+$", "", stem))


def images_and_masks(tree: Tree, masks_too: Sequence[Path] = ()) -> tuple[list[Path], list[Path]]:
    """Tell masks from images: by their folder's name, or else by an affix on an image's name."""
    files = [*tree.pictures, *masks_too]
    masks = {path for path in files if tree.place(path).role == "masks"}
    if masks in (set(), set(files)):
        marked = [path for path in files if without_mask_affix(path.stem) != fold(path.stem)]
        find = finder(tree, sorted(set(tree.pictures) - set(marked)), lambda path: path.stem)
        # `_l` and `_m` also stand for left, large and medium, so a JPEG is a mask only if it says so in full.
        likely = [
            p for p in marked if p.suffix.lower() not in (".jpg", ".jpeg") or re.search("mask|label|gt", fold(p.stem))
        ]
        masks = set(likely) if any(find(path) for path in likely) else set()
    return [path for path in tree.pictures if path not in masks], sorted(masks)
