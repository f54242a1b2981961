"""The product's own layout: images/, masks/ and classes.txt, alone or once in each of train/, val/ and test/."""

from functools import partial
from pathlib import Path

from coarsely.core.dataset import Dataset, Sample
from coarsely.core.errors import decoding, require_known_version
from coarsely.core.files import child, read_text
from coarsely.core.masks import mask_png
from coarsely.formats.exporting import Export, by_split
from coarsely.formats.masked import assemble, nearest_legend
from coarsely.formats.pairing import pair
from coarsely.formats.tree import Tree
from coarsely.formats.vocabulary import folder_named

LAYOUT_VERSION = 1
_VERSION_FILE = ".coarsely-layout"


def find(tree: Tree) -> list[Path]:
    """The folders that hold images/ and masks/."""
    folders = [tree.root, *sorted(path for path in tree.root.iterdir() if folder_named(path.name).split)]
    homes = [home for home in folders if child(home, "images")]
    has_masks = any((masks := child(home, "masks")) and masks.is_dir() for home in homes)
    listed = any(child(folder, "classes.txt") for folder in folders) or tree.named("classes.txt")
    return homes if has_masks and listed and not tree.document and not tree.named("labelmap.txt") else []


def read(tree: Tree, homes: list[Path]) -> Dataset:
    files: dict[str, list[Path]] = {"images": [], "masks": []}
    for home in homes:
        if (marker := home / _VERSION_FILE).exists():
            with decoding(marker, "a format version"):
                require_known_version(home, int(read_text(marker)), LAYOUT_VERSION)
        for role, paths in files.items():
            if folder := child(home, role):
                paths += tree.claim(folder, *((".txt", ".npy") if role == "masks" else ()))
    legend_of = nearest_legend(tree.named("classes.txt"), plain=True)
    pairs = pair(tree, files["images"], files["masks"])
    return assemble(tree, files["images"], pairs, legend_of, void_255=True, verbatim=True)


def write(dataset: Dataset, folder: Path, editable: bool) -> None:
    for _, export in by_split(dataset, folder, editable):
        export.put(_VERSION_FILE, f"{LAYOUT_VERSION}\n")
        export.put("classes.txt", dataset.classes.listing)
        (export.folder / "masks").mkdir()
        export.each("images", partial(_write_mask, export))


def _write_mask(export: Export, sample: Sample) -> None:
    if sample.labels:
        export.put(f"masks/{sample.name}.png", mask_png(sample.mask(), export.dataset.classes))
