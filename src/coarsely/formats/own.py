"""The product's own layout: images/, masks/ and classes.txt, alone or once in each of train/, val/ and test/."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from coarsely.core.classes import ClassSet, Mask
from coarsely.core.dataset import SPLITS, Dataset, Sample, Split
from coarsely.core.errors import CoarselyError, collecting, decoding
from coarsely.core.files import child, read_text, walk
from coarsely.core.images import IMAGE_SUFFIXES, open_images, open_picture, page_name
from coarsely.core.masks import as_mask, mask_png
from coarsely.core.naming import distinct_names
from coarsely.core.progress import in_threads
from coarsely.formats import labels_csv

LAYOUT_VERSION = 1
_VERSION_FILE = ".coarsely-layout"


def read(root: Path, skipped: tuple[Split, ...] = ()) -> Dataset:
    if not root.is_dir():
        raise CoarselyError(f"{root}: there is no such folder.")
    homes: list[tuple[Path, Split | None]] = [(home, split) for split in SPLITS if (home := child(root, split))]
    homes = [(home, split) for home, split in homes or [(root, None)] if split not in skipped]
    return replace(Dataset.merge([_read_home(home, root, split) for home, split in homes]), roots=(root,))


def _by_stem(folder: Path | None) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in walk(folder) if folder else ():
        if folder and path.suffix.lower() in IMAGE_SUFFIXES:
            found[path.relative_to(folder).with_suffix("").as_posix()].append(path)
    return found


def _read_home(home: Path, root: Path, split: Split | None) -> Dataset:
    if (marker := home / _VERSION_FILE).exists() and read_text(marker).strip() != str(LAYOUT_VERSION):
        raise CoarselyError(f"{home}: was saved by a newer coarsely. Upgrade coarsely to open it.")
    images, masks = _by_stem(child(home, "images") or home), _by_stem(child(home, "masks"))
    listing = child(home, "classes.txt") or child(root, "classes.txt")
    if masks and not listing:
        raise CoarselyError(f"{home}: has masks but no classes.txt. Write one, with a class name on each line.")
    classes = ClassSet(tuple(line.strip() for line in read_text(listing).strip().split("\n")) if listing else ())
    problems = [f"{masks[stem][0]}: has no image. Add it, or remove the mask." for stem in masks if stem not in images]
    samples = []
    for stem, paths in images.items():
        with collecting(problems):
            for candidates in (paths, masks.get(stem, [])):
                if len(candidates) > 1 and stem in masks:
                    raise CoarselyError(f"{candidates[0]} and {candidates[1]}: share one name. Rename one.")
            labels = partial(_load_mask, masks[stem][0]) if stem in masks else None
            samples += [Sample(page_name(stem, image), image, labels, split) for p in paths for image in open_images(p)]
    if table := child(home, labels_csv.NAME):
        with collecting(problems):
            samples = labels_csv.apply(table, samples)
    return Dataset(classes, tuple(samples), "coarsely", (home,), tuple(problems))


def _load_mask(path: Path) -> Mask:
    with decoding(path, "a mask"), open_picture(path, path) as picture:
        return as_mask(np.asarray(picture), str(path))


def write(dataset: Dataset, out: Path) -> None:
    for split in dict.fromkeys(sample.split for sample in dataset):
        home, part = out / (split or ""), dataset.split(split)
        names = distinct_names([[sample.name] for sample in part])
        samples = [replace(sample, name=name) for sample, name in zip(part, names, strict=True)]
        (home / "masks").mkdir(parents=True)
        (home / _VERSION_FILE).write_text(f"{LAYOUT_VERSION}\n")
        (home / "classes.txt").write_text(dataset.classes.listing, "utf-8")
        for _ in in_threads(partial(_write_sample, home, dataset.classes), samples, "Writing"):
            pass
        if table := labels_csv.to_text(samples):
            (home / labels_csv.NAME).write_text(table, "utf-8")


def _write_sample(home: Path, classes: ClassSet, sample: Sample) -> None:
    files = {home / "images" / (sample.name + sample.image.suffix): sample.image.content()}
    if sample.labels:
        files[home / "masks" / f"{sample.name}.png"] = mask_png(sample.mask(), classes)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
