"""coarsely-edits/: what the workbench saved, which every reader lays over the source.

A mask there replaces the source's whole mask. It is named after its image's path, so it is found whichever folder
above or below is read, and whatever else is added to it.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel

from coarsely.core.classes import ClassSet, Mask
from coarsely.core.dataset import Dataset, Quality, Sample
from coarsely.core.errors import collecting, decoding, require_known_version
from coarsely.core.files import read_table, read_text, walk
from coarsely.core.images import open_images, open_picture
from coarsely.formats import labels_csv
from coarsely.formats.options import Options, Undrawn
from coarsely.formats.tree import EDITS, Tree
from coarsely.labels.notation import read_quality, read_seconds

SETTINGS, SAVED_NOTE, EMPTY_NOTE = "edits.json", "coarsely saved", "coarsely empty"
FORMAT_VERSION = 1


class Settings(BaseModel):
    format_version: int = FORMAT_VERSION
    classes: tuple[str, ...] = ()
    undrawn: Undrawn | None = None
    rough: float = 0
    bands: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Edits:
    folder: Path

    @cached_property
    def settings(self) -> Settings:
        if not (self.folder / SETTINGS).exists():
            return Settings()
        with decoding(self.folder / SETTINGS, "the workbench's settings"):
            settings = Settings.model_validate_json(read_text(self.folder / SETTINGS))
        require_known_version(self.folder, settings.format_version, FORMAT_VERSION)
        return settings

    def key(self, sample: Sample) -> str:
        return os.path.relpath(sample.image.where, self.folder.parent).replace(os.sep, "/")

    def mask_path(self, key: str) -> Path:
        return self.folder / "masks" / f"{key}.png"

    def keys(self) -> set[str]:
        masks = self.folder / "masks"
        return {
            path.relative_to(masks).as_posix().removesuffix(".png") for path in walk(masks) if path.suffix == ".png"
        }

    def records(self) -> dict[str, tuple[Quality | None, float | None]]:
        path, records = self.folder / labels_csv.NAME, {}
        for line, row in read_table(path, "image") if path.exists() else ():
            where = f"{path}, line {line}"
            quality, seconds = read_quality(row.get("quality", ""), where), read_seconds(row.get("seconds", ""), where)
            records[row.get("image", "")] = quality, seconds
        return records

    def added(self) -> list[Sample]:
        """Images that came through the server, not from the source."""
        return [added_sample(path) for path in walk(self.folder / "images")]


def added_sample(path: Path) -> Sample:
    return Sample(f"added/{path.stem}", open_images(path)[0])


def notes_of(path: Path) -> dict[str, str]:
    with decoding(path, "a mask"), open_picture(path, path) as picture:
        return {str(key): text for key, text in picture.info.items() if isinstance(text, str)}


def stored_mask(path: Path, table: Mask | None = None) -> Mask:
    with decoding(path, "a mask"), open_picture(path, path) as picture:
        if picture.mode not in "PL":
            raise ValueError("it has lost its palette")
        mask = np.array(picture)
    return mask if table is None else cv2.LUT(mask, table)


def around(tree: Tree) -> list[Edits]:
    """Those inside the tree, then those of the folders above it."""
    above = Path(os.path.abspath(tree.root)).parents  # noqa: PTH100 (links must stay as the images' paths have them)
    folders = [*tree.edits, *(parent / EDITS for parent in above)]
    return [Edits(folder) for folder in folders if (folder / SETTINGS).is_file()]


def remembered(options: Options, edits: Sequence[Edits]) -> Options:
    """The source is read as the workbench was told to read it, unless the user says otherwise."""
    for settings in (one.settings for one in edits):
        told = {name: value or getattr(settings, name) for name, value in options.told.items()}
        options = replace(options, **told)
    return options


def laid_over(dataset: Dataset, tree: Tree, edits: Sequence[Edits]) -> Dataset:
    samples = list(dataset.samples)
    for one in edits:
        if one.folder in tree.edits or one.folder.parent.resolve() == tree.data.resolve():
            with collecting(tree.problems):
                samples += one.added()
    keyed = [(one, one.keys(), [one.key(sample) for sample in samples]) for one in edits]
    keyed = [(one, saved, keys) for one, saved, keys in keyed if one.folder in tree.edits or saved & set(keys)]
    classes = ClassSet.of([*dataset.classes.names, *(name for one, *_ in keyed for name in one.settings.classes)])
    latest: dict[int, str] = {}
    for one, saved, keys in keyed:
        table = classes.table_from(one.settings.classes)
        with collecting(tree.problems):
            records = one.records()
            for number, key in ((number, key) for number, key in enumerate(keys) if key in saved):
                notes = notes_of(path := one.mask_path(key))
                if notes.get(SAVED_NOTE, "") >= latest.get(number, ""):
                    latest[number], (quality, seconds) = notes.get(SAVED_NOTE, ""), records.get(key, (None, None))
                    labels = None if EMPTY_NOTE in notes else partial(stored_mask, path, table)
                    samples[number] = replace(samples[number], labels=labels, quality=quality, seconds=seconds)
        if lost := sorted(k for k in saved - set(keys) if not (one.folder.parent / k.partition(", page ")[0]).exists()):
            tree.notes.append(f"{one.folder} has labels for {len(lost)} images that have gone, such as {lost[0]}.")
    return replace(dataset, classes=classes, samples=tuple(samples))
