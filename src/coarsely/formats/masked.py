"""From pairs of images and mask files to a dataset."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from coarsely.core.classes import BACKGROUND, IGNORE, ClassSet, Mask, class_key, is_background
from coarsely.core.dataset import Dataset, Sample
from coarsely.core.errors import CoarselyError, collecting, located
from coarsely.core.images import ImageFile, page_name, upright
from coarsely.formats import legends, mask_encoding
from coarsely.formats.frames import turn_needed
from coarsely.formats.legends import Legend
from coarsely.formats.mask_encoding import Encoding
from coarsely.formats.mask_files import MaskFile, mask_files
from coarsely.formats.mask_naming import name_keys
from coarsely.formats.tree import Tree

_VOID_NAMES = {"void", "unlabelled", "unlabeled", "ignore", "ignored"}


def assemble(
    tree: Tree,
    images: Sequence[Path],
    pairs: dict[Path, Path],
    legend_of: Callable[[Path], Legend],
    *,
    void_255: bool = False,
    verbatim: bool = False,
    fixed: bool = False,
) -> Dataset:
    """`verbatim` keeps a class called `void`. `fixed` is for masks that are known to hold their legend's values."""
    files = _pages(tree, images, pairs)
    listed: dict[MaskFile, Legend] = {}
    for _, _, file in files:
        with collecting(tree.problems):
            listed |= {file: legend_of(file.path)} if file else {}
    used = list(dict.fromkeys(listed.values()))
    if (
        fixed
        or not used
        or (verbatim and all(legend.by_value for legend in used) and _share_a_palette(tree, list(listed)))
    ):
        encoding = Encoding(indexed=True)
    else:
        encoding = mask_encoding.decide(list(listed), used[0], tree.problems)
    namings = {legend: name_keys(encoding, legend, void_255=void_255) for legend in used}
    if images and not used:
        with suppress(CoarselyError):  # Nothing is labelled yet, but the classes may be named already.
            used = [legend_of(images[0])]
            namings = {used[0]: {}}
    names = [name for legend in used for name in (*legend.by_value.values(), *namings[legend].values())]
    meanings = {name: name if verbatim else _meaning(tree, name) for name in names}
    with located(tree.data):
        classes = ClassSet.of(name for name in meanings.values() if class_key(name) != IGNORE)
    tables = {legend: {key: classes.index(meanings[name]) for key, name in namings[legend].items()} for legend in used}
    decoder = replace(encoding, keys={})
    samples = []
    for path, image, file in files:
        labels = None
        if file in listed and (file in encoding.keys or not encoding.keys):
            with collecting(tree.problems):
                _require_named(file, encoding, tables[listed[file]], listed[file])
                labels = partial(_load, file, decoder, tables[listed[file]], image)
        samples.append(Sample(page_name(tree.name(path), image), image, labels, tree.place(path).split))
    if encoding.real:
        tree.notes.append(
            "The masks are blurred: pixels were snapped to the real values, and doubtful ones are unlabelled."
        )
    return Dataset(classes, tuple(samples))


def nearest_legend(paths: Sequence[Path], *, plain: bool = False) -> Callable[[Path], Legend]:
    """Each mask takes the list of classes in the closest folder above it, or else the first."""
    load, none = cache(partial(legends.load, plain=plain)), Legend()

    @cache
    def for_folder(folder: Path) -> Legend:
        above = [path for path in paths if folder.is_relative_to(path.parent)]
        chosen = max(above, key=lambda path: len(path.parts), default=paths[0] if paths else None)
        return load(chosen) if chosen else none

    return lambda mask: for_folder(mask.parent)


def _meaning(tree: Tree, name: str) -> str:
    if class_key(name) in _VOID_NAMES:
        tree.notes.append(f"The class {name!r} is read as unlabelled.")
        return IGNORE
    return BACKGROUND if is_background(name) else name


def _pages(
    tree: Tree, images: Sequence[Path], pairs: dict[Path, Path]
) -> list[tuple[Path, ImageFile, MaskFile | None]]:
    found: list[tuple[Path, ImageFile, MaskFile | None]] = []
    for path in filter(tree.wanted, images):
        with collecting(tree.problems):
            pages = tree.open(path)
            masks = mask_files(pairs[path]) if path in pairs else [None] * len(pages)
            if len(masks) != len(pages):
                raise CoarselyError(f"{pairs[path]}: has {len(masks)} pages, but {path} has {len(pages)}. Match them.")
            found += [(path, page, mask) for page, mask in zip(pages, masks, strict=True)]
    return found


def _share_a_palette(tree: Tree, files: list[MaskFile]) -> bool:
    """One full palette for all means that the indices are the classes, with no need to read every pixel first."""
    with collecting(tree.problems):
        first = files[0].palette()
        return first is not None and len(first) == 3 * 256 and all(file.palette() == first for file in files)
    return False


def _require_named(file: MaskFile, encoding: Encoding, table: dict[int, int], legend: Legend) -> None:
    strays = [key for key in encoding.keys.get(file, ()) if key >= 0 and key not in table][:8]
    if strays and encoding.keys_are_colours:
        raise CoarselyError(
            f"{file.path}: holds the colours {', '.join(f'#{key:06x}' for key in strays)}, which "
            f"{legend.source} does not give to any class. List each class in a labelmap.txt, as name:R,G,B::."
        )
    if strays:
        raise CoarselyError(
            f"{file.path}: holds the values {strays}, but {legend.source} names only {len(legend.by_value)} classes, "
            f"counted from {min(legend.by_value)}. Add the missing names, or correct the mask."
        )


def _load(file: MaskFile, encoding: Encoding, table: dict[int, int], image: ImageFile) -> Mask:
    mask = encoding.decode(file, table)
    return upright(mask, turn_needed((mask.shape[0], mask.shape[1]), image, file.path))
